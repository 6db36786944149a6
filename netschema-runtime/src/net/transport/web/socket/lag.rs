//! Notices that a client is falling behind, wherever its messages are queued.
//!
//! A full socket shows only the server's own queue. Megabytes more can wait in a proxy or on the client's machine. A ping
//! waits behind all of that, and a browser answers it without the page's help, so a late pong shows the whole backlog.

use std::time::{Duration, Instant};

/// While a pong is this much later than the quickest one, the client is sent nothing new. That lasts until it has
/// read all that it was sent, since sending on top of the rest would keep it behind for good.
const MAX_LAG: Duration = Duration::from_millis(250);

/// The least time between two pings while datagrams are sent, and the time while none are. The latter keeps proxies from
/// closing a quiet connection.
const PING_INTERVAL: Duration = Duration::from_millis(100);
const KEEP_ALIVE: Duration = Duration::from_secs(5);

/// Only a backstop, since a server has a shorter timeout of its own.
pub(super) const PONG_TIMEOUT: Duration = Duration::from_secs(120);

pub(super) struct Lag {
    /// The payload of the last ping, and when that was queued.
    number: u8,
    pinged_at: Instant,
    awaits_pong: bool,
    has_sent_since_ping: bool,
    /// Whether the last pong was late, and datagrams were sent behind its ping.
    is_draining: bool,
    quickest: Option<Duration>,
}

impl Lag {
    pub(super) fn new(now: Instant) -> Self {
        Self {
            number: 0,
            pinged_at: now,
            awaits_pong: false,
            has_sent_since_ping: false,
            is_draining: false,
            quickest: None,
        }
    }

    pub(super) fn on_datagram_sent(&mut self) {
        self.has_sent_since_ping = true;
    }

    /// The payload of a ping, if one is due. The caller must send it.
    pub(super) fn ping(&mut self, now: Instant) -> Option<u8> {
        let interval = if self.has_sent_since_ping { PING_INTERVAL } else { KEEP_ALIVE };
        if self.awaits_pong || now < self.pinged_at + interval {
            return None;
        }
        (self.number, self.pinged_at) = (self.number.wrapping_add(1), now);
        (self.awaits_pong, self.has_sent_since_ping) = (true, false);
        Some(self.number)
    }

    pub(super) fn on_pong(&mut self, payload: &[u8], now: Instant) {
        // A peer may also send pongs that answer nothing.
        if self.awaits_pong && payload == [self.number] {
            self.is_draining = self.is_late(now) && self.has_sent_since_ping;
            let round_trip = self.waited(now);
            self.quickest = Some(self.quickest.map_or(round_trip, |quickest| quickest.min(round_trip)));
            self.awaits_pong = false;
        }
    }

    pub(super) fn is_behind(&self, now: Instant) -> bool {
        self.is_draining || self.is_late(now)
    }

    fn is_late(&self, now: Instant) -> bool {
        self.waited(now) > self.quickest.unwrap_or_default() + MAX_LAG
    }

    pub(super) fn has_timed_out(&self, now: Instant) -> bool {
        self.waited(now) >= PONG_TIMEOUT
    }

    fn waited(&self, now: Instant) -> Duration {
        if self.awaits_pong { now.saturating_duration_since(self.pinged_at) } else { Duration::ZERO }
    }
}
