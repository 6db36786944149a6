//! The inner loops of a tick, which copy codes into a packet.
//!
//! What is written must not depend on how the codes lie in the cache, since each thread has its own.

use std::ops::Range;

use super::codes::{BlockCodes, Codes, Shelf};
use super::gaps::{Gaps, Step};
use super::sender::Due;
use crate::base::bits::BitWriter;
use crate::base::mask::{Block, Mask};

/// From so many objects and stretches on, a block's mask takes about as few bits as the steps would, and less time.
const MIN_MASKED_OBJECTS: usize = 40;
const MIN_MASKED_STRETCHES: usize = 4;

/// Objects of one block, at least one, and where their codes are.
#[derive(Clone, Copy, Debug)]
pub(super) struct Part {
    pub block: Block,
    pub objects: Mask,
    pub shelf: Shelf,
}

impl Part {
    pub(super) fn due(self) -> Due {
        Due { block: self.block, objects: self.objects }
    }
}

/// How far a list of parts has been copied.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    pub part: usize,
    /// What is left of that part.
    pub left: Mask,
}

/// Copies as many objects as fit before `end_bits`, but with `at_least_one`, the first in any case. Objects that only
/// end have no `codes`.
pub(super) fn copy(
    out: &mut BitWriter,
    end_bits: usize,
    gaps: &mut Gaps,
    parts: &[Part],
    codes: Option<&Codes>,
    at_least_one: bool,
) -> Cursor {
    let mut last_bits = end_bits.saturating_sub(Gaps::MAX_BITS);
    if let Some((part, first)) =
        parts.first().filter(|_| at_least_one).and_then(|part| Some(part).zip(part.objects.first()))
    {
        let code_bits = codes.map_or(0, |codes| codes.on(part.shelf).span(first).len());
        last_bits = last_bits.max(out.len() + code_bits);
    }
    let mut part = 0;
    while let Some(&Part { mut objects, .. }) = parts.get(part) {
        if let Some(codes) = codes.filter(|_| !objects.has_stretch()) {
            let cursor = copy_scattered(out, last_bits, gaps, &parts[part..], codes);
            (part, objects) = (part + cursor.part, cursor.left);
        }
        let Some(&Part { block, shelf, .. }) = parts.get(part) else { break };
        let codes = codes.map(|codes| (codes.on(shelf), codes.bits()));
        let due = Due { block, objects };
        if !codes.is_some_and(|(codes, bits)| copy_masked(out, last_bits, gaps, due, codes, bits)) {
            let left = copy_stretches(out, last_bits, gaps, due, codes);
            if !left.is_empty() {
                return Cursor { part, left };
            }
        }
        part += 1;
    }
    Cursor { part, left: Mask::NONE }
}

/// Copies most of a block under one mask, if that is shorter than steps would be and all of it fits. Says whether it did.
#[inline]
fn copy_masked(
    out: &mut BitWriter,
    last_bits: usize,
    gaps: &mut Gaps,
    Due { block, objects }: Due,
    codes: &BlockCodes,
    bits: &BitWriter,
) -> bool {
    let starts = objects - Mask(objects.0 << 1);
    let is_worthwhile = objects.len() >= MIN_MASKED_OBJECTS && starts.len() >= MIN_MASKED_STRETCHES;
    let room = last_bits.saturating_sub(out.len() + Gaps::MAX_BITS + Block::SLOTS);
    let Some(first) = objects.first().filter(|_| is_worthwhile && codes.fit(objects, room)) else { return false };
    put_one(out, gaps.step_to(block.slot(first), 1), codes, first, bits);
    let rest = objects - Mask::at(first);
    gaps.write_mask(out, rest);
    rest.stretches().for_each(|(first, count)| codes.copy(out, bits, first, count));
    true
}

/// Copies neighbours together, and returns the objects from the first that does not end by `last_bits`.
#[inline]
fn copy_stretches(
    out: &mut BitWriter,
    last_bits: usize,
    gaps: &mut Gaps,
    Due { block, objects: mut left }: Due,
    codes: Option<(&BlockCodes, &BitWriter)>,
) -> Mask {
    while let Some(mut first) = left.first() {
        let Some(room) = last_bits.checked_sub(out.len()) else { break };
        let most = left.stretch_from(first);
        // A stretch that starts after a gap takes a second step.
        let fitting = |most, room| codes.map_or(most, |(codes, _)| codes.fitting(first, most, room));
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
            match codes {
                Some((codes, bits)) => put_one(out, step, codes, first, bits),
                None => out.put(step.bits, step.len),
            }
            (first, count) = (first + 1, count - 1);
        }
        if count > 0 {
            gaps.write(out, block.slot(first), count);
            if let Some((codes, bits)) = codes {
                codes.copy(out, bits, first, count);
            }
        }
    }
    left
}

#[inline(always)]
fn put_one(out: &mut BitWriter, step: Step, codes: &BlockCodes, place: usize, bits: &BitWriter) {
    let short = codes.short(place);
    if step.len + short.len() <= 64 {
        out.put(step.bits | short.bits() << step.len, step.len + short.len());
    } else {
        put_long(out, step, codes.span(place), bits);
    }
}

#[inline(never)]
fn put_long(out: &mut BitWriter, step: Step, code: Range<usize>, bits: &BitWriter) {
    out.put(step.bits, step.len);
    out.append(bits, code);
}

/// Copies objects one by one, up to a part with a stretch, an object with a long code, or nearly `last_bits`.
///
/// A crowd's tick spends more time here than anywhere, so this calls nothing and keeps all in registers.
#[inline(never)]
fn copy_scattered(out: &mut BitWriter, last_bits: usize, gaps: &mut Gaps, parts: &[Part], codes: &Codes) -> Cursor {
    let (mut burst, mut steps) = (out.burst(last_bits), *gaps);
    let mut cursor = Cursor { part: parts.len(), left: Mask::NONE };
    'parts: for (index, &Part { block, objects: mut left, shelf }) in parts.iter().enumerate() {
        let (codes, is_scattered) = (codes.on(shelf), !left.has_stretch());
        while let Some(place) = left.first() {
            let (short, next) = (codes.short(place), steps.small_step_to(block.slot(place)));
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
