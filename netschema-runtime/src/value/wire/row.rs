//! One object's lanes, against the two versions of them that the receiver is known to have.
//!
//! The groups that were moving come first, all of them. Of the still ones, only those that changed follow.

use super::lanes::{Lanes, differ, with_lanes};
use super::motion::Predictor;
use super::number::Against;
use super::picks::{PickReader, PickWriter};
use super::prefix::MAX_LEN;
use super::value::{self, Sink, Source, Words};
use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::value::form::{Group, GroupKind};
use crate::value::heap::{Blob, Handle, Heap, Row};
use crate::value::view::View;

/// An object as of two acknowledged ticks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Baseline<'a> {
    pub newer: Row<'a>,
    /// Laid out like `newer`'s lanes, as are those being coded. The handles here mean nothing.
    pub older: &'a [u32],
    /// The ticks from `newer` to now. Zero for a spawn, whose baselines are the form's defaults.
    pub ahead: u32,
    /// The ticks from `older` to `newer`. Zero if no velocity is known.
    pub span: u32,
}

impl<'a> Baseline<'a> {
    /// The most that `ahead` and `span` may be.
    pub(crate) const MAX_TICKS: u64 = 1024;

    /// For a row that the receiver has no version of.
    #[inline]
    pub(crate) fn of_defaults(defaults: &'a [u32]) -> Self {
        Self { newer: Row { lanes: defaults, heap: Heap::EMPTY }, older: defaults, ahead: 0, span: 0 }
    }

    fn against(&self) -> Against {
        if self.ahead == 0 { Against::Default } else { Against::Earlier }
    }
}

/// What the pass over a row's moving groups found.
#[derive(Default)]
struct Tally {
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

/// The same, and tells `spent` how many bits each group's value takes.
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
    let (mut tally, mut changed) = (Tally::default(), 0);
    let row = &now.lanes[..base.newer.lanes.len()];
    for group in groups.iter().filter(|group| view.includes(group.reach)) {
        let is_changed = with_lanes!(group, |lanes| {
            if predictor.is_moving(lanes) {
                let start = out.len();
                predictor.write(out, lanes, row);
                spent(group, out.len() - start);
                tally.any_moving = true;
                continue;
            }
            differ(lanes.load(row), lanes.load(base.newer.lanes))
        }, else differs(group, now, base.newer));
        tally.still += 1;
        changed += usize::from(is_changed);
    }
    match tally {
        // Such a row must not start with zeros, as an escape does.
        Tally { any_moving: false, .. } if changed == 0 => out.put(0b10, 2),
        Tally { still: 0, .. } => {}
        _ => out.put_bool(changed > 0),
    }
    if changed > 0 {
        let picks = PickWriter::new(out, changed, tally.still);
        write_changes(&mut Sink { bits: out, tokens }, picks, groups, view, now, base, spent);
    }
}

/// Writes the still groups that changed.
fn write_changes(
    out: &mut Sink<'_>,
    mut picks: PickWriter,
    groups: &[Group],
    view: View,
    now: Row<'_>,
    base: &Baseline<'_>,
    spent: &mut impl FnMut(&Group, usize),
) {
    for group in still(groups, view, base) {
        if picks.next(out.bits, differs(group, now, base.newer)) {
            let start = out.bits.len();
            value::write_change(out, &group.kind, words(now, group), words(base.newer, group), base.against());
            spent(group, out.bits.len() - start);
            if picks.is_done() {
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
    let mut tally = Tally::default();
    for group in groups.iter().filter(|group| view.includes(group.reach)) {
        with_lanes!(group, |numbers| if predictor.is_moving(numbers) {
            predictor.read(input, numbers, lanes)?;
            tally.any_moving = true;
            continue;
        }, else ());
        tally.still += 1;
    }
    if tally.any_moving && tally.still == 0 {
        Ok(())
    } else if input.get_bool()? {
        let picks = PickReader::new(input, tally.still)?;
        read_changes(&mut Source { bits: input, tokens }, picks, groups, view, base, lanes, blobs)
    } else if tally.any_moving || input.get_bool()? {
        Ok(())
    } else {
        Err(Malformed("a row starts with no known code"))
    }
}

fn read_changes(
    input: &mut Source<'_, '_>,
    mut picks: PickReader,
    groups: &[Group],
    view: View,
    base: &Baseline<'_>,
    lanes: &mut [u32],
    blobs: &mut Vec<(u32, Blob)>,
) -> Result<(), Malformed> {
    for group in still(groups, view, base) {
        if picks.next(input.bits)? {
            let mut new = Words::new();
            value::read_change(input, &group.kind, words(base.newer, group), base.against(), &mut new)?;
            match group.kind {
                GroupKind::Sequence(_) => blobs.push((group.offset, new[..].into())),
                _ => lanes[group.lanes()].copy_from_slice(&new),
            }
            if picks.is_done() {
                break;
            }
        }
    }
    Ok(())
}

/// Writes a prefix with which no row begins.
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
        view.includes(group.reach) && !with_lanes!(group, |lanes| predictor.is_moving(lanes), else false)
    })
}

#[inline]
fn differs(group: &Group, now: Row<'_>, before: Row<'_>) -> bool {
    with_lanes!(group, |lanes| differ(lanes.load(now.lanes), lanes.load(before.lanes)), else {
        let (new, old) = (words(now, group), words(before, group));
        !std::ptr::eq(new, old) && new != old
    })
}

/// The group's value in `row`.
#[inline]
fn words<'a>(row: Row<'a>, group: &'a Group) -> &'a [u32] {
    let lanes = &row.lanes[group.lanes()];
    match &group.kind {
        GroupKind::Sequence(sequence) => row.heap.get(Handle(lanes[0])).unwrap_or(&sequence.default),
        _ => lanes,
    }
}
