//! An endpoint's connections: creates them, routes packets to them, and removes them once they have drained.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, thread};

use bytes::BytesMut;
use quinn_proto::{ClientConfig, ConnectionHandle, DatagramEvent, Incoming, ServerConfig};
use quinn_udp::RecvMeta;
use rustc_hash::FxHashMap;

use super::backlog::{Admission, Backlog};
use super::connection::Connection;
use super::round_robin::RoundRobin;
use super::socket::Socket;
use super::writer::Writer;
use crate::net::transport::{Capacity, PeerId, TransportEvent};

/// How long a dropped transport waits for room in a full send buffer. There will be no later flush to send the rest.
const LINGER: Duration = Duration::from_millis(250);

/// A connection to start in the first `receive`, since quinn needs the time.
pub(super) struct PendingConnect {
    pub(super) server: SocketAddr,
    pub(super) name: String,
    pub(super) settings: ClientConfig,
}

pub(super) struct ConnectionTable {
    router: quinn_proto::Endpoint,
    connections: BTreeMap<PeerId, Box<Connection>>,
    /// quinn reuses its handles, but a `PeerId` must never be reused.
    peers: FxHashMap<ConnectionHandle, PeerId>,
    next_peer: u64,
    backlog: Backlog,
    round_robin: RoundRobin,
    writer: Writer,
}

impl ConnectionTable {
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

    /// The system's last error in sending, if nothing has ever been sent.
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
            let refusal = self.router.refuse(incoming, self.writer.buffer());
            self.writer.write(socket, refusal);
        }
    }

    pub(super) fn connect(
        &mut self,
        now: Instant,
        pending: PendingConnect,
        report: &mut dyn FnMut(TransportEvent<'_>),
    ) {
        match self.router.connect(now, pending.settings, pending.server, &pending.name) {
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
        match self.router.handle(now, origin.addr, origin.dst_ip, None, packet, self.writer.buffer()) {
            Some(DatagramEvent::ConnectionEvent(handle, packet)) => {
                if let Some(connection) = self.peers.get(&handle).and_then(|peer| self.connections.get_mut(peer)) {
                    connection.handle_packet(packet, report);
                }
            }
            Some(DatagramEvent::NewConnection(incoming)) => self.on_incoming(socket, incoming),
            Some(DatagramEvent::Response(transmit)) => self.writer.write(socket, transmit),
            None => {}
        }
    }

    fn on_incoming(&mut self, socket: &Socket, incoming: Incoming) {
        let address = incoming.remote_address().ip();
        match self.backlog.admission(address, incoming.remote_address_validated(), self.connections.len()) {
            Admission::Queue => self.backlog.push(incoming),
            Admission::Ignore => self.router.ignore(incoming),
            Admission::ValidateAddress => match self.router.retry(incoming, self.writer.buffer()) {
                Ok(transmit) => self.writer.write(socket, transmit),
                Err(error) => self.router.ignore(error.into_incoming()),
            },
        }
    }

    fn accept(&mut self, now: Instant, socket: &Socket, incoming: Incoming) {
        let address = incoming.remote_address();
        match self.router.accept(incoming, now, self.writer.buffer(), None) {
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

    /// Starts the next few handshakes from the backlog, and runs the timers.
    pub(super) fn handle_time(&mut self, now: Instant, socket: &Socket, report: &mut dyn FnMut(TransportEvent<'_>)) {
        for incoming in self.backlog.take_due() {
            self.accept(now, socket, incoming);
        }
        self.connections.retain(|_, connection| {
            connection.handle_time(now, &mut self.router, report);
            if connection.is_drained() {
                self.peers.remove(&connection.handle());
            }
            !connection.is_drained()
        });
        self.backlog.retain_handshakes(|peer| self.connections.get(&peer).is_some_and(|open| open.is_handshaking()));
    }
}
