//! Clocks, inputs, interpolation, prediction and lag compensation, on seeded links.

mod blending;
mod clock;
mod game;
mod hostile;
mod inputs;
mod interpolation;
mod prediction;
mod rates;
mod rewinding;
mod rig;
mod stalls;
