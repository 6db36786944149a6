//! Adapts one WebSocket connection to the [`Transport`](crate::transport::Transport) contract.
//!
//! TCP loses nothing, so whatever a slow client is sent would arrive ever later. A connection that is behind therefore
//! reports no capacity. The server then keeps its changes, and sends the newest values once there is room.

use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use bytes::Bytes;
use tungstenite::protocol::frame::coding::CloseCode;
use tungstenite::protocol::{CloseFrame, WebSocketConfig};
use tungstenite::{Error, Message, WebSocket};

use super::lag::{Lag, PONG_TIMEOUT};
use super::stream::Stream;
use crate::net::transport::{Capacity, DATAGRAM_BYTES, PeerId, TransportEvent};

/// All of a flush has to be sent, however stale it becomes, so it is smaller than QUIC's.
const DATAGRAMS_PER_FLUSH: usize = 32;

/// A flush, with room for the closes and pongs that are sent whatever the capacity.
const WRITE_BUFFER_BYTES: usize = 2 * DATAGRAMS_PER_FLUSH * DATAGRAM_BYTES;

/// One `receive` reads at most this much from a connection, so that a flood cannot hold up the tick.
const MESSAGES_PER_RECEIVE: usize = 64;
const BYTES_PER_RECEIVE: usize = 64 * 1024;

/// How long a closed connection waits for the peer to read the rest. Dropping a socket that has unread data resets the
/// connection, and the peer may then lose the reason for the close.
const LINGER: Duration = Duration::from_secs(2);

/// The headers of TCP with timestamps, a TLS record and a frame. Datagrams of one flush share the first two, so this is
/// the most that one costs.
const HEADER_BYTES: usize = 32 + 22 + 4;

pub(super) fn settings() -> WebSocketConfig {
    WebSocketConfig::default()
        .read_buffer_size(4096)
        .max_frame_size(Some(DATAGRAM_BYTES))
        .max_message_size(Some(DATAGRAM_BYTES))
        // Nothing is written before the flush, which then takes one system call.
        .write_buffer_size(WRITE_BUFFER_BYTES - 1)
        .max_write_buffer_size(WRITE_BUFFER_BYTES)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Open,
    /// Nothing more is reported, and the last messages are being written.
    Closing,
    /// Everything is written, and the peer has yet to end its side.
    Draining,
    Ended,
}

pub(super) struct Connection {
    socket: WebSocket<Stream>,
    address: SocketAddr,
    phase: Phase,
    closed_at: Option<Instant>,
    /// How many datagrams have been queued since the last flush.
    queued: usize,
    /// Whether the socket refused a part of the last flush.
    is_blocked: bool,
    is_behind: bool,
    lag: Lag,
    /// A failure in writing, which the next `receive` reports.
    failure: Option<String>,
}

impl Connection {
    pub(super) fn new(socket: WebSocket<Stream>, address: SocketAddr, now: Instant) -> Self {
        Self {
            socket,
            address,
            phase: Phase::Open,
            closed_at: None,
            queued: 0,
            is_blocked: false,
            is_behind: false,
            lag: Lag::new(now),
            failure: None,
        }
    }

    /// Whether the connection can be dropped.
    pub(super) fn has_ended(&self) -> bool {
        self.phase == Phase::Ended
    }

    pub(super) fn receive(&mut self, peer: PeerId, now: Instant, report: &mut dyn FnMut(TransportEvent<'_>)) {
        self.socket.get_mut().set_allowance(BYTES_PER_RECEIVE);
        if self.phase != Phase::Open {
            return self.linger(now);
        }
        if let Err(error) = self.read(peer, now, report).and_then(|()| self.check(now)) {
            // A peer that closes in order is answered. Any other has failed or broken the protocol.
            self.phase = if error.is_none() { Phase::Closing } else { Phase::Ended };
            return report(TransportEvent::Closed { peer, error });
        }
        if self.is_blocked {
            // The socket may have room by now, and then this tick need not be skipped.
            self.write();
        }
        self.is_behind = self.lag.is_behind(now);
    }

    /// Fails if the connection is over, with a text unless the peer closed it.
    fn read(
        &mut self,
        peer: PeerId,
        now: Instant,
        report: &mut dyn FnMut(TransportEvent<'_>),
    ) -> Result<(), Option<String>> {
        for _ in 0..MESSAGES_PER_RECEIVE {
            match self.socket.read() {
                Ok(Message::Binary(bytes)) => report(TransportEvent::Datagram { peer, bytes: &bytes }),
                Ok(Message::Pong(payload)) => self.lag.on_pong(&payload, now),
                Ok(Message::Ping(_) | Message::Frame(_)) => {}
                Ok(Message::Text(_)) => return Err(Some(format!("{} sent text, not a datagram", self.address))),
                Ok(Message::Close(_)) | Err(Error::ConnectionClosed) => return Err(None),
                Err(error) if would_block(&error) => break,
                Err(error) => return Err(Some(error.to_string())),
            }
        }
        Ok(())
    }

    fn check(&mut self, now: Instant) -> Result<(), Option<String>> {
        if self.lag.has_timed_out(now) {
            return Err(Some(format!("{} has answered no ping for {} s", self.address, PONG_TIMEOUT.as_secs())));
        }
        self.failure.take().map_or(Ok(()), |failure| Err(Some(failure)))
    }

    fn linger(&mut self, now: Instant) {
        let is_overdue = now >= *self.closed_at.get_or_insert(now) + LINGER;
        if is_overdue || (self.phase == Phase::Draining && self.socket.get_mut().drain()) {
            self.phase = Phase::Ended;
        }
    }

    pub(super) fn capacity(&self) -> Capacity {
        if self.phase != Phase::Open {
            return Capacity::NONE;
        }
        let limit = if self.is_blocked || self.is_behind { 0 } else { DATAGRAMS_PER_FLUSH };
        Capacity { datagram_bytes: DATAGRAM_BYTES, datagrams: limit.saturating_sub(self.queued) }
    }

    pub(super) fn overhead(&self) -> usize {
        HEADER_BYTES + if self.address.is_ipv4() { 20 } else { 40 }
    }

    /// A close is sent whatever the capacity, so this accepts all that fits in the write buffer.
    pub(super) fn send(&mut self, datagram: &[u8]) {
        if self.phase == Phase::Open && datagram.len() <= DATAGRAM_BYTES {
            // A full buffer loses the datagram, and any other error comes up again in the flush.
            _ = self.socket.write(Message::Binary(Bytes::copy_from_slice(datagram)));
            self.queued += 1;
            self.lag.on_datagram_sent();
        }
    }

    pub(super) fn flush(&mut self, now: Instant) {
        match self.phase {
            Phase::Open => {
                if let Some(number) = self.lag.ping(now) {
                    _ = self.socket.write(Message::Ping(vec![number].into()));
                }
                self.queued = 0;
                self.write();
            }
            Phase::Closing => self.write_close(),
            Phase::Draining | Phase::Ended => {}
        }
    }

    fn write(&mut self) {
        let error = self.socket.flush().err();
        self.is_blocked = error.is_some();
        if let Some(error) = error.filter(|error| !would_block(error)) {
            self.failure = Some(error.to_string());
        }
    }

    pub(super) fn close(&mut self) {
        if self.phase == Phase::Open {
            self.phase = Phase::Closing;
        }
    }

    fn write_close(&mut self) {
        let frame = CloseFrame { code: CloseCode::Normal, reason: "".into() };
        if !self.socket.close(Some(frame)).is_err_and(|error| would_block(&error)) {
            self.socket.get_mut().finish();
            self.phase = Phase::Draining;
        }
    }

    /// Closes as well as it can without waiting, for a server that is dropped.
    pub(super) fn close_at_once(&mut self) {
        if matches!(self.phase, Phase::Open | Phase::Closing) {
            self.write_close();
        }
        self.socket.get_mut().set_allowance(BYTES_PER_RECEIVE);
        self.socket.get_mut().drain();
    }
}

fn would_block(error: &Error) -> bool {
    matches!(error, Error::Io(error) if error.kind() == io::ErrorKind::WouldBlock)
}
