//! A transport whose connections the game can break, so that clients have to reconnect.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::mpsc::Receiver;
use std::time::Instant;

use netschema_runtime::transport::{Capacity, PeerId, Transport, TransportEvent};

pub(crate) struct Cable<T> {
    inner: T,
    /// The addresses whose connections are to break. `None` stands for those that have no address.
    cuts: Receiver<Option<SocketAddr>>,
    peers: BTreeMap<PeerId, Option<SocketAddr>>,
}

impl<T> Cable<T> {
    pub(crate) fn new(inner: T, cuts: Receiver<Option<SocketAddr>>) -> Self {
        Self { inner, cuts, peers: BTreeMap::new() }
    }
}

impl<T: Transport> Transport for Cable<T> {
    fn receive(&mut self, now: Instant, report: &mut dyn FnMut(TransportEvent<'_>)) {
        for cut in self.cuts.try_iter() {
            for (peer, _) in self.peers.extract_if(.., |_, address| *address == cut) {
                self.inner.close(peer);
                report(TransportEvent::Closed { peer, error: None });
            }
        }
        self.inner.receive(now, &mut |event| {
            match event {
                TransportEvent::Connected { peer, address } => _ = self.peers.insert(peer, address),
                TransportEvent::Closed { peer, .. } => _ = self.peers.remove(&peer),
                _ => {}
            }
            report(event);
        });
    }

    fn capacity(&mut self, peer: PeerId) -> Capacity {
        self.inner.capacity(peer)
    }

    fn overhead(&mut self, peer: PeerId) -> usize {
        self.inner.overhead(peer)
    }

    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        self.inner.send(peer, datagram);
    }

    fn flush(&mut self, now: Instant) {
        self.inner.flush(now);
    }

    fn close(&mut self, peer: PeerId) {
        self.peers.remove(&peer);
        self.inner.close(peer);
    }
}
