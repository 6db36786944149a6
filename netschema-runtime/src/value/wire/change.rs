//! Writes the value of one group against an earlier value, when there is no velocity to predict it from.
//!
//! A sequence is written as the ranges of elements that changed. The writer tries that first, and goes back to write
//! the sequence in full if that is shorter. The full code holds every token that the attempt did, so no token's id is
//! asked for without being written.

use std::borrow::Cow;

use super::diff::{self, Hunk};
use super::full::{
    BAD_COUNT, Sink, Source, Words, elements_len, maxima, push_value, read_elements, read_sequence, sequence_len,
    write_elements, write_sequence,
};
use super::list::{List, values};
use super::number::{Against, ChangeCoder};
use super::subset::{SubsetReader, SubsetWriter, gap_order};
use super::unrolled::{halves, join};
use crate::base::bits::Malformed;
use crate::value::format::{GroupKind, RowFormat, Sequence};

/// The attempt to write elements as changes is given up once it is this many bits longer than writing them in full.
const MAX_EXCESS_BITS: usize = 512;

/// Writes `new`, which differs from `old`.
pub(super) fn write_change(out: &mut Sink<'_>, kind: &GroupKind, new: &[u32], old: &[u32], against: Against) {
    match *kind {
        GroupKind::Numbers(ref numbers) => {
            let mut change = ChangeCoder::new(numbers.motion, numbers.count, against);
            for ((&new, &old), max) in new.iter().zip(old).zip(maxima(numbers)) {
                change.write(out.bits, max, new.into(), old.into());
            }
        }
        GroupKind::Wide { max, motion } => {
            ChangeCoder::new(motion, 1, against).write(out.bits, max, join(new), join(old))
        }
        GroupKind::Sequence(ref sequence) => write_sequence_change(out, sequence, new, old),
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
            let mut change = ChangeCoder::new(numbers.motion, numbers.count, against);
            for (&old, max) in old.iter().zip(maxima(numbers)) {
                words.push(change.read(input.bits, max, old.into())? as u32);
            }
        }
        GroupKind::Wide { max, motion } => {
            words.extend(halves(ChangeCoder::new(motion, 1, against).read(input.bits, max, join(old))?));
        }
        GroupKind::Sequence(ref sequence) => read_sequence_change(input, sequence, old, words)?,
    }
    Ok(())
}

/// Writes the blob `new`, which differs from `old`, as edits or in full. One bit says which.
fn write_sequence_change(out: &mut Sink<'_>, sequence: &Sequence, new: &[u32], old: &[u32]) {
    if is_editable(sequence) {
        let start = out.bits.len();
        out.bits.put_bool(true);
        write_edits(out, &sequence.element, new, old);
        if out.bits.len() - start <= sequence_len(sequence, new) {
            return;
        }
        out.bits.truncate(start);
        out.bits.put_bool(false);
    }
    write_sequence(out, sequence, new);
}

/// Appends to `words` a blob that was written against `old`.
fn read_sequence_change(
    input: &mut Source<'_, '_>,
    sequence: &Sequence,
    old: &[u32],
    words: &mut Words,
) -> Result<(), Malformed> {
    if is_editable(sequence) && input.bits.get_bool()? {
        read_edits(input, sequence, old, words)
    } else {
        read_sequence(input, sequence, words)
    }
}

/// Whether edits can pay off. A token is replaced whole, and elements with no lanes have only their count.
fn is_editable(sequence: &Sequence) -> bool {
    !sequence.token && !sequence.element.groups.is_empty()
}

/// Writes the number of hunks. Then for each it writes how many elements are kept before it, how many are removed, how
/// many are added, and the added elements.
fn write_edits(out: &mut Sink<'_>, format: &RowFormat, new: &[u32], old: &[u32]) {
    let (new, old) = (List::new(format, new), List::new(format, old));
    let hunks = diff::hunks(&new, &old);
    debug_assert!(!hunks.is_empty(), "a sequence is written as edits only if it has changed");
    out.bits.put_golomb(hunks.len() as u64 - 1, 0);
    let mut passed = 0;
    for (index, hunk) in hunks.iter().enumerate() {
        out.bits.put_golomb((hunk.old.start - passed) as u64, gap_order(old.len() - passed, hunks.len() - index));
        out.bits.put_golomb(hunk.old.len() as u64, 0);
        out.bits.put_golomb(hunk.new.len() as u64, 0);
        passed = hunk.old.end;
        if hunk.new.is_empty() {
            continue;
        }
        let start = out.bits.len();
        out.bits.put_bool(true);
        if !try_changes(out, hunk, &new, &old) {
            out.bits.truncate(start);
            out.bits.put_bool(false);
            write_elements(out, format, new.words(hunk.new.clone()));
        }
    }
}

/// Writes each new element of `hunk` against its partner, and returns whether that beat writing them in full.
fn try_changes(out: &mut Sink<'_>, hunk: &Hunk, new: &List<'_>, old: &List<'_>) -> bool {
    let mut budget = out.bits.len();
    let from_end = hunk.is_uneven() && hunk.ends_are_more_alike(new, old);
    if hunk.is_uneven() {
        out.bits.put_bool(from_end);
    }
    for (index, (partner, against)) in hunk.new.clone().zip(partners(hunk, from_end, old)) {
        write_element_change(out, new.format(), new.get(index), &partner, against);
        budget += elements_len(new.format(), new.get(index));
        if out.bits.len() > budget + MAX_EXCESS_BITS {
            return false;
        }
    }
    out.bits.len() <= budget
}

fn read_edits(
    input: &mut Source<'_, '_>,
    sequence: &Sequence,
    old: &[u32],
    words: &mut Words,
) -> Result<(), Malformed> {
    let (format, max) = (&sequence.element, *sequence.count.end() as usize);
    let old = List::new(format, old);
    let head = words.len();
    words.push(0);
    let (mut passed, mut count) = (0, 0);
    for left in (0..=input.bits.get_count(0, old.len())?).rev() {
        let kept = input.bits.get_count(gap_order(old.len() - passed, left + 1), old.len() - passed)?;
        words.extend_from_slice(old.words(passed..passed + kept));
        (passed, count) = (passed + kept, count + kept);
        let removed = input.bits.get_count(0, old.len() - passed)?;
        let added = input.bits.get_count(0, max.checked_sub(count).ok_or(BAD_COUNT)?)?;
        let hunk = Hunk { old: passed..passed + removed, new: count..count + added };
        (passed, count) = (hunk.old.end, hunk.new.end);
        if added > 0 && input.bits.get_bool()? {
            let from_end = hunk.is_uneven() && input.bits.get_bool()?;
            for (partner, against) in partners(&hunk, from_end, &old) {
                read_element_change(input, format, &partner, against, words)?;
            }
        } else {
            read_elements(input, format, added, words)?;
        }
    }
    let count = u32::try_from(count + (old.len() - passed)).ok();
    words[head] = count.filter(|count| sequence.count.contains(count)).ok_or(BAD_COUNT)?;
    words.extend_from_slice(old.words(passed..old.len()));
    Ok(())
}

/// What each new element of `hunk` is coded against: the old ones, paired from the start or from the end, and the
/// default for those left over.
fn partners<'a>(hunk: &'a Hunk, from_end: bool, old: &'a List<'_>) -> impl Iterator<Item = (Cow<'a, [u32]>, Against)> {
    let (removed, added) = (hunk.old.len(), hunk.new.len());
    (0..added).map(move |index| {
        let partner = if from_end { removed.checked_sub(added - index) } else { (index < removed).then_some(index) };
        match partner {
            Some(partner) => (old.get(hunk.old.start + partner).into(), Against::Earlier),
            None => (old.format().inline_default(), Against::Default),
        }
    })
}

/// Writes one element as the groups in which it differs from `old`, if any.
fn write_element_change(out: &mut Sink<'_>, format: &RowFormat, new: &[u32], old: &[u32], against: Against) {
    let pairs = values(format, new).zip(values(format, old)).map(|((group, new), (_, old))| (group, new, old));
    let changed = pairs.clone().filter(|(_, new, old)| new != old).count();
    out.bits.put_bool(changed > 0);
    if changed > 0 {
        let mut changed_groups = SubsetWriter::new(out.bits, changed, format.groups.len());
        for (group, new, old) in pairs {
            if changed_groups.next(out.bits, new != old) {
                write_change(out, &group.kind, new, old, against);
            }
        }
    }
}

/// Appends to `words` one element that was written against `old`.
fn read_element_change(
    input: &mut Source<'_, '_>,
    format: &RowFormat,
    old: &[u32],
    against: Against,
    words: &mut Words,
) -> Result<(), Malformed> {
    if !input.bits.get_bool()? {
        words.extend_from_slice(old);
        return Ok(());
    }
    let mut changed_groups = SubsetReader::new(input.bits, format.groups.len())?;
    values(format, old).try_for_each(|(group, old)| {
        push_value(group, words, |words| {
            if changed_groups.next(input.bits)? {
                return read_change(input, &group.kind, old, against, words);
            }
            words.extend_from_slice(old);
            Ok(())
        })
    })
}
