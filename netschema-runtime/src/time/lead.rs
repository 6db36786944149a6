//! The input clock, from when the server says that inputs arrived.
//!
//! A report names the tick in which a packet arrived, whatever that packet was stamped with. So what is measured does not
//! depend on this clock, and steering by it cannot oscillate.

use std::collections::VecDeque;

use super::Clock;
use super::steer::{Harm, Steered};
use super::window::{Spread, Window};
use crate::Tick;
use crate::stream::input::Arrival;

/// How many stamps may wait for their report.
const MAX_STAMPS: usize = 1024;

/// The share of inputs that may be lost in every packet that would have been in time.
const MISSES: f64 = 0.002;
const MAX_RETRIES: f64 = 4.0;

/// The loss that is assumed at first, and over about how many packets it is averaged.
const FIRST_LOSS: f64 = 0.03;
const LOSS_PACKETS: f64 = 256.0;

/// In ticks. Keeps a client whose frames are in step with the server's ticks off the edge between two.
const CLEARANCE: f64 = 0.25;

#[derive(Debug)]
pub(crate) struct Lead {
    /// Each newest tick that was stamped, with the local time at which it was due.
    stamps: VecDeque<(Tick, f64)>,
    /// The tick in which an input arrived, less that local time.
    trips: Window,
    loss: f64,
    /// The usual ticks from one packet of inputs to the next.
    interval: f64,
    time: Steered,
}

impl Default for Lead {
    fn default() -> Self {
        let (stamps, trips, time) = Default::default();
        Self { stamps, trips, loss: FIRST_LOSS, interval: 1.0, time }
    }
}

impl Lead {
    /// Moves on to the frame that `clock` is at.
    pub(crate) fn advance(&mut self, clock: &Clock) {
        self.interval += (clock.stride.ticks.clamp(1.0, 8.0) - self.interval) / 16.0;
        let retries = (MISSES.ln() / self.loss.clamp(1e-9, 0.5).ln() - 1.0).clamp(0.0, MAX_RETRIES);
        let target = clock.local + self.trip(clock).most + retries * self.interval + CLEARANCE;
        self.time.advance(clock.stride, target, Harm::Behind);
    }

    /// Until the server has reported, the way up is taken to be like the way down.
    fn trip(&self, clock: &Clock) -> Spread {
        self.trips.spread().unwrap_or_else(|| {
            let typical = clock.server() + clock.round_trip / 2.0 - clock.local;
            Spread { least: typical - 1.0, typical, most: typical + self.interval }
        })
    }

    /// The tick for which an input is due, and the way to the next.
    pub(crate) fn time(&self) -> f64 {
        self.time.get().unwrap_or_default()
    }

    /// The oldest tick for which an input that is sent now could be in time.
    pub(crate) fn deadline(&self, clock: &Clock) -> Tick {
        Tick((clock.local + self.trip(clock).least) as u64)
    }

    /// Notes that the inputs up to `tick` were given in this frame.
    pub(crate) fn on_stamp(&mut self, tick: Tick, clock: &Clock) {
        if self.stamps.back().is_none_or(|&(last, _)| last < tick) {
            if self.stamps.len() == MAX_STAMPS {
                self.stamps.pop_front();
            }
            // A long frame stamps several ticks, of which the first has had to wait.
            self.stamps.push_back((tick, clock.local - (clock.stride.ticks - 1.0).max(0.0)));
        }
    }

    pub(crate) fn on_arrival(&mut self, arrival: Arrival, clock: &Clock) {
        while let Some((tick, due)) = self.stamps.pop_front_if(|&mut (tick, _)| tick <= arrival.newest) {
            if tick == arrival.newest {
                self.trips.add(arrival.arrived.0 as f64 - due, clock.seconds());
            }
        }
    }

    /// Notes what became of a packet to the server.
    pub(crate) fn on_fate(&mut self, acknowledged: bool) {
        self.loss += (f64::from(!acknowledged) - self.loss) / LOSS_PACKETS;
    }
}
