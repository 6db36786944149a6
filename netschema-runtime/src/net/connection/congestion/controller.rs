//! Sets the sending rate: it grows until a detector reports congestion, and then a backoff takes over.

use super::backoff::{BACKOFF, Backoff, MIN_RATE, Progress};
use super::delay::DelayDetector;
use super::interval::{Feedback, Interval, Meter, Sample};
use super::loss::LossDetector;

/// The rate of a new connection. It lets a join start briskly, and a slower link is found within the first intervals.
const FIRST_RATE: f64 = 128_000.0;

/// How the rate grows after a backoff, on a link that queues the excess and on a link that drops it. Overshooting costs
/// more on the second, so growth is gentler there.
const QUEUEING: Growth = Growth { time: 1.3, step: 1200.0, max_step: 0.08, max_slope: 1.0, outgrown: 1.2, unused: 1.2 };
const DROPPING: Growth = Growth { time: 1.2, step: 400.0, max_step: 0.035, max_slope: 0.2, outgrown: 2.0, unused: 4.0 };

/// A growth time is at least this many ticks, since congestion takes several ticks to show.
const GROWTH_TICKS: f64 = 22.0;

/// A capacity is confirmed if it is within this factor of the previous one. An unconfirmed capacity may be a false
/// alarm, so the rate recovers from it faster: the step is [`UNCONFIRMED_STEP`] of the capacity.
const AGREEMENT: f64 = 1.6;
const UNCONFIRMED_STEP: f64 = 0.15;

/// Above this share of its capacity, a link that has dropped packets is expected to drop them again. Below it, that
/// takes an earlier sign of loss, since a policer's burst can make the capacity seem higher than it is.
const NEAR_CAPACITY: f64 = 0.9;

/// The growth time while no capacity is known. A long round trip lengthens it, so that growth never outruns its
/// feedback.
const SEARCH_TIME: f64 = 0.4;

/// The growth time of a rate that is not fully used. Nothing tests such a rate, so it grows only up to [`FIRST_RATE`].
const IDLE_TIME: f64 = 4.0;

/// The congestion window is this many bytes, plus what the link delivers in two round trips and [`WINDOW_SECONDS`]. It
/// is wide so that an ordinary hitch does not fill it, but an outage or a gross overload does.
const MIN_WINDOW: f64 = 24_000.0;
const WINDOW_SECONDS: f64 = 1.0;

/// The highest delivery rate fades with this time constant, so that the window shrinks when the link slows down.
const PEAK_SECONDS: f64 = 4.0;

#[derive(Debug)]
pub(crate) struct Controller {
    rate: f64,
    ceiling: f64,
    limit: Option<Limit>,
    backoff: Option<Backoff>,
    /// The highest recent delivery rate, with the link's random loss added back.
    peak: f64,
    window: f64,
    /// Whether the rate has held anything back in this interval, and in the previous interval.
    is_limited: bool,
    was_limited: bool,
    meter: Meter,
    previous: Sample,
    delay: DelayDetector,
    loss: LossDetector,
}

/// What the last backoff found out about the link.
#[derive(Clone, Copy, Debug)]
struct Limit {
    capacity: f64,
    is_confirmed: bool,
    /// Whether the link dropped the excess rather than queueing it.
    drops: bool,
}

/// A growth curve. In each `time`, the rate grows by `step` plus what it has regained since the backoff.
struct Growth {
    time: f64,
    step: f64,
    /// The largest step, as a share of the capacity.
    max_step: f64,
    /// The most that the rate gains in a second, as a share of itself. A policer gives no warning before it drops.
    max_slope: f64,
    /// The capacity is forgotten once the link delivers this many times as much, since the link must have become
    /// faster.
    outgrown: f64,
    /// It is also forgotten once a rate that is not fully used has grown to this many times as much. A policer with a
    /// full bucket lets an excess through for some seconds, and must still be remembered when it starts to drop.
    unused: f64,
}

impl Limit {
    fn growth(self) -> Growth {
        if self.drops { DROPPING } else { QUEUEING }
    }

    /// How much `rate` grows in a second, with ticks that are `period` apart.
    fn slope(self, rate: f64, period: f64) -> f64 {
        let Growth { time, step, max_step, max_slope, .. } = self.growth();
        let step =
            if self.is_confirmed { step.min(max_step * self.capacity) } else { UNCONFIRMED_STEP * self.capacity };
        let gain = step + (rate - BACKOFF * self.capacity).max(0.0);
        (gain / time.max(GROWTH_TICKS * period)).min(max_slope * rate)
    }
}

impl Controller {
    pub(crate) fn new() -> Self {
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

    pub(crate) fn rate(&self) -> f64 {
        self.rate.max(MIN_RATE).min(self.ceiling)
    }

    /// The rate once `sent` bytes have been sent in total. A trickle continues while the window is full, so that the
    /// end of an outage is noticed at once.
    pub(crate) fn rate_after(&self, sent: u64) -> f64 {
        let is_full = sent.saturating_sub(self.meter.settled_bytes()) as f64 > self.window;
        if is_full { self.rate().min(MIN_RATE.max(self.peak / 8.0)) } else { self.rate() }
    }

    pub(crate) fn set_ceiling(&mut self, ceiling: f64) {
        self.ceiling = ceiling;
    }

    /// Whether the link is known to have a limit near the rate.
    pub(crate) fn has_limit(&self) -> bool {
        self.limit.is_some() || self.backoff.is_some()
    }

    /// Whether a tick should have two packets of about the same size, so that their outcomes can be compared.
    pub(crate) fn wants_pairs(&self) -> bool {
        self.needs_pairs() || self.expects_drops()
    }

    fn expects_drops(&self) -> bool {
        self.was_limited && self.limit.is_some_and(|limit| limit.drops)
    }

    /// Whether a tick should end with a ping.
    pub(crate) fn wants_trailing_ping(&self) -> bool {
        self.loss.is_trailing()
    }

    /// Whether pairs are needed enough to pad for them. A sender below the minimum rate could not back off anyway.
    pub(crate) fn needs_pairs(&self) -> bool {
        self.loss.is_checking() && self.previous.rate() > MIN_RATE
    }

    /// Records that the rate held something back.
    pub(crate) fn on_limited(&mut self) {
        self.is_limited = true;
    }

    pub(crate) fn on_feedback(&mut self, feedback: Feedback) {
        self.meter.add(feedback);
    }

    /// Takes the packets' outcomes, in the order sent.
    pub(crate) fn on_outcome(&mut self, send_tick: u64, bytes: usize, is_lost: bool) {
        self.loss.on_outcome(send_tick, bytes, is_lost);
    }

    /// Sets the rate for a tick at `now`. Ticks are about `period` apart.
    pub(crate) fn update(&mut self, now: f64, period: f64) {
        if let Some(interval) = self.meter.take() {
            let recent = self.previous.plus(interval.sample);
            let kept = PEAK_SECONDS / (PEAK_SECONDS + interval.sample.seconds);
            self.peak = (kept * self.peak).max(interval.sample.delivery_rate(self.loss.random_loss()));
            match self.backoff {
                Some(_) => self.follow_backoff(&interval, recent, now),
                None => self.detect_or_grow(&interval, recent, now, period),
            }
            self.window = MIN_WINDOW + self.peak * (2.0 * self.delay.base() + WINDOW_SECONDS);
            (self.previous, self.was_limited) = (interval.sample, std::mem::take(&mut self.is_limited));
            self.loss.set_trailing(self.expects_drops());
        }
        if let Some(backoff) = &self.backoff {
            self.rate = backoff.rate(now);
        }
    }

    /// Starts a backoff at a sign of congestion, holds the rate at a weaker sign, and otherwise grows it. `recent` is
    /// `interval` together with the previous interval.
    fn detect_or_grow(&mut self, interval: &Interval, recent: Sample, now: f64, period: f64) {
        let expects_congestion = self
            .limit
            .is_some_and(|limit| limit.drops && (self.rate > NEAR_CAPACITY * limit.capacity || self.loss.is_rising()));
        let drops = self.loss.detect(interval.sample, recent, expects_congestion);
        if !self.delay.detect(interval, period, self.is_limited) && !drops {
            if !self.delay.is_rising() && !self.loss.is_rising() {
                self.grow(interval, period);
            }
            return;
        }
        self.loss.restart();
        if recent.rate() < MIN_RATE && !self.is_limited {
            // There is no lower rate to try, so the delay is taken to be the path's own.
            return self.delay.rebase(interval.rtt);
        }
        let capacity = recent.delivery_rate(self.loss.random_loss()).min(self.rate());
        // If the backoff is undone, it must not return to a rate that was in use but was never delivered.
        let undo = if self.is_limited { self.rate.min(capacity / BACKOFF) } else { self.rate };
        self.backoff = Some(Backoff::new(capacity, recent, (!drops).then_some(undo), interval.rtt, &self.delay, now));
    }

    fn grow(&mut self, interval: &Interval, period: f64) {
        let delivered = self.previous.plus(interval.sample).delivery_rate(self.loss.random_loss()).min(self.rate);
        // The rate stays within twice what the link has delivered, or growth would overflow a short queue before any
        // feedback came.
        let (slope, max_rate) = match self.limit {
            _ if !self.is_limited => (self.rate / IDLE_TIME, FIRST_RATE),
            None => (self.rate / SEARCH_TIME.max(1.5 * interval.rtt), 2.0 * self.peak),
            Some(limit) => (limit.slope(self.rate, period), 2.0 * self.peak),
        };
        let grown = self.rate + (slope * interval.sample.seconds).min(self.rate);
        self.rate = grown.min(max_rate).min(self.ceiling).max(self.rate);
        self.limit.take_if(|limit| {
            let Growth { outgrown, unused, .. } = limit.growth();
            if self.is_limited { delivered > outgrown * limit.capacity } else { self.rate > unused * limit.capacity }
        });
    }

    fn follow_backoff(&mut self, interval: &Interval, recent: Sample, now: f64) {
        let Some(backoff) = &mut self.backoff else { return };
        // Loss during a backoff comes from the old rate, so it is no evidence against the new one.
        self.loss.restart();
        match backoff.follow(interval, recent, self.loss.random_loss(), &mut self.delay, now) {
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
