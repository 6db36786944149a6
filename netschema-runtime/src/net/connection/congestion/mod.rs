//! The congestion controller: finds the rate that a connection's link can carry.
//!
//! It starts from Google Congestion Control (GCC), which was made for real-time media. A detector of growing delay, with
//! a threshold that follows the jitter, and a detector of loss each call for a backoff to a share of the rate at which
//! packets were delivered. The rate then grows slowly near that capacity and quickly far from it. It departs from GCC
//! in these ways:
//!
//! - Delay is taken from round-trip times. Peers read packets once a tick or frame, so arrival times would be no finer.
//! - Loss counts only if it falls on the ends of bursts (see [`loss`]). GCC tolerates 10%, which is too much for a
//!   policer and too little for a bad radio link.
//! - A backoff drains the queue that it found, as in BBR, and is undone if the delay does not respond.
//! - Growth depends on the time since the backoff and not on the round trip, as in H-TCP. Senders that back off together
//!   then gain equal amounts, so their shares converge.
//! - The bytes in flight have a bound, as in BBR, which limits the harm done before a backoff.
//!
//! Rates are in bytes a second, and times are in seconds.

mod backoff;
mod delay;
mod interval;
mod loss;

use backoff::{Backoff, Progress};
use delay::DelayDetector;
pub(super) use interval::Feedback;
use interval::{Interval, Meter, Sample};
use loss::LossDetector;
pub(super) use loss::is_pair;

const FIRST_RATE: f64 = 128_000.0;
const MIN_RATE: f64 = 1_000.0;

/// After a backoff, the rate is this share of the link's capacity.
const BACKOFF: f64 = 0.8;

/// How the rate then grows on a link that queues the excess, and on one that drops it, where overshooting costs more.
const QUEUEING: Growth = Growth { time: 1.3, step: 1200.0, max_step: 0.08, max_slope: 1.0, outgrown: 1.2 };
const DROPPING: Growth = Growth { time: 1.2, step: 400.0, max_step: 0.035, max_slope: 0.2, outgrown: 2.0 };

/// A growth time is at least this many rounds, since congestion takes a few to show.
const GROWTH_ROUNDS: f64 = 22.0;

/// A capacity is confirmed if it is within this factor of the one before. Until then it may be a false alarm, and the
/// step is this share of it.
const AGREEMENT: f64 = 1.6;
const UNCONFIRMED_STEP: f64 = 0.15;

/// Above this share of its capacity, a link that has dropped packets is expected to drop them again.
const NEAR_CAPACITY: f64 = 0.9;

/// The growth time while no capacity is known, unless the round trip calls for a longer one.
const SEARCH_TIME: f64 = 0.4;

/// The growth time of a rate that is not used up. It grows only as far as a new connection's.
const IDLE_TIME: f64 = 4.0;

/// The bytes in flight may be this many, plus what the link delivers in two round trips and this many seconds.
const MIN_WINDOW: f64 = 24_000.0;
const WINDOW_SECONDS: f64 = 1.0;

/// The highest delivery rate fades with this time constant.
const PEAK_SECONDS: f64 = 4.0;

#[derive(Debug)]
pub(super) struct Controller {
    rate: f64,
    ceiling: f64,
    limit: Option<Limit>,
    backoff: Option<Backoff>,
    /// The highest recent delivery rate, with the link's own loss added back.
    peak: f64,
    window: f64,
    /// Whether the rate has held anything back in this interval, and in the one before.
    is_limited: bool,
    was_limited: bool,
    meter: Meter,
    previous: Sample,
    delay: DelayDetector,
    loss: LossDetector,
}

/// What the last backoff found.
#[derive(Clone, Copy, Debug)]
struct Limit {
    capacity: f64,
    is_confirmed: bool,
    /// Whether the link dropped the excess rather than queueing it.
    drops: bool,
}

/// In each `time`, the rate grows by a step plus what it has regained since the backoff.
struct Growth {
    time: f64,
    step: f64,
    /// The largest step, as a share of the capacity.
    max_step: f64,
    /// The most that the rate gains in a second, as a share of itself. A policer shows no sign until it is too late.
    max_slope: f64,
    /// The capacity is forgotten once the link delivers this many times as much.
    outgrown: f64,
}

impl Limit {
    fn growth(self) -> Growth {
        if self.drops { DROPPING } else { QUEUEING }
    }

    /// By how much `rate` grows in a second, with rounds that are `period` apart.
    fn slope(self, rate: f64, period: f64) -> f64 {
        let Growth { time, step, max_step, max_slope, .. } = self.growth();
        let step =
            if self.is_confirmed { step.min(max_step * self.capacity) } else { UNCONFIRMED_STEP * self.capacity };
        let gain = step + (rate - BACKOFF * self.capacity).max(0.0);
        (gain / time.max(GROWTH_ROUNDS * period)).min(max_slope * rate)
    }
}

impl Controller {
    pub(super) fn new() -> Self {
        Self {
            rate: FIRST_RATE,
            ceiling: f64::INFINITY,
            limit: None,
            backoff: None,
            peak: 0.0,
            window: MIN_WINDOW,
            is_limited: false,
            was_limited: false,
            meter: Meter::default(),
            previous: Sample::default(),
            delay: DelayDetector::new(),
            loss: LossDetector::default(),
        }
    }

    pub(super) fn rate(&self) -> f64 {
        self.rate.max(MIN_RATE).min(self.ceiling)
    }

    /// The rate once `sent` bytes have been sent in all. A trickle goes on while the window is full, so that the end
    /// of an outage is noticed at once.
    pub(super) fn rate_after(&self, sent: u64) -> f64 {
        let is_full = sent.saturating_sub(self.meter.settled_bytes()) as f64 > self.window;
        if is_full { self.rate().min(MIN_RATE.max(self.peak / 8.0)) } else { self.rate() }
    }

    pub(super) fn set_ceiling(&mut self, ceiling: f64) {
        self.ceiling = ceiling;
    }

    /// Whether the link is known to have a limit near the rate.
    pub(super) fn has_limit(&self) -> bool {
        self.limit.is_some() || self.backoff.is_some()
    }

    /// Whether a round should have two packets of about the same size, so that their outcomes can be compared.
    pub(super) fn wants_pairs(&self) -> bool {
        self.needs_pairs() || self.expects_drops()
    }

    fn expects_drops(&self) -> bool {
        self.was_limited && self.limit.is_some_and(|limit| limit.drops)
    }

    /// Whether a round should end with a ping.
    pub(super) fn wants_trailers(&self) -> bool {
        self.loss.is_trailing()
    }

    /// Whether such pairs are worth padding for.
    pub(super) fn needs_pairs(&self) -> bool {
        self.loss.is_checking() && self.previous.rate() > MIN_RATE
    }

    pub(super) fn on_limited(&mut self) {
        self.is_limited = true;
    }

    pub(super) fn on_feedback(&mut self, feedback: Feedback) {
        self.meter.add(feedback);
    }

    /// Takes the packets' outcomes, in the order sent.
    pub(super) fn on_outcome(&mut self, round: u64, bytes: usize, is_lost: bool) {
        self.loss.on_outcome(round, bytes, is_lost);
    }

    /// Sets the rate for a round at `now`. Rounds are about `period` apart.
    pub(super) fn update(&mut self, now: f64, period: f64) {
        if let Some(interval) = self.meter.take() {
            let recent = self.previous.plus(interval.sample);
            let kept = PEAK_SECONDS / (PEAK_SECONDS + interval.sample.seconds);
            self.peak = (kept * self.peak).max(interval.sample.carried(self.loss.own_loss()));
            match self.backoff {
                Some(_) => self.follow_backoff(&interval, recent, now),
                None => self.watch(&interval, recent, now, period),
            }
            self.window = MIN_WINDOW + self.peak * (2.0 * self.delay.base() + WINDOW_SECONDS);
            (self.previous, self.was_limited) = (interval.sample, std::mem::take(&mut self.is_limited));
            self.loss.set_trailing(self.expects_drops());
        }
        if let Some(backoff) = &self.backoff {
            self.rate = backoff.rate(now);
        }
    }

    /// Backs off at a sign of congestion, and otherwise grows. `recent` is the interval with the one before it.
    fn watch(&mut self, interval: &Interval, recent: Sample, now: f64, period: f64) {
        let is_likely = self.limit.is_some_and(|limit| limit.drops && self.rate > NEAR_CAPACITY * limit.capacity);
        let drops = self.loss.detect(interval.sample, recent, is_likely);
        if !self.delay.detect(interval, period) && !drops {
            if !self.delay.is_rising() && !self.loss.is_rising() {
                self.grow(interval, period);
            }
            return;
        }
        self.loss.restart();
        if recent.rate() < MIN_RATE && !self.is_limited {
            // There is no lower rate to try.
            return self.delay.rebase(interval.rtt);
        }
        let capacity = recent.carried(self.loss.own_loss()).min(self.rate());
        // A rate that was in use but never delivered is not one to go back to.
        let undo = if self.is_limited { self.rate.min(capacity / BACKOFF) } else { self.rate };
        self.backoff = Some(Backoff::new(capacity, recent, (!drops).then_some(undo), interval.rtt, &self.delay, now));
    }

    fn grow(&mut self, interval: &Interval, period: f64) {
        let delivered = self.previous.plus(interval.sample).carried(self.loss.own_loss()).min(self.rate);
        let (slope, most) = match self.limit {
            _ if !self.is_limited => (self.rate / IDLE_TIME, FIRST_RATE),
            None => (self.rate / SEARCH_TIME.max(1.5 * interval.rtt), 2.0 * self.peak),
            Some(limit) => (limit.slope(self.rate, period), 2.0 * self.peak),
        };
        let grown = self.rate + (slope * interval.sample.seconds).min(self.rate);
        self.rate = grown.min(most).min(self.ceiling).max(self.rate);
        let reached = if self.is_limited { delivered } else { self.rate };
        self.limit.take_if(|limit| reached > limit.growth().outgrown * limit.capacity);
    }

    fn follow_backoff(&mut self, interval: &Interval, recent: Sample, now: f64) {
        let Some(backoff) = &mut self.backoff else { return };
        self.loss.restart();
        match backoff.follow(interval, recent, self.loss.own_loss(), &mut self.delay, now) {
            Progress::Pending => return,
            Progress::Undone { rate } => self.rate = rate.max(MIN_RATE),
            Progress::Done { capacity, drops } => {
                let agrees = |last: Limit| (1.0 / AGREEMENT..AGREEMENT).contains(&(capacity / last.capacity));
                self.limit = Some(Limit { capacity, is_confirmed: self.limit.is_some_and(agrees), drops });
                (self.rate, self.peak) = (MIN_RATE.max(BACKOFF * capacity), capacity);
            }
        }
        self.backoff = None;
    }
}
