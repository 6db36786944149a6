//! Test hooks that make a client lie about its protocol, or set its counters to where years of running would have them.

use super::translate::Build;
use super::{Client, ClientConfig, session};
use crate::net::transport::Transport;
use crate::protocol::Protocol;
use crate::protocol::tables::Tables;

#[doc(hidden)]
impl<P: Protocol> Client<P> {
    /// Connects with the fingerprint of the protocol `Other`.
    pub fn __connect_as<Other: Protocol>(transport: impl Transport) -> Self {
        let mut tables = Tables::new(P::TABLES);
        tables.fingerprint = Other::fingerprint();
        Self::with_build(Build::new(tables, false), transport, ClientConfig::new())
    }
}

#[doc(hidden)]
impl<P> Client<P> {
    /// Makes a connection that has carried no packet count packets, send ticks, reliable messages, calls and requests
    /// from `count`. The server must do the same.
    pub fn __start_connection_at(&mut self, count: u64) {
        if let Some((open, _)) = self.core.session_mut() {
            session::testing::start_at(open, count);
        }
    }
}
