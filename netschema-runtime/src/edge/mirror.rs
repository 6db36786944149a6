//! One world on several machines: an origin that runs the game, and edges that serve the players.
//!
//! The origin is an ordinary [`Server`](crate::Server), made by [`Server::origin`](crate::Server::origin). It publishes
//! each tick once on a [`Bus`], however many edges there are. An [`Edge`] keeps a copy of the world with the same ids
//! and ticks, and serves that copy to its own clients. To the game on the origin, those are ordinary clients.
//!
//! This module needs the `edges` feature. Like the rest of the runtime, it does no I/O. The `netschema-nats` crate has
//! a bus on NATS, and turns the feature on.

pub use super::bus::{Address, Bus, EdgeId};
pub use super::config::MirrorConfig;
pub use super::event::{EdgeError, EdgeEvent, EdgeStats};
pub use super::serving::Edge;
#[cfg(feature = "__testing")]
#[doc(hidden)]
pub use super::testing;
