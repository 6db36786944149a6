//! Keeps a client's inputs, from the frame in which the game gives them until no prediction can need them, and sends
//! them.

use std::ops::Range;

use smallvec::SmallVec;

use super::frame::{InputFrame, MAX_INPUTS};
use super::pulses::PulseQueue;
use super::report::{InputReport, InputStats};
use super::timeline::{StampedInput, Timeline};
use crate::base::bits::BitWriter;
use crate::base::ids::Slot;
use crate::net::connection::{Frame, PacketBuilder};
use crate::protocol::InputId;
use crate::protocol::input::InputTable;
use crate::value::codec::{QuantizeBuffer, ValueError};
use crate::value::snapshot::Snapshot;
use crate::{Tick, ViewTime};

/// For how many ticks inputs are kept, so that a prediction can replay them.
pub(crate) const HISTORY_TICKS: u64 = 512;

/// This many of the newest inputs are sent even if they will be late, since the server repeats the newest input that it
/// has.
const MIN_COPIES: u64 = 2;

/// While the input clock is stopped, inputs are resent after this many ticks or seconds, whichever is longer. The
/// server's acknowledgements then show when it is running again.
const RESEND_TICKS: f64 = 1.5;
const RESEND_SECONDS: f64 = 0.05;

/// Why an input was not accepted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InputError {
    /// The client has not joined yet, or has been disconnected.
    #[error("the client is not connected")]
    NotConnected,
    /// A value does not fit its field, such as a number outside its range.
    #[error(transparent)]
    Value(#[from] ValueError),
    /// An input must fit the smallest packet.
    #[error("this `{0}` takes more than the 200 bytes or 1,024 numbers that an input may; send large values in a call")]
    TooLarge(&'static str),
}

/// Where the input clock stands in one frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct InputTiming {
    /// The newest tick for which an input is due.
    pub due: Tick,
    /// The oldest tick that an input sent now could reach at the lowest recent delay, and the oldest that it reaches at
    /// the highest.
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
struct InputQueue {
    timeline: Timeline,
    pulses: PulseQueue,
    /// The newest tick that has been sent.
    sent: Tick,
}

/// The sending half of the input stream.
#[derive(Debug, Default)]
pub(crate) struct InputSender {
    queues: Vec<InputQueue>,
    /// The tick that was due when inputs were last sent, and the time in seconds.
    last_sent: (Tick, f64),
    /// The objects for which the next packet requests an update.
    predicting: SmallVec<[Slot; 2]>,
    stats: Option<InputStats>,
    buffer: QuantizeBuffer,
    bits: BitWriter,
}

impl InputSender {
    /// Assigns the input that `quantize` returns to each tick that is due and has no input, and returns the number of those ticks.
    pub(crate) fn give(
        &mut self,
        quantize: impl FnOnce(&mut QuantizeBuffer) -> Result<Snapshot, ValueError>,
        (id, table): (InputId, &InputTable),
        timing: InputTiming,
        view_time: ViewTime,
    ) -> Result<u32, InputError> {
        let value = quantize(&mut self.buffer)?;
        if !table.fits(&value) {
            return Err(InputError::TooLarge(table.name));
        }
        let index = usize::from(id.0);
        if self.queues.len() <= index {
            self.queues.resize_with(index + 1, InputQueue::default);
        }
        let (InputQueue { timeline, pulses, .. }, due) = (&mut self.queues[index], timing.due);
        pulses.push(&value, table, timing.frame_seconds < 0.9 * timing.tick_seconds);

        // After a pause, some due ticks cannot be reached in time any more. The server repeats the last input in those.
        let reachable = due.since(timing.earliest).saturating_add(1).min(MAX_INPUTS as u64);
        let count = timeline.newest().map_or(1, |last| due.since(last).min(reachable));
        let held = table.without_pulses(&value);
        for tick in (0..count).rev().map(|age| Tick(due.0 - age)) {
            // A pulse goes only to a tick that it should reach, since a miss delays it by a round trip.
            let pulse = if tick >= timing.safe.min(due) { pulses.pop(tick, &held, table) } else { None };
            timeline.insert(StampedInput { tick, view_time, value: pulse.unwrap_or_else(|| held.clone()) });
        }
        let oldest = Tick(due.since(Tick(HISTORY_TICKS)));
        timeline.forget_before(oldest);
        pulses.forget_before(oldest);
        Ok(count as u32)
    }

    /// Takes the server's report, and queues the pulses that missed their ticks again. Returns whether there were any.
    pub(crate) fn on_report(&mut self, report: InputReport, tables: &[InputTable]) -> bool {
        self.stats = Some(self.stats.unwrap_or_default().with(report));
        let mut has_missed_pulses = false;
        for (InputQueue { timeline, pulses, .. }, table) in self.queues.iter_mut().zip(tables) {
            has_missed_pulses |= pulses.retry(report.missed_ticks());
            // The server has used none of those inputs, but it goes on to repeat the last. Prediction must see the
            // same.
            if let Some(last) = timeline.remove(report.missed_ticks()) {
                timeline.insert(StampedInput { value: table.without_pulses(&last.value), ..last });
            }
        }
        has_missed_pulses
    }

    pub(crate) fn stats(&self) -> Option<InputStats> {
        self.stats
    }

    pub(crate) fn timeline(&self, id: InputId) -> Option<&Timeline> {
        Some(&self.queues.get(usize::from(id.0))?.timeline)
    }

    /// Makes the next packet of inputs request an update of the object in `slot`.
    pub(crate) fn request_update(&mut self, slot: Slot) {
        if !self.predicting.contains(&slot) {
            self.predicting.push(slot);
        }
    }

    /// Writes the inputs that could still arrive in time, if an input is new or a tick has passed.
    pub(crate) fn write(&mut self, packets: &mut PacketBuilder<'_>, tables: &[InputTable], timing: InputTiming) {
        let (last_due, last_seconds) = self.last_sent;
        let is_time = timing.seconds >= last_seconds + RESEND_SECONDS.max(RESEND_TICKS * timing.tick_seconds);
        let has_new_input = self.queues.iter().any(|queue| queue.timeline.newest() > Some(queue.sent));
        if !(has_new_input || is_time || timing.due > last_due) {
            return;
        }
        self.last_sent = (timing.due, timing.seconds);
        // Redundant copies get half of the budget, so that they never crowd out new inputs, calls or writes.
        let copy_bits = packets.allowance().saturating_mul(8) / 2 / self.queues.len().max(1);
        for ((id, table), queue) in (0..).map(InputId).zip(tables).zip(&mut self.queues) {
            self.bits.clear();
            queue.write(packets, &mut self.bits, (id, table), timing.earliest, copy_bits);
        }
        for slot in self.predicting.drain(..) {
            self.bits.clear();
            InputFrame::write_predicting(&mut self.bits, slot);
            emit(packets, &self.bits, 0..self.bits.len());
        }
    }
}

impl InputQueue {
    /// Writes the new inputs from the tick `earliest` on, in as many frames as they need. The last frame is filled up
    /// to `copy_bits` with redundant copies of inputs that were sent before.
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
