//! A simulated client's own clock, and when it draws its frames.

use std::time::Duration;

use web_time::Instant;

use crate::net::transport::{Capacity, PeerId, Transport, TransportEvent};

/// A simulated client's frame rate and clock drift.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Frames {
    rate: f64,
    unevenness: f64,
    speed: f64,
}

impl Frames {
    /// This many frames in each of the server's seconds, from 1 to 1,000.
    pub fn per_second(rate: u32) -> Self {
        Self { rate: rate.clamp(1, 1000).into(), unevenness: 0.0, speed: 1.0 }
    }

    /// Makes each frame longer or shorter by a random part of its length, up to `fraction`. The fraction is at most
    /// 0.9.
    pub fn uneven(self, fraction: f64) -> Self {
        Self { unevenness: if fraction > 0.0 { fraction.min(0.9) } else { 0.0 }, ..self }
    }

    /// Makes the client's clock run fast by this fraction, or slow if it is negative. It is at most a half either way.
    pub fn drift(self, fraction: f64) -> Self {
        Self { speed: if fraction.is_nan() { 1.0 } else { 1.0 + fraction.clamp(-0.5, 0.5) }, ..self }
    }
}

/// Schedules a client's frames, and gives their times on that client's drifting clock.
pub(super) struct FrameClock {
    frames: Frames,
    start: Instant,
    /// The true time from the start to the next frame.
    next: Duration,
    rng: fastrand::Rng,
}

impl FrameClock {
    pub(super) fn new(frames: Frames, start: Instant, mut rng: fastrand::Rng) -> Self {
        Self { frames, start, next: Duration::from_secs_f64(rng.f64() / frames.rate), rng }
    }

    /// The local time of the next frame, unless that frame comes after the true time `until`.
    pub(super) fn next_frame(&mut self, until: Instant) -> Option<Instant> {
        let Frames { rate, unevenness, speed } = self.frames;
        let local = (self.start + self.next <= until).then(|| self.start + self.next.mul_f64(speed))?;
        self.next += Duration::from_secs_f64((1.0 + unevenness * (2.0 * self.rng.f64() - 1.0)) / rate);
        Some(local)
    }

    /// Lets a transport that runs on the true time be called with this client's local time.
    pub(super) fn wrap<T: Transport>(&self, transport: T) -> DriftingTransport<T> {
        self.wrapper()(transport)
    }

    /// [`wrap`](Self::wrap), for the transports of later connections.
    pub(super) fn wrapper<T>(&self) -> impl Fn(T) -> DriftingTransport<T> + use<T> {
        let (start, speed) = (self.start, self.frames.speed);
        move |transport| DriftingTransport { transport, start, speed }
    }
}

pub(super) struct DriftingTransport<T> {
    transport: T,
    start: Instant,
    speed: f64,
}

impl<T> DriftingTransport<T> {
    fn true_time(&self, local: Instant) -> Instant {
        self.start + local.saturating_duration_since(self.start).div_f64(self.speed)
    }
}

impl<T: Transport> Transport for DriftingTransport<T> {
    fn receive(&mut self, now: Instant, report: &mut dyn FnMut(TransportEvent<'_>)) {
        self.transport.receive(self.true_time(now), report);
    }

    fn capacity(&mut self, peer: PeerId) -> Capacity {
        self.transport.capacity(peer)
    }

    fn overhead(&mut self, peer: PeerId) -> usize {
        self.transport.overhead(peer)
    }

    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        self.transport.send(peer, datagram);
    }

    fn flush(&mut self, now: Instant) {
        self.transport.flush(self.true_time(now));
    }

    fn close(&mut self, peer: PeerId) {
        self.transport.close(peer);
    }
}
