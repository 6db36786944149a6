//! Joins a netschema world to its edge servers over [NATS](https://nats.io).
//!
//! The origin runs the game and publishes each tick once. Any number of edges serve the players, who are ordinary
//! clients to the game. See [`netschema_runtime::mirror`] for both.
//!
//! ```no_run
//! # use netschema_runtime::{Protocol, ServerConfig};
//! # use netschema_runtime::transport::Transport;
//! # fn run<Arena: Protocol>(quic: impl Transport) -> Result<(), netschema_nats::Error> {
//! use netschema_nats::Nats;
//!
//! // On the origin, in place of `Server::new`. The rest of the game stays as it is.
//! let server = Nats::new("nats://127.0.0.1:4222", "arena-1").origin::<Arena>(ServerConfig::new())?;
//!
//! // On each edge.
//! let mut edge = Nats::new("nats://127.0.0.1:4222", "arena-1").edge::<Arena>(ServerConfig::new())?;
//! edge.listen(quic);
//! loop {
//!     edge.update(std::time::Instant::now());
//!     std::thread::sleep(std::time::Duration::from_millis(1));
//! }
//! # }
//! ```
//!
//! Each connection has a thread of its own, so a tick never waits for NATS and the game needs no async runtime.

mod bus;
mod connection;
mod error;
mod faults;
mod files;
mod nats;
mod queue;
mod servers;
mod subjects;

pub use async_nats;
pub use bus::NatsBus;
pub use error::Error;
pub use nats::Nats;
