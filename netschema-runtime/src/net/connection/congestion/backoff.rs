//! One backoff, from the sign of congestion until packets sent at the lower rate show what it has done.

use super::delay::DelayDetector;
use super::interval::{Interval, Sample};
use super::{BACKOFF, MIN_RATE};

/// While a queue drains, the rate is between these shares of the capacity. A longer queue is drained faster.
const MIN_DRAIN: f64 = 0.3;
const MAX_DRAIN: f64 = 0.7;

/// The capacity is at most this many times what the newest packets show, in case the link is still slowing down.
const MAX_ABOVE_RECENT: f64 = 1.1;

#[derive(Clone, Copy, Debug)]
pub(super) struct Backoff {
    capacity: f64,
    /// The packets that the capacity is measured from.
    measured: Sample,
    drops: bool,
    /// The rate to go back to if the delay turns out not to be the sender's doing.
    undo: Option<f64>,
    /// When the current drain began, and the highest round-trip time of the packets sent before that.
    started_at: f64,
    peak_rtt: f64,
    /// The share of the capacity that is sent until that queue should be gone.
    drain_share: f64,
    drained_at: f64,
}

pub(super) enum Progress {
    Pending,
    /// The link has this capacity, and its queue is gone.
    Done {
        capacity: f64,
        drops: bool,
    },
    /// The delay was the path's own.
    Undone {
        rate: f64,
    },
}

impl Backoff {
    /// A backoff that has no rate to `undo` to is one for loss.
    pub(super) fn new(
        capacity: f64,
        measured: Sample,
        undo: Option<f64>,
        rtt: f64,
        delay: &DelayDetector,
        now: f64,
    ) -> Self {
        let (capacity, drops) = (capacity.max(MIN_RATE), undo.is_none());
        let mut backoff =
            Self { capacity, measured, drops, undo, started_at: now, peak_rtt: rtt, drain_share: 0.0, drained_at: now };
        backoff.plan_drain(delay);
        backoff
    }

    pub(super) fn rate(&self, now: f64) -> f64 {
        self.capacity * if now < self.drained_at { self.drain_share } else { BACKOFF }
    }

    fn plan_drain(&mut self, delay: &DelayDetector) {
        let queue = delay.queue(self.peak_rtt);
        self.drain_share = (BACKOFF - queue / 2.0).clamp(MIN_DRAIN, MAX_DRAIN);
        self.drained_at = self.started_at + queue / (1.0 - self.drain_share);
    }

    fn lower_capacity(&mut self, capacity: f64) {
        self.capacity = self.capacity.min(capacity).max(MIN_RATE);
    }

    /// Takes in the next interval. `recent` is that interval with the one before it.
    pub(super) fn follow(
        &mut self,
        interval: &Interval,
        recent: Sample,
        own_loss: f64,
        delay: &mut DelayDetector,
        now: f64,
    ) -> Progress {
        let Interval { sample, sent_after, sent_until, rtt, .. } = *interval;
        let (threshold, queue, peak_queue) = (delay.threshold(), delay.queue(rtt), delay.queue(self.peak_rtt));
        self.drops |= self.measured.loss() > 2.0 * own_loss;
        let done = Progress::Done { capacity: self.capacity, drops: self.drops };
        let is_planned_drain_over = sent_after > self.drained_at;
        let has_responded = self.peak_rtt - rtt > threshold.min(peak_queue) / 2.0;
        if sent_after < self.started_at {
            // The link is still working off what was sent too fast, which is the best measure of it.
            if sent_until < self.started_at {
                self.measured = self.measured.plus(sample);
                self.lower_capacity(self.measured.carried(own_loss).min(MAX_ABOVE_RECENT * recent.carried(own_loss)));
            }
            self.peak_rtt = self.peak_rtt.max(rtt);
        } else if rtt > self.peak_rtt + threshold {
            self.lower_capacity(recent.carried(own_loss));
            (self.measured, self.started_at, self.peak_rtt) = (recent, now, rtt);
        } else if queue < threshold / 2.0
            || (queue < threshold && (self.drops || (is_planned_drain_over && has_responded)))
        {
            delay.restart(rtt);
            return done;
        } else if is_planned_drain_over && has_responded {
            (self.started_at, self.peak_rtt, self.undo) = (now, rtt, None);
        } else if is_planned_drain_over {
            delay.rebase(rtt);
            return self.undo.map_or(done, |rate| Progress::Undone { rate });
        }
        self.plan_drain(delay);
        Progress::Pending
    }
}
