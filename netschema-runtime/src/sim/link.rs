//! The conditions on a simulated link.

use std::time::Duration;

/// Longer delays are cut to this, which keeps the clock's arithmetic from overflowing.
const MAX_DELAY: Duration = Duration::from_secs(3600);

/// The conditions that datagrams meet on a simulated link.
///
/// A chance is a fraction. A value below 0 or NaN counts as 0, and a value above 1 counts as 1. A delay is at most an
/// hour.
///
/// ```
/// use netschema_runtime::sim::Link;
/// use std::time::Duration;
///
/// let mobile = Link::new()
///     .latency(Duration::from_millis(60))
///     .jitter(Duration::from_millis(25))
///     .loss(0.02)
///     .bursts(0.005, 8)
///     .bandwidth(64_000);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Link {
    pub(super) latency: Duration,
    pub(super) jitter: Duration,
    pub(super) loss: Chance,
    pub(super) burst: Chance,
    pub(super) burst_datagrams: u32,
    pub(super) duplication: Chance,
    pub(super) reordering: Chance,
    pub(super) reordering_delay: Duration,
    pub(super) bytes_per_second: Option<u32>,
    pub(super) queue_bytes: usize,
    pub(super) datagram_bytes: usize,
    pub(super) overhead: usize,
    pub(super) policer: Option<Policer>,
    slowdowns: (Episodes, u32),
    spikes: (Episodes, Duration),
}

impl Link {
    /// A perfect link: everything arrives at once, in order.
    pub const fn new() -> Self {
        Self {
            latency: Duration::ZERO,
            jitter: Duration::ZERO,
            loss: Chance::NEVER,
            burst: Chance::NEVER,
            burst_datagrams: 0,
            duplication: Chance::NEVER,
            reordering: Chance::NEVER,
            reordering_delay: Duration::ZERO,
            bytes_per_second: None,
            queue_bytes: 16 * 1024,
            datagram_bytes: crate::net::transport::DATAGRAM_BYTES,
            overhead: 0,
            policer: None,
            slowdowns: (Episodes::NEVER, 0),
            spikes: (Episodes::NEVER, Duration::ZERO),
        }
    }

    /// Delays every datagram by `one_way`, so a round trip takes twice that.
    pub fn latency(self, one_way: Duration) -> Self {
        Self { latency: one_way.min(MAX_DELAY), ..self }
    }

    /// Adds a random delay of up to `max`. Datagrams stay in order: see [`reordering`](Self::reordering).
    pub fn jitter(self, max: Duration) -> Self {
        Self { jitter: max.min(MAX_DELAY), ..self }
    }

    /// Loses each datagram with this chance.
    pub fn loss(self, chance: f64) -> Self {
        Self { loss: Chance::new(chance), ..self }
    }

    /// With this chance, a datagram starts a burst in which `datagrams` in a row are lost.
    pub fn bursts(self, chance: f64, datagrams: u32) -> Self {
        Self { burst: Chance::new(chance), burst_datagrams: datagrams, ..self }
    }

    /// With this chance, a datagram arrives twice. The copy gets its own random delay.
    pub fn duplication(self, chance: f64) -> Self {
        Self { duplication: Chance::new(chance), ..self }
    }

    /// With this chance, a datagram is held back for up to `max`, while later datagrams overtake it.
    pub fn reordering(self, chance: f64, max: Duration) -> Self {
        Self { reordering: Chance::new(chance), reordering_delay: max.min(MAX_DELAY), ..self }
    }

    /// Carries this many bytes a second, or nothing if it is 0. The excess waits in the [`queue`](Self::queue).
    pub fn bandwidth(self, bytes_per_second: u32) -> Self {
        Self { bytes_per_second: Some(bytes_per_second), ..self }
    }

    /// Drops a datagram that finds more than this many bytes waiting for [`bandwidth`](Self::bandwidth).
    /// The default is 16 KiB.
    pub fn queue(self, bytes: usize) -> Self {
        Self { queue_bytes: bytes, ..self }
    }

    /// Carries only `bytes_per_second` for the last `length` of every `period`, counted from the network's start.
    pub fn slowdowns(self, period: Duration, length: Duration, bytes_per_second: u32) -> Self {
        Self { slowdowns: (Episodes { period, length }, bytes_per_second), ..self }
    }

    /// Adds a delay of `extra` for the last `length` of every `period`, counted from the network's start.
    pub fn spikes(self, period: Duration, length: Duration, extra: Duration) -> Self {
        Self { spikes: (Episodes { period, length }, extra.min(MAX_DELAY)), ..self }
    }

    /// Drops what exceeds `bytes_per_second`, without delaying anything. It is a token bucket that holds `burst_bytes`.
    pub fn policer(self, bytes_per_second: u32, burst_bytes: u32) -> Self {
        Self { policer: Some(Policer { bytes_per_second, burst_bytes }), ..self }
    }

    /// Adds up to 256 bytes of headers to each datagram. They take bandwidth and count as [`Traffic`](super::Traffic).
    /// QUIC over IPv4 adds 63.
    pub fn overhead(self, bytes: usize) -> Self {
        Self { overhead: bytes.min(256), ..self }
    }

    /// The size of the largest datagram, from 256 to 65,535. The default is 1,150, as over QUIC.
    pub fn datagram_bytes(self, bytes: usize) -> Self {
        Self { datagram_bytes: bytes.clamp(256, 65_535), ..self }
    }

    pub(super) fn bandwidth_at(&self, time: Duration) -> Option<u32> {
        if self.slowdowns.0.contain(time) { Some(self.slowdowns.1) } else { self.bytes_per_second }
    }

    pub(super) fn latency_at(&self, time: Duration) -> Duration {
        if self.spikes.0.contain(time) { self.latency + self.spikes.1 } else { self.latency }
    }
}

impl Default for Link {
    fn default() -> Self {
        Self::new()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Policer {
    pub bytes_per_second: u32,
    pub burst_bytes: u32,
}

/// A condition that holds for the last `length` of every `period`.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Episodes {
    period: Duration,
    length: Duration,
}

impl Episodes {
    const NEVER: Self = Self { period: Duration::ZERO, length: Duration::ZERO };

    fn contain(self, time: Duration) -> bool {
        let phase = time.as_nanos().checked_rem(self.period.as_nanos());
        phase.is_some_and(|phase| phase + self.length.as_nanos() >= self.period.as_nanos())
    }
}

/// A probability, always from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Chance(f64);

impl Chance {
    const NEVER: Self = Self(0.0);

    fn new(fraction: f64) -> Self {
        if fraction > 0.0 { Self(fraction.min(1.0)) } else { Self::NEVER }
    }

    pub(super) fn occurs(self, rng: &mut fastrand::Rng) -> bool {
        rng.f64() < self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nonsense_is_brought_into_range() {
        assert_eq!(Link::new().loss(f64::NAN).duplication(-1.0), Link::new());
        assert_eq!(Link::new().loss(20.0), Link::new().loss(1.0));
        assert_eq!(Link::new().latency(Duration::MAX), Link::new().latency(MAX_DELAY));
        assert_eq!(Link::new().datagram_bytes(0), Link::new().datagram_bytes(256));
    }
}
