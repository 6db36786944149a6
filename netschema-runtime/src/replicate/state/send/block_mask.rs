//! The unit in which the sender lists objects.

use crate::base::ids::Slot;
use crate::base::mask::{Block, Mask};

/// Some objects of one block. Unless a list of these says otherwise, it is sorted by block and has each block once.
#[derive(Clone, Copy, Debug)]
pub(super) struct BlockMask {
    pub block: Block,
    pub objects: Mask,
}

impl BlockMask {
    #[inline]
    pub(super) fn of(slot: Slot) -> Self {
        Self { block: slot.block(), objects: slot.mask() }
    }

    /// Other objects of the same block.
    #[inline]
    pub(super) fn with(self, objects: Mask) -> Self {
        Self { objects, ..self }
    }

    /// Those of the objects whose slot is `first` or a later one.
    pub(super) fn starting_at(self, first: Slot) -> Self {
        self.with(self.objects.filter(|place| self.block.slot(place) >= first))
    }

    #[inline]
    pub(super) fn slots(self) -> impl Iterator<Item = Slot> {
        self.block.slots(self.objects)
    }

    /// Adds these objects to the end of a list.
    #[inline]
    pub(super) fn append_to(self, list: &mut Vec<Self>) {
        match list.last_mut() {
            _ if self.objects.is_empty() => {}
            Some(last) if last.block == self.block => last.objects |= self.objects,
            _ => list.push(self),
        }
    }

    /// The objects that a list has in `block`.
    #[inline]
    pub(super) fn find(list: &[Self], block: Block) -> Mask {
        list.binary_search_by_key(&block, |item| item.block).map_or(Mask::NONE, |index| list[index].objects)
    }

    /// Sorts a list, and merges the items of each block.
    pub(super) fn normalize(list: &mut Vec<Self>) {
        list.sort_unstable_by_key(|item| item.block);
        list.dedup_by(|next, kept| {
            if next.block == kept.block {
                kept.objects |= next.objects;
            }
            next.block == kept.block
        });
    }

    pub(super) fn count(list: &[Self]) -> usize {
        list.iter().map(|item| item.objects.len()).sum()
    }
}
