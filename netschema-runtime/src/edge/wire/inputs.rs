//! Packs a client's inputs for the way from an edge to its origin.
//!
//! A client repeats each input in several packets. The stream to the origin is reliable, so there each input goes once.

use super::encoding::{get_number, put_number};
use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::protocol::InputId;
use crate::protocol::input::InputTable;
use crate::replicate::input::{InputBuffer, StampedInput};
use crate::{Tick, ViewTime};

pub(in crate::edge) fn write_input(out: &mut BitWriter, id: InputId, input: &StampedInput, tables: &[InputTable]) {
    out.put_bool(true);
    put_number(out, id.0);
    put_number(out, input.tick.0);
    put_number(out, input.view_time.tick.0);
    put_number(out, input.view_time.part);
    tables[usize::from(id.0)].write(out, &input.value, None);
}

/// Stores the inputs in `buffer`. They end with the bytes, or at the zero padding of the last byte.
pub(in crate::edge) fn read_inputs(
    bytes: &[u8],
    buffer: &mut InputBuffer,
    now: Tick,
    tables: &[InputTable],
) -> Result<(), Malformed> {
    let input = &mut BitReader::new(bytes);
    while input.remaining() > 0 && input.get_bool()? {
        let (id, tick) = (InputId(get_number(input)?), Tick(get_number(input)?));
        let view_time = ViewTime { tick: Tick(get_number(input)?), part: get_number(input)? };
        let table = tables.get(usize::from(id.0)).ok_or(Malformed("an unknown type of input"))?;
        buffer.insert(id, StampedInput { tick, view_time, value: table.read(input, None)? }, now);
    }
    Ok(())
}
