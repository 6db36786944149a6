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
    pub public: Mask,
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
        let block = slot.block();
        if block.index() >= self.by_block.len() {
            self.by_block.resize(block.index() + 1, BlockChanges::default());
        }
        let changes = &mut self.by_block[block.index()];
        if changes.all.is_empty() {
            self.blocks.insert(block);
        }
        changes.all |= slot.mask();
        if reach == Reach::EVERYONE {
            changes.public |= slot.mask();
        } else if let Some((_, mask)) = changes.sections.iter_mut().find(|(known, _)| *known == reach) {
            *mask |= slot.mask();
        } else {
            changes.sections.push((reach, slot.mask()));
        }
    }

    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Block, &BlockChanges)> {
        self.blocks.iter().map(|block| (block, self.in_block(block)))
    }

    #[inline]
    pub(crate) fn blocks(&self) -> &BlockSet {
        &self.blocks
    }

    /// The changes of one of the changed [blocks](Self::blocks).
    #[inline]
    pub(crate) fn in_block(&self, block: Block) -> &BlockChanges {
        &self.by_block[block.index()]
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    pub(super) fn clear(&mut self) {
        for block in self.blocks.iter() {
            let changes = &mut self.by_block[block.index()];
            (changes.all, changes.public) = (Mask::NONE, Mask::NONE);
            changes.sections.clear();
        }
        self.blocks.clear();
    }
}
