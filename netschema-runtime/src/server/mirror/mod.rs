//! One world on several machines: an origin that runs the game, and edges that serve the players.
//!
//! The origin is an ordinary [`Server`](crate::Server), made by [`Server::origin`](crate::Server::origin). It publishes
//! each tick once on a [`Bus`], whatever the number of edges. An [`Edge`] keeps a copy of the world with the same ids and
//! ticks, and serves it to its own clients, who are ordinary clients to the game on the origin.
//!
//! Like the rest of the runtime, this does no I/O. The `netschema-nats` crate has a bus on NATS.

mod bus;
mod config;
mod edge;
mod event;
mod feed;
mod follow;
mod front;
mod guest;
mod levels;
mod link;
mod message;
mod notes;
mod origin;
mod pipe;
mod publisher;
mod record;
mod rule;
mod session;
mod shadow;
mod snapshot;
#[cfg(feature = "__testing")]
#[doc(hidden)]
pub mod testing;

pub use bus::{Address, Bus, EdgeId};
pub use config::MirrorConfig;
pub use edge::Edge;
pub use event::{EdgeError, EdgeEvent, EdgeStats};
pub(super) use front::Front;
pub(super) use levels::GuestLevels;
pub(super) use origin::Origin;
pub(super) use record::{Note, Order};
pub(super) use rule::{ClientRule, ObjectRule};
