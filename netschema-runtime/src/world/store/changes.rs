//! Which objects changed in the current tick, and for whom.

use smallvec::SmallVec;

use crate::base::ids::Slot;
use crate::base::mask::{Block, BlockSet, Mask};
use crate::value::view::{Reach, View};

/// One block's changes, by section. A section is the lanes of an object that have the same [`Reach`].
#[derive(Clone, Debug, Default)]
pub(crate) struct BlockChanges {
    all: Mask,
    /// The objects that changed in a section that every view includes.
    public: Mask,
    /// The objects that changed in each other section.
    sections: SmallVec<[(Reach, Mask); 2]>,
}

impl BlockChanges {
    /// The objects that changed in a section of `view`.
    #[inline]
    pub(crate) fn seen_by(&self, view: View) -> Mask {
        self.sections.iter().filter(|(reach, _)| view.includes(*reach)).fold(self.public, |all, (_, mask)| all | *mask)
    }

    pub(crate) fn all(&self) -> Mask {
        self.all
    }
}

#[derive(Debug, Default)]
pub(crate) struct Changes {
    by_block: Vec<BlockChanges>,
    blocks: BlockSet,
}

impl Changes {
    #[inline]
    pub(super) fn mark(&mut self, slot: Slot, reach: Reach) {
        self.mark_all(slot.block(), slot.mask(), reach);
    }

    #[inline]
    fn mark_all(&mut self, block: Block, objects: Mask, reach: Reach) {
        if block.index() >= self.by_block.len() {
            self.by_block.resize(block.index() + 1, BlockChanges::default());
        }
        let changes = &mut self.by_block[block.index()];
        if changes.all.is_empty() {
            self.blocks.insert(block);
        }
        changes.all |= objects;
        if reach == Reach::EVERYONE {
            changes.public |= objects;
        } else if let Some((_, mask)) = changes.sections.iter_mut().find(|(known, _)| *known == reach) {
            *mask |= objects;
        } else {
            changes.sections.push((reach, objects));
        }
    }

    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Block, &BlockChanges)> {
        self.blocks.iter().map(|block| (block, &self.by_block[block.index()]))
    }

    /// The objects of a block that changed in a section of `view`.
    #[inline]
    pub(crate) fn seen_by(&self, block: Block, view: View) -> Mask {
        self.by_block.get(block.index()).map_or(Mask::NONE, |changes| changes.seen_by(view))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    /// Adds the changes that `other` has for the `wanted` objects of each block.
    pub(crate) fn merge(&mut self, other: &Self, wanted: impl Fn(Block) -> Mask) {
        for (block, changes) in other.iter() {
            let wanted = wanted(block);
            for &(reach, objects) in changes.sections.iter().chain(&[(Reach::EVERYONE, changes.public)]) {
                if objects.intersects(wanted) {
                    self.mark_all(block, objects & wanted, reach);
                }
            }
        }
    }

    /// Forgets the changes of each block that `is_done`.
    pub(crate) fn clear_blocks(&mut self, is_done: impl Fn(Block) -> bool) {
        self.blocks.retain(|block| {
            let is_done = is_done(block);
            if is_done {
                let changes = &mut self.by_block[block.index()];
                (changes.all, changes.public) = (Mask::NONE, Mask::NONE);
                changes.sections.clear();
            }
            !is_done
        });
    }
}
