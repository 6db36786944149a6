//! Starts connections, leads packets to them and forgets them.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, thread};

use bytes::BytesMut;
use quinn_proto::{ClientConfig, ConnectionHandle, DatagramEvent, Incoming, ServerConfig};
use quinn_udp::RecvMeta;
use rustc_hash::FxHashMap;

use super::backlog::{Backlog, Verdict};
use super::connection::Connection;
use super::round_robin::RoundRobin;
use super::socket::Socket;
use super::writer::Writer;
use crate::net::transport::{Capacity, PeerId, TransportEvent};

/// How long a transport that is dropped waits for room in a full send buffer. No later flush could send the rest.
const LINGER: Duration = Duration::from_millis(250);

/// A connection to make once the game has said what time it is.
pub(super) struct Dial {
    pub(super) server: SocketAddr,
    pub(super) name: String,
    pub(super) settings: ClientConfig,
}

pub(super) struct Switchboard {
    router: quinn_proto::Endpoint,
    connections: BTreeMap<PeerId, Box<Connection>>,
    /// quinn reuses its handles, which a `PeerId` must not be.
    peers: FxHashMap<ConnectionHandle, PeerId>,
    next_peer: u64,
    backlog: Backlog,
    round_robin: RoundRobin,
    writer: Writer,
}

impl Switchboard {
    pub(super) fn new(server: Option<ServerConfig>) -> Self {
        Self {
            router: quinn_proto::Endpoint::new(Arc::default(), server.map(Arc::new), false, None),
            connections: BTreeMap::new(),
            peers: FxHashMap::default(),
            next_peer: 0,
            backlog: Backlog::default(),
            round_robin: RoundRobin::new(),
            writer: Writer::default(),
        }
    }

    pub(super) fn connection_count(&self) -> usize {
        self.connections.len()
    }

    pub(super) fn connection(&mut self, peer: PeerId) -> Option<&mut Connection> {
        self.connections.get_mut(&peer).map(Box::as_mut)
    }

    pub(super) fn capacity(&mut self, peer: PeerId) -> Capacity {
        let share = self.round_robin.share();
        self.connection(peer).map_or(Capacity::NONE, |connection| connection.capacity(share))
    }

    /// Why the system would not send, if it has never sent anything.
    pub(super) fn send_error(&self) -> Option<&io::Error> {
        self.writer.error()
    }

    pub(super) fn flush(&mut self, now: Instant, socket: &Socket) {
        self.round_robin.flush(now, &mut self.connections, socket, &mut self.writer);
    }

    pub(super) fn close_all(&mut self, now: Instant, socket: &Socket) {
        self.connections.values_mut().for_each(|connection| connection.close());
        self.flush(now, socket);
        let deadline = Instant::now() + LINGER;
        while self.writer.is_blocked() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(1));
            self.flush(now, socket);
        }
        for incoming in self.backlog.take_all() {
            let refusal = self.router.refuse(incoming, &mut self.writer.buffer);
            self.writer.write(socket, refusal);
        }
    }

    pub(super) fn dial(&mut self, now: Instant, dial: Dial, report: &mut dyn FnMut(TransportEvent<'_>)) {
        match self.router.connect(now, dial.settings, dial.server, &dial.name) {
            Ok((handle, quic)) => _ = self.insert(now, handle, quic),
            Err(error) => report(TransportEvent::Closed { peer: PeerId(0), error: Some(error.to_string()) }),
        }
    }

    pub(super) fn route(
        &mut self,
        now: Instant,
        socket: &Socket,
        origin: &RecvMeta,
        packet: BytesMut,
        report: &mut dyn FnMut(TransportEvent<'_>),
    ) {
        match self.router.handle(now, origin.addr, origin.dst_ip, None, packet, &mut self.writer.buffer) {
            Some(DatagramEvent::ConnectionEvent(handle, packet)) => {
                if let Some(connection) = self.peers.get(&handle).and_then(|peer| self.connections.get_mut(peer)) {
                    connection.handle_packet(packet, report);
                }
            }
            Some(DatagramEvent::NewConnection(incoming)) => self.screen(socket, incoming),
            Some(DatagramEvent::Response(transmit)) => self.writer.write(socket, transmit),
            None => {}
        }
    }

    fn screen(&mut self, socket: &Socket, incoming: Incoming) {
        let address = incoming.remote_address().ip();
        match self.backlog.judge(address, incoming.remote_address_validated(), self.connections.len()) {
            Verdict::Queue => self.backlog.push(incoming),
            Verdict::Ignore => self.router.ignore(incoming),
            Verdict::ProveAddress => match self.router.retry(incoming, &mut self.writer.buffer) {
                Ok(transmit) => self.writer.write(socket, transmit),
                Err(error) => self.router.ignore(error.into_incoming()),
            },
        }
    }

    fn accept(&mut self, now: Instant, socket: &Socket, incoming: Incoming) {
        let address = incoming.remote_address();
        match self.router.accept(incoming, now, &mut self.writer.buffer, None) {
            Ok((handle, quic)) => {
                let peer = self.insert(now, handle, quic);
                self.backlog.handshake_began(peer, address.ip());
            }
            Err(error) => {
                tracing::debug!(from = %address, error = %error.cause, "a connection was not accepted");
                if let Some(transmit) = error.response {
                    self.writer.write(socket, transmit);
                }
            }
        }
    }

    fn insert(&mut self, now: Instant, handle: ConnectionHandle, quic: quinn_proto::Connection) -> PeerId {
        let peer = PeerId(self.next_peer);
        self.next_peer += 1;
        self.peers.insert(handle, peer);
        self.connections.insert(peer, Box::new(Connection::new(peer, handle, quic, now)));
        peer
    }

    /// Begins the handshakes whose turn has come, and runs the timers.
    pub(super) fn handle_time(&mut self, now: Instant, socket: &Socket, report: &mut dyn FnMut(TransportEvent<'_>)) {
        for incoming in self.backlog.take_due() {
            self.accept(now, socket, incoming);
        }
        self.connections.retain(|_, connection| {
            connection.handle_time(now, &mut self.router, report);
            if connection.is_drained() {
                self.peers.remove(&connection.handle);
            }
            !connection.is_drained()
        });
        self.backlog.retain_handshakes(|peer| self.connections.get(&peer).is_some_and(|open| open.is_handshaking()));
    }
}
