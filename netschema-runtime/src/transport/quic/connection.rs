//! One QUIC connection, as the [`Transport`](crate::transport::Transport) contract sees it.

use std::time::{Duration, Instant};

use bytes::Bytes;
use quinn_proto::{ConnectionError, ConnectionEvent, ConnectionHandle, Event, VarInt};

use super::settings::BUFFERED_DATAGRAM_BYTES;
use super::socket::Socket;
use crate::transport::{Capacity, DATAGRAM_BYTES, PeerId, TransportEvent};

/// However lively the other end is, a handshake ends after this.
pub(super) const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Connection {
    peer: PeerId,
    pub(super) handle: ConnectionHandle,
    quic: quinn_proto::Connection,
    phase: Phase,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Handshaking {
        deadline: Instant,
    },
    Open,
    /// Closed by this end, which has yet to flush.
    Closing,
    /// Nothing more is reported. quinn keeps it for a few round trips, to repeat a lost goodbye.
    Ended,
}

impl Connection {
    pub(super) fn new(peer: PeerId, handle: ConnectionHandle, quic: quinn_proto::Connection, now: Instant) -> Self {
        Self { peer, handle, quic, phase: Phase::Handshaking { deadline: now + HANDSHAKE_TIMEOUT } }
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
        if matches!(self.phase, Phase::Handshaking { deadline } if deadline <= now) {
            let (address, seconds) = (self.quic.remote_address(), HANDSHAKE_TIMEOUT.as_secs());
            self.end(Some(format!("no handshake with {address} within {seconds} s")), report);
            self.say_goodbye(now);
        }
        while let Some(event) = self.quic.poll_endpoint_events() {
            if let Some(answer) = router.handle_event(self.handle, event) {
                self.quic.handle_event(answer);
            }
        }
    }

    pub(super) fn capacity(&mut self) -> Capacity {
        let datagrams = self.quic.datagrams();
        match (self.phase, datagrams.max_size()) {
            (Phase::Open, Some(largest)) => Capacity {
                datagram_bytes: largest.min(DATAGRAM_BYTES),
                datagrams: datagrams.send_buffer_space() / BUFFERED_DATAGRAM_BYTES,
            },
            _ => Capacity::NONE,
        }
    }

    pub(super) fn send(&mut self, datagram: Bytes) {
        if let Err(error) = self.quic.datagrams().send(datagram, false) {
            tracing::debug!(%error, peer = self.peer.0, "a datagram was not queued");
        }
    }

    pub(super) fn close(&mut self) {
        if self.phase != Phase::Ended {
            self.phase = Phase::Closing;
        }
    }

    pub(super) fn flush(&mut self, now: Instant, socket: &Socket, buffer: &mut Vec<u8>) {
        self.transmit(now, socket, buffer);
        // Only now, since quinn discards what is queued when it closes.
        if self.phase == Phase::Closing {
            self.say_goodbye(now);
            self.transmit(now, socket, buffer);
        }
    }

    fn transmit(&mut self, now: Instant, socket: &Socket, buffer: &mut Vec<u8>) {
        while let Some(transmit) = self.quic.poll_transmit(now, socket.packets_per_write(), buffer) {
            socket.write(&transmit, buffer);
        }
        // quinn may have given up in the middle of a packet.
        buffer.clear();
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
