//! Which objects changed in the current tick, and for whom.

use smallvec::SmallVec;

use crate::ids::Slot;
use crate::mask::{Block, Mask};
use crate::view::{Reach, View};

/// One block's changes, by section.
#[derive(Clone, Debug, Default)]
pub(crate) struct BlockChanges(SmallVec<[(Reach, Mask); 2]>);

impl BlockChanges {
    /// The objects that changed in a section of `view`.
    #[inline]
    pub(crate) fn seen_by(&self, view: View) -> Mask {
        self.0.iter().filter(|(reach, _)| view.includes(*reach)).fold(Mask::NONE, |all, (_, mask)| all | *mask)
    }

    pub(crate) fn all(&self) -> Mask {
        self.0.iter().fold(Mask::NONE, |all, (_, mask)| all | *mask)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Changes {
    by_block: Vec<BlockChanges>,
    blocks: Vec<Block>,
}

impl Changes {
    #[inline]
    pub(super) fn mark(&mut self, slot: Slot, reach: Reach) {
        let block = slot.block();
        if block.index() >= self.by_block.len() {
            self.by_block.resize(block.index() + 1, BlockChanges::default());
        }
        let BlockChanges(sections) = &mut self.by_block[block.index()];
        if let Some((_, mask)) = sections.iter_mut().find(|(known, _)| *known == reach) {
            *mask |= slot.mask();
            return;
        }
        if sections.is_empty() {
            self.blocks.push(block);
        }
        sections.push((reach, slot.mask()));
    }

    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Block, &BlockChanges)> {
        self.blocks.iter().map(|&block| (block, &self.by_block[block.index()]))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    pub(super) fn clear(&mut self) {
        for block in self.blocks.drain(..) {
            self.by_block[block.index()].0.clear();
        }
    }
}
