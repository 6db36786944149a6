//! Where objects are, as floats.
//!
//! The store holds positions as quantized integers. They are converted once in the tick in which they change, for the
//! handlers and for the weights of all clients.

use rustc_hash::FxHashMap;

use super::region::Region;
use crate::base::ids::Slot;
use crate::base::mask::{Block, Marks, Mask, SlotSet};
use crate::protocol::tables::Tables;
use crate::world::store::{Object, Store};

fn locate(object: &Object, tables: &Tables) -> Option<[f32; 3]> {
    let newest = object.newest();
    let member = &newest.shape.members[newest.shape.positioned?];
    let table = tables.state(member.state);
    let locator = table.locator.as_ref()?;
    Some(made_finite(locator.read(&newest.row.lanes[member.written..])))
}

/// An infinity or a NaN counts as very far away, so that distances stay comparable.
#[inline]
pub(super) fn made_finite(position: [f32; 3]) -> [f32; 3] {
    position.map(|axis| if axis.is_finite() { axis } else { f32::MAX.copysign(axis) })
}

/// The coordinates of a block's objects, axis by axis, so that distances to all of them are a few vector instructions.
pub(super) type Coordinates = [[f32; Block::SLOTS]; 3];

#[derive(Debug, Default)]
pub(super) struct Space {
    coordinates: Vec<Coordinates>,
    /// The objects that have a position.
    placed: SlotSet,
    /// The objects that have or have had a position. One that loses its position must not look like one that never had
    /// any, which [`Proximity`](super::Proximity) would ignore and so show to every client.
    ever_placed: SlotSet,
    /// The objects whose position comes from `set_position`, and not from their `position` field.
    by_hand: SlotSet,
    extents: FxHashMap<Slot, Region>,
    /// Objects that may have moved since their position was last read.
    stale: Marks,
    /// Objects whose position or extent changed in this tick.
    moved: Marks,
}

impl Space {
    #[inline]
    pub(super) fn position(&self, slot: Slot) -> Option<[f32; 3]> {
        let coordinates = self.coordinates.get(slot.block().index()).filter(|_| self.placed.contains(slot))?;
        let [x, y, z] = coordinates;
        Some([x[slot.place()], y[slot.place()], z[slot.place()]])
    }

    /// The objects of a block that have a position, and their coordinates.
    #[inline]
    pub(super) fn block(&self, block: Block) -> Option<(Mask, &Coordinates)> {
        Some((self.placed.in_block(block), self.coordinates.get(block.index())?))
    }

    #[inline]
    pub(super) fn extent(&self, slot: Slot) -> Region {
        self.extents.get(&slot).copied().unwrap_or_default()
    }

    pub(super) fn has_moves(&self) -> bool {
        !self.moved.is_empty()
    }

    pub(super) fn has_moved(&self, slot: Slot) -> bool {
        self.moved.contains(slot)
    }

    pub(super) fn was_placed(&self, slot: Slot) -> bool {
        self.ever_placed.contains(slot)
    }

    pub(super) fn has_lost_position(&self, slot: Slot) -> bool {
        self.was_placed(slot) && !self.placed.contains(slot)
    }

    /// Whether an object's position is the one from [`set_position`](Self::set_position).
    pub(super) fn is_placed_by_hand(&self, slot: Slot) -> bool {
        self.by_hand.contains(slot)
    }

    /// Notes that an object has had a position. The position may have been removed before it was ever read here.
    pub(super) fn mark_placed(&mut self, slot: Slot) {
        self.ever_placed.set(slot, true);
        self.moved.insert(slot);
    }

    pub(super) fn moved(&self) -> impl Iterator<Item = Slot> {
        self.moved.iter().flat_map(|(block, objects)| block.slots(objects))
    }

    pub(super) fn moved_by_block(&self) -> impl Iterator<Item = (Block, Mask)> {
        self.moved.iter()
    }

    /// Overrides an object's `position` field, or with `None`, goes back to it.
    pub(super) fn set_position(&mut self, slot: Slot, position: Option<[f32; 3]>) {
        self.by_hand.set(slot, position.is_some());
        match position {
            Some(position) => self.place(slot, Some(made_finite(position))),
            None => self.stale.insert(slot),
        }
    }

    pub(super) fn set_extent(&mut self, slot: Slot, extent: Region) {
        if self.extent(slot) != extent {
            self.extents.insert(slot, extent);
            self.moved.insert(slot);
        }
    }

    #[inline]
    fn place(&mut self, slot: Slot, position: Option<[f32; 3]>) {
        if self.position(slot) == position {
            return;
        }
        self.moved.insert(slot);
        if self.placed.contains(slot) != position.is_some() {
            self.placed.set(slot, position.is_some());
            self.ever_placed.set(slot, true);
        }
        let block = slot.block().index();
        if block >= self.coordinates.len() {
            self.coordinates.resize(block + 1, [[0.0; Block::SLOTS]; 3]);
        }
        for (axis, value) in self.coordinates[block].iter_mut().zip(position.unwrap_or_default()) {
            axis[slot.place()] = value;
        }
    }

    /// Takes note of this tick's writes. If positions are `wanted`, reads those that may have changed. Otherwise they
    /// stay stale, so a game without handlers or viewpoints never pays for reading them.
    pub(super) fn refresh(&mut self, store: &Store, present: &SlotSet, wanted: bool) {
        for (block, changes) in store.changes.iter() {
            self.stale.insert_all(block, changes.all());
        }
        if !wanted {
            return;
        }
        let mut stale = std::mem::take(&mut self.stale);
        for (block, objects) in stale.iter() {
            let objects = (objects & present.in_block(block)) - self.by_hand.in_block(block);
            let objects = || block.slots(objects).filter_map(|slot| store.at(slot));
            objects().for_each(|object| object.prefetch([0; 2]));
            for object in objects() {
                self.place(object.id.slot, locate(object, &store.tables));
            }
        }
        stale.clear();
        self.stale = stale;
    }

    /// Reports every object that has had a position as moved, for a new handler.
    pub(super) fn replay(&mut self, store: &Store) {
        store.blocks().for_each(|block| self.moved.insert_all(block, self.ever_placed.in_block(block)));
    }

    pub(super) fn clear_moves(&mut self) {
        self.moved.clear();
    }

    pub(super) fn remove(&mut self, slot: Slot) {
        self.placed.set(slot, false);
        self.ever_placed.set(slot, false);
        self.by_hand.set(slot, false);
        self.extents.remove(&slot);
    }
}
