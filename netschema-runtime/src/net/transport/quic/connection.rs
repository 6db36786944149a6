//! Adapts one QUIC connection to the [`Transport`](crate::transport::Transport) contract.
//!
//! quinn's connection spans kilobytes, and on a busy server most of its cost is cache misses. So it is visited only
//! when a packet arrives, when there is something to send, and when a timer is due. Each visit notes down what the
//! other methods need to know.

use std::time::{Duration, Instant};

use bytes::Bytes;
use quinn_proto::{ConnectionError, ConnectionEvent, ConnectionHandle, EndpointEvent, Event};

use super::application::{Application, Progress};
use super::overhead::Overhead;
use super::queue::SendQueue;
use super::settings::IDLE_TIMEOUT_MS;
use super::socket::{Socket, packet_count};
use super::window;
use super::writer::Writer;
use crate::base::prefetch::{prefetch, prefetch_up_to};
use crate::net::transport::{Capacity, DATAGRAM_BYTES, PeerId, TransportEvent};

/// A handshake fails after this long even if the peer keeps sending, so that nobody can hold a place in the backlog.
pub(in crate::net::transport) const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

/// How often a client pings during its handshake. quinn alone would double its wait each time, and miss the end of an
/// outage.
const HANDSHAKE_PING: Duration = Duration::from_millis(500);

/// How much later than quinn asks its timers run, once datagrams flow.
///
/// quinn would wait only 25 ms for a datagram to carry an acknowledgement, which is less than a tick, and would probe a
/// peer that waits longer. Nothing depends on those timers being prompt, since QUIC retransmits no datagram.
const TIMER_SLACK: Duration = Duration::from_millis(100);

/// How long the window may stay full. A peer that sends but acknowledges nothing never reaches the idle timeout.
const UNACKNOWLEDGED_TIMEOUT: Duration = Duration::from_millis(IDLE_TIMEOUT_MS as u64);

/// How long a peer has to close QUIC, once it has been told that its session is closed.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) struct Connection {
    peer: PeerId,
    quic: Box<quinn_proto::Connection>,
    application: Application,
    phase: Phase,
    /// Whether a datagram has arrived, which proves that the peer has finished its handshake too.
    has_received: bool,
    /// Until this time, [`handle_time`](Self::handle_time) has nothing to do.
    idle_until: Option<Instant>,
    /// Whether anything has happened since quinn last had nothing to send.
    may_transmit: bool,
    /// How many more packets the window has room for.
    window_room: usize,
    window_full_since: Option<Instant>,
    /// The size of the largest datagram, if the peer takes any.
    datagram_bytes: Option<usize>,
    overhead: Overhead,
    queue: SendQueue,
    /// News of connection ids. It waits for `handle_time`, since a packet may be handled without the router.
    for_router: Vec<EndpointEvent>,
}

/// Why a connection has stopped sending.
pub(super) enum TransmitEnd {
    /// It has nothing more to send.
    Finished,
    /// It has sent as many packets as it was allowed.
    LimitReached,
    /// The socket is full.
    Blocked,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// This includes the application's own handshake, so that the same limits bound both.
    Handshaking {
        deadline: Instant,
        next_ping: Instant,
    },
    Open,
    /// This end has closed it, but still has datagrams to flush.
    Closing,
    /// The application has announced the close. A browser reports a lost connection if QUIC closes at the same time, so
    /// that is left to the peer until the deadline.
    Lingering {
        deadline: Instant,
    },
    /// Nothing more is reported. quinn keeps the connection for a few round trips, to retransmit a lost close.
    Ended,
}

impl Connection {
    pub(super) fn new(peer: PeerId, quic: quinn_proto::Connection, application: Application, now: Instant) -> Self {
        Self {
            peer,
            quic: Box::new(quic),
            application,
            phase: Phase::Handshaking { deadline: now + HANDSHAKE_TIMEOUT, next_ping: now + HANDSHAKE_PING },
            has_received: false,
            idle_until: None,
            may_transmit: true,
            window_room: 0,
            window_full_since: None,
            datagram_bytes: None,
            overhead: Overhead::default(),
            queue: SendQueue::default(),
            for_router: Vec::new(),
        }
    }

    pub(super) fn peer(&self) -> PeerId {
        self.peer
    }

    pub(super) fn is_handshaking(&self) -> bool {
        matches!(self.phase, Phase::Handshaking { .. })
    }

    pub(super) fn may_transmit(&self) -> bool {
        self.may_transmit
    }

    /// [Prefetches](crate::base::prefetch) quinn's connection. A packet needs fields from all over it.
    pub(super) fn prefetch(&self) {
        prefetch_up_to(&*self.quic, usize::MAX);
    }

    pub(super) fn handle_packet(&mut self, packet: ConnectionEvent, report: &mut dyn FnMut(TransportEvent<'_>)) {
        prefetch(self.quic.congestion_state());
        self.quic.handle_event(packet);
        self.report_events(report);
        self.may_transmit = true;
        self.end_visit();
    }

    /// Runs the timers, and lets `router` learn of new and retired connection ids. Returns whether the connection still
    /// exists. If not, the router may give its `handle` to another.
    pub(super) fn handle_time(
        &mut self,
        now: Instant,
        handle: ConnectionHandle,
        router: &mut quinn_proto::Endpoint,
        report: &mut dyn FnMut(TransportEvent<'_>),
    ) -> bool {
        if self.idle_until.is_some_and(|until| now < until) {
            return true;
        }
        if self.quic.poll_timeout().is_some_and(|due| due <= now) {
            self.quic.handle_timeout(now);
        }
        self.report_events(report);
        if let Err(error) = self.ping_if_overdue(now) {
            self.end(Some(error), report);
            self.close_now(now);
        }
        let mut earlier = std::mem::take(&mut self.for_router).into_iter();
        while let Some(event) = earlier.next().or_else(|| self.quic.poll_endpoint_events()) {
            if let Some(answer) = router.handle_event(handle, event) {
                self.quic.handle_event(answer);
            }
        }
        self.may_transmit = true;
        self.end_visit();
        !self.quic.is_drained()
    }

    /// Whether both ends have finished the handshake, and neither has closed.
    fn is_established(&self) -> bool {
        self.phase == Phase::Open && self.has_received && !self.quic.is_closed()
    }

    /// Notes down what is needed of quinn's connection until the next visit.
    fn end_visit(&mut self) {
        self.for_router.extend(std::iter::from_fn(|| self.quic.poll_endpoint_events()));
        self.window_room = window::room(self.quic.congestion_state());
        let header = self.datagram_header().len();
        self.datagram_bytes =
            self.quic.datagrams().max_size().map(|largest| largest.saturating_sub(header).min(DATAGRAM_BYTES));
        if self.window_room > 0 {
            self.window_full_since = None;
        }
        let is_idle = self.is_established() && self.window_room > 0 && self.for_router.is_empty();
        self.idle_until = self.quic.poll_timeout().filter(|_| is_idle).map(|due| due + TIMER_SLACK);
    }

    /// Pings a peer whose answer is overdue, so that the end of an outage is noticed at once. Fails if the peer has
    /// timed out.
    fn ping_if_overdue(&mut self, now: Instant) -> Result<(), String> {
        let address = self.quic.remote_address();
        match &mut self.phase {
            Phase::Handshaking { deadline, .. } if *deadline <= now => {
                return Err(format!("no handshake with {address} within {} s", HANDSHAKE_TIMEOUT.as_secs()));
            }
            Phase::Handshaking { next_ping, .. } if *next_ping <= now && self.quic.side().is_client() => {
                *next_ping = now + HANDSHAKE_PING;
                self.quic.ping();
            }
            Phase::Lingering { deadline } if *deadline <= now => return Err(format!("{address} has not closed")),
            Phase::Open if window::room(self.quic.congestion_state()) == 0 => {
                if now >= *self.window_full_since.get_or_insert(now) + UNACKNOWLEDGED_TIMEOUT {
                    return Err(format!(
                        "{address} has acknowledged nothing for {} s",
                        UNACKNOWLEDGED_TIMEOUT.as_secs()
                    ));
                }
                self.quic.ping();
            }
            _ => {}
        }
        Ok(())
    }

    /// How many datagrams wait to be sent.
    pub(super) fn queued(&self) -> usize {
        self.queue.len()
    }

    /// What the connection can take before `limit` datagrams are queued.
    pub(super) fn capacity(&self, limit: usize) -> Capacity {
        // A full window still admits one datagram in each flush, so that the peer hears from us as soon as an outage
        // ends.
        let limit = limit.min(self.window_room.max(1));
        match (self.phase, self.datagram_bytes) {
            (Phase::Open, Some(datagram_bytes)) => {
                Capacity { datagram_bytes, datagrams: limit.saturating_sub(self.queued()) }
            }
            _ => Capacity::NONE,
        }
    }

    pub(super) fn overhead(&self) -> usize {
        self.overhead.bytes() + self.datagram_header().len()
    }

    /// What each datagram that is given to [`send`](Self::send) must start with.
    pub(super) fn datagram_header(&self) -> &'static [u8] {
        self.application.datagram_header()
    }

    pub(super) fn send(&mut self, datagram: Bytes) {
        self.queue.push(datagram);
        self.may_transmit = true;
    }

    pub(super) fn close(&mut self) {
        if !matches!(self.phase, Phase::Lingering { .. } | Phase::Ended) {
            (self.phase, self.may_transmit) = (Phase::Closing, true);
        }
    }

    /// Sends up to `limit` packets. Returns how many it sent, and why it stopped.
    pub(super) fn transmit(
        &mut self,
        now: Instant,
        limit: usize,
        socket: &Socket,
        writer: &mut Writer,
    ) -> (usize, TransmitEnd) {
        let (mut packets, mut datagrams) = (0, self.queue.hand_over_first(&mut self.quic));
        let end = loop {
            if packets >= limit {
                break TransmitEnd::LimitReached;
            }
            if writer.is_blocked() {
                break TransmitEnd::Blocked;
            }
            let batch = socket.packets_per_write().min(limit - packets);
            if let Some(transmit) = self.quic.poll_transmit(now, batch, writer.buffer()) {
                packets += packet_count(&transmit);
                writer.write(socket, transmit);
                self.queue.recount(&mut self.quic);
                // quinn writes its own frames before datagrams, so asking it again would find nothing that is urgent.
                if datagrams > 0 && self.queue.is_empty() && self.is_established() {
                    break TransmitEnd::Finished;
                }
                continue;
            }
            // quinn may have given up in the middle of a packet.
            writer.buffer().clear();
            match self.queue.hand_over_all(&mut self.quic) {
                0 if self.phase == Phase::Closing && self.application.announce_close(&mut self.quic) => {
                    self.phase = Phase::Lingering { deadline: now + CLOSE_TIMEOUT };
                }
                // This comes last, because quinn discards what is queued when it closes.
                0 if self.phase == Phase::Closing => self.close_now(now),
                0 => break TransmitEnd::Finished,
                count => datagrams += count,
            }
        };
        self.overhead.count(self.quic.remote_address(), packets, datagrams);
        self.may_transmit = !matches!(end, TransmitEnd::Finished);
        self.end_visit();
        (packets, end)
    }

    fn close_now(&mut self, now: Instant) {
        self.phase = Phase::Ended;
        self.quic.close(now, self.application.close_code(), Bytes::new());
    }

    fn report_events(&mut self, report: &mut dyn FnMut(TransportEvent<'_>)) {
        let (mut lost, mut may_advance) = (None, false);
        while let Some(event) = self.quic.poll() {
            match event {
                Event::Connected => may_advance = true,
                Event::Stream(_) => may_advance |= !self.quic.is_handshaking() && !self.quic.is_closed(),
                Event::ConnectionLost { reason } => lost = Some(reason),
                _ => {}
            }
        }
        let is_live = self.is_handshaking() || self.phase == Phase::Open;
        let progress =
            if may_advance && is_live { self.application.advance(&mut self.quic) } else { Progress::Pending };
        if progress == Progress::Open && self.is_handshaking() {
            self.phase = Phase::Open;
            report(TransportEvent::Connected { peer: self.peer, address: Some(self.quic.remote_address()) });
        }
        while let Some(bytes) = self.quic.datagrams().recv() {
            self.has_received = true;
            if self.phase == Phase::Open
                && let Some(bytes) = self.application.payload(&bytes)
            {
                report(TransportEvent::Datagram { peer: self.peer, bytes });
            }
        }
        #[cfg(feature = "webtransport")]
        if let Progress::Ended(error) = progress {
            self.end(error, report);
            // QUIC is still open, and has the application's answer to send before it closes.
            self.phase = Phase::Closing;
        }
        match lost {
            Some(ConnectionError::ApplicationClosed(_)) => self.end(None, report),
            Some(error) => self.end(Some(error.to_string()), report),
            None => {}
        }
    }

    /// A server's game is never told of a failed handshake. A client's game is, since it is waiting for the connection.
    fn end(&mut self, error: Option<String>, report: &mut dyn FnMut(TransportEvent<'_>)) {
        if self.phase == Phase::Open || (self.is_handshaking() && self.quic.side().is_client()) {
            report(TransportEvent::Closed { peer: self.peer, error });
        } else if self.is_handshaking() {
            tracing::debug!(from = %self.quic.remote_address(), error, "a handshake failed");
        }
        self.phase = Phase::Ended;
    }
}
