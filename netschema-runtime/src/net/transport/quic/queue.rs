//! The datagrams that wait for a flush.
//!
//! They are handed to quinn only when they are about to be sent, so that queueing one does not bring quinn's large
//! connection into the cache.

use bytes::Bytes;
use smallvec::SmallVec;

use super::settings::{BUFFERED_DATAGRAM_BYTES, DATAGRAMS_PER_FLUSH};

/// The size of QUIC's packets, since MTU discovery is off.
const PACKET_BYTES: usize = 1200;

#[derive(Default)]
pub(super) struct SendQueue {
    waiting: SmallVec<[Bytes; 2]>,
    /// What quinn has been handed and has not sent, counted in full datagrams and rounded up.
    in_quinn: usize,
}

impl SendQueue {
    pub(super) fn len(&self) -> usize {
        self.waiting.len() + self.in_quinn
    }

    pub(super) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(super) fn push(&mut self, datagram: Bytes) {
        self.waiting.push(datagram);
    }

    /// Hands quinn the datagrams that start a flush, and returns how many those are.
    ///
    /// If quinn would put the first two in one packet, the second waits until that packet has left, because congestion
    /// control needs the two to be lost independently.
    pub(super) fn hand_over_first(&mut self, quic: &mut quinn_proto::Connection) -> usize {
        match &self.waiting[..] {
            [first, second, ..] if self.in_quinn == 0 && first.len() + second.len() <= PACKET_BYTES => {
                self.hand_over(1, quic)
            }
            _ => self.hand_over_all(quic),
        }
    }

    pub(super) fn hand_over_all(&mut self, quic: &mut quinn_proto::Connection) -> usize {
        self.hand_over(self.waiting.len(), quic)
    }

    fn hand_over(&mut self, count: usize, quic: &mut quinn_proto::Connection) -> usize {
        for datagram in self.waiting.drain(..count) {
            if let Err(error) = quic.datagrams().send(datagram, false) {
                tracing::debug!(%error, to = %quic.remote_address(), "a datagram was not queued");
            }
        }
        self.recount(quic);
        count
    }

    /// Finds out how much quinn still has, after it has sent.
    pub(super) fn recount(&mut self, quic: &mut quinn_proto::Connection) {
        let room = quic.datagrams().send_buffer_space() / BUFFERED_DATAGRAM_BYTES;
        self.in_quinn = DATAGRAMS_PER_FLUSH.saturating_sub(room);
    }
}
