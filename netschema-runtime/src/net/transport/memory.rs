//! A link within one process, for the player who hosts the game.

use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use web_time::Instant;

use super::{Capacity, DATAGRAM_BYTES, PeerId, Transport, TransportEvent};

/// How many datagrams may wait for the other end to receive them.
const WAITING_DATAGRAMS: usize = 1024;

/// Each end has one connection.
const PEER: PeerId = PeerId(0);

/// Makes both ends of a link. Give either end to the server and the other to a client, on any threads.
///
/// The link never loses, duplicates or reorders a datagram. It holds 1,024 datagrams each way, and then reports no
/// [`Capacity`] until the other end has received them. Dropping an end closes the link.
pub fn pair() -> (MemoryTransport, MemoryTransport) {
    let (forward, backward) = (SharedBatch::default(), SharedBatch::default());
    (MemoryTransport::new(forward.clone(), backward.clone()), MemoryTransport::new(backward, forward))
}

/// One end of a [`pair`].
#[derive(Debug)]
pub struct MemoryTransport {
    outgoing: SharedBatch,
    incoming: SharedBatch,
    /// Swapped with the incoming batch, so that its buffers are reused and no lock is held while reporting.
    received: Batch,
    announced: bool,
    closed: bool,
}

impl MemoryTransport {
    fn new(outgoing: SharedBatch, incoming: SharedBatch) -> Self {
        Self { outgoing, incoming, received: Batch::default(), announced: false, closed: false }
    }
}

impl Transport for MemoryTransport {
    fn receive(&mut self, _now: Instant, report: &mut dyn FnMut(TransportEvent<'_>)) {
        if self.closed {
            return;
        }
        if !mem::replace(&mut self.announced, true) {
            report(TransportEvent::Connected { peer: PEER, address: None });
        }
        mem::swap(&mut self.received, &mut self.incoming.lock());
        let mut start = 0;
        for end in self.received.ends.drain(..) {
            report(TransportEvent::Datagram { peer: PEER, bytes: &self.received.bytes[start..end] });
            start = end;
        }
        self.received.bytes.clear();
        if self.received.is_last {
            self.closed = true;
            report(TransportEvent::Closed { peer: PEER, error: None });
        }
    }

    fn capacity(&mut self, peer: PeerId) -> Capacity {
        if self.closed || peer != PEER {
            return Capacity::NONE;
        }
        Capacity { datagram_bytes: DATAGRAM_BYTES, datagrams: WAITING_DATAGRAMS - self.outgoing.lock().ends.len() }
    }

    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        if self.capacity(peer).admits(datagram) {
            let batch = &mut *self.outgoing.lock();
            batch.bytes.extend_from_slice(datagram);
            batch.ends.push(batch.bytes.len());
        }
    }

    /// There is nothing to do, since `send` hands a datagram to the other end at once.
    fn flush(&mut self, _now: Instant) {}

    fn close(&mut self, peer: PeerId) {
        if peer == PEER {
            self.closed = true;
            self.outgoing.lock().is_last = true;
        }
    }

    fn has_ended(&self) -> bool {
        self.closed
    }
}

impl Drop for MemoryTransport {
    fn drop(&mut self) {
        self.close(PEER);
    }
}

#[derive(Clone, Debug, Default)]
struct SharedBatch(Arc<Mutex<Batch>>);

impl SharedBatch {
    fn lock(&self) -> MutexGuard<'_, Batch> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Datagrams, stored back to back.
#[derive(Debug, Default)]
struct Batch {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    /// Whether the sender has closed the link.
    is_last: bool,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::transport::testing::{Seen, events};

    #[test]
    fn dropping_an_end_closes_it_after_its_datagrams() {
        let (mut host, mut player) = pair();
        host.send(PEER, b"one");
        host.send(PEER, b"");
        drop(host);
        assert_eq!(
            events(&mut player, Instant::now()),
            [Seen::Connected(PEER), Seen::datagram(PEER, b"one"), Seen::datagram(PEER, b""), Seen::Closed(None)]
        );
        assert_eq!(events(&mut player, Instant::now()), []);
        assert_eq!(player.capacity(PEER), Capacity::NONE);
    }

    #[test]
    fn an_end_that_closed_hears_nothing_more() {
        let (mut host, mut player) = pair();
        player.send(PEER, b"late");
        host.close(PEER);
        assert_eq!(events(&mut host, Instant::now()), []);
    }

    #[test]
    fn a_full_link_has_no_capacity_until_it_is_read() {
        let (mut host, mut player) = pair();
        host.send(PEER, &[0; DATAGRAM_BYTES + 1]);
        for _ in 0..=WAITING_DATAGRAMS {
            host.send(PEER, b"state");
        }
        assert_eq!(host.capacity(PEER).datagrams, 0);
        let seen = events(&mut player, Instant::now());
        assert_eq!(seen.len(), 1 + WAITING_DATAGRAMS);
        assert!(seen[1..].iter().all(|event| *event == Seen::datagram(PEER, b"state")));
        assert_eq!(host.capacity(PEER).datagrams, WAITING_DATAGRAMS);
    }
}
