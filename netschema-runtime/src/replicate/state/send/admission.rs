//! Holds back a client's new objects until it has acknowledged the ends that must come first.
//!
//! Packets can be lost, so sending the ends first would not be enough.

use rustc_hash::FxHashMap;

use super::acks::AckState;
use super::holds::Holds;
use super::lifecycle::Lifecycle;
use crate::base::ids::Slot;
use crate::base::mask::{Block, Marks, Mask};
use crate::net::connection::handshake::ClientLimits;
use crate::world::store::Store;

/// The client's memory is estimated only while this many objects are ending, because that visits all that it has.
const MIN_ENDS_TO_WEIGH: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Admission {
    limits: ClientLimits,
    /// Whether the new objects and the ending ones together could exceed the client's limits.
    is_crowded: bool,
    /// The objects whose keys the client still knows under other objects.
    rekeyed: Marks,
    /// Those other objects, where a call waits for the new one.
    blocking_calls: Marks,
}

impl Admission {
    pub(super) fn set_limits(&mut self, limits: ClientLimits) {
        self.limits = limits;
    }

    pub(super) fn is_crowded(&self) -> bool {
        self.is_crowded
    }

    pub(super) fn rekeyed_in(&self, block: Block) -> Mask {
        self.rekeyed.in_block(block)
    }

    pub(super) fn blocking_calls_in(&self, block: Block) -> Mask {
        self.blocking_calls.in_block(block)
    }

    /// Admits every object.
    #[inline]
    pub(super) fn clear(&mut self) {
        self.is_crowded = false;
        self.rekeyed.clear();
        self.blocking_calls.clear();
    }

    /// Decides for a tick in which the client has both new objects and ending ones.
    pub(super) fn decide(&mut self, acks: &AckState, holds: &Holds, store: &Store) {
        self.order_by_keys(acks, holds, store);
        self.check_limits(acks, store);
    }

    /// Lets only the first of the objects that share a key be sent. All but the last of them are dead.
    fn order_by_keys(&mut self, acks: &AckState, holds: &Holds, store: &Store) {
        let key_of = |slot| store.at(slot)?.key;
        // An object that was never sent is kept only for its calls, so the order of the calls is the order of the objects.
        let mut first = FxHashMap::<u64, (Option<u64>, Slot)>::default();
        for entry in acks.table().iter() {
            for slot in entry.block.slots(entry.objects & store.dead_in(entry.block)) {
                let Some(key) = key_of(slot) else { continue };
                let place = (holds.serial(slot).filter(|_| entry.state.lifecycle() == Lifecycle::Unsent), slot);
                first.entry(key).and_modify(|first| *first = place.min(*first)).or_insert(place);
            }
        }
        let unsent =
            acks.table().iter().filter(|entry| !first.is_empty() && entry.state.lifecycle() == Lifecycle::Unsent);
        for slot in unsent.flat_map(|entry| entry.block.slots(entry.objects)) {
            if let Some(&(_, first)) = key_of(slot).and_then(|key| first.get(&key)).filter(|(_, first)| *first != slot)
            {
                self.rekeyed.insert(slot);
                holds.serial(slot).inspect(|_| self.blocking_calls.insert(first));
            }
        }
    }

    fn check_limits(&mut self, acks: &AckState, store: &Store) {
        let sent = acks.table().iter().filter(|entry| entry.state.lifecycle() != Lifecycle::Unsent);
        let ending =
            sent.map(|entry| entry.objects & entry.state.view().map_or(Mask::ALL, |_| store.dead_in(entry.block)));
        let ending: usize = ending.map(Mask::len).sum();
        let max_objects = self.limits.objects as usize;
        if ending == 0 || (ending < MIN_ENDS_TO_WEIGH && store.blocks().count() * Block::SLOTS <= max_objects) {
            return;
        }
        let known = || store.blocks().map(|block| (block, acks.known(block)));
        let count: usize = known().map(|(_, objects)| objects.len()).sum();
        let objects = known().flat_map(|(block, objects)| block.slots(objects)).filter_map(|slot| store.at(slot));
        // The client's copies differ in size from the server's, so half of its limit is left as a margin.
        self.is_crowded = count > max_objects
            || (4 * ending >= count
                && objects.map(|object| object.bytes() as u64).sum::<u64>() > self.limits.bytes / 2);
    }
}
