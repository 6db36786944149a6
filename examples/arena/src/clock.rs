//! The game's tick.

pub(crate) const TICK_RATE: u32 = 30;
pub(crate) const TICK_SECONDS: f32 = 1.0 / TICK_RATE as f32;
