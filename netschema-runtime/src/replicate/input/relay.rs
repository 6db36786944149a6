//! Inputs on their way from an edge to its origin, each once and on its own.

use super::buffer::InputBuffer;
use super::timeline::StampedInput;
use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::protocol::InputId;
use crate::protocol::input::InputTable;
use crate::value::wire::Field;
use crate::{Tick, ViewTime};

impl InputBuffer {
    /// Keeps an input, and unless it was here already or is of no more use, adds it to `out`.
    pub(crate) fn relay(
        &mut self,
        id: InputId,
        input: StampedInput,
        now: Tick,
        out: &mut BitWriter,
        tables: &[InputTable],
    ) {
        let is_new = self.timeline(id).is_none_or(|timeline| {
            let is_known = || timeline.newest_first().any(|known| known.tick == input.tick);
            timeline.newest() < Some(input.tick) || (input.tick >= now && !is_known())
        });
        if is_new {
            out.put_bool(true);
            (id.0, (input.tick, input.view_time)).put(out);
            tables[usize::from(id.0)].write(out, &input.value, None);
        }
        self.insert(id, input, now);
    }

    /// Takes in what [`relay`](Self::relay) wrote, which ends with the bytes or their padding.
    pub(crate) fn read_relayed(&mut self, bytes: &[u8], now: Tick, tables: &[InputTable]) -> Result<(), Malformed> {
        let input = &mut BitReader::new(bytes);
        while input.remaining() > 0 && input.get_bool()? {
            let (id, (tick, view_time)) = <(u16, (Tick, ViewTime))>::get(input)?;
            let table = tables.get(usize::from(id)).ok_or(Malformed("an unknown type of input"))?;
            self.insert(InputId(id), StampedInput { tick, view_time, value: table.read(input, None)? }, now);
        }
        Ok(())
    }
}
