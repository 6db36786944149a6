//! Transports carry datagrams between a server and its clients.
//!
//! Use [`memory`] within one process and `quic` over a network, or implement [`Transport`] for another kind of link. A
//! server accepts web pages with `web`, and a page connects with `browser`.
//!
//! A transport needs no reliability, order or congestion control, since the layers above it supply those.

#[cfg(all(feature = "browser", target_arch = "wasm32", target_os = "unknown"))]
pub mod browser;
// It is a part of `browser`, and lies outside it so that its tests run on every target.
#[cfg(any(test, all(feature = "browser", target_arch = "wasm32", target_os = "unknown")))]
mod inbox;
pub mod memory;
#[cfg(any(feature = "websocket", feature = "webtransport"))]
mod origins;
#[cfg(feature = "quic")]
pub mod quic;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(any(feature = "websocket", feature = "webtransport"))]
pub mod web;

use std::net::SocketAddr;

use web_time::Instant;

/// The largest datagram of this crate's transports. It fits, with a margin, in the 1,200 bytes that QUIC can send on
/// any path. Clients in a browser drop a larger one, so it is part of the wire format.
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
        /// The connection that it arrived on.
        peer: PeerId,
        /// Its content.
        bytes: &'a [u8],
    },
    /// A connection ended, or a client's connection could not be made.
    Closed {
        /// The connection.
        peer: PeerId,
        /// What went wrong, or `None` if the other end closed it.
        error: Option<String>,
    },
}

/// Connections that carry datagrams. A datagram may be lost, duplicated or reordered, but not altered.
///
/// A server's transport has any number of connections, and a client's has one. No method may block.
pub trait Transport: Send + 'static {
    /// Reports everything that has happened since the last call.
    fn receive(&mut self, now: Instant, report: &mut dyn FnMut(TransportEvent<'_>));

    /// What can be sent to `peer` now. It is [`Capacity::NONE`] if the peer is not connected.
    fn capacity(&mut self, peer: PeerId) -> Capacity;

    /// The bytes that the headers of the transport and the network add to each datagram for `peer`. Up to 256 of them
    /// count against the connection's [`Bandwidth`](crate::Bandwidth).
    fn overhead(&mut self, _peer: PeerId) -> usize {
        0
    }

    /// Queues a datagram. A datagram beyond the connection's [`Capacity`] may be lost.
    fn send(&mut self, peer: PeerId, datagram: &[u8]);

    /// Sends the queued datagrams.
    fn flush(&mut self, now: Instant);

    /// Ends a connection once its queued datagrams are flushed. No further event is reported for it.
    fn close(&mut self, peer: PeerId);

    /// Whether the last connection has ended and no other can come. A server asks after each
    /// [`receive`](Self::receive), and drops the transport if so. A transport that keeps accepting connections never
    /// ends.
    fn has_ended(&self) -> bool {
        false
    }

    /// Allows [`receive`](Self::receive) and [`flush`](Self::flush) to share their work among the threads of the rayon
    /// pool that they are called in. A server that has `ServerConfig::parallel` calls this once, when it starts to
    /// listen. A transport is free to ignore it.
    fn allow_parallel(&mut self) {}
}

/// Goes through `peers` forwards in half of all ticks, and backwards in the others.
///
/// A queue that clients share drops the end of a burst, so a client that always came last would take all the loss. The
/// directions follow the Thue-Morse sequence, which has no period that a client's frames could lock on to.
pub(crate) fn in_fair_order<T>(mut peers: impl DoubleEndedIterator<Item = T>, tick: u64) -> impl Iterator<Item = T> {
    let is_forwards = tick.count_ones().is_multiple_of(2);
    std::iter::from_fn(move || if is_forwards { peers.next() } else { peers.next_back() })
}
