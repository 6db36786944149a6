//! How large a type can be.

use crate::Violation;
use crate::limits::{MAX_DEPTH, MAX_LANES, MAX_PARTS, MAX_VALUE_BYTES, MAX_WORDS};

/// The bits that hold any number in `0..=max`.
#[inline]
pub const fn bits_for(max: u64) -> u32 {
    u64::BITS - max.leading_zeros()
}

/// The measures of a type that have [limits](crate::limits).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Size {
    /// The most bits of a value that is written whole.
    pub bits: u64,
    /// The 32-bit integers, called lanes, that hold a quantized value. Each variable-size value counts as one.
    pub lanes: u64,
    /// The 32-bit integers that a quantized value takes when every collection is full.
    pub words: u64,
    /// Its fields, variants and element types, at every depth.
    pub parts: u64,
    /// How deeply it nests.
    pub depth: u32,
    /// Whether it holds no variable-size value.
    pub is_fixed: bool,
}

impl Size {
    pub(crate) const ZERO: Self = Self { bits: 0, lanes: 0, words: 0, parts: 0, depth: 0, is_fixed: true };

    /// The most bytes of a value that is written whole.
    pub const fn bytes(self) -> usize {
        self.bits.div_ceil(8) as usize
    }

    pub(crate) const fn number(bits: u32, lanes: u64) -> Self {
        Self { bits: bits as u64, lanes, words: lanes, ..Self::ZERO }
    }

    /// The size of this value followed by `next`.
    pub(crate) const fn and(self, next: Self) -> Self {
        Self {
            bits: self.bits + next.bits,
            lanes: self.lanes + next.lanes,
            words: self.words + next.words,
            parts: self.parts + next.parts,
            depth: if self.depth > next.depth { self.depth } else { next.depth },
            is_fixed: self.is_fixed && next.is_fixed,
        }
    }

    /// The size of a choice between this value and `other`. Only one is written, but both have their lanes.
    pub(crate) const fn or(self, other: Self) -> Self {
        Self { bits: if self.bits > other.bits { self.bits } else { other.bits }, ..self.and(other) }
    }

    pub(crate) const fn times(self, count: u64) -> Self {
        let Self { bits, lanes, words, parts, .. } = self;
        Self { bits: bits * count, lanes: lanes * count, words: words * count, parts: parts * count, ..self }
    }

    /// A sequence of `min` to `max` such values. It takes one lane, and its length and count take two more words.
    pub(crate) const fn sequence(self, min: u32, max: u32) -> Self {
        // An element of no bits is written as one, so that a reader's work is in proportion to its input.
        let element_bits = if self.bits == 0 { 1 } else { self.bits };
        Self {
            bits: bits_for((max - min) as u64) as u64 + element_bits * max as u64,
            lanes: 1,
            words: 2 + self.words * max as u64,
            is_fixed: false,
            ..self
        }
    }

    /// The size of this value as a field or an element of something else.
    pub(crate) const fn nested(self) -> Self {
        Self { parts: self.parts + 1, depth: self.depth + 1, ..self }
    }

    pub(crate) const fn checked(self) -> Result<Self, Violation> {
        Err(if self.depth > MAX_DEPTH {
            Violation::of_type("this type nests more than 32 levels deep")
        } else if self.bits > MAX_VALUE_BYTES * 8 {
            violation!(
                None,
                "a value of this type could take more than 4 MiB",
                help = "lower a `max`, or split the value"
            )
        } else if self.words > MAX_WORDS {
            violation!(
                None,
                "a value of this type could take more than 64 MiB of memory",
                help = "lower a `max`, or split the value"
            )
        } else if self.lanes > MAX_LANES {
            violation!(
                None,
                "this type holds more than 16,384 numbers outside its collections",
                help = "move some into a list or an array"
            )
        } else if self.parts > MAX_PARTS {
            Violation::of_type("this type has more than 65,535 fields, counting those of the types that it holds")
        } else {
            return Ok(self);
        })
    }
}
