//! Lists, maps, strings and long arrays: in full, or as the stretches that changed.
//!
//! The writer tries a change first, and goes back to write the value in full if that is shorter. The full code holds
//! every token that the attempt did, so no token is asked for in vain.

mod diff;
mod element;
mod list;

use std::borrow::Cow;

use self::diff::Hunk;
use self::list::List;
use super::bounded::bit_len;
use super::number::Against;
use super::picks::gap_order;
use super::value::{Sink, Source, Words};
use crate::base::bits::Malformed;
use crate::value::form::{RowFormat, Sequence};

const BAD_COUNT: Malformed = Malformed("a sequence has too many or too few elements");

const TOKEN_ID_ORDER: u32 = 4;
/// What a token is taken to cost, since asking for its id is a promise to write it.
const TOKEN_LEN: usize = 10;
/// How many bits longer than their full code some elements may get before the rest are not tried.
const PATIENCE: usize = 512;

/// About the length in bits of [`write_full`]'s code.
pub(super) fn full_len(sequence: &Sequence, blob: &[u32]) -> usize {
    if sequence.token {
        return TOKEN_LEN;
    }
    bit_len(spare(sequence)) as usize + element::full_len(&sequence.element, &blob[1..])
}

pub(super) fn write_full(out: &mut Sink<'_>, sequence: &Sequence, blob: &[u32]) {
    if sequence.token {
        let id = if blob[0] == 0 { None } else { (out.tokens)(blob) };
        out.bits.put_bool(id.is_some());
        if let Some(id) = id {
            return out.bits.put_golomb(id.into(), TOKEN_ID_ORDER);
        }
    }
    out.bits.put_bounded((blob[0] - sequence.count.start()).into(), spare(sequence));
    element::write_full(out, &sequence.element, &blob[1..]);
}

/// Appends a blob to `words`.
pub(super) fn read_full(input: &mut Source<'_, '_>, sequence: &Sequence, words: &mut Words) -> Result<(), Malformed> {
    if sequence.token && input.bits.get_bool()? {
        let id = u32::try_from(input.bits.get_golomb(TOKEN_ID_ORDER)?).ok();
        let token = id.and_then(input.tokens).ok_or(Malformed("a token's id is unknown"))?;
        // The table serves every field, whatever its limit.
        if !token.first().is_some_and(|count| sequence.count.contains(count)) {
            return Err(BAD_COUNT);
        }
        words.extend_from_slice(&token);
        return Ok(());
    }
    let count = sequence.count.start() + input.bits.get_bounded(spare(sequence))? as u32;
    words.push(count);
    element::read_full(input, &sequence.element, count as usize, words)
}

/// Writes `new`, which differs from `old`.
pub(super) fn write_change(out: &mut Sink<'_>, sequence: &Sequence, new: &[u32], old: &[u32]) {
    if is_editable(sequence) {
        let start = out.bits.len();
        out.bits.put_bool(true);
        write_edits(out, &sequence.element, new, old);
        if out.bits.len() - start <= full_len(sequence, new) {
            return;
        }
        out.bits.truncate(start);
        out.bits.put_bool(false);
    }
    write_full(out, sequence, new);
}

/// Appends to `words` a blob that was written against `old`.
pub(super) fn read_change(
    input: &mut Source<'_, '_>,
    sequence: &Sequence,
    old: &[u32],
    words: &mut Words,
) -> Result<(), Malformed> {
    if is_editable(sequence) && input.bits.get_bool()? {
        read_edits(input, sequence, old, words)
    } else {
        read_full(input, sequence, words)
    }
}

fn write_edits(out: &mut Sink<'_>, form: &RowFormat, new: &[u32], old: &[u32]) {
    let (new, old) = (List::new(form, new), List::new(form, old));
    let hunks = diff::hunks(&new, &old);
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
            element::write_full(out, form, new.words(hunk.new.clone()));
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
        element::write_change(out, new.form(), new.get(index), &partner, against);
        budget += element::full_len(new.form(), new.get(index));
        if out.bits.len() > budget + PATIENCE {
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
    let (form, max) = (&sequence.element, *sequence.count.end() as usize);
    let old = List::new(form, old);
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
                element::read_change(input, form, &partner, against, words)?;
            }
        } else {
            element::read_full(input, form, added, words)?;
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
            None => (element::default(old.form()), Against::Default),
        }
    })
}

/// A token is replaced whole, and elements with no lanes have only their count.
fn is_editable(sequence: &Sequence) -> bool {
    !sequence.token && !sequence.element.groups.is_empty()
}

/// How many more elements than the fewest there may be.
fn spare(sequence: &Sequence) -> u64 {
    (sequence.count.end() - sequence.count.start()).into()
}
