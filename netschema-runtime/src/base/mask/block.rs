//! Slots in blocks of 64, so that a set of the objects of one block is one word and is handled in one instruction.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Sub, SubAssign};

/// An object's index in the server's store. A slot is reused after its object has ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Slot(pub u32);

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

    /// Its index in its block, from 0 to 63.
    #[inline]
    pub(crate) const fn place(self) -> usize {
        self.0 as usize % Block::SLOTS
    }

    /// The mask of its block that holds only this slot.
    #[inline]
    pub(crate) const fn mask(self) -> Mask {
        Mask::at(self.place())
    }
}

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
        debug_assert!(place < Self::SLOTS);
        Slot(self.0 << 6 | place as u32)
    }

    #[inline]
    pub(crate) fn slots(self, mask: Mask) -> impl Iterator<Item = Slot> {
        mask.places().map(move |place| self.slot(place))
    }
}

/// A set of the slots of one block, each known by its *place*, which is its index in the block.
///
/// `a - b` is the set difference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Mask(pub u64);

impl Mask {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const ALL: Self = Self(u64::MAX);

    #[inline]
    pub(crate) const fn at(place: usize) -> Self {
        Self(1 << place)
    }

    /// `count` adjacent places, starting at `first`.
    #[inline]
    pub(crate) const fn stretch(first: usize, count: usize) -> Self {
        debug_assert!(count > 0 && first + count <= Block::SLOTS);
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
    pub(crate) const fn last(self) -> Option<usize> {
        if self.is_empty() { None } else { Some(self.0.ilog2() as usize) }
    }

    #[inline]
    pub(crate) const fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Whether the set has four adjacent places. From that length on it pays to handle them together.
    #[inline]
    pub(crate) const fn has_stretch(self) -> bool {
        let pairs = self.0 & self.0 << 1;
        pairs & pairs << 2 != 0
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

    /// Each run of adjacent places, as its first place and its length.
    #[inline]
    pub(crate) fn stretches(mut self) -> impl Iterator<Item = (usize, usize)> {
        std::iter::from_fn(move || {
            let first = self.first()?;
            let count = self.stretch_from(first);
            // Adding one at the start of the run carries through it, which clears the run.
            self.0 &= self.0.wrapping_add(1 << first);
            Some((first, count))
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
