//! Writes one row as a delta against two versions that the receiver is known to have.
//!
//! A group is *moving* if it is a quantity that differs between the two baselines, and otherwise it is *still*. Both
//! ends can tell which, so no bits say so. Every moving group is written first, as its error from the prediction. The
//! still groups that changed follow. They seldom do while something moves, so such a row starts with a marker, and
//! other rows spend no bit on them.

use smallvec::SmallVec;

use super::baseline::Baseline;
use super::change::{read_change, write_change};
use super::full::{Sink, Source, Words};
use super::motion::{Extrapolation, Predictor};
use super::pending::PendingBits;
use super::prefix::MARKER_LEN;
use super::subset::{SubsetReader, SubsetWriter};
use super::unrolled::{NumberGroup, differ, with_numbers};
use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::value::format::{Group, GroupKind};
use crate::value::heap::{Blob, Row};
use crate::value::view::View;

/// The zeros of an escape. A row starts with fewer: at most a marker, and a codeword that does not start with another.
const ESCAPE_LEN: u32 = 2 * MARKER_LEN;

const NO_CODE: Malformed = Malformed("a row starts with no known code");

/// Writes one row. See [`RowCoder::write`].
#[inline]
pub(crate) fn write_row(
    out: &mut BitWriter,
    groups: &[Group],
    view: View,
    now: Row<'_>,
    base: &Baseline<'_>,
    tokens: &mut impl FnMut(&[u32]) -> Option<u32>,
) {
    RowCoder::new(view, base.ahead, base.span).write(out, groups, now, base, tokens, &mut |_, _| {});
}

/// Reads one row. See [`RowCoder::read`].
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
    RowCoder::new(view, base.ahead, base.span).read(input, groups, base, lanes, blobs, tokens)
}

/// Writes and reads the rows that share a view and the ages of their baselines.
#[derive(Clone, Copy)]
pub(crate) struct RowCoder {
    view: View,
    extrapolation: Extrapolation,
}

impl RowCoder {
    /// `ahead` and `span` must be those of every [`Baseline`] that it is used with.
    #[inline]
    pub(crate) fn new(view: View, ahead: u32, span: u32) -> Self {
        Self { view, extrapolation: Extrapolation::new(ahead, span) }
    }

    /// Writes the groups of `now` that are in the view. `tokens` gives the id of each token that is written, if it has
    /// one, and `spent` is told how many bits each group's value takes.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn write(
        &self,
        out: &mut BitWriter,
        groups: &[Group],
        now: Row<'_>,
        base: &Baseline<'_>,
        tokens: &mut impl FnMut(&[u32]) -> Option<u32>,
        spent: &mut impl FnMut(&Group, usize),
    ) {
        let mut predictor = Predictor::new(base, self.extrapolation);
        let (start, mut still, mut changed) = (out.len(), 0, 0);
        let mut pending = PendingBits::new(out);
        let row = &now.lanes[..base.newer.lanes.len()];
        for group in groups.iter().filter(|group| self.view.includes(group.reach)) {
            let is_changed = with_numbers!(group, |lanes| {
                if predictor.is_moving(lanes) {
                    let start = pending.position();
                    predictor.write(&mut pending, lanes, row);
                    spent(group, pending.position() - start);
                    continue;
                }
                differ(lanes.load(row), lanes.load(base.newer.lanes))
            }, else differs(group, now, base.newer));
            still += 1;
            changed += usize::from(is_changed);
        }
        if !predictor.has_begun() {
            // A lone 0 could run on into zeros that read as a marker, so an empty row is the bits 0 and 1.
            if changed == 0 { pending.put(0b10, 2) } else { pending.put(1, 1) }
        }
        pending.flush();
        if changed > 0 {
            if predictor.has_begun() {
                insert_marker(out, start);
            }
            let changed_groups = SubsetWriter::new(out, changed, still);
            self.write_changes(&mut Sink { bits: out, tokens }, changed_groups, groups, now, base, spent);
        }
    }

    /// Writes the still groups that changed.
    #[inline(never)]
    fn write_changes(
        &self,
        out: &mut Sink<'_>,
        mut changed_groups: SubsetWriter,
        groups: &[Group],
        now: Row<'_>,
        base: &Baseline<'_>,
        spent: &mut impl FnMut(&Group, usize),
    ) {
        for group in self.still(groups, base) {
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

    /// Reads a row into `lanes`, which start as a copy of `base.newer.lanes`. A sequence that changed keeps its handle,
    /// and is pushed to `blobs` with the index of its lane. After an error, both hold part of the row.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn read(
        &self,
        input: &mut BitReader<'_>,
        groups: &[Group],
        base: &Baseline<'_>,
        lanes: &mut [u32],
        blobs: &mut Vec<(u32, Blob)>,
        tokens: &impl Fn(u32) -> Option<Blob>,
    ) -> Result<(), Malformed> {
        let is_marked = input.peek().trailing_zeros() >= MARKER_LEN;
        input.skip(MARKER_LEN * u32::from(is_marked))?;
        let (mut predictor, mut still) = (Predictor::new(base, self.extrapolation), 0);
        let lanes = &mut lanes[..base.newer.lanes.len()];
        for group in groups.iter().filter(|group| self.view.includes(group.reach)) {
            with_numbers!(group, |numbers| if predictor.is_moving(numbers) {
                predictor.read(input, numbers, lanes)?;
                continue;
            }, else ());
            still += 1;
        }
        let has_changes = if predictor.has_begun() {
            is_marked
        } else {
            let has_changes = input.get_bool()?;
            if is_marked || !(has_changes || input.get_bool()?) {
                return Err(NO_CODE);
            }
            has_changes
        };
        if has_changes {
            let changed_groups = SubsetReader::new(input, still)?;
            self.read_changes(&mut Source { bits: input, tokens }, changed_groups, groups, base, lanes, blobs)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn read_changes(
        &self,
        input: &mut Source<'_, '_>,
        mut changed_groups: SubsetReader,
        groups: &[Group],
        base: &Baseline<'_>,
        lanes: &mut [u32],
        blobs: &mut Vec<(u32, Blob)>,
    ) -> Result<(), Malformed> {
        for group in self.still(groups, base) {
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

    /// The groups in the view that have no velocity.
    #[inline]
    fn still<'a>(&self, groups: &'a [Group], base: &Baseline<'a>) -> impl Iterator<Item = &'a Group> {
        let (view, predictor) = (self.view, Predictor::new(base, self.extrapolation));
        groups.iter().filter(move |group| {
            view.includes(group.reach) && !with_numbers!(group, |lanes| predictor.is_moving(lanes), else false)
        })
    }
}

/// Puts the marker before the bits from `start` on. Moving them in the few rows that need it is cheaper than looking
/// through the groups of every row twice.
fn insert_marker(out: &mut BitWriter, start: usize) {
    const CHUNK_BITS: usize = 63;
    let end = out.len();
    let mut chunks = SmallVec::<[(u64, u32); 4]>::new();
    let mut at = start;
    while at < end {
        let len = CHUNK_BITS.min(end - at);
        chunks.push((out.get_short(at..at + len), len as u32));
        at += len;
    }
    out.truncate(start);
    out.put(0, MARKER_LEN);
    chunks.iter().for_each(|&(bits, len)| out.put(bits, len));
}

/// Writes a prefix with which no row begins, so that the caller can put something else before a row at no cost to
/// others.
pub(crate) fn write_escape(out: &mut BitWriter) {
    out.put(0, ESCAPE_LEN);
}

/// Whether an escape comes next, in which case it is consumed.
#[inline]
pub(crate) fn read_escape(input: &mut BitReader<'_>) -> Result<bool, Malformed> {
    let present = input.peek().trailing_zeros() >= ESCAPE_LEN;
    if present {
        input.skip(ESCAPE_LEN)?;
    }
    Ok(present)
}

#[inline]
fn differs(group: &Group, now: Row<'_>, before: Row<'_>) -> bool {
    with_numbers!(group, |lanes| differ(lanes.load(now.lanes), lanes.load(before.lanes)), else !now.agrees_with(&before, group))
}
