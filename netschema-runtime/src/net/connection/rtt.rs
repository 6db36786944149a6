//! The round-trip time, smoothed as in RFC 6298. It includes the peer's wait for its next tick.

use std::time::Duration;

/// The timeout until there is a sample. A needless retransmission costs a game less than a long wait.
const FIRST_TIMEOUT: Duration = Duration::from_millis(400);

/// Bounds the timeout and each sample, so that one long stall does not delay loss detection long afterwards.
const MAX_TIMEOUT: Duration = Duration::from_secs(4);

/// Covers a peer that answers a frame later than it has so far.
const SLACK: Duration = Duration::from_millis(50);

#[derive(Debug, Default)]
pub(super) struct Rtt {
    smoothed: Option<Duration>,
    variation: Duration,
}

impl Rtt {
    pub(super) fn sample(&mut self, rtt: Duration) {
        let rtt = rtt.min(MAX_TIMEOUT);
        (self.smoothed, self.variation) = match self.smoothed {
            None => (Some(rtt), rtt / 2),
            Some(smoothed) => (Some((smoothed * 7 + rtt) / 8), (self.variation * 3 + smoothed.abs_diff(rtt)) / 4),
        };
    }

    pub(super) fn get(&self) -> Duration {
        self.smoothed.unwrap_or_default()
    }

    /// How long a packet may go unacknowledged before it counts as lost.
    pub(super) fn timeout(&self) -> Duration {
        self.smoothed.map_or(FIRST_TIMEOUT, |smoothed| (smoothed + self.variation * 4 + SLACK).min(MAX_TIMEOUT))
    }

    /// The longest time by which one packet may plausibly overtake another.
    pub(super) fn reordering(&self) -> Duration {
        (self.variation * 2).min(self.get() / 2)
    }
}
