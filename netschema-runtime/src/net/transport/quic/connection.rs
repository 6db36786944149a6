//! Adapts one QUIC connection to the [`Transport`](crate::transport::Transport) contract.

use std::time::{Duration, Instant};

use bytes::Bytes;
use quinn_proto::{ConnectionError, ConnectionEvent, ConnectionHandle, Event, VarInt};

use super::overhead::Overhead;
use super::settings::{BUFFERED_DATAGRAM_BYTES, DATAGRAMS_PER_FLUSH, IDLE_TIMEOUT_MS};
use super::socket::Socket;
use super::window;
use super::writer::Writer;
use crate::net::transport::{Capacity, DATAGRAM_BYTES, PeerId, TransportEvent};

/// A handshake fails after this long even if the peer keeps sending, so that nobody can hold a place in the backlog.
pub(super) const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

/// How often a client pings during its handshake. quinn alone would double its wait each time, and miss the end of an
/// outage.
const HANDSHAKE_PING: Duration = Duration::from_millis(500);

/// The size of QUIC's packets, since MTU discovery is off.
const PACKET_BYTES: usize = 1200;

/// How long the window may stay full. A peer that sends but acknowledges nothing never reaches the idle timeout.
const UNACKNOWLEDGED_TIMEOUT: Duration = Duration::from_millis(IDLE_TIMEOUT_MS as u64);

pub(super) struct Connection {
    peer: PeerId,
    handle: ConnectionHandle,
    quic: quinn_proto::Connection,
    phase: Phase,
    window_full_since: Option<Instant>,
    overhead: Overhead,
    /// The size of the queued datagram, if exactly one is queued.
    lone_bytes: Option<usize>,
    /// A second datagram that quinn would put in the same packet as the first, and the datagrams after it. They wait
    /// until that packet has left, because congestion control needs the two to be lost independently.
    held: Vec<Bytes>,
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
    Handshaking {
        deadline: Instant,
        next_ping: Instant,
    },
    Open,
    /// This end has closed it, but still has datagrams to flush.
    Closing,
    /// Nothing more is reported. quinn keeps the connection for a few round trips, to retransmit a lost close.
    Ended,
}

impl Connection {
    pub(super) fn new(peer: PeerId, handle: ConnectionHandle, quic: quinn_proto::Connection, now: Instant) -> Self {
        let phase = Phase::Handshaking { deadline: now + HANDSHAKE_TIMEOUT, next_ping: now + HANDSHAKE_PING };
        Self {
            peer,
            handle,
            quic,
            phase,
            window_full_since: None,
            overhead: Overhead::default(),
            lone_bytes: None,
            held: Vec::new(),
        }
    }

    pub(super) fn handle(&self) -> ConnectionHandle {
        self.handle
    }

    pub(super) fn is_handshaking(&self) -> bool {
        matches!(self.phase, Phase::Handshaking { .. })
    }

    pub(super) fn is_drained(&self) -> bool {
        self.quic.is_drained()
    }

    pub(super) fn handle_packet(&mut self, packet: ConnectionEvent, report: &mut dyn FnMut(TransportEvent<'_>)) {
        self.quic.handle_event(packet);
        self.report_events(report);
    }

    /// Runs the timers, and lets `router` learn of new and retired connection ids.
    pub(super) fn handle_time(
        &mut self,
        now: Instant,
        router: &mut quinn_proto::Endpoint,
        report: &mut dyn FnMut(TransportEvent<'_>),
    ) {
        if self.quic.poll_timeout().is_some_and(|due| due <= now) {
            self.quic.handle_timeout(now);
        }
        self.report_events(report);
        if let Err(error) = self.ping_if_overdue(now) {
            self.end(Some(error), report);
            self.close_now(now);
        }
        while let Some(event) = self.quic.poll_endpoint_events() {
            if let Some(answer) = router.handle_event(self.handle, event) {
                self.quic.handle_event(answer);
            }
        }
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
            Phase::Open if window::room(self.quic.congestion_state()) == 0 => {
                if now >= *self.window_full_since.get_or_insert(now) + UNACKNOWLEDGED_TIMEOUT {
                    return Err(format!(
                        "{address} has acknowledged nothing for {} s",
                        UNACKNOWLEDGED_TIMEOUT.as_secs()
                    ));
                }
                self.quic.ping();
            }
            _ => self.window_full_since = None,
        }
        Ok(())
    }

    /// How much waits to be sent, counted in full datagrams and rounded up.
    pub(super) fn queued(&mut self) -> usize {
        let room = self.quic.datagrams().send_buffer_space() / BUFFERED_DATAGRAM_BYTES;
        DATAGRAMS_PER_FLUSH.saturating_sub(room) + self.held.len()
    }

    /// What the connection can take before `limit` datagrams are queued.
    pub(super) fn capacity(&mut self, limit: usize) -> Capacity {
        // A full window still admits one datagram in each flush, so that the peer hears from us as soon as an outage
        // ends.
        let limit = limit.min(window::room(self.quic.congestion_state()).max(1));
        match (self.phase, self.quic.datagrams().max_size()) {
            (Phase::Open, Some(largest)) => {
                Capacity { datagram_bytes: largest.min(DATAGRAM_BYTES), datagrams: limit.saturating_sub(self.queued()) }
            }
            _ => Capacity::NONE,
        }
    }

    pub(super) fn overhead(&mut self) -> usize {
        self.overhead.of(&self.quic)
    }

    pub(super) fn send(&mut self, datagram: Bytes) {
        let shares_packet = self.lone_bytes.take().is_some_and(|first| first + datagram.len() <= PACKET_BYTES);
        if shares_packet || !self.held.is_empty() {
            return self.held.push(datagram);
        }
        self.lone_bytes = (self.queued() == 0).then_some(datagram.len());
        self.enqueue(datagram);
    }

    fn enqueue(&mut self, datagram: Bytes) {
        if let Err(error) = self.quic.datagrams().send(datagram, false) {
            tracing::debug!(%error, peer = self.peer.0, "a datagram was not queued");
        }
    }

    pub(super) fn close(&mut self) {
        if self.phase != Phase::Ended {
            self.phase = Phase::Closing;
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
        let mut packets = 0;
        self.lone_bytes = None;
        while packets < limit {
            if writer.is_blocked() {
                return (packets, TransmitEnd::Blocked);
            }
            let batch = socket.packets_per_write().min(limit - packets);
            if let Some(transmit) = self.quic.poll_transmit(now, batch, writer.buffer()) {
                packets += transmit.segment_size.map_or(1, |each| transmit.size.div_ceil(each));
                writer.write(socket, transmit);
                continue;
            }
            // quinn may have given up in the middle of a packet.
            writer.buffer().clear();
            if !self.held.is_empty() {
                std::mem::take(&mut self.held).into_iter().for_each(|datagram| self.enqueue(datagram));
                continue;
            }
            if self.phase != Phase::Closing {
                return (packets, TransmitEnd::Finished);
            }
            // This comes last, because quinn discards what is queued when it closes.
            self.close_now(now);
        }
        (packets, TransmitEnd::LimitReached)
    }

    fn close_now(&mut self, now: Instant) {
        self.phase = Phase::Ended;
        self.quic.close(now, VarInt::from_u32(0), Bytes::new());
    }

    fn report_events(&mut self, report: &mut dyn FnMut(TransportEvent<'_>)) {
        let mut lost = None;
        while let Some(event) = self.quic.poll() {
            match event {
                Event::Connected if self.is_handshaking() => {
                    self.phase = Phase::Open;
                    report(TransportEvent::Connected { peer: self.peer, address: Some(self.quic.remote_address()) });
                }
                Event::ConnectionLost { reason } => lost = Some(reason),
                _ => {}
            }
        }
        while let Some(bytes) = self.quic.datagrams().recv() {
            if self.phase == Phase::Open {
                report(TransportEvent::Datagram { peer: self.peer, bytes: &bytes });
            }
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
