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
mod stall;
mod steer;
mod track;
mod window;

pub(crate) use clock::Clock;
pub(crate) use lead::Lead;
pub(crate) use playback::{Playback, Playing};
pub use predict::{Predicted, Rollback, Step};
pub use predictable::Predictable;
