//! The inner loops of a tick, which copy deltas into a packet.
//!
//! What is written must not depend on how the deltas lie in the cache, since each thread has its own.

use std::ops::Range;

use super::block_mask::BlockMask;
use super::encode_cache::{CacheEntry, EncodeCache, Part};
use crate::base::bits::BitWriter;
use crate::base::mask::{Block, Mask};
use crate::replicate::state::format::{Gaps, Step};

/// From so many objects and stretches on, a block's mask takes about as few bits as the steps would, and less time.
const MIN_MASKED_OBJECTS: usize = 40;
const MIN_MASKED_STRETCHES: usize = 4;

/// How far a list of parts has been copied.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    pub part: usize,
    /// What is left of that part.
    pub left: Mask,
}

/// Copies as many objects as fit before `end_bits`, but with `at_least_one`, the first in any case. Objects that only
/// end have no `deltas`.
pub(super) fn copy(
    out: &mut BitWriter,
    end_bits: usize,
    gaps: &mut Gaps,
    parts: &[Part],
    deltas: Option<&EncodeCache>,
    at_least_one: bool,
) -> Cursor {
    let mut last_bits = end_bits.saturating_sub(Gaps::MAX_BITS);
    if let Some((part, first)) =
        parts.first().filter(|_| at_least_one).and_then(|part| Some(part).zip(part.objects.first()))
    {
        let delta_bits = deltas.map_or(0, |deltas| deltas.entry(part.entry).span(first).len());
        last_bits = last_bits.max(out.len() + delta_bits);
    }
    let mut part = 0;
    while let Some(&Part { mut objects, .. }) = parts.get(part) {
        if let Some(deltas) = deltas.filter(|_| !objects.has_stretch()) {
            let cursor = copy_scattered(out, last_bits, gaps, &parts[part..], deltas);
            (part, objects) = (part + cursor.part, cursor.left);
        }
        let Some(&Part { block, entry, .. }) = parts.get(part) else { break };
        let deltas = deltas.map(|deltas| (deltas.entry(entry), deltas.bits()));
        let wanted = BlockMask { block, objects };
        if !deltas.is_some_and(|(deltas, bits)| copy_masked(out, last_bits, gaps, wanted, deltas, bits)) {
            let left = copy_stretches(out, last_bits, gaps, wanted, deltas);
            if !left.is_empty() {
                return Cursor { part, left };
            }
        }
        part += 1;
    }
    Cursor { part, left: Mask::NONE }
}

/// Copies the deltas of all parts, with no slots between them. Fails if they do not end by `end_bits`.
#[inline(never)]
pub(super) fn copy_deltas(out: &mut BitWriter, end_bits: usize, parts: &[Part], cache: &EncodeCache) -> bool {
    parts.iter().all(|part| {
        let entry = cache.entry(part.entry);
        for place in part.objects.places() {
            put_one(out, Step { bits: 0, len: 0 }, entry, place, cache.bits());
        }
        out.len() <= end_bits
    })
}

/// Copies most of a block under one mask, if that is shorter than steps would be and all of it fits. Says whether it did.
#[inline]
fn copy_masked(
    out: &mut BitWriter,
    last_bits: usize,
    gaps: &mut Gaps,
    BlockMask { block, objects }: BlockMask,
    deltas: &CacheEntry,
    bits: &BitWriter,
) -> bool {
    let starts = objects - Mask(objects.0 << 1);
    let is_worthwhile = objects.len() >= MIN_MASKED_OBJECTS && starts.len() >= MIN_MASKED_STRETCHES;
    let room = last_bits.saturating_sub(out.len() + Gaps::MAX_BITS + Block::SLOTS);
    let Some(first) = objects.first().filter(|_| is_worthwhile && deltas.fit(objects, room)) else { return false };
    put_one(out, gaps.step_to(block.slot(first), 1), deltas, first, bits);
    let rest = objects - Mask::at(first);
    gaps.write_mask(out, rest);
    rest.stretches().for_each(|(first, count)| deltas.copy(out, bits, first, count));
    true
}

/// Copies neighbours together, and returns the objects from the first that does not end by `last_bits`.
#[inline]
fn copy_stretches(
    out: &mut BitWriter,
    last_bits: usize,
    gaps: &mut Gaps,
    BlockMask { block, objects: mut left }: BlockMask,
    deltas: Option<(&CacheEntry, &BitWriter)>,
) -> Mask {
    while let Some(mut first) = left.first() {
        let Some(room) = last_bits.checked_sub(out.len()) else { break };
        let most = left.stretch_from(first);
        // A stretch that starts after a gap takes a second step.
        let fitting = |most, room| deltas.map_or(most, |(deltas, _)| deltas.fitting(first, most, room));
        let mut count = room.checked_sub(Gaps::MAX_BITS).map_or(0, |room| fitting(most, room));
        if count == 0 {
            count = fitting(1, room);
        }
        if count == 0 {
            break;
        }
        left -= Mask::stretch(first, count);
        if !gaps.adjoins(block.slot(first)) {
            let step = gaps.step_to(block.slot(first), 1);
            match deltas {
                Some((deltas, bits)) => put_one(out, step, deltas, first, bits),
                None => out.put(step.bits, step.len),
            }
            (first, count) = (first + 1, count - 1);
        }
        if count > 0 {
            gaps.write(out, block.slot(first), count);
            if let Some((deltas, bits)) = deltas {
                deltas.copy(out, bits, first, count);
            }
        }
    }
    left
}

#[inline(always)]
fn put_one(out: &mut BitWriter, step: Step, deltas: &CacheEntry, place: usize, bits: &BitWriter) {
    let short = deltas.short(place);
    if step.len + short.len() <= 64 {
        out.put(step.bits | short.bits() << step.len, step.len + short.len());
    } else {
        put_long(out, step, deltas.span(place), bits);
    }
}

#[inline(never)]
fn put_long(out: &mut BitWriter, step: Step, delta: Range<usize>, bits: &BitWriter) {
    out.put(step.bits, step.len);
    out.append(bits, delta);
}

/// Copies objects one by one, up to a part with a stretch, an object with a long delta, or nearly `last_bits`.
///
/// A crowd's tick spends more time here than anywhere, so this calls nothing and keeps all in registers.
#[inline(never)]
fn copy_scattered(
    out: &mut BitWriter,
    last_bits: usize,
    gaps: &mut Gaps,
    parts: &[Part],
    deltas: &EncodeCache,
) -> Cursor {
    let (mut burst, mut steps) = (out.burst(last_bits), *gaps);
    let mut cursor = Cursor { part: parts.len(), left: Mask::NONE };
    'parts: for (index, &Part { block, objects: mut left, entry }) in parts.iter().enumerate() {
        let (deltas, is_scattered) = (deltas.entry(entry), !left.has_stretch());
        while let Some(place) = left.first() {
            let (short, next) = (deltas.short(place), steps.small_step_to(block.slot(place)));
            let is_put = next.filter(|(step, _)| {
                is_scattered && burst.put(step.bits | short.bits() << step.len, step.len + short.len())
            });
            let Some((_, next)) = is_put else {
                cursor = Cursor { part: index, left };
                break 'parts;
            };
            (steps, left) = (next, Mask(left.0 & (left.0 - 1)));
        }
    }
    *gaps = steps;
    cursor
}
