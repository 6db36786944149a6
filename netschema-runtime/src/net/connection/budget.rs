//! Decides how many bytes a connection may send in a tick: a token bucket, filled at the congestion controller's rate.
//!
//! The budget also shapes a tick's packets for the controller, which needs two of about the same size to tell
//! congestion from random loss.

use std::ops::Range;

use web_time::Instant;

use super::congestion::{Controller, Feedback};

/// How much a peer may send on each connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bandwidth {
    /// At most this many bytes a second, counting the transport's [headers](crate::transport::Transport::overhead), and
    /// fewer while the link is congested.
    UpTo(u32),
    /// Everything that is due is sent in its tick, with no congestion control. Use it for a link that cannot be
    /// congested.
    Unlimited,
}

/// The bucket holds what is earned in this many seconds, so that uneven ticks can use the whole rate.
const BURST_SECONDS: f64 = 0.1;

/// The bucket can hold this many bytes even on a congested link, since any queue has room for one datagram.
const DATAGRAM_CREDIT: f64 = 1200.0;

/// Pings are sent whatever they cost, so the debt needs a bound. The bound exceeds the largest datagram.
const MAX_DEBT: f64 = 32_768.0;

/// About the bytes of a packet that has only an acknowledgement.
const ACK_BYTES: usize = 10;

/// When bytes are scarce, packets are sent less often, so that headers take about one part in this many.
const HEADER_PARTS: usize = 3;

/// An unreliable call is kept for such a postponed packet only if the wait is shorter than this many seconds.
const MAX_POSTPONEMENT: f64 = 0.25;

/// At most one tick in this many is padded, since padding doubles the bytes of its tick.
const PADDING_TICKS: u64 = 3;

/// Ticks of these sizes get a trailing ping. For a smaller tick the ping costs too much, and in a larger tick the last
/// packet serves as well.
const TRAILING_PING_BYTES: Range<usize> = 1000..2500;

/// What one tick may send.
#[derive(Clone, Copy, Debug)]
pub(super) struct Allowance {
    pub bytes: usize,
    /// Whether a packet may be sent only to acknowledge.
    pub may_acknowledge: bool,
    /// Whether `bytes` is zero only because credit is being saved for a packet that will be sent soon.
    pub is_postponed: bool,
    /// The size at which the first packet should end, so that a second of comparable size follows it.
    pub first_bytes: usize,
    /// Whether a lone packet should be followed by a padded ping of the same size.
    pub pads: bool,
    /// Whether a ping should follow the tick's packets. It meets a queue at its fullest, so a sender of large packets
    /// learns of an overflow as early as a competing sender of small ones.
    pub adds_trailing_ping: bool,
}

/// A connection's token bucket. Its times are in seconds since `start`.
#[derive(Debug)]
pub(super) struct Budget {
    /// In bytes a second, or `None` if unlimited.
    ceiling: Option<f64>,
    controller: Controller,
    start: Instant,
    /// The bytes in the bucket. It is negative after a frame that was larger than what was left.
    credit: f64,
    refilled: f64,
    /// The usual time between two ticks.
    period: f64,
    /// The time and the size of the last tick that sent anything, and the number of such ticks.
    last_sent: f64,
    last_bytes: usize,
    ticks_sent: u64,
    /// The bytes of all packets so far.
    sent: u64,
    /// Whether the last tick had more to send than its allowance.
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
            period: BURST_SECONDS / 2.0,
            last_sent: 0.0,
            last_bytes: 0,
            ticks_sent: 0,
            sent: 0,
            wanted_more: false,
        };
        budget.set(bandwidth);
        budget.credit = budget.controller.rate() * BURST_SECONDS;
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

    /// The bytes that all earlier ticks put on the link.
    pub(super) fn sent(&self) -> u64 {
        self.sent
    }

    pub(super) fn seconds(&self, time: Instant) -> f64 {
        time.saturating_duration_since(self.start).as_secs_f64()
    }

    /// Starts a tick at `now`, on a transport that adds `overhead` bytes to each datagram.
    pub(super) fn allowance(&mut self, now: Instant, overhead: usize) -> Allowance {
        if self.ceiling.is_none() {
            return Allowance {
                bytes: usize::MAX,
                may_acknowledge: true,
                is_postponed: false,
                first_bytes: usize::MAX,
                pads: false,
                adds_trailing_ping: false,
            };
        }
        let now = self.seconds(now).max(self.refilled);
        self.controller.update(now, self.period);
        let rate = self.refill(now);
        let min_packet_bytes = (HEADER_PARTS * (overhead + ACK_BYTES)) as f64;
        let packets = if self.controller.wants_pairs() { 2.0 } else { 1.0 };
        let is_saving = self.wanted_more && self.credit < packets * min_packet_bytes;
        let bytes = if is_saving { 0 } else { self.credit as usize };
        let is_postponed = is_saving && packets * min_packet_bytes - self.credit < rate * MAX_POSTPONEMENT;
        // A packet that only acknowledges is sent even without credit, or the peer would take its own packets for lost.
        // Such packets are spaced so that they use only a small part of the rate.
        let may_acknowledge = bytes > 0 || (now - self.last_sent) * rate >= 1.5 * min_packet_bytes;
        let expected = if self.wanted_more { bytes } else { bytes.min(self.last_bytes) };
        let splits = self.controller.wants_pairs() && expected as f64 >= 2.0 * min_packet_bytes;
        // The first packet gets less than half, so that the second is still large enough if `expected` proves a little
        // high.
        let first_bytes = if splits { expected * 2 / 5 } else { usize::MAX };
        let pads = self.controller.needs_pairs() && self.ticks_sent.is_multiple_of(PADDING_TICKS);
        let adds_trailing_ping = self.controller.wants_trailing_ping() && TRAILING_PING_BYTES.contains(&expected);
        Allowance { bytes, may_acknowledge, is_postponed, first_bytes, pads, adds_trailing_ping }
    }

    /// Adds what was earned since the last tick, and returns the rate.
    fn refill(&mut self, now: f64) -> f64 {
        let elapsed = now - std::mem::replace(&mut self.refilled, now);
        // A tick's packets leave in one burst, so making up for a hitch or a lull would overflow a short queue.
        let is_congested = self.controller.has_limit();
        let longest = if is_congested { 1.25 * self.period } else { BURST_SECONDS.max(2.0 * self.period) };
        self.period += (elapsed.min(4.0 * self.period).clamp(1e-4, 1.0) - self.period) / 8.0;
        let elapsed = elapsed.min(longest);
        let rate = self.controller.rate_after(self.sent);
        let kept = if is_congested { DATAGRAM_CREDIT.min(rate * BURST_SECONDS) } else { rate * BURST_SECONDS };
        // On a slow link, a sender that is held back must be able to save up for a whole packet.
        let kept = if self.wanted_more { kept.max(DATAGRAM_CREDIT) } else { kept };
        self.credit = (self.credit + rate * elapsed).min(kept.max(rate * elapsed));
        rate
    }

    /// Ends a tick that put `bytes` on the link.
    pub(super) fn spend(&mut self, bytes: usize, wanted_more: bool) {
        self.sent += bytes as u64;
        if self.ceiling.is_none() {
            return;
        }
        self.credit = (self.credit - bytes as f64).max(-MAX_DEBT);
        self.wanted_more = wanted_more;
        if bytes > 0 {
            (self.last_sent, self.last_bytes) = (self.refilled, bytes);
            self.ticks_sent += 1;
        }
        if wanted_more {
            self.controller.on_limited();
        }
    }

    pub(super) fn on_outcome(&mut self, send_tick: u64, bytes: usize, is_lost: bool) {
        self.controller.on_outcome(send_tick, bytes, is_lost);
    }

    pub(super) fn on_feedback(&mut self, feedback: Feedback) {
        self.controller.on_feedback(feedback);
    }
}
