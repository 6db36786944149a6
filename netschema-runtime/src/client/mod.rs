//! The client: a typed facade over a core that knows only tables.
//!
//! - [`facade`] defines [`Client`], and [`api`] has the rest of its methods by topic. [`prediction`] is built on those.
//! - [`core`](self::core) runs the connection's life, and holds what outlasts it: the objects and the events.
//! - [`session`] reads and writes packets while the connection is open.
//! - `replay` takes the place of the session when a recording is played, and `recorders` makes recordings.
//! - [`translate`] converts between the game's types and the tables of a server that has another build.
//! - [`time`] has the clocks, and [`playback`] shows objects at the render time.

mod api;
mod config;
mod core;
#[cfg(feature = "__bindings")]
pub mod dynamic;
mod event;
mod facade;
mod notify;
mod playback;
mod prediction;
mod reconnect;
#[cfg(feature = "record")]
mod recorders;
#[cfg(feature = "record")]
mod replay;
mod session;
#[cfg(feature = "__testing")]
mod testing;
#[cfg(all(test, feature = "derive"))]
mod tests;
mod time;
mod translate;
pub mod untyped;

pub use config::ClientConfig;
pub use event::ClientEvent;
pub use facade::Client;
pub use prediction::{Predictable, Predicted, PredictedObjects, PredictedSet, Rollback, Step};
#[cfg(feature = "record")]
pub use replay::Replay;
