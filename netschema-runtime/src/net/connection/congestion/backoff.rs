//! One backoff, from the sign of congestion until the packets sent at the lower rate show its effect.

use super::delay::DelayDetector;
use super::interval::{Interval, Sample};

/// The rate never goes below this, so that acknowledgements keep coming and a recovery is noticed.
pub(super) const MIN_RATE: f64 = 1_000.0;

/// After a backoff, the rate is this share of the link's capacity. The rest leaves room to grow, and room for another
/// sender to gain its share.
pub(super) const BACKOFF: f64 = 0.8;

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
    /// The rate to return to if the sender turns out not to have caused the delay.
    undo: Option<f64>,
    /// When the current drain began, and the highest round-trip time of the packets sent before then.
    started_at: f64,
    peak_rtt: f64,
    /// The share of the capacity that is sent until `drained_at`, when the queue should be empty.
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
    /// The delay did not respond, so it belongs to the path and the earlier rate is restored.
    Undone {
        rate: f64,
    },
}

impl Backoff {
    /// `undo` is `None` for a backoff that loss caused. Only a backoff for delay can be undone.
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

    /// Takes the next interval. `recent` is that interval together with the previous one.
    pub(super) fn follow(
        &mut self,
        interval: &Interval,
        recent: Sample,
        random_loss: f64,
        delay: &mut DelayDetector,
        now: f64,
    ) -> Progress {
        let Interval { sample, sent_after, sent_until, rtt, .. } = *interval;
        let (threshold, queue, peak_queue) = (delay.threshold(), delay.queue(rtt), delay.queue(self.peak_rtt));
        // = | A link can queue first and then drop. Loss well above the random loss shows that it did.
        self.drops |= self.measured.loss() > 2.0 * random_loss;
        let done = Progress::Done { capacity: self.capacity, drops: self.drops };
        let is_planned_drain_over = sent_after > self.drained_at;
        let has_responded = self.peak_rtt - rtt > threshold.min(peak_queue) / 2.0;
        if sent_after < self.started_at {
            // These packets were sent too fast, so the link was saturated and their delivery rate is the best measure
            // of it.
            if sent_until < self.started_at {
                self.measured = self.measured.plus(sample);
                // With drops, each measure is noisy. The lowest of several would penalize a long round trip, which has
                // more such intervals.
                if !self.drops {
                    let recent = MAX_ABOVE_RECENT * recent.delivery_rate(random_loss);
                    self.lower_capacity(self.measured.delivery_rate(random_loss).min(recent));
                }
            }
            self.peak_rtt = self.peak_rtt.max(rtt);
        } else if rtt > self.peak_rtt + threshold {
            // The queue still grows at the lower rate, so the capacity was overestimated. Start again.
            self.lower_capacity(recent.delivery_rate(random_loss));
            (self.measured, self.started_at, self.peak_rtt) = (recent, now, rtt);
        } else if queue < threshold / 2.0
            || (queue < threshold && (self.drops || (is_planned_drain_over && has_responded)))
        {
            // The queue is gone, or what is left of it cannot be told from jitter.
            delay.restart(rtt);
            return done;
        } else if is_planned_drain_over && has_responded {
            // The queue is shrinking, which proves that it was ours. Drain the rest.
            (self.started_at, self.peak_rtt, self.undo) = (now, rtt, None);
        } else if is_planned_drain_over {
            // Draining changed nothing, so the path itself has become slower.
            delay.rebase(rtt);
            return self.undo.map_or(done, |rate| Progress::Undone { rate });
        }
        self.plan_drain(delay);
        Progress::Pending
    }
}
