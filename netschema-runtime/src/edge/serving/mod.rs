//! An edge: a server that replays its origin's ticks, and serves them to clients of its own.

mod assembler;
mod connection;
mod edge;
mod forwarder;
mod replay;

pub use edge::Edge;
