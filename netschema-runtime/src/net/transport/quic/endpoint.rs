//! A socket and its connections: all that a server and a client have in common.

use std::io;
use std::net::SocketAddr;
use std::time::Instant;

use bytes::BytesMut;
use quinn_proto::ServerConfig;

use super::settings::DATAGRAMS_PER_FLUSH;
use super::socket::{Reader, Socket};
use super::switchboard::{Dial, Switchboard};
use crate::net::transport::{Capacity, PeerId, Transport, TransportEvent};

/// One `receive` reads this many packets, and more for each connection, so that a flood cannot hold up the tick.
const PACKETS_PER_RECEIVE: usize = 1024;
const PACKETS_PER_CONNECTION: usize = 16;

/// Queued datagrams are cut from blocks of this size, which saves allocating each.
const OUTGOING_BLOCK_BYTES: usize = 64 * 1024;

pub(super) struct Endpoint {
    socket: Socket,
    reader: Reader,
    switchboard: Switchboard,
    dial: Option<Dial>,
    outgoing: BytesMut,
    /// The time of the last poll, for saying goodbye when dropped.
    polled: Option<Instant>,
}

impl Endpoint {
    pub(super) fn listening(socket: Socket, settings: ServerConfig) -> Self {
        Self::new(socket, Some(settings), None)
    }

    pub(super) fn dialling(socket: Socket, dial: Dial) -> Self {
        Self::new(socket, None, Some(dial))
    }

    fn new(socket: Socket, server: Option<ServerConfig>, dial: Option<Dial>) -> Self {
        let switchboard = Switchboard::new(server);
        let outgoing = BytesMut::with_capacity(OUTGOING_BLOCK_BYTES);
        Self { reader: Reader::new(&socket), socket, switchboard, dial, outgoing, polled: None }
    }

    pub(super) fn local_addr(&self) -> SocketAddr {
        self.socket.address
    }

    /// Why the system would not send, if it has never sent anything.
    pub(super) fn send_error(&self) -> Option<&io::Error> {
        self.switchboard.send_error()
    }
}

impl Transport for Endpoint {
    fn receive(&mut self, now: Instant, report: &mut dyn FnMut(TransportEvent<'_>)) {
        self.polled = Some(now);
        let Self { socket, reader, switchboard, .. } = self;
        if let Some(dial) = self.dial.take() {
            switchboard.dial(now, dial, report);
        }
        let limit = PACKETS_PER_RECEIVE + PACKETS_PER_CONNECTION * switchboard.connection_count();
        reader.read(socket, limit, |origin, packet| switchboard.route(now, socket, origin, packet, report));
        switchboard.handle_time(now, socket, report);
    }

    fn capacity(&mut self, peer: PeerId) -> Capacity {
        self.switchboard.capacity(peer)
    }

    fn overhead(&mut self, peer: PeerId) -> usize {
        self.switchboard.connection(peer).map_or(0, |connection| connection.overhead())
    }

    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        // A notice that a connection ends is sent whatever the capacity, so more than the peer's share is taken.
        if let Some(connection) = self.switchboard.connection(peer)
            && connection.capacity(DATAGRAMS_PER_FLUSH).admits(datagram)
        {
            self.outgoing.extend_from_slice(datagram);
            connection.send(self.outgoing.split().freeze());
        }
    }

    fn flush(&mut self, now: Instant) {
        self.polled = Some(now);
        self.switchboard.flush(now, &self.socket);
    }

    fn close(&mut self, peer: PeerId) {
        if let Some(connection) = self.switchboard.connection(peer) {
            connection.close();
        }
    }
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        if let Some(now) = self.polled {
            self.switchboard.close_all(now, &self.socket);
        }
    }
}
