//! Finds the ranges in which two lists differ, in time linear in their length.
//!
//! An exact search for the fewest edits, which follows diagonals as Myers' diff does, looks a fixed number of edits
//! ahead. Where it finds little in common, as in a long insertion, hashing finds the nearest place where the lists
//! agree again.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::full::elements_len;
use super::list::{self, List};

/// How many edits one exact search looks ahead. It takes the square of this in steps.
const HORIZON: usize = 32;
/// The horizon after [`MANY_HUNKS`] hunks, when time matters more than the last few bits.
const NEAR_HORIZON: usize = 6;
const MANY_HUNKS: usize = 1024;
/// About what it costs to say where an edit is.
const EDIT_BITS: usize = 16;
/// Two lists that agree in this many bits in a row are unlikely to do so by accident.
const ANCHOR_BITS: usize = 64;
/// The search for a place where the lists agree again looks at this many stretches of the new list in each round.
const PROBES: usize = 128;

/// Some old elements, and the new ones that take their place.
#[derive(Clone, Debug)]
pub(super) struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

impl Hunk {
    /// Whether there is a choice of which new elements to pair with which old ones.
    pub(super) fn is_uneven(&self) -> bool {
        !self.old.is_empty() && !self.new.is_empty() && self.old.len() != self.new.len()
    }

    /// Whether the last elements have more in common than the first.
    pub(super) fn ends_are_more_alike(&self, new: &List<'_>, old: &List<'_>) -> bool {
        let likeness = |a: &[u32], b: &[u32]| {
            let in_place = a.iter().zip(b).filter(|(a, b)| a == b).count();
            in_place + list::common_suffix(a, b)
        };
        likeness(new.get(self.new.end - 1), old.get(self.old.end - 1))
            > likeness(new.get(self.new.start), old.get(self.old.start))
    }
}

/// The hunks that turn `old` into `new`, in order and with equal elements between them.
pub(super) fn hunks(new: &List<'_>, old: &List<'_>) -> Vec<Hunk> {
    let same = old.common_prefix(0..old.len(), new, 0..new.len());
    let tail = old.common_suffix(same..old.len(), new, same..new.len());
    let (mut at, end) = (Point { old: same, new: same }, Point { old: old.len() - tail, new: new.len() - tail });
    let mut search = Search { new, old, end, hunks: Vec::new() };
    if at.old < end.old && at.new < end.new {
        let element_bits = elements_len(new.format(), new.get(same)).max(1);
        while at.old < end.old && at.new < end.new {
            at = search.follow_edits(at, element_bits).unwrap_or_else(|| search.resynchronize(at, element_bits));
        }
    }
    search.replace(at, end);
    search.hunks
}

/// A position in each list.
#[derive(Clone, Copy, PartialEq)]
struct Point {
    old: usize,
    new: usize,
}

/// The farthest that some number of edits gets on one diagonal.
#[derive(Clone, Copy)]
struct Front {
    /// The index of the front that the last edit started from.
    parent: usize,
    /// The point just after that edit.
    edited: Point,
    /// The point after the equal elements that follow that edit.
    reached: Point,
}

struct Search<'a> {
    new: &'a List<'a>,
    old: &'a List<'a>,
    end: Point,
    hunks: Vec<Hunk>,
}

impl Search<'_> {
    /// Takes the path of up to [`HORIZON`] edits that gets farthest, unless it keeps too little to be worth its edits.
    fn follow_edits(&mut self, start: Point, element_bits: usize) -> Option<Point> {
        let horizon = if self.hunks.len() < MANY_HUNKS { HORIZON } else { NEAR_HORIZON };
        // The fronts after `edits` edits start at the square of `edits`, one for each diagonal in `-edits..=edits`.
        let mut fronts = Vec::with_capacity((NEAR_HORIZON + 1).pow(2));
        fronts.push(Some(Front { parent: 0, edited: start, reached: start }));
        let progress = |front: &Option<Front>| front.map(|front| front.reached.old + front.reached.new);
        let mut best = 0;
        for edits in 1..=horizon {
            let previous = (edits - 1).pow(2)..edits.pow(2);
            for diagonal in 0..=2 * edits {
                // The edit is an insertion, a removal or a change. A change wins a tie, because it is listed last.
                let steps = [(0, 0, 1), (2, 1, 0), (1, 1, 1)].into_iter().filter_map(|(behind, old, new)| {
                    let parent = (previous.start + diagonal).checked_sub(behind).filter(|at| previous.contains(at))?;
                    let from = fronts[parent]?.reached;
                    let edited = Point { old: from.old + old, new: from.new + new };
                    (edited.old <= self.end.old && edited.new <= self.end.new).then_some((parent, edited))
                });
                let step = steps.max_by_key(|(_, edited)| edited.old);
                fronts.push(step.map(|(parent, edited)| Front { parent, edited, reached: self.slide(edited) }));
                if progress(&fronts[fronts.len() - 1]) > progress(&fronts[best]) {
                    best = fronts.len() - 1;
                }
            }
            if fronts[best]?.reached == self.end {
                break;
            }
        }

        let parent = |front: &Front| fronts[front.parent].filter(|_| front.parent != 0);
        let path: Vec<_> = std::iter::successors(fronts[best], parent).collect();
        let kept: usize = path.iter().map(|front| front.reached.old - front.edited.old).sum();
        if path[0].reached != self.end && (kept < horizon || kept * element_bits < horizon * EDIT_BITS) {
            return None;
        }
        Some(path.iter().rfold(start, |from, front| {
            self.replace(from, front.edited);
            front.reached
        }))
    }

    /// Replaces everything up to the nearest run of elements that both lists hold, and returns the end of that run.
    fn resynchronize(&mut self, start: Point, element_bits: usize) -> Point {
        let width = ANCHOR_BITS.div_ceil(element_bits).max(2);
        let window = |at: usize, end: usize| (at + width <= end).then(|| at..at + width);
        // The old list is indexed at every `stride`th position. The new one is probed at `stride` positions in a row,
        // which finds any match that covers them. Near the start those stretches leave no gaps. Farther out both lists
        // are sampled more and more thinly, so that lists with nothing in common cost far less than their length. A
        // match that is missed there is short beside all that comes before it.
        let mut seen_old = FxHashMap::default();
        let mut limit = 4 * HORIZON.max(width);
        let (mut indexed, mut stride) = (start.old, width);
        let found = loop {
            let (old_end, end) = (self.end.old.min(start.old + limit), self.end.new.min(start.new + limit));
            let spacing = (end - start.new) / PROBES;
            stride = stride.max(((old_end - start.old) / PROBES).isqrt().min(spacing));
            while let Some(block) = window(indexed, old_end) {
                seen_old.entry(self.old.words(block)).or_insert(indexed);
                indexed += stride;
            }
            let probes = (start.new..end).step_by(spacing.max(stride)).flat_map(|at| at..at + stride);
            let found = probes.map_while(|at| window(at, end)).find_map(|block| {
                seen_old.get(self.new.words(block.clone())).map(|&old| Point { old, new: block.start })
            });
            if found.is_some() || (old_end == self.end.old && end == self.end.new) {
                break found.unwrap_or(self.end);
            }
            limit *= 4;
        };
        let back = self.old.common_suffix(start.old..found.old, self.new, start.new..found.new);
        self.replace(start, Point { old: found.old - back, new: found.new - back });
        self.slide(found)
    }

    /// Passes the equal elements that follow `from`.
    fn slide(&self, from: Point) -> Point {
        let same = self.old.common_prefix(from.old..self.end.old, self.new, from.new..self.end.new);
        Point { old: from.old + same, new: from.new + same }
    }

    fn replace(&mut self, from: Point, to: Point) {
        match self.hunks.last_mut() {
            _ if from == to => {}
            Some(last) if last.old.end == from.old => (last.old.end, last.new.end) = (to.old, to.new),
            _ => self.hunks.push(Hunk { old: from.old..to.old, new: from.new..to.new }),
        }
    }
}
