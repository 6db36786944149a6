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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::form::Form;
    use crate::snapshot::Snapshot;

    #[test]
    fn no_flood_makes_it_keep_more_than_its_window() {
        let (mut buffer, now) = (InputBuffer::default(), Tick(5000));
        let value = Snapshot::new(&[], &Form::default(), |_| None);
        for tick in (0..10_000).chain((0..10_000).rev()).chain([u64::MAX]).map(Tick) {
            buffer.insert(InputId(0), Stamped { tick, view_time: tick.into(), value: value.clone() }, now);
        }
        let kept: Vec<u64> = buffer.timelines[0].newest_first().map(|input| input.tick.0).collect();
        assert_eq!(kept, Vec::from_iter((now.0..=now.0 + MAX_TICKS_AHEAD).rev()));
    }
}
