//! Writes the value of one group in full, without a baseline.
//!
//! A value here is its words: the lanes of a number or a vector, or the blob of a sequence. The elements of a sequence
//! are made of groups in turn, so the functions for groups, sequences and elements call each other.

use netschema_layout::bits_for;
use smallvec::SmallVec;

use super::list::values;
use super::unrolled::{halves, join};
use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::value::format::{Group, GroupKind, Numbers, RowFormat, Sequence};
use crate::value::heap::Blob;

pub(super) const BAD_COUNT: Malformed = Malformed("a sequence has too many or too few elements");

/// The Exp-Golomb order of a token's id.
const TOKEN_ID_ORDER: u32 = 4;

/// The bits that a token is assumed to take. Its real length cannot be looked up, because asking for its id tells the
/// sender that the token was written.
const TOKEN_LEN: usize = 10;

/// Decoded values. A number or a short string needs no allocation.
pub(super) type Words = SmallVec<[u32; 32]>;

/// Where values are written.
pub(super) struct Sink<'a> {
    pub bits: &'a mut BitWriter,
    /// Gives the id of a token's blob, if it has one.
    pub tokens: &'a mut dyn FnMut(&[u32]) -> Option<u32>,
}

/// Where values are read from.
pub(super) struct Source<'a, 'b> {
    pub bits: &'a mut BitReader<'b>,
    /// Gives the blob of the token with an id.
    pub tokens: &'a dyn Fn(u32) -> Option<Blob>,
}

/// About how many bits [`write_full`] writes.
pub(super) fn full_len(kind: &GroupKind, value: &[u32]) -> usize {
    match kind {
        GroupKind::Numbers(numbers) => maxima(numbers).map(bits_for).sum::<u32>() as usize,
        GroupKind::Wide { max, .. } => bits_for(*max) as usize,
        GroupKind::Sequence(sequence) => sequence_len(sequence, value),
    }
}

#[inline]
pub(super) fn write_full(out: &mut Sink<'_>, kind: &GroupKind, value: &[u32]) {
    match kind {
        GroupKind::Numbers(numbers) => {
            value.iter().zip(maxima(numbers)).for_each(|(&lane, max)| out.bits.put_bounded(lane.into(), max));
        }
        GroupKind::Wide { max, .. } => out.bits.put_bounded(join(value), *max),
        GroupKind::Sequence(sequence) => write_sequence(out, sequence, value),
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
        GroupKind::Sequence(sequence) => read_sequence(input, sequence, words)?,
    }
    Ok(())
}

/// About how many bits [`write_sequence`] writes.
pub(super) fn sequence_len(sequence: &Sequence, blob: &[u32]) -> usize {
    if sequence.token {
        return TOKEN_LEN;
    }
    bits_for(sequence.count_span()) as usize + elements_len(&sequence.element, &blob[1..])
}

pub(super) fn write_sequence(out: &mut Sink<'_>, sequence: &Sequence, blob: &[u32]) {
    if sequence.token {
        let id = if blob[0] == 0 { None } else { (out.tokens)(blob) };
        out.bits.put_bool(id.is_some());
        if let Some(id) = id {
            return out.bits.put_golomb(id.into(), TOKEN_ID_ORDER);
        }
    }
    out.bits.put_bounded((blob[0] - sequence.count.start()).into(), sequence.count_span());
    write_elements(out, &sequence.element, &blob[1..]);
}

/// Appends a blob to `words`.
pub(super) fn read_sequence(
    input: &mut Source<'_, '_>,
    sequence: &Sequence,
    words: &mut Words,
) -> Result<(), Malformed> {
    if sequence.token && input.bits.get_bool()? {
        let id = u32::try_from(input.bits.get_golomb(TOKEN_ID_ORDER)?).ok();
        let token = id.and_then(input.tokens).ok_or(Malformed("a token's id is unknown"))?;
        // One table of tokens serves every field, so a token may be too long for this one.
        if !token.first().is_some_and(|count| sequence.count.contains(count)) {
            return Err(BAD_COUNT);
        }
        words.extend_from_slice(&token);
        return Ok(());
    }
    let count = sequence.count.start() + input.bits.get_bounded(sequence.count_span())? as u32;
    words.push(count);
    read_elements(input, &sequence.element, count as usize, words)
}

/// About how many bits [`write_elements`] writes.
pub(super) fn elements_len(format: &RowFormat, elements: &[u32]) -> usize {
    let sum = |words| values(format, words).map(|(group, value)| full_len(&group.kind, value)).sum();
    match elements.len().checked_div(format.defaults.len()) {
        Some(count) if format.is_fixed_size() => count * sum(&format.defaults),
        _ => sum(elements),
    }
}

pub(super) fn write_elements(out: &mut Sink<'_>, format: &RowFormat, elements: &[u32]) {
    values(format, elements).for_each(|(group, value)| write_full(out, &group.kind, value));
}

/// Appends `count` elements to `words`.
pub(super) fn read_elements(
    input: &mut Source<'_, '_>,
    format: &RowFormat,
    count: usize,
    words: &mut Words,
) -> Result<(), Malformed> {
    let mut groups = format.groups.iter().cycle().take(count.saturating_mul(format.groups.len()));
    groups.try_for_each(|group| push_value(group, words, |words| read_full(input, &group.kind, words)))
}

/// Appends one group of an element, which `read` reads. A sequence gets its length in front, because it is inline.
#[inline]
pub(super) fn push_value(
    group: &Group,
    words: &mut Words,
    read: impl FnOnce(&mut Words) -> Result<(), Malformed>,
) -> Result<(), Malformed> {
    if !group.is_sequence() {
        return read(words);
    }
    words.push(0);
    let start = words.len();
    read(words)?;
    words[start - 1] = u32::try_from(words.len() - start).map_err(|_| Malformed("a sequence is too large"))?;
    Ok(())
}

pub(super) fn maxima(numbers: &Numbers) -> impl Iterator<Item = u64> {
    numbers.max.into_iter().take(numbers.count.into()).map(u64::from)
}
