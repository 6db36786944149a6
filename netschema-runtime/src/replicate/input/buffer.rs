//! A client's inputs on the server, waiting for their ticks.

use smallvec::SmallVec;

use super::report::{InputReport, InputStats};
use super::timeline::{StampedInput, Timeline};
use crate::Tick;
use crate::protocol::InputId;

/// An input for further ahead is dropped.
const MAX_TICKS_AHEAD: u64 = 256;

/// The most reports that wait for room in a packet. Past it, the oldest is dropped.
const MAX_REPORTS: usize = 16;

/// Takes no memory until the first input.
#[derive(Debug, Default)]
pub(crate) struct InputBuffer {
    timelines: Vec<Timeline>,
    /// The newest tick that a frame has brought.
    newest: Tick,
    /// What the client is yet to be told, oldest first.
    reports: SmallVec<[InputReport; 1]>,
    stats: InputStats,
}

impl InputBuffer {
    /// Keeps an input that arrived in the tick `now`. A late one can still be repeated, and a second for a tick is ignored.
    pub(crate) fn insert(&mut self, id: InputId, input: StampedInput, now: Tick) {
        let index = usize::from(id.0);
        if self.timelines.len() <= index {
            self.timelines.resize_with(index + 1, Timeline::default);
        }
        if input.tick.since(now) <= MAX_TICKS_AHEAD {
            self.timelines[index].insert(input);
            self.timelines[index].forget_before(now);
        }
    }

    /// Notes that a frame with the inputs up to `newest` arrived in the tick `now`. One report covers a tick's frames.
    pub(crate) fn on_arrival(&mut self, newest: Tick, now: Tick) {
        if newest <= self.newest {
            return;
        }
        let known = std::mem::replace(&mut self.newest, newest);
        let missed = newest.min(Tick(now.0.saturating_sub(1))).since(known);
        let arrival = InputReport { known, newest, arrived: now, missed };
        let stats = self.stats.with(arrival);
        if let Some(report) = self.reports.last_mut().filter(|report| report.arrived == now) {
            report.missed += missed;
            self.stats.missed = stats.missed;
            return;
        }
        // An old report is of use only if it has presses to save.
        self.reports.retain(|report| report.missed > 0);
        self.reports.drain(..self.reports.len().saturating_sub(MAX_REPORTS - 1));
        self.reports.push(arrival);
        self.stats = stats;
    }

    /// Offers each waiting report to `send`, which says whether it had room. From these the client sets its input clock,
    /// and learns which presses to give again.
    #[inline]
    pub(crate) fn send_reports(&mut self, mut send: impl FnMut(InputReport) -> bool) {
        self.reports.retain(|&mut report| !send(report));
    }

    /// `None` until an input has arrived.
    pub(crate) fn stats(&self) -> Option<InputStats> {
        (self.newest > Tick(0)).then_some(self.stats)
    }

    pub(crate) fn timeline(&self, id: InputId) -> Option<&Timeline> {
        self.timelines.get(usize::from(id.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::form::RowFormat;
    use crate::value::snapshot::Snapshot;

    #[test]
    fn no_flood_makes_it_keep_more_than_its_window() {
        let (mut buffer, now) = (InputBuffer::default(), Tick(5000));
        let value = Snapshot::new(&[], &RowFormat::default(), |_| None);
        for tick in (0..10_000).chain((0..10_000).rev()).chain([u64::MAX]).map(Tick) {
            buffer.insert(InputId(0), StampedInput { tick, view_time: tick.into(), value: value.clone() }, now);
        }
        let kept: Vec<u64> = buffer.timelines[0].newest_first().map(|input| input.tick.0).collect();
        assert_eq!(kept, Vec::from_iter((now.0..=now.0 + MAX_TICKS_AHEAD).rev()));
    }

    #[test]
    fn only_so_many_reports_of_missed_ticks_wait_for_room() {
        let (mut buffer, mut sent) = (InputBuffer::default(), Vec::new());
        for tick in 1..=100 {
            // Every other input is a tick late.
            buffer.on_arrival(Tick(2 * tick), Tick(2 * tick - 1 + tick % 2));
            buffer.send_reports(|_| false);
        }
        buffer.send_reports(|report| {
            sent.push(report.newest.0 / 2);
            true
        });
        assert_eq!(sent, Vec::from_iter((71..100).step_by(2).chain([100])));
    }
}
