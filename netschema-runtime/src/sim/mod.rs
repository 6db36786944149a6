//! A server and its clients on a virtual clock, joined by links whose faults a seed decides.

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
