//! Events that wait for the game to poll them.

use std::collections::VecDeque;
use std::time::Duration;

use web_time::Instant;

/// An event weighs one more for every this many bytes that it holds, so that one limit bounds both count and memory.
const BYTES_PER_EVENT: usize = 256;

/// The weight of an event that holds `bytes`.
pub(crate) fn weight(bytes: usize) -> usize {
    1 + bytes / BYTES_PER_EVENT
}

/// A queue with a soft limit. It never drops an event. Whoever fills it checks [`is_full`](Self::is_full) first, and
/// stops reading from the peer while it is full.
#[derive(Debug)]
pub(crate) struct EventQueue<E> {
    events: VecDeque<(E, usize)>,
    weight: usize,
    limit: usize,
    /// When a peer was first held back, if the game has taken no event since.
    stuck_since: Option<Instant>,
}

impl<E> EventQueue<E> {
    pub(crate) fn new(limit: usize) -> Self {
        Self { events: VecDeque::new(), weight: 0, limit, stuck_since: None }
    }

    pub(crate) fn is_full(&self) -> bool {
        self.weight >= self.limit
    }

    pub(crate) fn len(&self) -> usize {
        self.events.len()
    }

    /// The [`weight`] that is left before it is full.
    pub(crate) fn room(&self) -> usize {
        self.limit.saturating_sub(self.weight)
    }

    /// Notes that a peer is held back for lack of room, and returns how long that has lasted without the game polling.
    pub(crate) fn note_held_back(&mut self, now: Instant) -> Duration {
        now.saturating_duration_since(*self.stuck_since.get_or_insert(now))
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
        self.stuck_since = None;
        Some(event)
    }

    /// Puts an event before all others.
    pub(crate) fn push_front(&mut self, event: E, bytes: usize) {
        self.weight += weight(bytes);
        self.events.push_front((event, weight(bytes)));
    }

    /// The events from the index `first` on.
    #[cfg(feature = "record")]
    pub(crate) fn iter_from(&self, first: usize) -> impl Iterator<Item = &E> + Clone {
        self.events.range(first..).map(|(event, _)| event)
    }

    pub(crate) fn front(&self) -> Option<&E> {
        self.events.front().map(|(event, _)| event)
    }

    pub(crate) fn get_mut(&mut self, index: usize) -> Option<&mut E> {
        self.events.get_mut(index).map(|(event, _)| event)
    }

    /// Removes the events that are not `wanted`, starting at the index `first`.
    pub(crate) fn retain_from(&mut self, first: usize, wanted: impl Fn(&E) -> bool) {
        for (event, weight) in self.events.split_off(first) {
            if wanted(&event) {
                self.events.push_back((event, weight));
            } else {
                self.weight -= weight;
            }
        }
    }
}
