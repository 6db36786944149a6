//! When the server ticks and when each client draws its frames. Times are true times since the start of the game.

use std::fmt;
use std::time::{Duration, Instant};

use fastrand::Rng;
use netschema_runtime::Tick;
use netschema_runtime::transport::{Capacity, PeerId, Transport, TransportEvent};
use netschema_tests::world::ms;

use crate::game::pick;

/// The tick rate for which the game's actions and faults are paced.
const USUAL_TICK_RATE: u32 = 30;

/// The most that a client's clock gains or loses on the server's.
pub const MAX_DRIFT: f64 = 0.01;

/// The times of the server's ticks.
pub struct ServerClock {
    pub tick_rate: u32,
    /// The share of its tick rate that it manages.
    pub speed: f64,
    /// When it last came out of a stall.
    pub resumed: Duration,
    /// Whether that stall began within a second of the one before. To a client, that looks like a server that runs slow.
    pub has_stuttered: bool,
    /// From tick 0 to the one that is yet to be sent.
    times: Vec<Duration>,
    /// How far its schedule has slipped, by the ticks that it has skipped.
    skipped: Duration,
    /// Only differences from this instant matter.
    start: Instant,
}

impl ServerClock {
    /// High rates are rare, and never have a crowd, because a game of the same length has more ticks to check.
    pub fn new(rng: &mut Rng, is_crowd: bool) -> Self {
        let tick_rate = match rng.u8(..16) {
            0 if !is_crowd => pick(rng, [128, 144, 240]),
            1 if !is_crowd => rng.u32(10..=240),
            2..5 => pick(rng, [50, 60, 64]),
            5..11 => pick(rng, [10, 10, 15, 20, 25]),
            _ => USUAL_TICK_RATE,
        };
        let (speed, zero) = (pick(rng, [1.0, 1.0, 1.0, 1.0, 1.0, 0.95, 0.8]), Duration::ZERO);
        let mut clock = Self {
            tick_rate,
            speed,
            resumed: zero,
            has_stuttered: false,
            times: vec![zero],
            skipped: zero,
            start: Instant::now(),
        };
        clock.advance();
        clock
    }

    fn scheduled(&self, tick: usize) -> Duration {
        self.skipped + Duration::from_secs(tick as u64).div_f64(self.speed) / self.tick_rate
    }

    /// Settles the time of the next tick. Those that a stall has made late come at once.
    pub fn advance(&mut self) {
        self.times.push(self.scheduled(self.times.len()).max(self.resumed));
    }

    /// Holds up the next tick. The server then skips the ticks that it has missed, or catches up in a burst.
    pub fn stall(&mut self, length: Duration, skips: bool) {
        let start = self.scheduled(self.times.len()).max(self.resumed);
        self.has_stuttered = !self.resumed.is_zero() && start < self.resumed + Duration::from_secs(1);
        self.resumed = start + length;
        if skips {
            self.skipped += self.resumed - self.scheduled(self.times.len());
        }
    }

    pub fn time_of(&self, tick: Tick) -> Duration {
        self.times[tick.0 as usize]
    }

    /// The first tick that is at or after `time`. It may be yet to come.
    pub fn first_tick_from(&self, time: Duration) -> Tick {
        Tick(self.times.partition_point(|&of_tick| of_tick < time) as u64)
    }

    pub fn instant(&self, time: Duration) -> Instant {
        self.start + time
    }

    pub fn tick_length(&self) -> Duration {
        Duration::from_secs(1).div_f64(self.speed) / self.tick_rate
    }

    /// The updates a second that come once in `period` ticks.
    pub fn rate_of(&self, period: u64) -> f32 {
        self.tick_rate as f32 / period as f32
    }

    /// How many ticks take the place of one at the usual rate, so that a fast game is not over before anyone has joined.
    pub fn stretch(&self) -> u32 {
        (self.tick_rate / USUAL_TICK_RATE).max(1)
    }
}

/// A client's frames, and its own clock.
pub struct Machine {
    /// The usual length of a frame. `None` for a client that has one frame in each tick.
    frame: Option<Duration>,
    unevenness: f64,
    drift: Drift,
    next: Duration,
    rng: Rng,
}

impl Machine {
    pub fn new(mut rng: Rng, clock: &ServerClock, now: Duration) -> Self {
        let any = rng.u32(10..=240);
        let frame = (rng.u8(..3) > 0).then(|| ms(1000) / pick(&mut rng, [10, 20, 30, 60, 60, 144, 240, any]));
        let unevenness = if frame.is_some() { pick(&mut rng, [0.0, 0.0, 0.3, 0.9]) } else { 0.0 };
        let speed = 1.0 + MAX_DRIFT * pick(&mut rng, [0.0, 0.0, -1.0, -0.1, 0.1, 1.0]);
        Self { frame, unevenness, drift: Drift { start: clock.start, speed }, next: now, rng }
    }

    /// The times of its frames since the last tick, up to the tick at `now`.
    pub fn frames_until(&mut self, now: Duration) -> Vec<Duration> {
        let Some(frame) = self.frame else { return vec![now] };
        let mut frames = Vec::new();
        while self.next <= now {
            frames.push(self.next);
            self.next += frame.mul_f64(1.0 + self.unevenness * (2.0 * self.rng.f64() - 1.0));
        }
        frames
    }

    /// From here on, it has one frame in each tick.
    pub fn fall_into_step(&mut self) {
        (self.frame, self.unevenness) = (None, 0.0);
    }

    pub fn is_even(&self) -> bool {
        self.unevenness == 0.0
    }

    pub fn longest_frame(&self, clock: &ServerClock) -> Duration {
        self.frame.map_or(clock.tick_length(), |frame| frame.mul_f64(1.0 + self.unevenness))
    }

    /// What its clock reads at a true time.
    pub fn instant(&self, time: Duration) -> Instant {
        self.drift.start + time.mul_f64(self.drift.speed)
    }

    /// Has a transport that goes by the true time take this machine's.
    pub fn wire<T: Transport>(&self, transport: T) -> impl Transport + use<T> {
        Drifting(transport, self.drift)
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "frames of {:.1?} ± {} on a clock at {}", self.frame, self.unevenness, self.drift.speed)
    }
}

#[derive(Clone, Copy)]
struct Drift {
    start: Instant,
    speed: f64,
}

impl Drift {
    fn true_time(self, local: Instant) -> Instant {
        self.start + (local - self.start).div_f64(self.speed)
    }
}

struct Drifting<T>(T, Drift);

impl<T: Transport> Transport for Drifting<T> {
    fn receive(&mut self, now: Instant, report: &mut dyn FnMut(TransportEvent<'_>)) {
        self.0.receive(self.1.true_time(now), report);
    }

    fn capacity(&mut self, peer: PeerId) -> Capacity {
        self.0.capacity(peer)
    }

    fn overhead(&mut self, peer: PeerId) -> usize {
        self.0.overhead(peer)
    }

    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        self.0.send(peer, datagram);
    }

    fn flush(&mut self, now: Instant) {
        self.0.flush(self.1.true_time(now));
    }

    fn close(&mut self, peer: PeerId) {
        self.0.close(peer);
    }
}
