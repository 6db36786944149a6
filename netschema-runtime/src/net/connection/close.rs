//! Closes a connection, so that both ends learn the reason even on a lossy link.

use std::time::Duration;

use web_time::Instant;

use super::{ControlDatagram, DisconnectReason};
use crate::net::transport::{PeerId, Transport};

/// How long a reason is retransmitted to a peer that does not confirm it.
const LINGER: Duration = Duration::from_secs(3);

/// At most this much of the time between two sends counts toward [`LINGER`], so that a local stall cannot use it up.
const MAX_PAUSE: Duration = Duration::from_millis(250);

/// Short, because a program that closes a connection often exits soon afterwards.
const RETRANSMIT_INTERVAL: Duration = Duration::from_millis(30);

/// All that remains of a connection that has ended: the last datagram for the peer.
#[derive(Debug)]
pub(crate) struct CloseHandshake {
    datagram: Vec<u8>,
    is_last_send: bool,
    last_sent: Option<Instant>,
    /// How long the datagram had been retransmitted for at `last_sent`, not counting local stalls.
    lingered: Duration,
}

impl CloseHandshake {
    /// Tells the peer why this end closed.
    pub(crate) fn new(reason: &DisconnectReason) -> Self {
        let datagram = ControlDatagram::Close(reason.clone()).to_bytes();
        Self { datagram, is_last_send: false, last_sent: None, lingered: Duration::ZERO }
    }

    /// Sends the datagram only once, for a server that cannot afford to remember more closing peers.
    pub(crate) fn once(self) -> Self {
        Self { is_last_send: true, ..self }
    }

    /// Tells the peer that its reason arrived.
    pub(crate) fn reply() -> Self {
        Self {
            datagram: ControlDatagram::Closed.to_bytes(),
            is_last_send: true,
            last_sent: None,
            lingered: Duration::ZERO,
        }
    }

    /// Stops retransmitting once the peer confirms the close, or sends a close of its own.
    pub(crate) fn receive(&mut self, datagram: &[u8]) {
        if matches!(ControlDatagram::parse(datagram), Some(ControlDatagram::Close(_) | ControlDatagram::Closed)) {
            *self = Self::reply();
        }
    }

    /// Sends the datagram if it is time, and finally closes the transport's connection. Returns whether to call again.
    pub(crate) fn send(&mut self, transport: &mut dyn Transport, peer: PeerId, now: Instant) -> bool {
        let pause = self.last_sent.map(|last| now.saturating_duration_since(last));
        let lingered = self.lingered + pause.unwrap_or_default().min(MAX_PAUSE);
        if pause.is_none_or(|pause| pause >= RETRANSMIT_INTERVAL) {
            transport.send(peer, &self.datagram);
            (self.last_sent, self.lingered) = (Some(now), lingered);
        }
        let done = self.is_last_send || lingered >= LINGER;
        if done {
            transport.close(peer);
        }
        !done
    }
}
