//! An index from each client to the objects that it owns.

use rustc_hash::FxHashMap;

use crate::ClientId;
use crate::base::ids::Slot;
use crate::base::mask::{Marks, SparseSlots};

/// The objects that each client owns. The store keeps this index in step with the owners in the objects' headers.
///
/// A destroyed object stays here until the end of its last tick, because its owner still gets its last state and calls.
#[derive(Debug, Default)]
pub(crate) struct Ownership {
    /// No set is empty, so a client that has left leaves nothing behind.
    by_client: FxHashMap<ClientId, SparseSlots>,
    /// Always empty. It is lent out for the clients that own nothing.
    nothing: SparseSlots,
    /// Each client that has gained or lost an object since the list was [drained](Self::drain_transfers), with that
    /// object.
    transfers: Vec<(ClientId, Slot)>,
    /// The objects in that list.
    transferred: Marks,
}

impl Ownership {
    #[inline]
    pub(crate) fn of(&self, client: ClientId) -> &SparseSlots {
        self.by_client.get(&client).unwrap_or(&self.nothing)
    }

    pub(super) fn transfer(&mut self, slot: Slot, from: ClientId, to: ClientId) {
        self.remove(slot, from);
        if let Some(to) = to.some() {
            self.by_client.entry(to).or_default().set(slot, true);
        }
        self.transferred.insert(slot);
        self.transfers.extend([from, to].into_iter().filter_map(ClientId::some).map(|client| (client, slot)));
    }

    pub(super) fn remove(&mut self, slot: Slot, owner: ClientId) {
        let Some(owned) = self.by_client.get_mut(&owner) else { return };
        owned.set(slot, false);
        if owned.is_empty() {
            self.by_client.remove(&owner);
        }
    }

    pub(crate) fn has_transfers(&self) -> bool {
        !self.transfers.is_empty()
    }

    pub(crate) fn has_changed_hands(&self, slot: Slot) -> bool {
        self.transferred.contains(slot)
    }

    pub(crate) fn drain_transfers(&mut self) -> impl Iterator<Item = (ClientId, Slot)> {
        self.transferred.clear();
        self.transfers.drain(..)
    }
}
