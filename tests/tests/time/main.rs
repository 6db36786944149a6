//! Clocks, inputs, interpolation, prediction and lag compensation, on seeded links.

mod agreement;
mod blending;
mod clock;
mod game;
mod hostile;
mod inputs;
mod interpolation;
mod owners;
mod predicted_sets;
mod prediction;
mod rates;
mod rewinding;
mod rig;
mod stalls;
mod timeline;
