//! One client's inputs of one type, by tick. Both ends read them alike, so a prediction repeats what the server does.

use std::collections::VecDeque;
use std::ops::Range;

use super::TickInput;
use crate::protocol::input::InputTable;
use crate::value::codec::Replicated;
use crate::value::snapshot::Snapshot;
use crate::{Tick, ViewTime};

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

    /// Adds an input, unless its tick has one.
    pub(super) fn insert(&mut self, input: StampedInput) {
        if let Err(place) = self.inputs.binary_search_by_key(&input.tick, |input| input.tick) {
            self.inputs.insert(place, input);
        }
    }

    /// The input for `tick`, or else a repeat of the last before it.
    pub(crate) fn get<I: Replicated>(&self, tick: Tick, table: &InputTable) -> Option<TickInput<I>> {
        let input = &self.inputs[self.inputs.partition_point(|input| input.tick <= tick).checked_sub(1)?];
        let repeats = tick.since(input.tick);
        let value = if repeats == 0 { &input.value } else { &table.without_pulses(&input.value) };
        let view_time = ViewTime { tick: Tick(input.view_time.tick.0.saturating_add(repeats)), ..input.view_time };
        Some(TickInput { value: table.dequantize(value), repeats, view_time })
    }

    /// Takes out the inputs of some ticks, and returns the newest of them.
    pub(super) fn remove(&mut self, ticks: Range<Tick>) -> Option<StampedInput> {
        let [start, end] = [ticks.start, ticks.end].map(|tick| self.inputs.partition_point(|input| input.tick < tick));
        self.inputs.drain(start..end).next_back()
    }

    /// Forgets the inputs that neither `tick` nor a later one needs.
    pub(super) fn forget_before(&mut self, tick: Tick) {
        while self.inputs.get(1).is_some_and(|next| next.tick <= tick) {
            self.inputs.pop_front();
        }
    }
}
