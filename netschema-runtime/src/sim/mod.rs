//! Runs a server and its clients on a virtual clock, over simulated links. A seed decides every fault, so a run can be
//! repeated exactly.
//!
//! [`Simulation`] owns and steps the peers. [`Network`] is only the links, for peers that something else runs.

mod bottleneck;
mod frames;
mod link;
mod network;
mod pipe;
mod simulation;

pub use frames::Frames;
pub use link::Link;
pub use network::{Direction, LinkId, Network};
pub use pipe::Traffic;
pub use simulation::{SimError, Simulation};
