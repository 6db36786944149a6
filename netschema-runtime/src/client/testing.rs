//! Hooks that bring a client's wide counters to where years of running would have them, or make it lie.

use std::marker::PhantomData;

use super::tick::Stage;
use super::{Client, ClientConfig, Core};
use crate::net::connection::{self, SendTick};
use crate::net::transport::Transport;
use crate::protocol::Protocol;
use crate::protocol::tables::Tables;
use crate::replicate::rpc;

#[doc(hidden)]
impl<P: Protocol> Client<P> {
    /// Connects with the fingerprint of the protocol `Other`.
    pub fn __connect_as<Other: Protocol>(transport: impl Transport) -> Self {
        let mut tables = Tables::new(P::TABLES);
        tables.fingerprint = Other::fingerprint();
        Self { core: Core::new(tables, ClientConfig::new()), transport: Box::new(transport), protocol: PhantomData }
    }
}

#[doc(hidden)]
impl<P> Client<P> {
    /// Has a connection that has yet to carry a packet count packets, rounds, reliable messages, calls and requests from `count`.
    /// The server must do the same.
    pub fn __start_connection_at(&mut self, count: u64) {
        if let Stage::Open(session) = &mut self.core.stage {
            session.send_tick = SendTick(count);
            connection::testing::start_at(&mut session.connection, count);
            rpc::testing::start_calls_at(&mut session.calls_out, count);
            rpc::testing::start_requests_at(&mut session.requests, count);
        }
    }
}
