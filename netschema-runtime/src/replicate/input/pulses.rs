//! Queues the inputs that have a `pulse` field set, so that each pulse reaches exactly one tick.
//!
//! Frames and ticks do not line up. A pulse may be given in a frame in which no tick is due, or several pulses may be
//! given between two ticks. A pulse also comes back here if the server reports that it missed its tick.

use std::collections::VecDeque;
use std::ops::Range;

use smallvec::SmallVec;

use crate::Tick;
use crate::protocol::input::InputTable;
use crate::value::snapshot::Snapshot;

/// The most pulses that wait. Beyond that, a new pulse is merged into the last or replaces it.
const MAX_QUEUED_PULSES: usize = 32;

/// A field that is set in more inputs in a row than this is being held down.
const HELD_AFTER: usize = 4;

/// An input in which at least one `pulse` field is set.
#[derive(Debug)]
struct Pulse {
    input: Snapshot,
    /// Whether it only continues fields that are held down. It is then not given again if it misses its tick.
    is_held: bool,
}

/// A tick carries one value of each field, so pulses of the same field go to successive ticks. Pulses of different
/// fields share a tick.
#[derive(Debug, Default)]
pub(super) struct PulseQueue {
    waiting: VecDeque<Pulse>,
    /// The pulses that have been assigned to ticks and can still be retried, by ascending tick.
    assigned: VecDeque<(Tick, Snapshot)>,
    /// For each `pulse` field, the number of consecutive inputs in which it has been set.
    streaks: SmallVec<[usize; 4]>,
}

impl PulseQueue {
    /// Takes the next input, whether or not it has a pulse.
    ///
    /// `outpaces_ticks` says that inputs are given faster than ticks come due. A field that is held down must then not
    /// get a tick for each frame, or it would fall ever further behind.
    pub(super) fn push(&mut self, input: &Snapshot, table: &InputTable, outpaces_ticks: bool) {
        self.streaks.resize(table.pulse_fields(), 0);
        for (streak, is_set) in self.streaks.iter_mut().zip(table.pulses_in(input)) {
            *streak = if is_set { *streak + 1 } else { 0 };
        }
        if self.streaks.iter().all(|&streak| streak == 0) {
            return;
        }
        let is_behind = outpaces_ticks || self.waiting.len() >= HELD_AFTER;
        let is_new = || self.streaks.iter().map(|&streak| streak > 0 && !(streak > HELD_AFTER && is_behind));
        let clashes =
            |last: &Pulse| is_new().zip(table.pulses_in(&last.input)).any(|(is_new, is_set)| is_new && is_set);
        let is_full = self.waiting.len() == MAX_QUEUED_PULSES;
        let is_held = !is_new().any(|is_new| is_new);

        let last = self.waiting.back().filter(|last| is_full || !clashes(last));
        let merged = last
            .map(|last| Pulse { input: table.with_pulses_of(input, &last.input), is_held: is_held && last.is_held })
            .filter(|merged| table.fits(&merged.input));
        if merged.is_some() || is_full {
            self.waiting.pop_back();
        }
        self.waiting.push_back(merged.unwrap_or_else(|| Pulse { input: input.clone(), is_held }));
        debug_assert!(self.waiting.len() <= MAX_QUEUED_PULSES);
    }

    /// Assigns the next pulse to `tick`, if one is waiting. Returns it combined with the other controls of `held`, or
    /// as it was given if the combination is too large to send.
    pub(super) fn pop(&mut self, tick: Tick, held: &Snapshot, table: &InputTable) -> Option<Snapshot> {
        let Pulse { input, is_held } = self.waiting.pop_front()?;
        if !is_held {
            self.assigned.push_back((tick, input.clone()));
        }
        Some(Some(table.with_pulses_of(held, &input)).filter(|merged| table.fits(merged)).unwrap_or(input))
    }

    /// Puts the pulses of the `missed` ticks at the front of the queue, since they are older than all that wait. Returns
    /// whether there were any.
    pub(super) fn retry(&mut self, missed: Range<Tick>) -> bool {
        let [start, end] = [missed.start, missed.end].map(|end| self.assigned.partition_point(|&(tick, _)| tick < end));
        let room = MAX_QUEUED_PULSES - self.waiting.len();
        for (_, input) in self.assigned.drain(start..end).rev().take(room) {
            self.waiting.push_front(Pulse { input, is_held: false });
        }
        start < end
    }

    pub(super) fn forget_before(&mut self, oldest: Tick) {
        while self.assigned.pop_front_if(|&mut (tick, _)| tick < oldest).is_some() {}
    }
}
