//! Decides whether and when a client that has lost its connection tries to return to its seat.

use std::time::Duration;

use web_time::Instant;

use crate::net::connection::SeatGrant;
use crate::{ClientId, DisconnectReason};

/// The pause after the first failed attempt. It doubles with each further one, up to [`MAX_PAUSE`].
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const MAX_PAUSE: Duration = Duration::from_secs(4);

/// What a client keeps from its last welcome, if the server keeps seats.
#[derive(Clone, Copy, Debug)]
pub(super) struct Seat {
    pub id: ClientId,
    pub tick_rate: u32,
    pub grant: SeatGrant,
}

/// What a client without a connection is to do now.
pub(super) enum Retry {
    Wait,
    Now,
    GiveUp,
}

/// The time from the loss of a connection to the next welcome.
#[derive(Debug)]
pub(super) struct Outage {
    pub reason: DisconnectReason,
    kept_for: Duration,
    /// These two are set by the next `send`.
    since: Option<Instant>,
    next_attempt: Option<Instant>,
    attempts: u32,
    /// Spreads the attempts of the clients that lost their connections together.
    jitter: fastrand::Rng,
}

impl Outage {
    pub(super) fn new(seat: &Seat, reason: DisconnectReason) -> Self {
        let jitter = fastrand::Rng::with_seed(seat.id.0.into());
        Self { reason, kept_for: seat.grant.kept_for, since: None, next_attempt: None, attempts: 0, jitter }
    }

    /// Decides for a client that has no attempt under way.
    pub(super) fn poll(&mut self, now: Instant) -> Retry {
        if now.saturating_duration_since(*self.since.get_or_insert(now)) > self.kept_for {
            return Retry::GiveUp;
        }
        let next_attempt = *self.next_attempt.get_or_insert_with(|| match self.attempts.checked_sub(1) {
            None => now,
            Some(doublings) => {
                now + (FIRST_PAUSE * (1 << doublings.min(8))).min(MAX_PAUSE).mul_f64(0.5 + self.jitter.f64() / 2.0)
            }
        });
        if now < next_attempt {
            return Retry::Wait;
        }
        (self.next_attempt, self.attempts) = (None, self.attempts.saturating_add(1));
        Retry::Now
    }
}
