//! Sets of slots and of blocks that span a whole store.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Block, Mask, Slot};
use crate::base::prefetch::prefetch;

/// A dense set of slots. It has a mask for every block up to its last, so a look-up is one index.
#[derive(Clone, Debug, Default)]
pub(crate) struct SlotSet(Vec<Mask>);

impl SlotSet {
    #[inline]
    pub(crate) fn in_block(&self, block: Block) -> Mask {
        self.0.get(block.index()).copied().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn in_block_mut(&mut self, block: Block) -> &mut Mask {
        if block.index() >= self.0.len() {
            self.0.resize(block.index() + 1, Mask::NONE);
        }
        &mut self.0[block.index()]
    }

    #[inline]
    pub(crate) fn contains(&self, slot: Slot) -> bool {
        self.in_block(slot.block()).intersects(slot.mask())
    }

    #[inline]
    pub(crate) fn set(&mut self, slot: Slot, member: bool) {
        if member {
            *self.in_block_mut(slot.block()) |= slot.mask();
        } else {
            self.remove(slot.block(), slot.mask());
        }
    }

    #[inline]
    pub(crate) fn remove(&mut self, block: Block, objects: Mask) {
        if let Some(mask) = self.0.get_mut(block.index()) {
            *mask -= objects;
        }
    }

    #[inline]
    pub(crate) fn prefetch(&self) {
        prefetch(&self.0[..]);
    }

    /// The blocks that have members, in order.
    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Block, Mask)> {
        (0..).map(Block).zip(self.0.iter().copied()).filter(|(_, mask)| !mask.is_empty())
    }
}

/// A sparse set of slots. It takes no memory for the blocks in which it has no member.
#[derive(Debug, Default)]
pub(crate) struct SparseSlots(FxHashMap<Block, Mask>);

impl SparseSlots {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub(crate) fn in_block(&self, block: Block) -> Mask {
        self.0.get(&block).copied().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn contains(&self, slot: Slot) -> bool {
        self.in_block(slot.block()).intersects(slot.mask())
    }

    pub(crate) fn set(&mut self, slot: Slot, member: bool) {
        if member {
            *self.0.entry(slot.block()).or_default() |= slot.mask();
        } else {
            self.remove(slot.block(), slot.mask());
        }
    }

    pub(crate) fn remove(&mut self, block: Block, objects: Mask) {
        match self.in_block(block) - objects {
            Mask::NONE => self.0.remove(&block),
            rest => self.0.insert(block, rest),
        };
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Block, Mask)> {
        self.0.iter().map(|(&block, &mask)| (block, mask))
    }
}

/// A set of slots that is filled, iterated and cleared again and again. Each of those costs time only for the blocks
/// that have members, however large the store is.
#[derive(Debug, Default)]
pub(crate) struct Marks {
    slots: SlotSet,
    /// The blocks that have members, each once, in the order in which they got their first.
    blocks: Vec<Block>,
}

impl Marks {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    #[inline]
    pub(crate) fn contains(&self, slot: Slot) -> bool {
        self.slots.contains(slot)
    }

    #[inline]
    pub(crate) fn in_block(&self, block: Block) -> Mask {
        self.slots.in_block(block)
    }

    pub(crate) fn remove(&mut self, slot: Slot) {
        self.slots.set(slot, false);
        if self.in_block(slot.block()).is_empty() {
            self.blocks.retain(|&block| block != slot.block());
        }
    }

    #[inline]
    pub(crate) fn insert(&mut self, slot: Slot) {
        self.insert_all(slot.block(), slot.mask());
    }

    #[inline]
    pub(crate) fn insert_all(&mut self, block: Block, objects: Mask) {
        let mask = self.slots.in_block_mut(block);
        if mask.is_empty() && !objects.is_empty() {
            self.blocks.push(block);
        }
        *mask |= objects;
    }

    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Block, Mask)> {
        self.blocks.iter().map(|&block| (block, self.slots.in_block(block)))
    }

    pub(crate) fn clear(&mut self) {
        self.blocks.drain(..).for_each(|block| self.slots.remove(block, Mask::ALL));
    }
}

/// A set of blocks, visited in order.
#[derive(Clone, Debug, Default)]
pub(crate) struct BlockSet {
    words: SmallVec<[u64; 2]>,
    /// The number of blocks, so that an empty set is skipped without a look at its words.
    len: usize,
}

impl BlockSet {
    pub(crate) fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub(crate) fn insert(&mut self, block: Block) {
        let (word, bit) = (block.index() / 64, 1 << (block.0 % 64));
        if word >= self.words.len() {
            self.words.resize(word + 1, 0);
        }
        self.len += usize::from(self.words[word] & bit == 0);
        self.words[word] |= bit;
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Block> {
        let words = if self.is_empty() { &[] } else { &self.words[..] };
        words.iter().enumerate().flat_map(|(word, &bits)| Mask(bits).places().map(move |bit| block_at(word, bit)))
    }

    /// Visits every block, and keeps those for which `keep` holds.
    #[inline]
    pub(crate) fn retain(&mut self, mut keep: impl FnMut(Block) -> bool) {
        if self.is_empty() {
            return;
        }
        self.len = 0;
        for (word, bits) in self.words.iter_mut().enumerate().filter(|(_, bits)| **bits != 0) {
            *bits = Mask(*bits).filter(|bit| keep(block_at(word, bit))).0;
            self.len += bits.count_ones() as usize;
        }
    }
}

fn block_at(word: usize, bit: usize) -> Block {
    Block((word * 64 + bit) as u32)
}
