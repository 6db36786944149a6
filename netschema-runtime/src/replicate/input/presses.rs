//! Presses, from when the game gives them until they cannot miss their ticks. A press is an input with a `pulse` field set.

use std::collections::VecDeque;
use std::ops::Range;

use smallvec::SmallVec;

use crate::Tick;
use crate::protocol::input::InputTable;
use crate::value::snapshot::Snapshot;

/// The most presses that wait. Past it, a press takes the place of the last.
const MAX_PRESSES: usize = 32;

/// A field that is set in more inputs in a row than this is being held down.
const MAX_RUN: usize = 4;

#[derive(Debug)]
struct Press {
    input: Snapshot,
    /// Whether it only continues fields that are held down, so that it is not worth a later tick if it misses its own.
    is_held: bool,
}

/// A tick can carry one value of each field, so presses of the same field take turns.
#[derive(Debug, Default)]
pub(super) struct Presses {
    waiting: VecDeque<Press>,
    /// The presses that have been given to ticks and would be given again, by ascending tick.
    given: VecDeque<(Tick, Snapshot)>,
    /// For each `pulse` field, in how many inputs in a row it has been set.
    runs: SmallVec<[usize; 4]>,
}

impl Presses {
    /// Takes the next input, whether or not it is a press. `outpaces_ticks` says that inputs are given faster than ticks
    /// come due, so that a field which is held down would fall ever further behind if each frame had a tick of its own.
    pub(super) fn push(&mut self, input: &Snapshot, table: &InputTable, outpaces_ticks: bool) {
        self.runs.resize(table.pulse_fields(), 0);
        for (run, is_set) in self.runs.iter_mut().zip(table.pulses_in(input)) {
            *run = if is_set { *run + 1 } else { 0 };
        }
        if self.runs.iter().all(|&run| run == 0) {
            return;
        }
        let is_behind = outpaces_ticks || self.waiting.len() >= MAX_RUN;
        let is_new = || self.runs.iter().map(|&run| run > 0 && !(run > MAX_RUN && is_behind));
        let clashes =
            |last: &Press| is_new().zip(table.pulses_in(&last.input)).any(|(is_new, is_set)| is_new && is_set);
        let is_full = self.waiting.len() == MAX_PRESSES;
        let is_held = !is_new().any(|is_new| is_new);

        let last = self.waiting.back().filter(|last| is_full || !clashes(last));
        let merged = last
            .map(|last| Press { input: table.with_pulses_of(input, &last.input), is_held: is_held && last.is_held })
            .filter(|merged| table.fits(&merged.input));
        if merged.is_some() || is_full {
            self.waiting.pop_back();
        }
        self.waiting.push_back(merged.unwrap_or_else(|| Press { input: input.clone(), is_held }));
    }

    /// Gives the next press to `tick`, if one waits, and returns it together with the other controls of `held`.
    pub(super) fn pop(&mut self, tick: Tick, held: &Snapshot, table: &InputTable) -> Option<Snapshot> {
        let Press { input, is_held } = self.waiting.pop_front()?;
        if !is_held {
            self.given.push_back((tick, input.clone()));
        }
        Some(Some(table.with_pulses_of(held, &input)).filter(|merged| table.fits(merged)).unwrap_or(input))
    }

    /// Puts the presses of ticks that were `missed` at the head of the queue, since they are older than all that wait.
    pub(super) fn retry(&mut self, missed: Range<Tick>) {
        let [start, end] = [missed.start, missed.end].map(|end| self.given.partition_point(|&(tick, _)| tick < end));
        let room = MAX_PRESSES - self.waiting.len();
        for (_, input) in self.given.drain(start..end).rev().take(room) {
            self.waiting.push_front(Press { input, is_held: false });
        }
    }

    pub(super) fn forget_before(&mut self, oldest: Tick) {
        while self.given.pop_front_if(|&mut (tick, _)| tick < oldest).is_some() {}
    }
}
