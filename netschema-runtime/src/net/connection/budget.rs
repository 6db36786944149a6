//! How many bytes a connection may send in a round: a token bucket, filled at the congestion controller's rate.

use std::ops::Range;
use std::time::Instant;

use super::congestion::{Controller, Feedback};

/// How much a peer may send on each connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bandwidth {
    /// At most this many bytes a second, with the transport's [headers](crate::transport::Transport::overhead), and
    /// fewer while the link is congested.
    UpTo(u32),
    /// Everything that is due, in its tick, with no backing off. For a link that cannot be congested.
    Unlimited,
}

/// For how many seconds unspent bytes keep.
const BURST: f64 = 0.1;

/// Unspent bytes keep up to this many even on a congested link, since any queue has room for one datagram.
const DATAGRAM: f64 = 1200.0;

/// Pings are sent whatever they cost, so the debt needs a bound. It is more than the largest datagram.
const MAX_DEBT: f64 = 32_768.0;

/// About the bytes of a packet that has only an acknowledgement.
const ACK_BYTES: usize = 10;

/// When bytes are short, packets are spaced so that their headers take about one part in this many.
const HEADER_PARTS: usize = 3;

/// The longest wait for such a packet, in seconds, that an unreliable call is kept for.
const MAX_POSTPONEMENT: f64 = 0.25;

/// At most one round in this many is padded.
const PADDING_ROUNDS: u64 = 3;

/// The rounds that get a trailing ping. A smaller one is not worth it, and in a larger one the last packet does as well.
const TRAILED_BYTES: Range<usize> = 1000..2500;

/// What one round may send.
#[derive(Clone, Copy, Debug)]
pub(super) struct Allowance {
    pub bytes: usize,
    /// Whether a packet may be sent only to acknowledge.
    pub may_acknowledge: bool,
    /// Whether there are no bytes only because they are being saved for a packet that is about to be sent.
    pub is_postponed: bool,
    /// The size at which the first packet should end, so that another of about that size follows it.
    pub first_bytes: usize,
    /// Whether a packet that has no such other is to be followed by padding.
    pub pads: bool,
    /// Whether a ping is to follow the round's packets. It finds a queue at its fullest, so that a sender of large
    /// packets learns of an overflow as early as a sender of small ones beside it.
    pub trails: bool,
}

/// Times are in seconds since `start`.
#[derive(Debug)]
pub(super) struct Budget {
    /// `None` if unlimited.
    ceiling: Option<f64>,
    controller: Controller,
    start: Instant,
    /// Negative after an item larger than what was left.
    credit: f64,
    refilled: f64,
    /// The usual time between two rounds.
    period: f64,
    /// The time and the size of the last round that sent anything, and how many have.
    last_sent: f64,
    last_bytes: usize,
    rounds: u64,
    /// The bytes of all packets so far.
    sent: u64,
    wanted_more: bool,
}

impl Budget {
    pub(super) fn new(bandwidth: Bandwidth, now: Instant) -> Self {
        let mut budget = Self {
            ceiling: None,
            controller: Controller::new(),
            start: now,
            credit: 0.0,
            refilled: 0.0,
            period: BURST / 2.0,
            last_sent: 0.0,
            last_bytes: 0,
            rounds: 0,
            sent: 0,
            wanted_more: false,
        };
        budget.set(bandwidth);
        budget.credit = budget.controller.rate() * BURST;
        budget
    }

    pub(super) fn set(&mut self, bandwidth: Bandwidth) {
        self.ceiling = match bandwidth {
            Bandwidth::UpTo(rate) => Some(f64::from(rate.max(1))),
            Bandwidth::Unlimited => None,
        };
        self.controller.set_ceiling(self.ceiling.unwrap_or(f64::INFINITY));
    }

    pub(super) fn rate(&self) -> Option<u32> {
        self.ceiling.map(|_| self.controller.rate() as u32)
    }

    /// The bytes that all earlier rounds put on the link.
    pub(super) fn sent(&self) -> u64 {
        self.sent
    }

    pub(super) fn seconds(&self, time: Instant) -> f64 {
        time.saturating_duration_since(self.start).as_secs_f64()
    }

    /// Starts a round at `now`, on a transport that adds `overhead` bytes to each datagram.
    pub(super) fn allowance(&mut self, now: Instant, overhead: usize) -> Allowance {
        if self.ceiling.is_none() {
            return Allowance {
                bytes: usize::MAX,
                may_acknowledge: true,
                is_postponed: false,
                first_bytes: usize::MAX,
                pads: false,
                trails: false,
            };
        }
        let now = self.seconds(now).max(self.refilled);
        self.controller.update(now, self.period);
        let rate = self.refill(now);
        let worthwhile = (HEADER_PARTS * (overhead + ACK_BYTES)) as f64;
        let packets = if self.controller.wants_pairs() { 2.0 } else { 1.0 };
        let is_saving = self.wanted_more && self.credit < packets * worthwhile;
        let bytes = if is_saving { 0 } else { self.credit as usize };
        let is_postponed = is_saving && packets * worthwhile - self.credit < rate * MAX_POSTPONEMENT;
        let may_acknowledge = bytes > 0 || (now - self.last_sent) * rate >= 1.5 * worthwhile;
        let expected = if self.wanted_more { bytes } else { bytes.min(self.last_bytes) };
        let splits = self.controller.wants_pairs() && expected as f64 >= 2.0 * worthwhile;
        let first_bytes = if splits { expected * 2 / 5 } else { usize::MAX };
        let pads = self.controller.needs_pairs() && self.rounds.is_multiple_of(PADDING_ROUNDS);
        let trails = self.controller.wants_trailers() && TRAILED_BYTES.contains(&expected);
        Allowance { bytes, may_acknowledge, is_postponed, first_bytes, pads, trails }
    }

    /// Adds what was earned since the last round, and returns the rate.
    fn refill(&mut self, now: f64) -> f64 {
        let elapsed = now - std::mem::replace(&mut self.refilled, now);
        // A round's packets leave in one burst, so making up for a hitch or a lull would overflow a short queue.
        let is_congested = self.controller.has_limit();
        let longest = if is_congested { 1.25 * self.period } else { BURST.max(2.0 * self.period) };
        self.period += (elapsed.min(4.0 * self.period).clamp(1e-4, 1.0) - self.period) / 8.0;
        let elapsed = elapsed.min(longest);
        let rate = self.controller.rate_after(self.sent);
        let kept = if is_congested { DATAGRAM.min(rate * BURST) } else { rate * BURST };
        let kept = if self.wanted_more { kept.max(DATAGRAM) } else { kept };
        self.credit = (self.credit + rate * elapsed).min(kept.max(rate * elapsed));
        rate
    }

    /// Ends a round that put `bytes` on the link.
    pub(super) fn spend(&mut self, bytes: usize, wanted_more: bool) {
        self.sent += bytes as u64;
        if self.ceiling.is_none() {
            return;
        }
        self.credit = (self.credit - bytes as f64).max(-MAX_DEBT);
        self.wanted_more = wanted_more;
        if bytes > 0 {
            (self.last_sent, self.last_bytes) = (self.refilled, bytes);
            self.rounds += 1;
        }
        if wanted_more {
            self.controller.on_limited();
        }
    }

    pub(super) fn on_outcome(&mut self, round: u64, bytes: usize, is_lost: bool) {
        self.controller.on_outcome(round, bytes, is_lost);
    }

    pub(super) fn on_feedback(&mut self, feedback: Feedback) {
        self.controller.on_feedback(feedback);
    }
}
