//! The predicted states of one object, tick by tick.

use std::collections::VecDeque;

use crate::Tick;

/// The state after each of some consecutive ticks.
#[derive(Clone, Debug)]
pub(super) struct History<S> {
    first: Tick,
    states: VecDeque<S>,
}

impl<S> History<S> {
    pub(super) fn new() -> Self {
        Self { first: Tick(0), states: VecDeque::new() }
    }

    pub(super) fn get(&self, tick: Tick) -> Option<&S> {
        self.states.get(usize::try_from(tick.0.checked_sub(self.first.0)?).ok()?)
    }

    pub(super) fn newest(&self) -> Option<&S> {
        self.states.back()
    }

    /// The state before the newest.
    pub(super) fn previous(&self) -> Option<&S> {
        self.states.iter().nth_back(1)
    }

    /// Makes `state` the state of `tick`, and forgets the later ones. The earlier ones stay if they lead up to `tick`.
    pub(super) fn set(&mut self, tick: Tick, state: S) {
        if (self.first.0..=self.first.0 + self.states.len() as u64).contains(&tick.0) {
            self.states.truncate(tick.since(self.first) as usize);
        } else {
            self.states.clear();
            self.first = tick;
        }
        self.states.push_back(state);
    }

    /// Forgets the states after `tick`. An object that began later keeps its first state, to begin from it again.
    pub(super) fn rewind_to(&mut self, tick: Tick) {
        self.states.truncate(tick.since(self.first) as usize + 1);
    }

    /// Forgets the states before `tick`. If all are older, the newest is taken to have lasted until `tick`.
    pub(super) fn forget_before(&mut self, tick: Tick) {
        self.states.drain(..(tick.since(self.first) as usize).min(self.states.len().saturating_sub(1)));
        self.first = self.first.max(tick);
    }

    pub(super) fn clear(&mut self) {
        self.states.clear();
    }
}
