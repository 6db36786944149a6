//! Writes one row as a delta against two versions that the receiver is known to have.
//!
//! A group is *moving* if it is a quantity that differs between the two baselines, and otherwise it is *still*. Both
//! ends can tell which, so no bits say so. Every moving group is written first, as its error from the prediction. The
//! still groups that changed follow.

use super::baseline::Baseline;
use super::change::{read_change, write_change};
use super::full::{Sink, Source, Words};
use super::motion::Predictor;
use super::prefix::MAX_LEN;
use super::subset::{SubsetReader, SubsetWriter};
use super::unrolled::{NumberGroup, differ, with_numbers};
use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::value::form::{Group, GroupKind};
use crate::value::heap::{Blob, Row};
use crate::value::view::View;

/// What the pass over a row's moving groups found.
#[derive(Default)]
struct GroupCounts {
    any_moving: bool,
    still: usize,
}

/// Writes the groups of `now` that are in `view`. `tokens` gives the id of each token that is written, if it has one.
#[inline]
pub(crate) fn write_row(
    out: &mut BitWriter,
    groups: &[Group],
    view: View,
    now: Row<'_>,
    base: &Baseline<'_>,
    tokens: &mut impl FnMut(&[u32]) -> Option<u32>,
) {
    write_row_itemized(out, groups, view, now, base, tokens, &mut |_, _| {});
}

/// Like [`write_row`], and also tells `spent` how many bits each group's value takes.
#[inline]
pub(crate) fn write_row_itemized(
    out: &mut BitWriter,
    groups: &[Group],
    view: View,
    now: Row<'_>,
    base: &Baseline<'_>,
    tokens: &mut impl FnMut(&[u32]) -> Option<u32>,
    spent: &mut impl FnMut(&Group, usize),
) {
    let mut predictor = Predictor::new(base);
    let (mut counts, mut changed) = (GroupCounts::default(), 0);
    let row = &now.lanes[..base.newer.lanes.len()];
    for group in groups.iter().filter(|group| view.includes(group.reach)) {
        let is_changed = with_numbers!(group, |lanes| {
            if predictor.is_moving(lanes) {
                let start = out.len();
                predictor.write(out, lanes, row);
                spent(group, out.len() - start);
                counts.any_moving = true;
                continue;
            }
            differ(lanes.load(row), lanes.load(base.newer.lanes))
        }, else differs(group, now, base.newer));
        counts.still += 1;
        changed += usize::from(is_changed);
    }
    match counts {
        // A lone 0 could run on into zeros that read as an escape, so an empty row is the bits 0 and 1.
        GroupCounts { any_moving: false, .. } if changed == 0 => out.put(0b10, 2),
        GroupCounts { still: 0, .. } => {}
        _ => out.put_bool(changed > 0),
    }
    if changed > 0 {
        let changed_groups = SubsetWriter::new(out, changed, counts.still);
        write_changes(&mut Sink { bits: out, tokens }, changed_groups, groups, view, now, base, spent);
    }
}

/// Writes the still groups that changed.
fn write_changes(
    out: &mut Sink<'_>,
    mut changed_groups: SubsetWriter,
    groups: &[Group],
    view: View,
    now: Row<'_>,
    base: &Baseline<'_>,
    spent: &mut impl FnMut(&Group, usize),
) {
    for group in still(groups, view, base) {
        if changed_groups.next(out.bits, differs(group, now, base.newer)) {
            let start = out.bits.len();
            write_change(out, &group.kind, now.words(group), base.newer.words(group), base.against());
            spent(group, out.bits.len() - start);
            if changed_groups.is_done() {
                break;
            }
        }
    }
}

/// Reads a row into `lanes`, which start as a copy of `base.newer.lanes`. A sequence that changed keeps its handle, and
/// is pushed to `blobs` with the index of its lane. After an error, both hold part of the row.
#[inline]
pub(crate) fn read_row(
    input: &mut BitReader<'_>,
    groups: &[Group],
    view: View,
    base: &Baseline<'_>,
    lanes: &mut [u32],
    blobs: &mut Vec<(u32, Blob)>,
    tokens: &impl Fn(u32) -> Option<Blob>,
) -> Result<(), Malformed> {
    let mut predictor = Predictor::new(base);
    let mut counts = GroupCounts::default();
    for group in groups.iter().filter(|group| view.includes(group.reach)) {
        with_numbers!(group, |numbers| if predictor.is_moving(numbers) {
            predictor.read(input, numbers, lanes)?;
            counts.any_moving = true;
            continue;
        }, else ());
        counts.still += 1;
    }
    if counts.any_moving && counts.still == 0 {
        Ok(())
    } else if input.get_bool()? {
        let changed_groups = SubsetReader::new(input, counts.still)?;
        read_changes(&mut Source { bits: input, tokens }, changed_groups, groups, view, base, lanes, blobs)
    } else if counts.any_moving || input.get_bool()? {
        Ok(())
    } else {
        Err(Malformed("a row starts with no known code"))
    }
}

fn read_changes(
    input: &mut Source<'_, '_>,
    mut changed_groups: SubsetReader,
    groups: &[Group],
    view: View,
    base: &Baseline<'_>,
    lanes: &mut [u32],
    blobs: &mut Vec<(u32, Blob)>,
) -> Result<(), Malformed> {
    for group in still(groups, view, base) {
        if changed_groups.next(input.bits)? {
            let mut new = Words::new();
            read_change(input, &group.kind, base.newer.words(group), base.against(), &mut new)?;
            match group.kind {
                GroupKind::Sequence(_) => blobs.push((group.offset, new[..].into())),
                _ => lanes[group.lanes()].copy_from_slice(&new),
            }
            if changed_groups.is_done() {
                break;
            }
        }
    }
    Ok(())
}

/// Writes a prefix with which no row begins, so that the caller can put something else before a row at no cost to
/// others.
pub(crate) fn write_escape(out: &mut BitWriter) {
    out.put(0, MAX_LEN);
}

/// Whether an escape comes next, in which case it is consumed.
#[inline]
pub(crate) fn read_escape(input: &mut BitReader<'_>) -> Result<bool, Malformed> {
    let present = input.peek().trailing_zeros() >= MAX_LEN;
    if present {
        input.skip(MAX_LEN)?;
    }
    Ok(present)
}

/// The groups in `view` that have no velocity.
fn still<'a>(groups: &'a [Group], view: View, base: &Baseline<'a>) -> impl Iterator<Item = &'a Group> {
    let predictor = Predictor::new(base);
    groups.iter().filter(move |group| {
        view.includes(group.reach) && !with_numbers!(group, |lanes| predictor.is_moving(lanes), else false)
    })
}

#[inline]
fn differs(group: &Group, now: Row<'_>, before: Row<'_>) -> bool {
    with_numbers!(group, |lanes| differ(lanes.load(now.lanes), lanes.load(before.lanes)), else !now.agrees_with(&before, group))
}
