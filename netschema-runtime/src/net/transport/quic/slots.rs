//! An endpoint's connections, side by side in memory.

use quinn_proto::{ConnectionEvent, ConnectionHandle};
use rustc_hash::FxHashMap;

use super::connection::Connection;
use crate::net::transport::{PeerId, TransportEvent};

/// A connection's place, whose index is quinn's handle for it. quinn reuses the handles of drained connections, so
/// there are no more slots than there once were connections.
pub(super) type Slot = Option<Connection>;

/// A packet that is still encrypted, with the index of its connection's slot.
pub(super) type Arrival = (usize, ConnectionEvent);

#[derive(Default)]
pub(super) struct Slots {
    slots: Vec<Slot>,
    /// A `PeerId`, unlike a slot, is never reused.
    by_peer: FxHashMap<PeerId, usize>,
}

impl Slots {
    pub(super) fn connection_count(&self) -> usize {
        self.by_peer.len()
    }

    pub(super) fn get(&mut self, peer: PeerId) -> Option<&mut Connection> {
        self.slots[*self.by_peer.get(&peer)?].as_mut()
    }

    pub(super) fn all(&mut self) -> &mut [Slot] {
        &mut self.slots
    }

    pub(super) fn insert(&mut self, ConnectionHandle(index): ConnectionHandle, connection: Connection) {
        if index >= self.slots.len() {
            self.slots.resize_with(index + 1, || None);
        }
        debug_assert!(
            self.slots[index].is_none(),
            "a connection is removed when the router learns that it has drained"
        );
        self.by_peer.insert(connection.peer(), index);
        self.slots[index] = Some(connection);
    }

    pub(super) fn retain(&mut self, mut keep: impl FnMut(ConnectionHandle, &mut Connection) -> bool) {
        for (index, slot) in self.slots.iter_mut().enumerate() {
            if let Some(removed) = slot.take_if(|connection| !keep(ConnectionHandle(index), connection)) {
                self.by_peer.remove(&removed.peer());
            }
        }
    }
}

/// Empties `arrivals`, and has their connections decrypt them and report what they hold.
pub(super) fn deliver(slots: &mut [Slot], arrivals: &mut Vec<Arrival>, report: &mut dyn FnMut(TransportEvent<'_>)) {
    let mut arrivals = arrivals.drain(..);
    while let Some((index, packet)) = arrivals.next() {
        if let Some(&(next, _)) = arrivals.as_slice().first().filter(|(next, _)| *next != index) {
            prefetch(slots, next);
        }
        if let Some(Some(connection)) = slots.get_mut(index) {
            connection.handle_packet(packet, report);
        }
    }
}

pub(super) fn prefetch(slots: &[Slot], index: usize) {
    if let Some(Some(connection)) = slots.get(index) {
        connection.prefetch();
    }
}
