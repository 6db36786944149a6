//! Events that wait for the game to poll them.

use std::collections::VecDeque;

/// An event counts once more for every this many bytes that it holds.
const BYTES_PER_EVENT: usize = 256;

/// How much an event that holds `bytes` counts.
pub(crate) fn weight(bytes: usize) -> usize {
    1 + bytes / BYTES_PER_EVENT
}

/// Never drops an event. Whoever fills it checks [`is_full`](Self::is_full) first, and holds back the peer if so.
#[derive(Debug)]
pub(crate) struct EventQueue<E> {
    events: VecDeque<(E, usize)>,
    weight: usize,
    limit: usize,
}

impl<E> EventQueue<E> {
    pub(crate) fn new(limit: usize) -> Self {
        Self { events: VecDeque::new(), weight: 0, limit }
    }

    pub(crate) fn is_full(&self) -> bool {
        self.weight >= self.limit
    }

    /// Whether it would be full without events of this total [`weight`].
    pub(crate) fn is_full_without(&self, weight: usize) -> bool {
        self.weight.saturating_sub(weight) >= self.limit
    }

    pub(crate) fn push(&mut self, event: E) {
        self.push_sized(event, 0);
    }

    pub(crate) fn push_sized(&mut self, event: E, bytes: usize) {
        let weight = weight(bytes);
        self.weight += weight;
        self.events.push_back((event, weight));
    }

    pub(crate) fn pop(&mut self) -> Option<E> {
        let (event, weight) = self.events.pop_front()?;
        self.weight -= weight;
        Some(event)
    }
}
