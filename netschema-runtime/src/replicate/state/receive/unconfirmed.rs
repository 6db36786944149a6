//! Keeps track of the objects that a replica has only from an earlier connection.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::ids::Slot;

/// The objects from an earlier connection that the current one has not sent.
#[derive(Debug, Default)]
pub(super) struct Unconfirmed {
    pub slots: FxHashSet<Slot>,
    /// An entry counts only while its slot is in `slots`.
    pub by_key: FxHashMap<u64, Slot>,
}

impl Unconfirmed {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    pub(super) fn len(&self) -> usize {
        self.slots.len()
    }

    pub(super) fn contains(&self, slot: Slot) -> bool {
        self.slots.contains(&slot)
    }

    pub(super) fn remove(&mut self, slot: Slot) -> bool {
        self.slots.remove(&slot)
    }
}
