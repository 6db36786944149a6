//! A socket and its connections: all that a server and a client have in common.

use std::io;
use std::net::SocketAddr;
use std::time::Instant;

use bytes::BytesMut;
use quinn_proto::ServerConfig;

use super::application::Application;
use super::connection_table::{ConnectionTable, PendingConnect};
use super::settings::DATAGRAMS_PER_FLUSH;
use super::socket::{Reader, Socket};
use crate::net::transport::{Capacity, PeerId, Transport, TransportEvent};

/// One `receive` reads at most this many packets plus a few for each connection, so that a flood cannot hold up the
/// tick.
const PACKETS_PER_RECEIVE: usize = 1024;
const PACKETS_PER_CONNECTION: usize = 16;

/// Queued datagrams are cut from blocks of this size, which saves allocating each.
const OUTGOING_BLOCK_BYTES: usize = 64 * 1024;

pub(super) struct Endpoint {
    socket: Socket,
    reader: Reader,
    table: ConnectionTable,
    pending: Option<PendingConnect>,
    outgoing: BytesMut,
    /// The time of the last poll. Dropping the endpoint needs a time to close its connections at.
    polled: Option<Instant>,
}

impl Endpoint {
    pub(super) fn listening(socket: Socket, settings: ServerConfig, application: Application) -> Self {
        Self::new(socket, ConnectionTable::new(Some(settings), application), None)
    }

    pub(super) fn connecting(socket: Socket, pending: PendingConnect) -> Self {
        Self::new(socket, ConnectionTable::new(None, Application::Native), Some(pending))
    }

    fn new(socket: Socket, table: ConnectionTable, pending: Option<PendingConnect>) -> Self {
        let outgoing = BytesMut::with_capacity(OUTGOING_BLOCK_BYTES);
        Self { reader: Reader::new(&socket), socket, table, pending, outgoing, polled: None }
    }

    pub(super) fn local_addr(&self) -> SocketAddr {
        self.socket.address()
    }

    /// The system's last error in sending, if nothing has ever been sent.
    pub(super) fn send_error(&self) -> Option<&io::Error> {
        self.table.send_error()
    }
}

impl Transport for Endpoint {
    fn receive(&mut self, now: Instant, report: &mut dyn FnMut(TransportEvent<'_>)) {
        self.polled = Some(now);
        let Self { socket, reader, table, .. } = self;
        if let Some(pending) = self.pending.take() {
            table.connect(now, pending, report);
        }
        let limit = PACKETS_PER_RECEIVE + PACKETS_PER_CONNECTION * table.connection_count();
        reader.read(socket, limit, |origin, packet| table.route(now, socket, origin, packet, report));
        table.deliver(report);
        table.handle_time(now, socket, report);
    }

    fn capacity(&mut self, peer: PeerId) -> Capacity {
        self.table.capacity(peer)
    }

    fn overhead(&mut self, peer: PeerId) -> usize {
        self.table.connection(peer).map_or(0, |connection| connection.overhead())
    }

    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        // A close is sent whatever the capacity, so this accepts more than the peer's fair share.
        if let Some(connection) = self.table.connection(peer)
            && connection.capacity(DATAGRAMS_PER_FLUSH).admits(datagram)
        {
            self.outgoing.extend_from_slice(connection.datagram_header());
            self.outgoing.extend_from_slice(datagram);
            connection.send(self.outgoing.split().freeze());
        }
    }

    fn flush(&mut self, now: Instant) {
        self.polled = Some(now);
        self.table.flush(now, &self.socket);
    }

    fn close(&mut self, peer: PeerId) {
        if let Some(connection) = self.table.connection(peer) {
            connection.close();
        }
    }

    #[cfg(feature = "parallel")]
    fn allow_parallel(&mut self) {
        self.table.allow_parallel();
    }
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        if let Some(now) = self.polled {
            self.table.close_all(now, &self.socket);
        }
    }
}
