//! Detects a growing queue from round-trip times.

use super::interval::Interval;

/// The threshold is `MIN_RISE` plus the longer of one tick and `JITTERS` times the jitter. Acknowledgements are read
/// once a tick, so a round-trip time can vary by a tick without any queue.
const MIN_RISE: f64 = 0.025;
const JITTERS: f64 = 1.3;

/// The weight of an interval whose jitter is above the estimate, and of one whose jitter is below it. The estimate
/// rises fast and falls slowly, because too low a threshold throttles a good link.
const JITTER_UP: f64 = 0.25;
const JITTER_DOWN: f64 = 0.025;

/// One interval shows at most this many thresholds of jitter, so that a hitch counts for little.
const MAX_JITTER: f64 = 2.0;

/// A rise by less than this share of the threshold in a second is ignored. The phase between the peers' ticks drifts
/// that slowly.
const DRIFT: f64 = 0.06;

/// A delay this far above the path's own, for this long, counts as a queue even if it has stopped growing. A full queue
/// cannot grow.
const STANDING_DELAY: f64 = 0.5;
const STANDING_SECONDS: f64 = 2.0;

#[derive(Debug)]
pub(super) struct DelayDetector {
    /// The round-trip time with no queue.
    base: f64,
    /// The round-trip time from which a rise is measured. It follows a sudden change of the path's delay.
    level: f64,
    previous: f64,
    /// The rises of the last two intervals.
    rises: [f64; 2],
    /// How many intervals in a row were more than the threshold above `level`.
    streak: u32,
    /// The round-trip time of the first of those intervals.
    streak_start: f64,
    /// The sum of the sudden rises, which each crossed the threshold in one interval, until it is known whether they
    /// continue.
    jump: Option<f64>,
    /// How long the delay has been above [`STANDING_DELAY`].
    standing: f64,
    jitter: f64,
    threshold: f64,
}

impl DelayDetector {
    pub(super) fn new() -> Self {
        let unknown = f64::MAX;
        Self {
            base: unknown,
            level: unknown,
            previous: unknown,
            rises: [0.0; 2],
            streak: 0,
            streak_start: unknown,
            jump: None,
            standing: 0.0,
            jitter: 0.0,
            threshold: 0.1,
        }
    }

    /// The smallest change of the round-trip time that ticks and jitter do not explain.
    pub(super) fn threshold(&self) -> f64 {
        self.threshold
    }

    pub(super) fn base(&self) -> f64 {
        self.base
    }

    /// The queueing delay in `rtt`.
    pub(super) fn queue(&self, rtt: f64) -> f64 {
        (rtt - self.base).max(0.0)
    }

    /// Whether the round-trip time has risen enough that a queue may be growing.
    pub(super) fn is_rising(&self) -> bool {
        self.previous - self.level > self.threshold
    }

    /// Measures rises from `rtt` on.
    pub(super) fn restart(&mut self, rtt: f64) {
        (self.level, self.previous, self.streak, self.jump, self.standing) = (rtt, rtt, 0, None, 0.0);
    }

    /// Takes `rtt` as the path's own delay.
    pub(super) fn rebase(&mut self, rtt: f64) {
        self.base = rtt;
        self.restart(rtt);
    }

    /// Whether a queue is growing. The sender reads acknowledgements once in each `period`, and
    /// `is_limited` if it would send more than it may.
    pub(super) fn detect(&mut self, interval: &Interval, period: f64, is_limited: bool) -> bool {
        let Interval { rtt, jitter, sample, .. } = *interval;
        let weight = if jitter > self.jitter { JITTER_UP } else { JITTER_DOWN };
        self.jitter += (jitter.min(MAX_JITTER * self.threshold) - self.jitter) * weight;
        self.threshold = MIN_RISE + period.max(JITTERS * self.jitter);
        self.base = self.base.min(rtt);
        let rise = rtt - std::mem::replace(&mut self.previous, rtt);
        // A queue keeps growing, whereas a delay spike or a new route is one step in each direction of the path. So if
        // the rise has stopped, the step becomes part of the level.
        if self.jump.is_some_and(|jump| rise < (jump / 4.0).max(self.threshold / 2.0)) {
            self.level += self.jump.take().unwrap_or_default();
        }
        // An interval can end in the middle of a step, so that neither part of it crosses the threshold.
        let [first, second] = self.rises;
        self.rises = [second, rise];
        let is_split_step = self.streak == 1 && first.max(second) <= self.threshold && first + second > self.threshold;
        if is_split_step && rise < MIN_RISE / 2.0 {
            self.level += first + second;
        }
        self.level = (self.level + DRIFT * self.threshold * sample.seconds).min(rtt);
        self.streak = if self.is_rising() { self.streak + 1 } else { 0 };
        if self.streak == 1 {
            self.streak_start = rtt;
        }
        if self.streak <= 2 && rise > self.threshold {
            self.jump = Some(self.jump.unwrap_or_default() + rise);
        }
        self.standing = if self.queue(rtt) > STANDING_DELAY { self.standing + sample.seconds.min(1.0) } else { 0.0 };
        // One high interval may be a hitch. After a sudden rise, a second may be the step in the other direction.
        let is_lasting = self.streak > 1 + u32::from(self.jump.is_some());
        // A small spike can cross the threshold together with jitter, and then stays level. A sender that has all that it
        // wants is not slowed down for that.
        let is_growing = is_limited || rtt > self.streak_start + MIN_RISE / 2.0;
        (is_lasting && is_growing) || self.standing > STANDING_SECONDS
    }
}
