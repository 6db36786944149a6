//! The origin: the server that runs the game, and that edges follow.

mod api;
mod connection;
mod publisher;
mod role;
mod settings;
mod snapshot;

#[cfg(feature = "__testing")]
pub(super) use role::Origin;
