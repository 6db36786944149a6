//! A client's inputs, from the frame in which they are given until no prediction can need them.

use std::ops::Range;

use smallvec::SmallVec;

use super::InputError;
use super::frame::{InputFrame, MAX_INPUTS};
use super::presses::Presses;
use super::report::{InputReport, InputStats};
use super::timeline::{StampedInput, Timeline};
use crate::base::bits::BitWriter;
use crate::base::ids::Slot;
use crate::net::connection::{Frame, PacketBuilder};
use crate::protocol::InputId;
use crate::protocol::input::InputTable;
use crate::value::codec::{QuantizeBuffer, Replicated};
use crate::{Tick, ViewTime};

/// For how many ticks inputs are kept, to be replayed.
pub(crate) const HISTORY_TICKS: u64 = 512;

/// So many of the newest inputs are sent even if they will be late, since a late one makes for better repeats.
const MIN_COPIES: u64 = 2;

/// While the input clock waits, inputs are sent again after so many ticks or seconds, whichever is longer. The server's
/// answers show whether it is running.
const REPEAT_TICKS: f64 = 1.5;
const REPEAT_SECONDS: f64 = 0.05;

/// Where the input clock stands in one frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct InputTiming {
    /// The newest tick for which an input is due.
    pub due: Tick,
    /// The oldest tick for which an input that is sent now could be in time, and the oldest for which it should be.
    pub earliest: Tick,
    pub safe: Tick,
    /// The client's own time.
    pub seconds: f64,
    /// The length of a tick, and of a typical frame.
    pub tick_seconds: f64,
    pub frame_seconds: f64,
}

/// The inputs of one type.
#[derive(Debug, Default)]
struct Source {
    timeline: Timeline,
    presses: Presses,
    /// The newest tick that has been sent.
    sent: Tick,
}

#[derive(Debug, Default)]
pub(crate) struct InputSender {
    sources: Vec<Source>,
    /// The tick that was due when inputs were last sent, and the time in seconds.
    last_sent: (Tick, f64),
    /// The objects to ask after, with the next inputs.
    predicting: SmallVec<[Slot; 2]>,
    stats: Option<InputStats>,
    buffer: QuantizeBuffer,
    bits: BitWriter,
}

impl InputSender {
    /// Stamps `input` on each tick that is due and has none, and returns how many those are.
    pub(crate) fn give<I: Replicated>(
        &mut self,
        input: &I,
        (id, table): (InputId, &InputTable),
        timing: InputTiming,
        view_time: ViewTime,
    ) -> Result<u32, InputError> {
        let value = table.quantize(input, &mut self.buffer)?;
        if !table.fits(&value) {
            return Err(InputError::TooLarge(table.name));
        }
        let index = usize::from(id.0);
        if self.sources.len() <= index {
            self.sources.resize_with(index + 1, Source::default);
        }
        let (Source { timeline, presses, .. }, due) = (&mut self.sources[index], timing.due);
        presses.push(&value, table, timing.frame_seconds < 0.9 * timing.tick_seconds);

        // After a pause, the server has made do with repeats in the ticks that cannot be reached any more.
        let reachable = due.since(timing.earliest).saturating_add(1).min(MAX_INPUTS as u64);
        let count = timeline.newest().map_or(1, |last| due.since(last).min(reachable));
        let held = table.without_pulses(&value);
        for tick in (0..count).rev().map(|age| Tick(due.0 - age)) {
            let press = if tick >= timing.safe.min(due) { presses.pop(tick, &held, table) } else { None };
            timeline.insert(StampedInput { tick, view_time, value: press.unwrap_or_else(|| held.clone()) });
        }
        let oldest = Tick(due.since(Tick(HISTORY_TICKS)));
        timeline.forget_before(oldest);
        presses.forget_before(oldest);
        Ok(count as u32)
    }

    /// Takes the server's report, and has the presses that missed their ticks wait for new ones.
    pub(crate) fn on_arrival(&mut self, arrival: InputReport, tables: &[InputTable]) {
        self.stats = Some(self.stats.unwrap_or_default().with(arrival));
        for (Source { timeline, presses, .. }, table) in self.sources.iter_mut().zip(tables) {
            presses.retry(arrival.missed_ticks());
            // The server has used none of those inputs, but it goes on to repeat the last.
            if let Some(last) = timeline.remove(arrival.missed_ticks()) {
                timeline.insert(StampedInput { value: table.without_pulses(&last.value), ..last });
            }
        }
    }

    pub(crate) fn stats(&self) -> Option<InputStats> {
        self.stats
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

    /// Writes the inputs that could arrive in time, if any is new or a tick has passed.
    pub(crate) fn write(&mut self, packets: &mut PacketBuilder<'_>, tables: &[InputTable], timing: InputTiming) {
        let (last_due, last_seconds) = self.last_sent;
        let is_time = timing.seconds >= last_seconds + REPEAT_SECONDS.max(REPEAT_TICKS * timing.tick_seconds);
        let has_news = self.sources.iter().any(|source| source.timeline.newest() > Some(source.sent));
        if !(has_news || is_time || timing.due > last_due) {
            return;
        }
        self.last_sent = (timing.due, timing.seconds);
        // Copies get half of the budget, so that they never crowd out new inputs, calls or writes.
        let copy_bits = packets.allowance().saturating_mul(8) / 2 / self.sources.len().max(1);
        for ((id, table), source) in (0..).map(InputId).zip(tables).zip(&mut self.sources) {
            self.bits.clear();
            source.write(packets, &mut self.bits, (id, table), timing.earliest, copy_bits);
        }
        for slot in self.predicting.drain(..) {
            self.bits.clear();
            InputFrame::write_predicting(&mut self.bits, slot);
            emit(packets, &self.bits, 0..self.bits.len());
        }
    }
}

impl Source {
    /// Writes the new inputs from the tick `earliest` on, in as many frames as they take. The last frame is filled up to
    /// `copy_bits` with copies of those that were sent before.
    fn write(
        &mut self,
        packets: &mut PacketBuilder<'_>,
        bits: &mut BitWriter,
        (id, table): (InputId, &InputTable),
        earliest: Tick,
        copy_bits: usize,
    ) {
        let Some(newest) = self.timeline.newest().filter(|&newest| newest >= earliest || newest > self.sent) else {
            return;
        };
        let is_useful = |input: &&StampedInput| input.tick >= earliest || newest.since(input.tick) < MIN_COPIES;
        let inputs = |written| self.timeline.newest_first().take_while(is_useful).skip(written);
        let frame_bits = packets.max_frame_bits();
        let max_bits = |tick| if tick > self.sent { frame_bits } else { frame_bits.min(copy_bits) };

        let (mut frames, mut written) = (SmallVec::<[(Tick, Range<usize>); 2]>::new(), 0);
        while let Some(first) = inputs(written).next().filter(|first| written == 0 || first.tick > self.sent) {
            let start = bits.len();
            written += InputFrame::write_inputs(bits, (id, table), inputs(written), max_bits);
            frames.push((first.tick, start..bits.len()));
        }
        // The oldest inputs are needed first.
        for (tick, range) in frames.into_iter().rev() {
            if !emit(packets, bits, range) {
                return;
            }
            self.sent = tick;
        }
    }
}

/// Writes a frame, and says whether there was room for it.
fn emit(packets: &mut PacketBuilder<'_>, bits: &BitWriter, range: Range<usize>) -> bool {
    let has_room = packets.reserve(range.len());
    if has_room {
        packets.frame(Frame::Input).append(bits, range);
    }
    has_room
}
