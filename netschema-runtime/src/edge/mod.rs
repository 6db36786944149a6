//! The code of origins and edges. It is built only with the `edges` feature, and users know it as [`mirror`].
//!
//! - `origin` publishes each tick once for all edges, and acts for the edges' clients.
//! - `serving` is an edge: it replays the origin's ticks on a server of its own, and forwards what its clients send.
//! - `wire` is what the two tell each other over a [`Bus`](bus::Bus).
//!
//! Both ends plug into an ordinary server by implementing [`ClusterRole`](crate::server::seam::ClusterRole).

mod bus;
mod config;
mod event;
mod levels;
pub mod mirror;
mod origin;
mod serving;
#[cfg(feature = "__testing")]
pub mod testing;
mod wire;
