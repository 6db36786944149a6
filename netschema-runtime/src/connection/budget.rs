//! How many bytes a connection may send, and how that follows what its link can take.
//!
//! The sign of congestion is a growing round trip, not loss: a game's players are often on radio links that lose
//! packets at any rate of sending. Loss only caps the rate at a multiple of what gets through.

use std::time::{Duration, Instant};

use super::sent::Fate;

/// How much a peer may send on each connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bandwidth {
    /// At most this many bytes a second, and fewer while the link is congested.
    UpTo(u32),
    /// Everything that is due, in its tick, with no backing off. For a link that cannot be congested.
    Unlimited,
}

/// In bytes a second.
const FIRST_RATE: f64 = 128_000.0;
const MIN_RATE: f64 = 1_000.0;

/// The rate is reconsidered once a round trip, but no more often than this.
const MIN_PERIOD: Duration = Duration::from_millis(200);

/// A round trip that exceeds the link's best by this much shows a queue. It allows for each peer's wait for its tick.
const QUEUE_DELAY: Duration = Duration::from_millis(75);

/// A longer round trip that lasts this many periods of backing off is the link's own.
const PATIENCE: u32 = 6;

/// The rate grows to no more than this many times what is delivered, which still lets it grow at 50% loss.
const HEADROOM: f64 = 2.5;

/// How long unspent bytes keep.
const BURST_SECONDS: f64 = 0.1;

/// What was seen since the rate was last considered.
#[derive(Debug, Default)]
struct Period {
    delivered: usize,
    lost: usize,
    best_rtt: Option<Duration>,
    /// Whether there was more to send than the rate allowed.
    limited: bool,
}

#[derive(Debug)]
pub(super) struct Budget {
    /// `None` if unlimited.
    max_rate: Option<f64>,
    rate: f64,
    /// Negative after an item larger than what was left.
    credit: f64,
    refilled: Instant,
    period: Period,
    period_start: Instant,
    base_rtt: Duration,
    congested_periods: u32,
    /// The rate doubles up to this, and then grows gently.
    safe_rate: f64,
}

impl Budget {
    pub(super) fn new(bandwidth: Bandwidth, now: Instant) -> Self {
        let mut budget = Self {
            max_rate: None,
            rate: FIRST_RATE,
            credit: 0.0,
            refilled: now,
            period: Period::default(),
            period_start: now,
            base_rtt: Duration::MAX,
            congested_periods: 0,
            safe_rate: f64::INFINITY,
        };
        budget.set(bandwidth);
        budget.credit = budget.rate * BURST_SECONDS;
        budget
    }

    pub(super) fn set(&mut self, bandwidth: Bandwidth) {
        self.max_rate = match bandwidth {
            Bandwidth::UpTo(rate) => Some(f64::from(rate.max(1))),
            Bandwidth::Unlimited => None,
        };
        self.rate = self.rate.min(self.max_rate.unwrap_or(f64::INFINITY));
    }

    /// The bytes that may be sent at `now`.
    pub(super) fn allowance(&mut self, now: Instant, rtt: Duration) -> usize {
        let Some(max_rate) = self.max_rate else { return usize::MAX };
        let period = now.saturating_duration_since(self.period_start);
        if period >= rtt.max(MIN_PERIOD) {
            self.adapt(period.as_secs_f64());
            self.rate = self.rate.max(MIN_RATE).min(max_rate);
            self.period_start = now;
        }
        let earned = self.rate * now.saturating_duration_since(self.refilled).as_secs_f64().min(1.0);
        self.refilled = now;
        self.credit = (self.credit + earned).min(earned.max(self.rate * BURST_SECONDS));
        self.credit as usize
    }

    pub(super) fn spend(&mut self, bytes: usize, wanted_more: bool) {
        if self.max_rate.is_some() {
            self.credit -= bytes as f64;
            self.period.limited |= wanted_more;
        }
    }

    pub(super) fn on_rtt(&mut self, rtt: Duration) {
        self.base_rtt = self.base_rtt.min(rtt);
        self.period.best_rtt = Some(self.period.best_rtt.map_or(rtt, |best| best.min(rtt)));
    }

    pub(super) fn on_fate(&mut self, fate: &Fate) {
        let total = if fate.acknowledged { &mut self.period.delivered } else { &mut self.period.lost };
        *total = total.saturating_add(fate.bytes);
    }

    fn adapt(&mut self, seconds: f64) {
        let Period { delivered, lost, best_rtt, limited } = std::mem::take(&mut self.period);
        let (delivered, lost) = (delivered as f64 / seconds, lost as f64 / seconds);
        let queued = best_rtt.filter(|rtt| rtt.saturating_sub(self.base_rtt) > QUEUE_DELAY + self.base_rtt / 8);
        if let Some(rtt) = queued {
            self.congested_periods += 1;
            if self.congested_periods > PATIENCE {
                self.base_rtt = rtt;
            } else if delivered + lost > MIN_RATE {
                self.safe_rate = delivered;
                self.rate = self.rate.min(0.8 * delivered);
            }
            return;
        }
        self.congested_periods = 0;
        if delivered + lost > self.rate / 2.0 && lost > (HEADROOM - 1.0) * delivered {
            self.rate *= 0.75;
        } else if limited && delivered > 0.0 {
            let grown = (2.0 * self.rate).min(self.safe_rate).max(1.15 * self.rate);
            self.rate = grown.min(HEADROOM * delivered).max(self.rate);
        }
    }
}
