//! Prediction as components: one schedule that the server runs in each tick, and that clients run ahead and replay.

mod client;
mod plugin;
mod server;
mod spawns;
mod states;
mod step;

pub use client::RolledBack;
pub use plugin::PredictionPlugin;
pub use spawns::PredictedSpawn;
pub use states::PredictedStates;
pub use step::{CurrentStep, PlayerInput, PredictedStep};
