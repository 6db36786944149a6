//! What a peer has, or had a moment ago, and so may make calls on.

use rustc_hash::FxHashMap;

use super::sender::StateSender;
use crate::base::mask::{Block, Mask};
use crate::world::store::Store;
use crate::{NetId, Tick};

/// The objects whose leaving the peer has acknowledged lately. A call that it made before may still be on its way.
#[derive(Debug, Default)]
pub(super) struct Lately {
    /// For how many ticks each is remembered.
    window: u64,
    left: FxHashMap<NetId, Tick>,
    /// `left` is cleared of old entries at this size.
    prune_at: usize,
}

impl Lately {
    #[inline]
    pub(super) fn note(&mut self, block: Block, objects: Mask, store: &Store) {
        if self.window == 0 {
            return;
        }
        if self.left.len() >= self.prune_at {
            self.left.retain(|_, left| store.tick().since(*left) < self.window);
            self.prune_at = 2 * self.left.len() + 64;
        }
        let alive = block.slots(objects & store.alive_in(block)).filter_map(|slot| store.at(slot));
        self.left.extend(alive.map(|object| (object.id, store.tick())));
    }
}

impl StateSender {
    /// Has [`had_lately`](Self::had_lately) hold for `ticks` after the peer is known to have lost an object.
    pub(crate) fn remember_departures(&mut self, ticks: u64) {
        self.lately.window = ticks;
    }

    /// Whether a living object is in the peer's view and has been sent, or just was.
    pub(crate) fn had_lately(&self, id: NetId, now: Tick) -> bool {
        let ledger = self.ledgers.get(id.slot.block().0);
        let held = ledger.map_or(Mask::NONE, |ledger| ledger.sent - (ledger.exceptions().parked - ledger.members));
        held.intersects(id.slot.mask())
            || self.lately.left.get(&id).is_some_and(|&left| now.since(left) < self.lately.window)
    }
}
