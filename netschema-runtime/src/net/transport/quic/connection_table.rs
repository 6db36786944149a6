//! An endpoint's connections: creates them, routes packets to them, and removes them once they have drained.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, thread};

use bytes::BytesMut;
use quinn_proto::{ClientConfig, ConnectionHandle, DatagramEvent, Incoming, ServerConfig};
use quinn_udp::RecvMeta;

use super::application::Application;
use super::backlog::{Admission, Backlog};
use super::connection::Connection;
#[cfg(feature = "parallel")]
use super::parallel::{self, Workers};
use super::round_robin::RoundRobin;
use super::settings;
use super::slots::{self, Arrival, Slots};
use super::socket::Socket;
use super::writer::Writer;
use crate::base::prefetch::prefetch;
use crate::net::transport::{Capacity, PeerId, TransportEvent};

/// How long a dropped transport waits for room in a full send buffer. There will be no later flush to send the rest.
const LINGER: Duration = Duration::from_millis(250);

/// One thread decrypts this many packets at a time: enough to prefetch their connections, and few enough to stay in the
/// cache.
const ARRIVALS_PER_DELIVERY: usize = 64;

/// A connection to start in the first `receive`, since quinn needs the time.
pub(super) struct PendingConnect {
    pub(super) server: SocketAddr,
    pub(super) name: String,
    pub(super) settings: ClientConfig,
}

pub(super) struct ConnectionTable {
    router: quinn_proto::Endpoint,
    /// Each new connection starts with a copy of this.
    application: Application,
    connections: Slots,
    /// Empty except during a `receive`.
    arrivals: Vec<Arrival>,
    next_peer: u64,
    backlog: Backlog,
    round_robin: RoundRobin,
    writer: Writer,
    /// Present if the work may be shared among threads.
    #[cfg(feature = "parallel")]
    workers: Option<Workers>,
}

impl ConnectionTable {
    pub(super) fn new(server: Option<ServerConfig>, application: Application) -> Self {
        Self {
            router: quinn_proto::Endpoint::new(Arc::new(settings::endpoint()), server.map(Arc::new), false, None),
            application,
            connections: Slots::default(),
            arrivals: Vec::new(),
            next_peer: 0,
            backlog: Backlog::default(),
            round_robin: RoundRobin::new(),
            writer: Writer::default(),
            #[cfg(feature = "parallel")]
            workers: None,
        }
    }

    #[cfg(feature = "parallel")]
    pub(super) fn allow_parallel(&mut self) {
        self.workers.get_or_insert_default();
    }

    pub(super) fn connection_count(&self) -> usize {
        self.connections.connection_count()
    }

    pub(super) fn connection(&mut self, peer: PeerId) -> Option<&mut Connection> {
        self.connections.get(peer)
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
        #[cfg(feature = "parallel")]
        let sent = self.transmit_in_parallel(now, socket);
        #[cfg(not(feature = "parallel"))]
        let sent = 0;
        self.round_robin.flush(now, self.connections.all(), socket, &mut self.writer, sent);
    }

    /// Returns how many packets were sent. A socket that is short of room is left to the round robin, which shares it
    /// fairly.
    #[cfg(feature = "parallel")]
    fn transmit_in_parallel(&mut self, now: Instant, socket: &Socket) -> usize {
        if let Some(workers) = &mut self.workers
            && let Some(flushes) = self.round_robin.uncongested_flushes()
            && parallel::is_worthwhile(self.connections.connection_count())
            && self.writer.flush(socket)
        {
            return workers.transmit(now, self.connections.all(), socket, &mut self.writer, flushes);
        }
        0
    }

    pub(super) fn close_all(&mut self, now: Instant, socket: &Socket) {
        self.connections.all().iter_mut().flatten().for_each(Connection::close);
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
        self.writer.flush(socket);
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

    /// Finds a packet's connection. What the packet holds may not be reported until [`deliver`](Self::deliver).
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
                self.connections.all().get(handle.0).inspect(|slot| prefetch(*slot));
                self.arrivals.push((handle.0, packet));
                if self.arrivals.len() >= self.arrivals_per_delivery() {
                    self.deliver(report);
                }
            }
            Some(DatagramEvent::NewConnection(incoming)) => self.on_incoming(socket, incoming),
            Some(DatagramEvent::Response(transmit)) => self.writer.write(socket, transmit),
            None => {}
        }
    }

    fn arrivals_per_delivery(&self) -> usize {
        #[cfg(feature = "parallel")]
        if self.workers.is_some() {
            return parallel::ARRIVALS_PER_DELIVERY;
        }
        ARRIVALS_PER_DELIVERY
    }

    /// Decrypts the packets that have been routed, and reports what they hold.
    pub(super) fn deliver(&mut self, report: &mut dyn FnMut(TransportEvent<'_>)) {
        #[cfg(feature = "parallel")]
        if let Some(workers) = &mut self.workers
            && parallel::is_worthwhile(self.arrivals.len().min(self.connections.connection_count()))
        {
            return workers.deliver(self.connections.all(), &mut self.arrivals, report);
        }
        slots::deliver(self.connections.all(), &mut self.arrivals, report);
    }

    fn on_incoming(&mut self, socket: &Socket, incoming: Incoming) {
        let address = incoming.remote_address().ip();
        match self.backlog.admission(address, incoming.remote_address_validated(), self.connection_count()) {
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
        self.connections.insert(handle, Connection::new(peer, quic, self.application.clone(), now));
        peer
    }

    /// Starts the next few handshakes from the backlog, runs the timers, and sends the answers to new peers.
    pub(super) fn handle_time(&mut self, now: Instant, socket: &Socket, report: &mut dyn FnMut(TransportEvent<'_>)) {
        for incoming in self.backlog.take_due() {
            self.accept(now, socket, incoming);
        }
        self.connections.retain(|handle, connection| connection.handle_time(now, handle, &mut self.router, report));
        self.backlog.retain_handshakes(|peer| self.connections.get(peer).is_some_and(|open| open.is_handshaking()));
        if !self.writer.is_blocked() {
            self.writer.flush(socket);
        }
    }
}
