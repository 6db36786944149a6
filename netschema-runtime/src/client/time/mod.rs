//! The three times that a client lives in.
//!
//! The server's clock is in the middle. The render clock runs behind it, by as much as updates take to arrive, and the
//! input clock runs ahead, by as much as inputs do. All are counted in the server's ticks, with a fraction.

mod clock;
mod estimate;
mod frames;
mod lead;
mod playback;
mod predict;
mod predictable;
mod span;
mod stall;
mod steer;
mod track;
mod window;

pub(crate) use clock::Clock;
pub(crate) use lead::Lead;
pub(crate) use playback::{MAX_PERIOD_SECONDS, Playback, Playing};
pub use predict::{Predicted, Rollback, Step};
pub use predictable::Predictable;
pub(crate) use span::Span;

use crate::{Tick, ViewTime};

impl ViewTime {
    /// The moment at a number of ticks, or at tick 0 if that is negative.
    pub(crate) fn at(ticks: f64) -> Self {
        Self { tick: Tick(ticks as u64), part: (ticks.fract() * 256.0) as u8 }
    }

    /// This moment as a number of ticks.
    pub fn as_ticks(self) -> f64 {
        self.tick.0 as f64 + f64::from(self.fraction())
    }
}
