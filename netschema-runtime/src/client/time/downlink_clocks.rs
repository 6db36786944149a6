//! The server clock and the render clock, which are both set by when the server's ticks arrive.

use std::time::Duration;

use web_time::Instant;

use super::estimator::TickEstimator;
use super::frames::FrameTimes;
use super::slew::{FrameAdvance, HarmfulError, SlewedClock};
use crate::Tick;

/// The game has stopped giving inputs if it has given none for this many seconds.
const INPUT_PAUSE: f64 = 0.15;

/// A stall during the handshake is measured as a long round trip. Where too long a round trip would make inputs stale,
/// it is therefore capped at this many seconds.
const MAX_ASSUMED_ROUND_TRIP: f64 = 0.4;

/// Consecutive frames in which the game gives inputs.
#[derive(Clone, Copy, Debug)]
struct InputActivity {
    /// The tick by which the server should have answered the first of the inputs.
    answered_from: f64,
    /// When the last input was given, in seconds.
    last: f64,
}

#[derive(Debug)]
pub(super) struct DownlinkClocks {
    origin: Instant,
    frames: FrameTimes,
    estimator: TickEstimator,
    frame_advance: FrameAdvance,
    /// In seconds.
    round_trip: f64,
    inputs: Option<InputActivity>,
    /// How many ticks may be lost in a row before the render clock overtakes what has arrived.
    margin: f64,
    server: SlewedClock,
    render: SlewedClock,
}

impl DownlinkClocks {
    pub(super) fn new(tick_rate: u32, margin_ticks: u32, heard: Tick, now: Instant) -> Self {
        Self {
            origin: now,
            frames: FrameTimes::default(),
            estimator: TickEstimator::new(tick_rate, heard),
            frame_advance: FrameAdvance::default(),
            round_trip: 0.0,
            inputs: None,
            margin: margin_ticks.into(),
            server: SlewedClock::default(),
            render: SlewedClock::default(),
        }
    }

    /// Advances to a frame at `now`, by which `heard` is the newest tick to have arrived.
    pub(super) fn advance(&mut self, now: Instant, heard: Tick, round_trip: Duration) {
        self.inputs.take_if(|inputs| self.frames.now() > inputs.last + INPUT_PAUSE);
        self.frames.advance(now.saturating_duration_since(self.origin).as_secs_f64());
        self.round_trip = round_trip.as_secs_f64();
        self.frame_advance =
            self.estimator.advance(&self.frames, heard, self.inputs.map(|inputs| inputs.answered_from));
        let (tick, rate, delays) = (self.estimator.tick(), self.estimator.rate(), self.estimator.delays());
        // A tick with a typical delay left the server about half a round trip before it was read.
        self.server.advance(
            self.frame_advance,
            tick + (self.round_trip / 2.0 - delays.typical) * rate,
            HarmfulError::Neither,
        );
        // Showing a moment needs the tick after it, even when that tick has the highest recent delay.
        self.render.advance(self.frame_advance, tick - delays.max * rate - 1.0 - self.margin, HarmfulError::Ahead);
    }

    /// Records that the game gave an input in this frame. The server answers inputs, so its silence then means a stall
    /// sooner.
    pub(super) fn on_input(&mut self) {
        let first_answer = self.estimator.tick() + self.assumed_round_trip();
        let answered_from = self.inputs.map_or(first_answer, |inputs| inputs.answered_from);
        self.inputs = Some(InputActivity { answered_from, last: self.frames.now() });
    }

    pub(super) fn frames(&self) -> &FrameTimes {
        &self.frames
    }

    pub(super) fn estimator(&self) -> &TickEstimator {
        &self.estimator
    }

    /// How the server's time moved in the last frame.
    pub(super) fn frame_advance(&self) -> FrameAdvance {
        self.frame_advance
    }

    /// The round-trip time in ticks, erring on the short side.
    pub(super) fn assumed_round_trip(&self) -> f64 {
        self.round_trip.min(MAX_ASSUMED_ROUND_TRIP) * self.estimator.cautious_rate()
    }

    /// The server's time. The server sends each tick when this is that whole number.
    pub(super) fn server(&self) -> f64 {
        self.server.get()
    }

    pub(super) fn render(&self) -> f64 {
        self.render.get()
    }
}
