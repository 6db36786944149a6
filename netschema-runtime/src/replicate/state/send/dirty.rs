//! What has changed in the world, worked out once in each tick for all clients.

use std::collections::BTreeMap;

use super::block_mask::BlockMask;
use crate::Tick;
use crate::base::ids::Slot;
use crate::base::mask::{Block, Marks, Mask, SlotSet};
use crate::replicate::state::rates::{Period, UpdateRates, is_turn};
use crate::value::view::View;
use crate::world::store::{Changes, Store};

#[derive(Debug, Default)]
pub(crate) struct DirtySets {
    /// For each period, what has changed since each block's last turn.
    by_period: BTreeMap<Period, Changes>,
    /// The objects whose own rate was changed in this tick.
    rescheduled: Marks,
    /// The objects that were destroyed in this tick.
    died: Marks,
    large: SlotSet,
    large_count: usize,
}

impl DirtySets {
    pub(crate) fn reschedule(&mut self, slot: Slot) {
        self.rescheduled.insert(slot);
    }

    /// Takes in the store's changes. This comes after the last write of a tick, and before any client is sent anything.
    pub(crate) fn update(&mut self, store: &Store, rates: &UpdateRates) {
        rates.periods().for_each(|period| _ = self.by_period.entry(period).or_default());
        for (&period, dirty) in &mut self.by_period {
            dirty.merge(&store.changes, |block| rates.with_period(block, period));
        }
        store.despawned().iter().for_each(|id| self.died.insert(id.slot));
        for (block, changes) in store.changes.iter() {
            let before = self.large.in_block(block) & changes.all();
            let large = (changes.all() & store.unbounded_in(block))
                .filter(|place| store.at(block.slot(place)).is_some_and(|object| object.newest().is_large()));
            if large != before {
                let mask = self.large.in_block_mut(block);
                *mask = (*mask - before) | large;
                self.large_count = self.large_count + large.len() - before.len();
            }
        }
    }

    /// Forgets the changes that have had their turn in `tick`.
    pub(crate) fn finish_tick(&mut self, tick: Tick, rates: &UpdateRates) {
        self.rescheduled.clear();
        self.died.clear();
        self.by_period.retain(|&period, dirty| {
            dirty.clear_blocks(|block| is_turn(block, period, tick));
            !dirty.is_empty() || rates.periods().any(|known| known == period)
        });
    }

    pub(super) fn rescheduled(&self) -> &Marks {
        &self.rescheduled
    }

    pub(super) fn died(&self) -> &Marks {
        &self.died
    }

    pub(super) fn has_large(&self) -> bool {
        self.large_count > 0
    }

    /// The objects of a block that may need an update that does not fit a packet.
    #[inline]
    pub(super) fn large_in(&self, block: Block) -> Mask {
        self.large.in_block(block)
    }

    /// The objects of a block that have changed in `view` since their last turn.
    pub(super) fn in_block(&self, block: Block, period: Period, view: View) -> Mask {
        self.by_period.get(&period).map_or(Mask::NONE, |dirty| dirty.seen_by(block, view))
    }

    /// All objects that have changed in `view` since their last turn.
    pub(super) fn iter(&self, period: Period, view: View) -> impl Iterator<Item = BlockMask> {
        let blocks = self.by_period.get(&period).into_iter().flat_map(Changes::iter);
        blocks.map(move |(block, changes)| BlockMask { block, objects: changes.seen_by(view) })
    }
}

/// The dirty objects whose turn it is, for each period and view that a client has asked for in this tick. Each thread has
/// its own lists, so that no lock is needed.
#[derive(Debug, Default)]
pub(super) struct DueLists {
    keys: Vec<(Period, View)>,
    /// The list for each key, followed by spare lists.
    lists: Vec<Vec<BlockMask>>,
}

impl DueLists {
    #[inline]
    pub(super) fn get(&mut self, period: Period, view: View, dirty: &DirtySets, now: Tick) -> &[BlockMask] {
        let index = self.keys.iter().position(|&key| key == (period, view)).unwrap_or_else(|| {
            let index = self.keys.len();
            self.keys.push((period, view));
            self.lists.resize_with(self.lists.len().max(index + 1), Vec::new);
            self.lists[index].clear();
            let due = dirty.iter(period, view).filter(|item| is_turn(item.block, period, now));
            self.lists[index].extend(due.filter(|item| !item.objects.is_empty()));
            index
        });
        &self.lists[index]
    }

    pub(super) fn clear(&mut self) {
        self.keys.clear();
    }
}
