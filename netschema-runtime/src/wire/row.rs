//! One object's lanes, against the two versions of them that the receiver is known to have.

use super::picks::{PickReader, PickWriter};
use super::value::{self, Sink, Source, Words};
use super::{BitReader, BitWriter, Malformed, motion};
use crate::form::{Group, GroupKind, Motion, Numbers};
use crate::heap::{Blob, Handle, Row};
use crate::view::View;

/// An object as of two acknowledged ticks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Baseline<'a> {
    pub newer: Row<'a>,
    /// The handles in these lanes mean nothing.
    pub older: &'a [u32],
    /// The ticks from `newer` to now, at most 1,024. Zero for a spawn, whose baselines are the form's defaults.
    pub ahead: u32,
    /// The ticks from `older` to `newer`, at most 1,024. Zero if no velocity is known.
    pub span: u32,
}

impl Baseline<'_> {
    /// The group's numbers, if they have a velocity.
    #[inline]
    fn moving<'g>(&self, group: &'g Group) -> Option<&'g Numbers> {
        let GroupKind::Numbers(numbers) = &group.kind else { return None };
        let predictable = numbers.motion != Motion::Label && self.ahead != 0 && self.span != 0;
        (predictable && self.newer.lanes[group.lanes()] != self.older[group.lanes()]).then_some(numbers)
    }

    /// The groups in `view` that have no velocity.
    fn still<'g>(&self, groups: &'g [Group], view: View) -> impl Iterator<Item = &'g Group> + Clone {
        groups.iter().filter(move |group| view.includes(group.reach) && self.moving(group).is_none())
    }
}

/// Writes the groups of `now` that are in `view`. `tokens` gives the id of each token that is written, if it has one.
pub(crate) fn write_row(
    out: &mut BitWriter,
    groups: &[Group],
    view: View,
    now: Row<'_>,
    base: &Baseline<'_>,
    tokens: &mut impl FnMut(&[u32]) -> Option<u32>,
) {
    let differs = |group: &&Group| {
        let (new, old) = (words(now, group), words(base.newer, group));
        !std::ptr::eq(new, old) && new != old
    };
    let still = base.still(groups, view);
    let changed = still.clone().filter(differs).count();
    if changed == 0 {
        out.put(1, 1);
    } else {
        out.put(2, 2);
        let mut picks = PickWriter::new(out, changed, still.clone().count());
        let out = &mut Sink { bits: out, tokens };
        for group in still {
            if picks.next(out.bits, differs(&group)) {
                value::write_change(out, &group.kind, words(now, group), words(base.newer, group));
            }
        }
    }
    for group in groups.iter().filter(|group| view.includes(group.reach)) {
        if let Some(numbers) = base.moving(group) {
            let versions = [now.lanes, base.newer.lanes, base.older].map(|lanes| &lanes[group.lanes()]);
            motion::write(out, numbers, versions, base.ahead, base.span);
        }
    }
}

/// Reads a row into `lanes`, which start as a copy of `base.newer.lanes`. A sequence that changed keeps its handle, and
/// is pushed to `blobs` with the index of its lane. After an error, both hold part of the row.
pub(crate) fn read_row(
    input: &mut BitReader<'_>,
    groups: &[Group],
    view: View,
    base: &Baseline<'_>,
    lanes: &mut [u32],
    blobs: &mut Vec<(u32, Blob)>,
    tokens: &impl Fn(u32) -> Option<Blob>,
) -> Result<(), Malformed> {
    if !input.get_bool()? {
        if !input.get_bool()? {
            return Err(Malformed("an escape in place of a row"));
        }
        let still = base.still(groups, view);
        let mut picks = PickReader::new(input, still.clone().count())?;
        let input = &mut Source { bits: input, tokens };
        for group in still {
            if picks.next(input.bits)? {
                let mut new = Words::new();
                value::read_change(input, &group.kind, words(base.newer, group), &mut new)?;
                match group.kind {
                    GroupKind::Sequence(_) => blobs.push((group.offset, new[..].into())),
                    _ => lanes[group.lanes()].copy_from_slice(&new),
                }
            }
        }
    }
    for group in groups.iter().filter(|group| view.includes(group.reach)) {
        if let Some(numbers) = base.moving(group) {
            motion::read(input, numbers, &mut lanes[group.lanes()], &base.older[group.lanes()], base.ahead, base.span)?;
        }
    }
    Ok(())
}

/// Writes a prefix with which no row begins.
pub(crate) fn write_escape(out: &mut BitWriter) {
    out.put(0, 2);
}

/// Whether an escape comes next, in which case it is consumed.
#[inline]
pub(crate) fn read_escape(input: &mut BitReader<'_>) -> Result<bool, Malformed> {
    let present = input.peek() & 3 == 0;
    if present {
        input.skip(2)?;
    }
    Ok(present)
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
