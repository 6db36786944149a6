//! The server's clock and the render clock, from when the server's ticks arrive.

use std::time::{Duration, Instant};

use super::estimate::Estimate;
use super::frames::FrameTimes;
use super::steer::{Harm, Steered, Stride};
use crate::Tick;

/// The game has stopped giving inputs if it has given none for this many seconds.
const INPUT_PAUSE: f64 = 0.15;

/// A stall during the handshake is measured as a long round trip. So where a round trip that is too long would make
/// inputs stale, it is taken to be at most this many seconds.
const MAX_ASSUMED_ROUND_TRIP: f64 = 0.4;

/// A run of frames in which the game gives inputs.
#[derive(Clone, Copy, Debug)]
struct InputRun {
    /// The tick by which the first of them should have been answered.
    answered_from: f64,
    /// When the last was given, in seconds.
    last: f64,
}

#[derive(Debug)]
pub(crate) struct Clock {
    origin: Instant,
    pub(super) frames: FrameTimes,
    pub(super) estimate: Estimate,
    pub(super) stride: Stride,
    /// In seconds.
    round_trip: f64,
    inputs: Option<InputRun>,
    /// How many ticks may be lost in a row before the render clock overtakes what has arrived.
    margin: f64,
    server: Steered,
    render: Steered,
}

impl Clock {
    pub(crate) fn new(tick_rate: u32, margin_ticks: u32, heard: Tick, now: Instant) -> Self {
        Self {
            origin: now,
            frames: FrameTimes::default(),
            estimate: Estimate::new(tick_rate, heard),
            stride: Stride::default(),
            round_trip: 0.0,
            inputs: None,
            margin: margin_ticks.into(),
            server: Steered::default(),
            render: Steered::default(),
        }
    }

    /// Moves on to a frame at `now`, by which `heard` is the newest tick to have arrived.
    pub(crate) fn advance(&mut self, now: Instant, heard: Tick, round_trip: Duration) {
        self.inputs.take_if(|inputs| self.frames.now() > inputs.last + INPUT_PAUSE);
        self.frames.advance(now.saturating_duration_since(self.origin).as_secs_f64());
        self.round_trip = round_trip.as_secs_f64();
        self.stride = self.estimate.advance(&self.frames, heard, self.inputs.map(|inputs| inputs.answered_from));
        let (tick, rate, delays) = (self.estimate.tick(), self.estimate.rate(), self.estimate.delays());
        self.server.advance(self.stride, tick + (self.round_trip / 2.0 - delays.typical) * rate, Harm::Neither);
        // To show a moment takes the tick after it.
        self.render.advance(self.stride, tick - delays.most * rate - 1.0 - self.margin, Harm::Ahead);
    }

    /// Notes that the game gave an input in this frame, so that silence from the server soon means a stall.
    pub(crate) fn on_input(&mut self) {
        let first_answer = self.estimate.tick() + self.assumed_round_trip();
        let answered_from = self.inputs.map_or(first_answer, |inputs| inputs.answered_from);
        self.inputs = Some(InputRun { answered_from, last: self.frames.now() });
    }

    /// In ticks.
    pub(super) fn assumed_round_trip(&self) -> f64 {
        self.round_trip.min(MAX_ASSUMED_ROUND_TRIP) * self.estimate.cautious_rate()
    }

    /// The server's time, at whose whole numbers it sends those ticks.
    pub(crate) fn server(&self) -> f64 {
        self.server.get()
    }

    pub(crate) fn render(&self) -> f64 {
        self.render.get()
    }
}
