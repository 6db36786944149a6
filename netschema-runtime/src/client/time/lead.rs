//! The input clock, from when the server says that inputs arrived.
//!
//! A report names the tick in which a packet arrived, whatever that packet was stamped with. So what is measured does not
//! depend on this clock, and steering by it cannot oscillate.

use std::collections::VecDeque;

use super::Clock;
use super::steer::{Harm, Steered};
use super::window::{Spread, Window};
use crate::Tick;
use crate::replicate::input::{InputReport, InputTiming};

/// How many stamps may wait for their report.
const MAX_STAMPS: usize = 1024;

/// The share of inputs that may be lost in every packet that would have been in time.
const MISSES: f64 = 0.002;
const MAX_RETRIES: f64 = 4.0;

/// Keeps a client whose frames are in step with the server's ticks off the edge between two.
const CLEARANCE_TICKS: f64 = 0.25;
const CLEARANCE_SECONDS: f64 = 0.002;

/// While the server's rate is in doubt, the clock allows for the error that builds up in the seconds that it takes to
/// measure and correct one, up to a limit in seconds.
const REACTION_SECONDS: f64 = 0.4;
const MAX_DOUBT_SECONDS: f64 = 0.08;

/// How far the clock runs past the newest tick that has arrived, unless the link needs more. A server that comes out of
/// a stall reads old inputs for that long.
const MAX_AHEAD_SECONDS: f64 = 0.8;

/// The ticks that were given their inputs in one frame.
#[derive(Clone, Copy, Debug)]
struct Stamp {
    first: Tick,
    last: Tick,
    /// The estimate of the server's ticks in that frame.
    sent: f64,
    mark: f64,
}

#[derive(Debug, Default)]
pub(crate) struct Lead {
    stamped: Tick,
    stamps: VecDeque<Stamp>,
    /// The stamps that were reported in this frame, each with the tick in which its inputs arrived.
    reported: Vec<(Stamp, Tick)>,
    /// The times from [`Stamp::sent`] to those ticks.
    trips: Window,
    time: Steered,
}

impl Lead {
    /// Moves on to the frame that `clock` is at. `loss` is the share of packets to the server that are lost.
    pub(crate) fn advance(&mut self, clock: &Clock, loss: f64) {
        let (rate, frames) = (clock.estimate.rate(), &clock.frames);
        // A trip across a stall or a burst measures that, and not the link.
        let is_sound = |(stamp, _): &(Stamp, Tick)| clock.estimate.has_held_since(stamp.mark, frames);
        for (stamp, arrived) in self.reported.drain(..).filter(is_sound) {
            self.trips.add((arrived.0 as f64 - stamp.sent) / rate, frames.now());
        }

        // A trip includes a wait of up to one tick for the server to read it. An input that is due on a whole tick does
        // not need that wait, but it can wait for a whole frame to be given.
        let Spread { least, most, .. } = self.trip(clock);
        let trip = (most * rate - 1.0).max(least * rate) + frames.longest() * rate;
        let retries = (MISSES.ln() / loss.clamp(1e-9, 0.5).ln() - 1.0).clamp(0.0, MAX_RETRIES);
        let clearance = CLEARANCE_SECONDS + (clock.estimate.doubt() * REACTION_SECONDS).min(MAX_DOUBT_SECONDS);
        let spare = retries * (frames.typical() * rate).max(1.0) + CLEARANCE_TICKS + clearance * rate;
        let line = clock.estimate.tick_within(MAX_AHEAD_SECONDS * rate - trip - spare, frames);
        self.time.advance(clock.stride, line + trip + spare, Harm::Behind);
    }

    /// In seconds. Until the server has reported, it is taken to be a round trip and a tick.
    fn trip(&self, clock: &Clock) -> Spread {
        let most = (clock.assumed_round_trip() + 1.0) / clock.estimate.rate();
        self.trips.spread().unwrap_or(Spread { most, ..Spread::default() })
    }

    /// The tick for which an input is due, and the way to the next.
    pub(crate) fn time(&self) -> f64 {
        self.time.get()
    }

    /// Which ticks can be reached by inputs that are sent in this frame.
    pub(crate) fn timing(&self, clock: &Clock) -> InputTiming {
        let (trip, rate) = (self.trip(clock), clock.estimate.rate());
        let after = |seconds: f64| Tick((clock.estimate.tick() + seconds * rate) as u64);
        InputTiming {
            due: Tick(self.time() as u64),
            earliest: after(trip.least),
            safe: after(trip.most),
            seconds: clock.frames.now(),
            tick_seconds: rate.recip(),
            frame_seconds: clock.frames.typical(),
        }
    }

    /// Notes that the inputs up to the tick that is due were given in this frame.
    pub(crate) fn on_stamp(&mut self, clock: &Clock) {
        let (first, last) = (Tick(self.stamped.0.saturating_add(1)), Tick(self.time() as u64));
        if first <= last {
            if self.stamps.len() == MAX_STAMPS {
                self.stamps.pop_front();
            }
            self.stamps.push_back(Stamp { first, last, sent: clock.estimate.tick(), mark: clock.estimate.mark() });
            self.stamped = last;
        }
    }

    pub(crate) fn on_arrival(&mut self, arrival: InputReport) {
        while let Some(stamp) = self.stamps.pop_front_if(|stamp| stamp.first <= arrival.newest) {
            if arrival.newest <= stamp.last {
                self.reported.push((stamp, arrival.arrived));
            }
        }
    }
}
