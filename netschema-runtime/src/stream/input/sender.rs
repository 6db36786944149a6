//! A client's inputs, from the frame in which they are given until no prediction can need them.

use smallvec::SmallVec;

use super::InputError;
use super::frame::{MAX_INPUTS, Upstream};
use super::timeline::{Stamped, Timeline};
use super::value::{InputTable, MAX_BITS};
use crate::codec::{Draft, Replicated};
use crate::connection::{Flight, Frame};
use crate::ids::Slot;
use crate::protocol::InputId;
use crate::snapshot::Snapshot;
use crate::wire::BitWriter;
use crate::{Tick, ViewTime};

/// For how many ticks inputs are kept, to be replayed.
pub(crate) const HISTORY_TICKS: u64 = 512;

/// So many of the newest inputs are sent even if they will be late, since a late one makes for better repeats.
const MIN_COPIES: u64 = 2;

#[derive(Debug, Default)]
struct Source {
    timeline: Timeline,
    /// What was given since the last tick was stamped, whose pulses wait for the next.
    waiting: Option<Snapshot>,
}

#[derive(Debug, Default)]
pub(crate) struct InputSender {
    sources: Vec<Source>,
    /// The tick that was due when inputs were last sent, unless there is news since.
    sent_in: Option<Tick>,
    /// The objects to ask after, with the next inputs.
    predicting: SmallVec<[Slot; 2]>,
    draft: Draft,
    bits: BitWriter,
}

impl InputSender {
    /// Stamps `input` on each tick up to `due` that has none, and returns how many those are.
    pub(crate) fn give<I: Replicated>(
        &mut self,
        input: &I,
        (id, table): (InputId, &InputTable),
        due: Tick,
        view_time: ViewTime,
    ) -> Result<u32, InputError> {
        let index = usize::from(id.0);
        if self.sources.len() <= index {
            self.sources.resize_with(index + 1, Source::default);
        }
        let Source { timeline, waiting } = &mut self.sources[index];
        let mut value = table.quantize(input, &mut self.draft)?;
        if let Some(waiting) = waiting {
            value = table.with_pulses_of(&value, waiting);
        }
        self.bits.clear();
        table.write(&mut self.bits, &value, None);
        if self.bits.len() > MAX_BITS || table.is_oversize(&value) {
            return Err(InputError::TooLarge(table.name));
        }
        // After a pause, the server has long since made do with repeats.
        let count = timeline.newest().map(|last| due.since(last)).filter(|&count| count <= MAX_INPUTS as u64);
        let count = count.unwrap_or(1);
        *waiting = (count == 0).then(|| value.clone());
        for tick in (0..count).rev().map(|age| Tick(due.0 - age)) {
            let held = table.without_pulses(&value);
            timeline.insert(Stamped { tick, view_time, value: std::mem::replace(&mut value, held) });
            self.sent_in = None;
        }
        timeline.forget_before(Tick(due.since(Tick(HISTORY_TICKS))));
        Ok(count as u32)
    }

    pub(crate) fn timeline(&self, id: InputId) -> Option<&Timeline> {
        Some(&self.sources.get(usize::from(id.0))?.timeline)
    }

    /// Has the next inputs ask for an update of the object in `slot`.
    pub(crate) fn ask_after(&mut self, slot: Slot) {
        if !self.predicting.contains(&slot) {
            self.predicting.push(slot);
        }
    }

    /// Writes the inputs that could arrive in time, which is from `deadline` on. It does so once for each tick `due`.
    pub(crate) fn write(&mut self, flight: &mut Flight<'_>, tables: &[InputTable], due: Tick, deadline: Tick) {
        if self.sent_in == Some(due) {
            return;
        }
        let is_news = self.sent_in.replace(due).is_none();
        let emit = |bits: &mut BitWriter, flight: &mut Flight<'_>| {
            if flight.reserve(bits.len()) {
                flight.frame(Frame::Input).append(bits, 0..bits.len());
            }
            bits.clear();
        };
        self.bits.clear();
        for ((id, table), Source { timeline, .. }) in (0..).map(InputId).zip(tables).zip(&self.sources) {
            let is_wanted = |&newest: &Tick| newest >= deadline || (is_news && newest >= due);
            let Some(newest) = timeline.newest().filter(is_wanted) else { continue };
            let count = newest.since(deadline).saturating_add(1).max(MIN_COPIES);
            let inputs = timeline.newest_first().take(count.min(MAX_INPUTS as u64) as usize);
            Upstream::write_inputs(&mut self.bits, (id, table), inputs, flight.max_frame_bits());
            emit(&mut self.bits, flight);
        }
        for slot in self.predicting.drain(..) {
            Upstream::write_predicting(&mut self.bits, slot);
            emit(&mut self.bits, flight);
        }
    }
}
