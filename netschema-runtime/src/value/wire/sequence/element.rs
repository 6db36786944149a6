//! The elements of a sequence, as they lie in its blob.

use std::borrow::Cow;

use crate::base::bits::Malformed;
use crate::value::form::{Group, GroupKind, RowFormat};
use crate::value::wire::number::Against;
use crate::value::wire::picks::{PickReader, PickWriter};
use crate::value::wire::value::{self, Sink, Source, Words};

/// Whether every element has the same number of words.
pub(super) fn is_flat(form: &RowFormat) -> bool {
    !form.groups.iter().any(is_sequence)
}

fn is_sequence(group: &Group) -> bool {
    matches!(group.kind, GroupKind::Sequence(_))
}

/// Splits the value of `group` off the front of `words`.
#[inline]
pub(super) fn take<'a>(group: &Group, words: &mut &'a [u32]) -> &'a [u32] {
    let (start, len) = if is_sequence(group) { (1, words[0] as usize) } else { (0, group.lanes().len()) };
    let (value, rest) = words[start..].split_at(len);
    *words = rest;
    value
}

/// Every value in some whole elements.
fn values<'a>(form: &'a RowFormat, mut words: &'a [u32]) -> impl Iterator<Item = (&'a Group, &'a [u32])> + Clone {
    form.groups.iter().cycle().map_while(move |group| (!words.is_empty()).then(|| (group, take(group, &mut words))))
}

/// Appends the value that `read` appends, after its length if it has a variable size.
#[inline]
fn push(
    group: &Group,
    words: &mut Words,
    read: impl FnOnce(&mut Words) -> Result<(), Malformed>,
) -> Result<(), Malformed> {
    if !is_sequence(group) {
        return read(words);
    }
    words.push(0);
    let start = words.len();
    read(words)?;
    words[start - 1] = u32::try_from(words.len() - start).map_err(|_| Malformed("a sequence is too large"))?;
    Ok(())
}

/// The element whose lanes all hold their defaults.
pub(super) fn default(form: &RowFormat) -> Cow<'_, [u32]> {
    if is_flat(form) {
        return form.defaults.as_slice().into();
    }
    let mut words = Vec::new();
    for group in &form.groups {
        if let GroupKind::Sequence(sequence) = &group.kind {
            words.push(sequence.default.len() as u32);
            words.extend_from_slice(&sequence.default);
        } else {
            words.extend_from_slice(&form.defaults[group.lanes()]);
        }
    }
    words.into()
}

/// About the length in bits of [`write_full`]'s code.
pub(super) fn full_len(form: &RowFormat, elements: &[u32]) -> usize {
    let sum = |words| values(form, words).map(|(group, value)| value::full_len(&group.kind, value)).sum();
    match elements.len().checked_div(form.defaults.len()) {
        Some(count) if is_flat(form) => count * sum(&form.defaults),
        _ => sum(elements),
    }
}

pub(super) fn write_full(out: &mut Sink<'_>, form: &RowFormat, elements: &[u32]) {
    values(form, elements).for_each(|(group, value)| value::write_full(out, &group.kind, value));
}

/// Appends `count` elements to `words`.
pub(super) fn read_full(
    input: &mut Source<'_, '_>,
    form: &RowFormat,
    count: usize,
    words: &mut Words,
) -> Result<(), Malformed> {
    let mut groups = form.groups.iter().cycle().take(count.saturating_mul(form.groups.len()));
    groups.try_for_each(|group| push(group, words, |words| value::read_full(input, &group.kind, words)))
}

/// Writes one element as the groups in which it differs from `old`, if any.
pub(super) fn write_change(out: &mut Sink<'_>, form: &RowFormat, new: &[u32], old: &[u32], against: Against) {
    let pairs = values(form, new).zip(values(form, old)).map(|((group, new), (_, old))| (group, new, old));
    let changed = pairs.clone().filter(|(_, new, old)| new != old).count();
    out.bits.put_bool(changed > 0);
    if changed > 0 {
        let mut picks = PickWriter::new(out.bits, changed, form.groups.len());
        for (group, new, old) in pairs {
            if picks.next(out.bits, new != old) {
                value::write_change(out, &group.kind, new, old, against);
            }
        }
    }
}

/// Appends to `words` one element that was written against `old`.
pub(super) fn read_change(
    input: &mut Source<'_, '_>,
    form: &RowFormat,
    old: &[u32],
    against: Against,
    words: &mut Words,
) -> Result<(), Malformed> {
    if !input.bits.get_bool()? {
        words.extend_from_slice(old);
        return Ok(());
    }
    let mut picks = PickReader::new(input.bits, form.groups.len())?;
    values(form, old).try_for_each(|(group, old)| {
        push(group, words, |words| {
            if picks.next(input.bits)? {
                return value::read_change(input, &group.kind, old, against, words);
            }
            words.extend_from_slice(old);
            Ok(())
        })
    })
}
