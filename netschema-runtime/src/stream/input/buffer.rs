//! A client's inputs on the server, waiting for their ticks.

use super::frame::Arrival;
use super::timeline::{Stamped, Timeline};
use crate::Tick;
use crate::protocol::InputId;

/// An input for further ahead is dropped.
const MAX_TICKS_AHEAD: u64 = 256;

/// Takes no memory until the first input.
#[derive(Debug, Default)]
pub(crate) struct InputBuffer {
    timelines: Vec<Timeline>,
    /// The newest tick that a frame has brought.
    newest: Tick,
    report: Option<Arrival>,
}

impl InputBuffer {
    /// Keeps an input that arrived in the tick `now`. A late one can still be repeated, and a second for a tick is ignored.
    pub(crate) fn insert(&mut self, id: InputId, input: Stamped, now: Tick) {
        let index = usize::from(id.0);
        if self.timelines.len() <= index {
            self.timelines.resize_with(index + 1, Timeline::default);
        }
        if input.tick.since(now) <= MAX_TICKS_AHEAD {
            self.timelines[index].insert(input);
            self.timelines[index].forget_before(now);
        }
    }

    /// Notes a frame's arrival. Only the first to bring its newest tick is reported, and only the first in a tick, which
    /// has taken the longest.
    pub(crate) fn on_arrival(&mut self, arrival: Arrival) {
        if arrival.newest > self.newest {
            self.newest = arrival.newest;
            self.report.get_or_insert(arrival);
        }
    }

    /// What the client is yet to be told, so that it can set its input clock.
    #[inline]
    pub(crate) fn take_report(&mut self) -> Option<Arrival> {
        self.report.take()
    }

    pub(crate) fn timeline(&self, id: InputId) -> Option<&Timeline> {
        self.timelines.get(usize::from(id.0))
    }
}
