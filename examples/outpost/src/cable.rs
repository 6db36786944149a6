//! A transport that the story can unplug.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use netschema_runtime::transport::{Capacity, PeerId, Transport, TransportEvent};

/// Whether a player's network is down. All of the player's transports share it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plug(Arc<AtomicBool>);

impl Plug {
    pub(crate) fn set_pulled(&self, is_pulled: bool) {
        self.0.store(is_pulled, Ordering::Relaxed);
    }

    pub(crate) fn is_pulled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Passes nothing in either direction while its plug is pulled.
pub(crate) struct Cable<T>(pub T, pub Plug);

impl<T: Transport> Transport for Cable<T> {
    fn receive(&mut self, now: Instant, report: &mut dyn FnMut(TransportEvent<'_>)) {
        if !self.1.is_pulled() {
            self.0.receive(now, report);
        }
    }

    fn capacity(&mut self, peer: PeerId) -> Capacity {
        self.0.capacity(peer)
    }

    fn overhead(&mut self, peer: PeerId) -> usize {
        self.0.overhead(peer)
    }

    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        if !self.1.is_pulled() {
            self.0.send(peer, datagram);
        }
    }

    fn flush(&mut self, now: Instant) {
        if !self.1.is_pulled() {
            self.0.flush(now);
        }
    }

    fn close(&mut self, peer: PeerId) {
        self.0.close(peer);
    }
}
