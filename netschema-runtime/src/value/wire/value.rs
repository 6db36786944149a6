//! The value of one group, of any kind: in full, or against another value.
//!
//! A value here is its words: the lanes of a number, or the blob of a sequence.

use smallvec::SmallVec;

use super::bounded::bit_len;
use super::lanes::{halves, join};
use super::number::{Against, Change};
use super::sequence;
use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::value::form::{GroupKind, Numbers};
use crate::value::heap::Blob;

/// Decoded values. A number or a short string needs no allocation.
pub(super) type Words = SmallVec<[u32; 32]>;

/// Where values are written.
pub(super) struct Sink<'a> {
    pub bits: &'a mut BitWriter,
    /// The id of a token, if it has one.
    pub tokens: &'a mut dyn FnMut(&[u32]) -> Option<u32>,
}

/// Where values are read from.
pub(super) struct Source<'a, 'b> {
    pub bits: &'a mut BitReader<'b>,
    /// The token with an id.
    pub tokens: &'a dyn Fn(u32) -> Option<Blob>,
}

/// About the length in bits of [`write_full`]'s code.
pub(super) fn full_len(kind: &GroupKind, value: &[u32]) -> usize {
    match kind {
        GroupKind::Numbers(numbers) => maxima(numbers).map(bit_len).sum::<u32>() as usize,
        GroupKind::Wide { max, .. } => bit_len(*max) as usize,
        GroupKind::Sequence(sequence) => sequence::full_len(sequence, value),
    }
}

#[inline]
pub(super) fn write_full(out: &mut Sink<'_>, kind: &GroupKind, value: &[u32]) {
    match kind {
        GroupKind::Numbers(numbers) => {
            value.iter().zip(maxima(numbers)).for_each(|(&lane, max)| out.bits.put_bounded(lane.into(), max));
        }
        GroupKind::Wide { max, .. } => out.bits.put_bounded(join(value), *max),
        GroupKind::Sequence(sequence) => sequence::write_full(out, sequence, value),
    }
}

/// Appends a value to `words`.
#[inline]
pub(super) fn read_full(input: &mut Source<'_, '_>, kind: &GroupKind, words: &mut Words) -> Result<(), Malformed> {
    match kind {
        GroupKind::Numbers(numbers) => {
            for max in maxima(numbers) {
                words.push(input.bits.get_bounded(max)? as u32);
            }
        }
        GroupKind::Wide { max, .. } => words.extend(halves(input.bits.get_bounded(*max)?)),
        GroupKind::Sequence(sequence) => sequence::read_full(input, sequence, words)?,
    }
    Ok(())
}

/// Writes `new`, which differs from `old`.
pub(super) fn write_change(out: &mut Sink<'_>, kind: &GroupKind, new: &[u32], old: &[u32], against: Against) {
    match *kind {
        GroupKind::Numbers(ref numbers) => {
            let mut change = Change::new(numbers.motion, numbers.count, against);
            for ((&new, &old), max) in new.iter().zip(old).zip(maxima(numbers)) {
                change.write(out.bits, max, new.into(), old.into());
            }
        }
        GroupKind::Wide { max, motion } => Change::new(motion, 1, against).write(out.bits, max, join(new), join(old)),
        GroupKind::Sequence(ref sequence) => sequence::write_change(out, sequence, new, old),
    }
}

/// Appends to `words` a value that was written against `old`.
pub(super) fn read_change(
    input: &mut Source<'_, '_>,
    kind: &GroupKind,
    old: &[u32],
    against: Against,
    words: &mut Words,
) -> Result<(), Malformed> {
    match *kind {
        GroupKind::Numbers(ref numbers) => {
            let mut change = Change::new(numbers.motion, numbers.count, against);
            for (&old, max) in old.iter().zip(maxima(numbers)) {
                words.push(change.read(input.bits, max, old.into())? as u32);
            }
        }
        GroupKind::Wide { max, motion } => {
            words.extend(halves(Change::new(motion, 1, against).read(input.bits, max, join(old))?));
        }
        GroupKind::Sequence(ref sequence) => sequence::read_change(input, sequence, old, words)?,
    }
    Ok(())
}

fn maxima(numbers: &Numbers) -> impl Iterator<Item = u64> {
    numbers.max.into_iter().take(numbers.count.into()).map(u64::from)
}
