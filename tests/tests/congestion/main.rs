//! The send budget finds what a link can carry, and is not misled by what is not congestion.
//!
//! Each test runs a grid of conditions. `NETSCHEMA_SEEDS=A..B` runs each of them with more seeds.

mod ceiling;
mod limited;
mod quic;
mod rig;
mod shared;
mod unlimited;
