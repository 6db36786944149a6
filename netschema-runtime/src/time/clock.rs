//! The server's clock and the render clock, from when the server's ticks arrive.

use std::time::{Duration, Instant};

use super::steer::{Harm, Steered, Stride};
use super::window::Window;
use crate::Tick;

#[derive(Debug)]
pub(crate) struct Clock {
    origin: Instant,
    /// The client's own time, in ticks from the origin.
    pub(super) local: f64,
    pub(super) stride: Stride,
    /// In ticks.
    pub(super) round_trip: f64,
    heard: Tick,
    /// The local time at which a tick arrived, less that tick.
    lags: Window,
    /// How many ticks may be lost in a row before the render clock overtakes what has arrived.
    margin: f64,
    server: Steered,
    render: Steered,
}

impl Clock {
    pub(crate) fn new(tick_rate: u32, margin_ticks: u32, now: Instant) -> Self {
        Self {
            origin: now,
            local: 0.0,
            stride: Stride { ticks: 0.0, tick_rate: tick_rate.into() },
            round_trip: 0.0,
            heard: Tick(0),
            lags: Window::default(),
            margin: margin_ticks.into(),
            server: Steered::default(),
            render: Steered::default(),
        }
    }

    /// Moves on to a frame at `now`, by which `heard` is the newest tick to have arrived.
    pub(crate) fn advance(&mut self, now: Instant, heard: Tick, round_trip: Duration) {
        let tick_rate = self.stride.tick_rate;
        let local = self.local.max(now.saturating_duration_since(self.origin).as_secs_f64() * tick_rate);
        (self.stride.ticks, self.local) = (local - self.local, local);
        self.round_trip = round_trip.as_secs_f64() * tick_rate;
        // Silence says nothing: a server with no news sends none.
        if heard > self.heard {
            self.heard = heard;
            self.lags.add(local - heard.0 as f64, self.seconds());
        }
        let Some(lag) = self.lags.spread() else { return };
        self.server.advance(self.stride, local - lag.typical + self.round_trip / 2.0, Harm::Neither);
        // To show a moment takes the tick after it.
        self.render.advance(self.stride, local - lag.most - 1.0 - self.margin, Harm::Ahead);
    }

    pub(super) fn seconds(&self) -> f64 {
        self.local / self.stride.tick_rate
    }

    /// The server's time, at whose whole numbers it sends those ticks.
    pub(crate) fn server(&self) -> f64 {
        self.server.get().unwrap_or_default()
    }

    pub(crate) fn render(&self) -> f64 {
        self.render.get().unwrap_or_default()
    }
}
