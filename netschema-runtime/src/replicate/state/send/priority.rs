//! Chooses what to send when not everything fits: the objects whose weight has added up the most while they waited.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::block_mask::BlockMask;
use super::lifecycle::{Due, Pending};
use super::output::Output;
use super::packer::Packer;
use crate::base::ids::Slot;
use crate::base::mask::{Block, Mask};

/// The share of the room that a selection is sized for. A selection is written by slot and not by priority, so it should
/// fit whole.
const FILL: f32 = 0.8;

/// The objects of one block that are waiting, with the priority that each has accumulated.
#[derive(Debug)]
struct Waiting {
    objects: Mask,
    priorities: Box<[f32; Block::SLOTS]>,
}

#[derive(Clone, Copy, Debug)]
struct Candidate {
    /// The bits of a positive float, which sort as the float does.
    priority: u32,
    slot: Slot,
}

impl Candidate {
    /// Sorts the highest priority first.
    fn rank(&self) -> impl Ord + use<> {
        (Reverse(self.priority), self.slot)
    }
}

/// Memory for choosing, which one thread uses for all its clients.
#[derive(Debug, Default)]
pub(super) struct Candidates {
    all: Vec<Candidate>,
    selected: Vec<BlockMask>,
}

/// The accumulated priorities of what one client is waiting for.
#[derive(Debug)]
pub(crate) struct PriorityAccumulator {
    waiting: FxHashMap<Block, Waiting>,
    /// Whether something was left over in the last tick.
    is_short: bool,
    /// The object with the highest priority in the last tick, if it was left over.
    passed_over: Option<Slot>,
    /// A running mean.
    bytes_per_object: f32,
}

impl Default for PriorityAccumulator {
    fn default() -> Self {
        // A join is likely to be short of room, and should start with what is nearest.
        Self { waiting: FxHashMap::default(), is_short: true, passed_over: None, bytes_per_object: 16.0 }
    }
}

impl PriorityAccumulator {
    /// Whether `count` objects are likely to fit in `bytes`, so that they need not be ranked.
    #[inline]
    pub(super) fn expects_to_fit(&self, count: usize, bytes: usize) -> bool {
        !self.is_short && count as f32 * self.bytes_per_object < FILL * bytes as f32
    }

    /// Learns what came of writing `count` objects without ranking them.
    #[inline]
    pub(super) fn on_unranked(&mut self, count: usize, unsent: usize, bytes: usize) {
        self.is_short = unsent > 0;
        self.learn(count.saturating_sub(unsent), bytes);
    }

    fn learn(&mut self, objects: usize, bytes: usize) {
        if objects > 0 {
            let (mean, trust) = (bytes as f32 / objects as f32, objects as f32 / (objects as f32 + 8.0));
            self.bytes_per_object += trust * (mean.max(0.25) - self.bytes_per_object);
        }
    }

    /// Writes as much of `due` as fits, highest priority first. All of it must be in the state table.
    pub(super) fn write_ranked(
        &mut self,
        due: &[BlockMask],
        weigh: impl Fn(Slot) -> f32,
        Candidates { all, selected }: &mut Candidates,
        packer: &mut Packer,
        output: &mut Output<'_, '_>,
    ) {
        self.accumulate(due, weigh, output, all);
        let highest = all.iter().min_by_key(|candidate| candidate.rank()).map(|candidate| candidate.slot);
        // An object that the order within a selection has let down is sent alone, so that nothing starves.
        let (mut goes_alone, mut least, mut rest) = (highest == self.passed_over, 1, &mut all[..]);
        while !rest.is_empty() && output.packets.has_room() {
            let fitting = (FILL * output.packets.allowance() as f32 / self.bytes_per_object) as usize;
            let size = if std::mem::take(&mut goes_alone) { 1 } else { fitting.max(least).min(rest.len()) };
            rest.select_nth_unstable_by_key(size - 1, Candidate::rank);
            let chosen;
            (chosen, rest) = rest.split_at_mut(size);
            chosen.sort_unstable_by_key(|candidate| candidate.slot);
            selected.clear();
            chosen.iter().for_each(|candidate| BlockMask::of(candidate.slot).append_to(selected));

            let before = output.bytes();
            packer.write_individual(selected, output);
            let sent = size - output.count_unsent(selected);
            self.learn(sent, output.bytes().wrapping_sub(before));
            // Selections grow, or a long list of objects that cannot go now would take quadratic time.
            least = if sent < size { 2 * size } else { least + 1 };
        }
        self.is_short = output.count_unsent(due) > 0;
        self.passed_over = highest.filter(|&slot| !output.sent.contains(slot));
        self.waiting.retain(|&block, waiting| {
            // An object that was due need not be looked up. One that waits for its turn keeps its priority.
            waiting.objects -= output.sent.in_block(block);
            if !(waiting.objects - BlockMask::find(due, block)).is_empty() {
                waiting.objects &= output.sender.select(block, |state| state.due() != Due::Never);
            }
            self.is_short || !waiting.objects.is_empty()
        });
    }

    fn accumulate(
        &mut self,
        due: &[BlockMask],
        weigh: impl Fn(Slot) -> f32,
        output: &Output<'_, '_>,
        candidates: &mut Vec<Candidate>,
    ) {
        candidates.clear();
        for &BlockMask { block, objects } in due {
            let waiting = self
                .waiting
                .entry(block)
                .or_insert_with(|| Waiting { objects: Mask::NONE, priorities: Box::new([0.0; Block::SLOTS]) });
            // An object whose update was lost gets its place in the queue back.
            waiting.objects |= objects & output.sender.select(block, |state| state.pending() == Pending::Lost);
            for slot in block.slots(objects) {
                let priority = &mut waiting.priorities[slot.place()];
                *priority = weigh(slot) + if waiting.objects.intersects(slot.mask()) { *priority } else { 0.0 };
                candidates.push(Candidate { priority: priority.to_bits(), slot });
            }
            waiting.objects |= objects;
        }
    }
}
