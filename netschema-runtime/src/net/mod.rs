//! Connections, and the transports that carry their datagrams.

pub(crate) mod connection;
pub(crate) mod stats;
pub mod transport;
