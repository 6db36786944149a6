//! Lists of slots that are written as their difference from an acknowledged list.
//!
//! A client of a large world sees scattered slots, whose gaps take a quarter as many bits as their deltas. Nearly the same
//! objects move from one tick to the next, so the difference is short.

use super::block_mask::BlockMask;
use crate::Tick;
use crate::base::bits::BitWriter;
use crate::base::ids::Slot;
use crate::base::mask::Mask;
use crate::base::prefetch::prefetch;
use crate::replicate::state::format::{Gaps, MAX_LIST_AGE};

/// With fewer separate stretches of slots than this, the gaps take too few bits for a list to pay.
const MIN_STRETCHES: usize = 8;

/// Whether the slots are scattered enough to be worth listing.
#[inline]
pub(super) fn is_scattered(objects: &[BlockMask]) -> bool {
    let mut stretches = 0;
    objects.iter().any(|&BlockMask { objects, .. }| {
        stretches += (objects - Mask(objects.0 << 1)).len();
        stretches >= MIN_STRETCHES
    })
}

/// The slots of the last listed run that a client has acknowledged.
#[derive(Debug, Default)]
pub(super) struct AckedList {
    tick: Option<Tick>,
    objects: Vec<BlockMask>,
}

impl AckedList {
    #[inline]
    pub(super) fn prefetch(&self) {
        prefetch(&self.objects[..]);
    }

    #[inline]
    pub(super) fn set(&mut self, tick: Tick, objects: impl Iterator<Item = BlockMask>) {
        self.tick = Some(tick);
        self.objects.clear();
        self.objects.extend(objects);
    }

    /// Writes the slots of a run whose newer baseline is `newer`, and returns the tick of the list that they refer to.
    pub(super) fn write(
        &self,
        objects: &[BlockMask],
        (newer, now): (Tick, Tick),
        difference: &mut Vec<BlockMask>,
        out: &mut BitWriter,
    ) -> Option<Tick> {
        let reference = self.tick.filter(|&tick| tick <= newer && now.since(tick) <= MAX_LIST_AGE).filter(|_| {
            symmetric_difference(objects, &self.objects, difference);
            // The gaps between fewer slots are longer.
            3 * BlockMask::count(difference) < 2 * BlockMask::count(objects)
        });
        let mut gaps = Gaps::default();
        let slots = if reference.is_some() { difference } else { objects }.iter().flat_map(|item| item.slots());
        slots.for_each(|slot: Slot| gaps.write(out, slot, 1));
        gaps.write_stop(out);
        reference
    }
}

fn symmetric_difference(a: &[BlockMask], mut b: &[BlockMask], difference: &mut Vec<BlockMask>) {
    difference.clear();
    for &item in a {
        let mut objects = item.objects;
        while let Some((&other, rest)) = b.split_first().filter(|(other, _)| other.block <= item.block) {
            match other.block == item.block {
                true => objects = Mask(objects.0 ^ other.objects.0),
                false => difference.push(other),
            }
            b = rest;
        }
        item.with(objects).append_to(difference);
    }
    difference.extend_from_slice(b);
}
