//! How many bytes a connection may send, and how that follows what its link can take.
//!
//! Players are often on radio links that lose packets at any rate of sending, so loss alone is no sign of congestion.
//! The signs are a growing round trip, and clearly more loss than the link has shown when it was not congested.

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

/// A delay this small is no queue to speak of by itself, but together with loss it shows a short one that is full.
const SHORT_QUEUE_DELAY: Duration = Duration::from_millis(45);

/// A longer round trip that does not shrink in this many periods of backing off is the link's own.
const PATIENCE: u32 = 6;

/// Above a rate that is known to be safe, the next is at most this many times what the link carries.
const GROWTH: f64 = 1.2;

/// A link that loses more than this many bytes for each that it delivers is sent less, whatever the cause.
const MAX_WASTE: f64 = 1.5;

/// How many packets the link's own loss is averaged over.
const LOSS_MEMORY: f64 = 300.0;

/// How long unspent bytes keep.
const BURST_SECONDS: f64 = 0.1;

/// What was seen since the rate was last considered.
#[derive(Debug, Default)]
struct Period {
    delivered: usize,
    lost: usize,
    /// The packets that were sent since the last backing off, and those of them that were lost.
    packets: u32,
    lost_packets: u32,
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
    /// The last period's best round trip above `base_rtt`, and for how many periods that has shown a lasting queue.
    delay: Duration,
    congested_periods: u32,
    /// The rate doubles up to this, and then grows gently.
    safe_rate: f64,
    backed_off_at: Instant,
    /// Whether no packet sent since then has been counted. What is lost of those is the link's own doing.
    is_probing: bool,
    own_loss: f64,
    /// How many packets that is an average of.
    own_loss_weight: f64,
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
            delay: Duration::ZERO,
            congested_periods: 0,
            safe_rate: f64::INFINITY,
            backed_off_at: now,
            is_probing: true,
            own_loss: 0.0,
            own_loss_weight: 0.0,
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

    pub(super) fn rate(&self) -> Option<u32> {
        self.max_rate.map(|_| self.rate as u32)
    }

    /// The bytes that may be sent at `now`.
    pub(super) fn allowance(&mut self, now: Instant, rtt: Duration) -> usize {
        let Some(max_rate) = self.max_rate else { return usize::MAX };
        let period = now.saturating_duration_since(self.period_start);
        if period >= rtt.max(MIN_PERIOD) {
            self.adapt(period.as_secs_f64(), now);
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
        if fate.sent_at >= self.backed_off_at && self.max_rate.is_some() {
            self.period.packets += 1;
            self.period.lost_packets += u32::from(!fate.acknowledged);
        }
    }

    fn adapt(&mut self, seconds: f64, now: Instant) {
        let Period { delivered, lost, packets, lost_packets, best_rtt, limited } = std::mem::take(&mut self.period);
        let (delivered, lost) = (delivered as f64 / seconds, lost as f64 / seconds);
        let delay = best_rtt.map_or(Duration::ZERO, |rtt| rtt.saturating_sub(self.base_rtt));
        let is_draining = delay + Duration::from_millis(20) < std::mem::replace(&mut self.delay, delay);
        let overflowed = self.has_overflowed(packets.into(), lost_packets.into());
        let queued = delay > QUEUE_DELAY + self.base_rtt / 8;
        self.congested_periods = if queued && !is_draining { self.congested_periods + 1 } else { 0 };
        // What the link would have delivered but for its own loss.
        let carried = delivered / (1.0 - self.own_loss.min(0.6));
        if self.congested_periods > PATIENCE {
            self.base_rtt += delay;
        } else if (queued || overflowed) && delivered + lost > MIN_RATE {
            // In an outage, what is delivered says nothing about the link.
            let carried = if queued { carried } else { carried.max(self.rate / 2.0) };
            // A long queue is drained faster.
            let share = (0.9 - delay.as_secs_f64()).max(0.5);
            (self.safe_rate, self.rate) = (carried, self.rate.min(share * carried));
            (self.backed_off_at, self.is_probing) = (now, true);
        } else if delivered + lost > self.rate / 2.0 && lost > MAX_WASTE * delivered {
            self.rate *= 0.75;
        } else if limited && delay <= SHORT_QUEUE_DELAY && !self.is_probing {
            // What is delivered lags behind the rate, so growth waits for it and overshoots the link by little.
            let grown = (2.0 * carried).min(self.safe_rate).max(GROWTH * carried);
            self.rate = grown.min(2.0 * self.rate).max(self.rate);
        }
    }

    /// Whether more was lost than chance explains. If not, this counts towards the link's own loss.
    fn has_overflowed(&mut self, packets: f64, lost: f64) -> bool {
        if packets == 0.0 {
            return false;
        }
        let expected = packets * self.own_loss;
        let spread = (expected * (1.0 - self.own_loss)).sqrt();
        if self.delay > SHORT_QUEUE_DELAY && lost > expected + spread + 1.0 {
            return true;
        }
        let overflowed = lost > expected + 3.0 * spread + 2.0 + 0.02 * packets;
        if overflowed && !self.is_probing {
            return true;
        }
        // A link that loses more even after backing off has changed, so what it did before counts for little.
        let memory = if overflowed { packets } else { LOSS_MEMORY };
        self.own_loss_weight = self.own_loss_weight.min(memory) + packets;
        self.own_loss += (lost - expected) / self.own_loss_weight;
        self.is_probing = false;
        false
    }
}
