//! One client's inputs of one type, by tick. Both ends read them with this code, so a prediction fills gaps exactly as
//! the server does.

use std::collections::VecDeque;
use std::ops::Range;

use crate::protocol::input::InputTable;
use crate::value::snapshot::Snapshot;
use crate::{Tick, ViewTime};

/// The input that a client gave for one tick, or a repeat of an earlier input in its place.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TickInput<I> {
    /// The controls, quantized. In a repeat, `pulse` fields have their defaults.
    pub value: I,
    /// For how many ticks in a row the client's last input has been repeated. It is 0 if this input was given for this
    /// tick.
    pub repeats: u64,
    /// What the client was showing when it gave the input, for [`Server::rewind`](crate::Server::rewind).
    pub view_time: ViewTime,
}

impl<I> TickInput<I> {
    /// Whether this is an earlier input, in place of one that was lost, late or never given.
    pub fn is_repeat(&self) -> bool {
        self.repeats > 0
    }
}

/// An input with the tick that it is for.
#[derive(Clone, Debug)]
pub(crate) struct StampedInput {
    pub tick: Tick,
    pub view_time: ViewTime,
    pub value: Snapshot,
}

#[derive(Debug, Default)]
pub(crate) struct Timeline {
    /// By ascending tick.
    inputs: VecDeque<StampedInput>,
}

impl Timeline {
    pub(crate) fn newest(&self) -> Option<Tick> {
        Some(self.inputs.back()?.tick)
    }

    pub(super) fn newest_first(&self) -> impl Iterator<Item = &StampedInput> {
        self.inputs.iter().rev()
    }

    /// Adds an input, unless its tick already has one.
    pub(super) fn insert(&mut self, input: StampedInput) {
        if let Err(place) = self.inputs.binary_search_by_key(&input.tick, |input| input.tick) {
            self.inputs.insert(place, input);
        }
    }

    /// The input for `tick`, or else a repeat of the last input before it, with the value that `read` makes of it.
    pub(crate) fn get_with<I>(
        &self,
        tick: Tick,
        table: &InputTable,
        read: impl FnOnce(&Snapshot) -> I,
    ) -> Option<TickInput<I>> {
        let input = &self.inputs[self.inputs.partition_point(|input| input.tick <= tick).checked_sub(1)?];
        let repeats = tick.since(input.tick);
        let value = if repeats == 0 { &input.value } else { &table.without_pulses(&input.value) };
        let view_time = ViewTime { tick: Tick(input.view_time.tick.0.saturating_add(repeats)), ..input.view_time };
        Some(TickInput { value: read(value), repeats, view_time })
    }

    /// Removes the inputs of some ticks, and returns the newest of them.
    pub(super) fn remove(&mut self, ticks: Range<Tick>) -> Option<StampedInput> {
        let [start, end] = [ticks.start, ticks.end].map(|tick| self.inputs.partition_point(|input| input.tick < tick));
        self.inputs.drain(start..end).next_back()
    }

    /// Forgets the inputs that neither `tick` nor a later tick needs. The last input before `tick` stays, to be
    /// repeated.
    pub(super) fn forget_before(&mut self, tick: Tick) {
        while self.inputs.get(1).is_some_and(|next| next.tick <= tick) {
            self.inputs.pop_front();
        }
    }
}
