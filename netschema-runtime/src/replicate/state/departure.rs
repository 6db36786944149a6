//! How objects leave a peer: out of view, into or out of its cache, or by death.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::MAX_AGE;
use super::run::{Base, End};
use super::sender::{Pin, StateSender};
use crate::base::ids::Slot;
use crate::base::mask::{Block, Mask};
use crate::world::store::Store;

/// The objects that a peer keeps out of view, in the order that they left.
#[derive(Debug, Default)]
pub(super) struct Cache {
    size: usize,
    next_turn: u64,
    by_turn: BTreeMap<u64, Slot>,
    turns: FxHashMap<Slot, u64>,
}

impl Cache {
    pub(super) fn new(size: usize) -> Self {
        Self { size, ..Self::default() }
    }

    fn put(&mut self, slot: Slot) {
        self.next_turn += 1;
        self.turns.insert(slot, self.next_turn);
        self.by_turn.insert(self.next_turn, slot);
    }

    pub(super) fn take(&mut self, slot: Slot) {
        if let Some(turn) = self.turns.remove(&slot) {
            self.by_turn.remove(&turn);
        }
    }

    fn overflow(&self) -> Option<Slot> {
        self.by_turn.first_key_value().filter(|_| self.by_turn.len() > self.size).map(|(_, &slot)| slot)
    }
}

/// For how many ticks in a row a peer has kept too many dead objects in the store, by not acknowledging their ends.
#[derive(Debug, Default)]
pub(super) struct Arrears(u32);

impl Arrears {
    const MAX_OBJECTS: usize = 4096;

    /// A peer that keeps up is soon rid of any number.
    const GRACE_TICKS: u32 = 32;

    #[inline]
    pub(super) fn note(&mut self, dead: usize) {
        self.0 = if dead > Self::MAX_OBJECTS { self.0.saturating_add(1) } else { 0 };
    }

    /// Whether the peer is to get no new objects, which it would keep in the store too.
    #[inline]
    pub(super) fn are_overdue(&self) -> bool {
        self.0 > Self::GRACE_TICKS
    }
}

impl StateSender {
    /// Decides the end of each object that is out of view or dead, and that nothing holds back.
    #[inline]
    pub(super) fn settle_departures(&mut self, store: &Store) {
        let departs = |block: &Block| {
            self.ledgers.get(block.0).is_some_and(|ledger| {
                !ledger.exceptions().leaving.is_empty()
                    || store.dead_in(*block).intersects(ledger.members | ledger.sent)
            })
        };
        for block in self.busy.iter().filter(departs).collect::<SmallVec<[Block; 32]>>() {
            self.depart(block, store);
        }
        while let Some(slot) = self.cache.overflow() {
            self.evict(slot.block(), slot.mask());
        }
    }

    fn depart(&mut self, block: Block, store: &Store) {
        let ups = self.bulks.iter().flat_map(|bulk| &bulk.ups).filter(|up| up.block() == block);
        let leant_on = ups.fold(Mask::NONE, |all, up| all | up.mask());
        let (ledger, dead) = (self.wake(block), store.dead_in(block));
        let exceptions = *ledger.exceptions();
        let free = Mask::ALL - exceptions.held - exceptions.frozen - exceptions.dying - leant_on;
        let going = (exceptions.leaving | (dead & ledger.members)) & free;
        // A peer that was never sent an object, or is already being told that it left, need hear no more.
        let unseen = (going - ledger.sent) | (going & exceptions.ending());
        let leaving = (going - unseen) & exceptions.leaving;
        ledger.exceptions_mut().dying |= going - unseen - leaving;

        let parking = if self.cache.size > 0 {
            (leaving - dead).filter(|place| self.pin(block.slot(place), store))
        } else {
            Mask::NONE
        };
        self.unpin(block, leaving - parking);
        let ledger = self.wake(block);
        ledger.remove(unseen | leaving);
        ledger.exceptions_mut().parking |= parking;
        ledger.exceptions_mut().dropping |= leaving - parking;

        let cached = ledger.exceptions().pinned - ledger.members;
        block.slots(cached & (parking | unseen)).for_each(|slot| self.cache.put(slot));
        self.evict(block, cached & dead);
    }

    /// Keeps the acknowledged version of an object for its return, if that can still be had.
    fn pin(&mut self, slot: Slot, store: &Store) -> bool {
        let ledger = self.wake(slot.block());
        if ledger.exceptions().pinned.intersects(slot.mask()) {
            return true;
        }
        let base = ledger.terms_of(slot.mask()).and_then(|terms| terms.base);
        let Some(base) = base.filter(|base| store.tick().since(base.newer) <= MAX_AGE) else { return false };
        let Some(snapshot) = store.at(slot).and_then(|object| object.snapshot(base.newer)) else { return false };
        ledger.exceptions_mut().pinned |= slot.mask();
        self.pins.insert(slot, Pin { snapshot, base: Base { older: base.newer, ..base }, used_since: None });
        true
    }

    /// Takes objects out of the peer's cache. One that is still on its way in is dropped when it gets there.
    fn evict(&mut self, block: Block, objects: Mask) {
        if objects.is_empty() {
            return;
        }
        block.slots(objects).for_each(|slot| self.cache.take(slot));
        self.unpin(block, objects);
        let exceptions = self.wake(block).exceptions_mut();
        exceptions.dropping |= objects - exceptions.parking;
    }

    pub(super) fn on_end_acknowledged(&mut self, block: Block, objects: Mask, end: End) {
        let ledger = self.wake(block);
        let exceptions = ledger.exceptions_mut();
        exceptions.end_in_flight -= objects;
        if end == End::Parked {
            exceptions.parking -= objects;
            exceptions.parked |= objects;
            exceptions.dropping |= objects - exceptions.pinned;
            return;
        }
        exceptions.dropping -= objects;
        exceptions.dying -= objects;
        exceptions.parked -= objects;
        ledger.sent -= objects;
        if end != End::Dropped {
            ledger.remove(objects);
            self.unpin(block, objects);
        }
    }
}
