//! One QUIC connection, as the [`Transport`](crate::transport::Transport) contract sees it.

use std::time::{Duration, Instant};

use bytes::Bytes;
use quinn_proto::{ConnectionError, ConnectionEvent, ConnectionHandle, Event, VarInt};

use super::overhead::Overhead;
use super::settings::{BUFFERED_DATAGRAM_BYTES, DATAGRAMS_PER_FLUSH, IDLE_TIMEOUT_MS};
use super::socket::Socket;
use super::window;
use super::writer::Writer;
use crate::net::transport::{Capacity, DATAGRAM_BYTES, PeerId, TransportEvent};

/// However lively the other end is, a handshake ends after this.
pub(super) const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

/// How often a client that is in its handshake makes itself heard. quinn alone would wait twice as long each time.
const HANDSHAKE_PING: Duration = Duration::from_millis(500);

/// The size of QUIC's packets, since the path's limit is not discovered.
const PACKET_BYTES: usize = 1200;

/// How long the window may stay full.
const UNACKNOWLEDGED_TIMEOUT: Duration = Duration::from_millis(IDLE_TIMEOUT_MS as u64);

pub(super) struct Connection {
    peer: PeerId,
    pub(super) handle: ConnectionHandle,
    quic: quinn_proto::Connection,
    phase: Phase,
    window_full_since: Option<Instant>,
    overhead: Overhead,
    /// The size of the queued datagram, if there is just one.
    lone_bytes: Option<usize>,
    /// A second datagram that quinn would put in the packet of the first, and those behind it. They wait for that packet
    /// to leave, since the budget tells congestion from noise by which of the two is lost.
    held: Vec<Bytes>,
}

/// Why a connection has stopped sending.
pub(super) enum Progress {
    /// It has nothing more.
    Finished,
    /// It has sent as many packets as it was allowed.
    TurnOver,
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
    /// Closed by this end, which has yet to flush.
    Closing,
    /// Nothing more is reported. quinn keeps it for a few round trips, to repeat a lost goodbye.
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
        if let Err(error) = self.prompt_peer(now) {
            self.end(Some(error), report);
            self.say_goodbye(now);
        }
        while let Some(event) = self.quic.poll_endpoint_events() {
            if let Some(answer) = router.handle_event(self.handle, event) {
                self.quic.handle_event(answer);
            }
        }
    }

    /// Pings a peer whose answer is overdue, so that the end of an outage is noticed at once. Fails if it is too late.
    fn prompt_peer(&mut self, now: Instant) -> Result<(), String> {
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

    /// What waits to be sent, in full datagrams and rounded up.
    pub(super) fn queued(&mut self) -> usize {
        let room = self.quic.datagrams().send_buffer_space() / BUFFERED_DATAGRAM_BYTES;
        DATAGRAMS_PER_FLUSH.saturating_sub(room) + self.held.len()
    }

    /// What it can take before `most` datagrams are queued.
    pub(super) fn capacity(&mut self, most: usize) -> Capacity {
        // A full window still admits one datagram in each flush, which the peer hears as soon as an outage ends.
        let most = most.min(window::room(self.quic.congestion_state()).max(1));
        match (self.phase, self.quic.datagrams().max_size()) {
            (Phase::Open, Some(largest)) => {
                Capacity { datagram_bytes: largest.min(DATAGRAM_BYTES), datagrams: most.saturating_sub(self.queued()) }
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

    /// Sends up to `most` packets, and says how many.
    pub(super) fn transmit(
        &mut self,
        now: Instant,
        most: usize,
        socket: &Socket,
        writer: &mut Writer,
    ) -> (usize, Progress) {
        let mut packets = 0;
        self.lone_bytes = None;
        while packets < most {
            if writer.is_blocked() {
                return (packets, Progress::Blocked);
            }
            let batch = socket.packets_per_write().min(most - packets);
            if let Some(transmit) = self.quic.poll_transmit(now, batch, &mut writer.buffer) {
                packets += transmit.segment_size.map_or(1, |each| transmit.size.div_ceil(each));
                writer.write(socket, transmit);
                continue;
            }
            // quinn may have given up in the middle of a packet.
            writer.buffer.clear();
            if !self.held.is_empty() {
                std::mem::take(&mut self.held).into_iter().for_each(|datagram| self.enqueue(datagram));
                continue;
            }
            if self.phase != Phase::Closing {
                return (packets, Progress::Finished);
            }
            // Only now, since quinn discards what is queued when it closes.
            self.say_goodbye(now);
        }
        (packets, Progress::TurnOver)
    }

    fn say_goodbye(&mut self, now: Instant) {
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

    /// A server's game never hears of a connection that did not come about. A client's is waiting for it.
    fn end(&mut self, error: Option<String>, report: &mut dyn FnMut(TransportEvent<'_>)) {
        if self.phase == Phase::Open || (self.is_handshaking() && self.quic.side().is_client()) {
            report(TransportEvent::Closed { peer: self.peer, error });
        } else if self.is_handshaking() {
            tracing::debug!(from = %self.quic.remote_address(), error, "a handshake failed");
        }
        self.phase = Phase::Ended;
    }
}
