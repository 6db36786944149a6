//! What carries datagrams between a server and its clients.

pub mod memory;
#[cfg(feature = "quic")]
pub mod quic;
#[cfg(test)]
pub(crate) mod testing;

use std::net::SocketAddr;
use std::time::Instant;

/// The largest datagram of the transports in this crate: what QUIC carries on any path, less a margin.
pub(crate) const DATAGRAM_BYTES: usize = 1150;

/// A connection of one [`Transport`]. The transport chooses the number, and never uses it for another connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PeerId(pub u64);

/// What a connection can take right now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capacity {
    /// The size of the largest datagram. Below 256, nothing is sent.
    pub datagram_bytes: usize,
    /// How many datagrams can be sent before the next flush.
    pub datagrams: usize,
}

impl Capacity {
    /// The capacity of a peer that is not connected.
    pub const NONE: Self = Self { datagram_bytes: 0, datagrams: 0 };

    pub(crate) fn admits(self, datagram: &[u8]) -> bool {
        self.datagrams > 0 && datagram.len() <= self.datagram_bytes
    }
}

/// What happened on a [`Transport`].
#[derive(Debug)]
#[non_exhaustive]
pub enum TransportEvent<'a> {
    /// A connection can carry datagrams.
    Connected {
        /// The new connection.
        peer: PeerId,
        /// The other end, if it is on a network.
        address: Option<SocketAddr>,
    },
    /// A datagram arrived.
    Datagram {
        /// The connection that it came by.
        peer: PeerId,
        /// Its content.
        bytes: &'a [u8],
    },
    /// A connection ended, or a client's never came about.
    Closed {
        /// The connection.
        peer: PeerId,
        /// What went wrong, or `None` if the other end closed it.
        error: Option<String>,
    },
}

/// Connections that carry datagrams, which may be lost, repeated or reordered but not altered.
///
/// A server's transport has any number of connections and a client's has one. No method blocks.
pub trait Transport: Send + 'static {
    /// Reports everything that has happened since the last call.
    fn receive(&mut self, now: Instant, report: &mut dyn FnMut(TransportEvent<'_>));

    /// What `peer` can take now: nothing, if it is not connected.
    fn capacity(&mut self, peer: PeerId) -> Capacity;

    /// The bytes that each datagram to `peer` takes on the link beyond its own, for the headers of the transport and
    /// the network. They count against the connection's [`Bandwidth`](crate::Bandwidth), up to 256 of them.
    fn overhead(&mut self, _peer: PeerId) -> usize {
        0
    }

    /// Queues a datagram. One beyond the connection's [`Capacity`] may be lost.
    fn send(&mut self, peer: PeerId, datagram: &[u8]);

    /// Puts the queued datagrams on their way.
    fn flush(&mut self, now: Instant);

    /// Ends a connection once its queued datagrams are flushed. No further event is reported for it.
    fn close(&mut self, peer: PeerId);

    /// Whether its last connection has ended and no other can come. A server asks after each
    /// [`receive`](Self::receive), and drops the transport if so. One that keeps accepting connections never ends.
    fn has_ended(&self) -> bool {
        false
    }
}

/// Goes through `peers` forwards in half of all rounds, and backwards in the others.
///
/// A queue that clients share drops the end of a burst, so a client that always came last would take all the loss. The
/// directions follow the Thue-Morse sequence, which has no period for a client's frames to fall in with.
pub(crate) fn in_fair_order<T>(mut peers: impl DoubleEndedIterator<Item = T>, round: u64) -> impl Iterator<Item = T> {
    let is_forwards = round.count_ones().is_multiple_of(2);
    std::iter::from_fn(move || if is_forwards { peers.next() } else { peers.next_back() })
}
