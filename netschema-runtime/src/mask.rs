//! Slots in blocks of 64, so that a set of objects is one word and is handled in one instruction.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Sub, SubAssign};

use crate::ids::Slot;

/// Sixty-four adjacent slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Block(pub u32);

impl Block {
    pub(crate) const SLOTS: usize = 64;

    #[inline]
    pub(crate) const fn index(self) -> usize {
        self.0 as usize
    }

    /// The slot at `place` in this block.
    #[inline]
    pub(crate) const fn slot(self, place: usize) -> Slot {
        Slot(self.0 << 6 | place as u32)
    }

    #[inline]
    pub(crate) fn slots(self, mask: Mask) -> impl Iterator<Item = Slot> {
        mask.places().map(move |place| self.slot(place))
    }
}

impl Slot {
    /// No store holds more objects than this.
    pub(crate) const LIMIT: u32 = 1 << 22;

    #[inline]
    pub(crate) const fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub(crate) const fn block(self) -> Block {
        Block(self.0 >> 6)
    }

    /// This slot alone, within its block.
    #[inline]
    pub(crate) const fn mask(self) -> Mask {
        Mask::at(self.0 as usize % Block::SLOTS)
    }
}

/// A set of the slots of one block. `a - b` is the set difference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Mask(pub u64);

impl Mask {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const ALL: Self = Self(u64::MAX);

    #[inline]
    pub(crate) const fn at(place: usize) -> Self {
        Self(1 << place)
    }

    /// `count` adjacent places, at least one.
    #[inline]
    pub(crate) const fn stretch(first: usize, count: usize) -> Self {
        Self(u64::MAX >> (Block::SLOTS - count) << first)
    }

    #[inline]
    pub(crate) const fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub(crate) const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    #[inline]
    pub(crate) const fn first(self) -> Option<usize> {
        if self.is_empty() { None } else { Some(self.0.trailing_zeros() as usize) }
    }

    #[inline]
    pub(crate) const fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// How many adjacent places are in the set, counting from `first`.
    #[inline]
    pub(crate) const fn stretch_from(self, first: usize) -> usize {
        (self.0 >> first).trailing_ones() as usize
    }

    #[inline]
    pub(crate) fn places(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let place = self.first()?;
            self.0 &= self.0 - 1;
            Some(place)
        })
    }

    /// The places for which `keep` holds.
    #[inline]
    pub(crate) fn filter(self, mut keep: impl FnMut(usize) -> bool) -> Self {
        self.places().fold(Self::NONE, |kept, place| Self(kept.0 | u64::from(keep(place)) << place))
    }
}

macro_rules! set_operator {
    ($op:ident::$method:ident, $assign:ident::$assign_method:ident, |$a:ident, $b:ident| $bits:expr) => {
        impl $op for Mask {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                let ($a, $b) = (self.0, other.0);
                Self($bits)
            }
        }

        impl $assign for Mask {
            #[inline]
            fn $assign_method(&mut self, other: Self) {
                *self = self.$method(other);
            }
        }
    };
}

set_operator!(BitAnd::bitand, BitAndAssign::bitand_assign, |a, b| a & b);
set_operator!(BitOr::bitor, BitOrAssign::bitor_assign, |a, b| a | b);
set_operator!(Sub::sub, SubAssign::sub_assign, |a, b| a & !b);

/// A set of slots, with a mask for every block up to its last.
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
        } else if let Some(mask) = self.0.get_mut(slot.block().index()) {
            *mask -= slot.mask();
        }
    }
}

/// A set of blocks, visited in order.
#[derive(Clone, Debug, Default)]
pub(crate) struct BlockSet {
    words: Vec<u64>,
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
