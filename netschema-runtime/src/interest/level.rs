//! Ranks the objects in a client's view into levels.

use netschema_layout::Level;

use super::prefilter::RankPrefilter;
use super::priority::{Priorities, WeightInputs, Weights};
use crate::base::ids::ClientIndex;
use crate::base::ids::Slot;
use crate::base::mask::{Block, Marks, Mask, SlotSet};
use crate::replicate::state::Period;
use crate::replicate::state::period_of;

/// How many objects each client has at each level, and how often those are updated.
///
/// The objects with the most [weight](crate::Priorities) are in the foreground, the next in the midground and the rest
/// in the background. A client's own objects are always in the foreground, and do not count towards its size. A child
/// has the level of its parent, and a member of a batch that of its leader.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Levels {
    counts: [usize; 2],
    rates: [f32; 3],
    rank_every: u32,
    stickiness: f32,
}

impl Levels {
    /// Levels with these numbers of objects in the foreground and in the midground. Every level is updated on every
    /// tick until you give it a [`rate`](Self::rate).
    pub fn new(foreground: usize, midground: usize) -> Self {
        Self { counts: [foreground, midground], rates: [f32::INFINITY; 3], rank_every: 8, stickiness: 1.1 }
    }

    /// The most updates a second for the objects at `level`. The slowest rate is one update a minute.
    pub fn rate(mut self, level: Level, updates_per_second: f32) -> Self {
        self.rates[level as usize] = updates_per_second.max(1.0 / 60.0);
        self
    }

    /// How many ticks pass between two rankings for one client. Default: 8.
    pub fn rank_every(self, ticks: u32) -> Self {
        Self { rank_every: ticks.max(1), ..self }
    }

    /// How many times an object's weight must be that of another to take its place, so that two objects on a
    /// boundary do not keep swapping. Default: 1.1.
    pub fn stickiness(self, factor: f32) -> Self {
        Self { stickiness: factor.max(1.0), ..self }
    }

    pub(crate) fn periods(&self, tick_rate: u32) -> [Period; 3] {
        self.rates.map(|rate| period_of(rate, tick_rate))
    }
}

/// One client's levels.
#[derive(Debug, Default)]
pub(super) struct Ranks {
    /// The objects in the foreground, and those in the foreground or the midground.
    within: [SlotSet; 2],
    /// The least weight in each of those sets at the last ranking, or 0 if the set had room. `None` before the first.
    cutoffs: Option<[f32; 2]>,
    /// Whether anything has changed that could change the ranking.
    is_stale: bool,
}

impl Ranks {
    #[inline]
    pub(super) fn is_stale(&self) -> bool {
        self.is_stale
    }

    #[inline]
    pub(super) fn mark_stale(&mut self) {
        self.is_stale = true;
    }

    /// The objects of a block that are in the foreground, and those in the foreground or the midground. The
    /// `unranked` objects are in the foreground: the client's own, and the holders of singletons.
    #[inline]
    pub(super) fn within(&self, block: Block, unranked: Mask) -> [Mask; 2] {
        let foreground = self.within[0].in_block(block) | unranked;
        [foreground, foreground | self.within[1].in_block(block)]
    }

    pub(super) fn prefetch(&self) {
        self.within.iter().for_each(SlotSet::prefetch);
    }

    pub(super) fn forget(&mut self, block: Block, objects: Mask) {
        self.within.iter_mut().for_each(|set| set.remove(block, objects));
        self.is_stale |= self.cutoffs.is_some() && !objects.is_empty();
    }
}

#[derive(Clone, Copy, Debug)]
struct Candidate {
    weight: f32,
    /// Higher is better. The upper half has the bits of the weight, times the stickiness if the object is in the level
    /// already. The lower half breaks ties by slot, so that the ranking does not depend on the order of the candidates.
    score: u64,
    slot: Slot,
}

/// The settings from which all clients' levels and weights follow.
#[derive(Debug, Default)]
pub(crate) struct Ranking {
    levels: Option<Levels>,
    weights: Weights,
    /// Whether an object's priority was set in this tick.
    reweighted: bool,
}

/// Memory for ranking.
#[derive(Debug, Default)]
pub(super) struct RankScratch {
    candidates: Vec<Candidate>,
    /// Empty between rankings.
    chosen: SlotSet,
}

impl RankScratch {
    /// Whether the prefilter guessed right: whether ranking only the candidates, with `settled` other objects put in
    /// the midground unweighed, gives what ranking all objects would.
    fn confirms(&self, prefilter: RankPrefilter, settled: usize, [inner, outer]: [usize; 2], stickiness: f32) -> bool {
        let reaching = |weight: f32| self.candidates.iter().filter(|candidate| candidate.weight >= weight).count();
        // The levels must be full without any object under the floor. There must also be room for every candidate that
        // could beat a settled object, and for one more, so that the cutoff is the weight of a candidate.
        settled + reaching(prefilter.floor) >= outer
            && (settled == 0
                || (settled + reaching(prefilter.sure / stickiness) < outer && reaching(prefilter.top) >= inner))
    }
}

impl Ranking {
    /// A ranking first expects each level to end within this factor of the weight that it last ended at. The foreground
    /// has few objects, so its end moves more.
    const SEARCH: [f32; 2] = [0.85, 0.955];

    pub(crate) fn new(levels: Option<Levels>, priorities: Priorities) -> Self {
        Self { levels, weights: Weights::new(priorities), reweighted: false }
    }

    pub(crate) fn add_object(&mut self, slot: Slot, priority: f32) {
        self.weights.set_priority(slot, priority);
    }

    pub(crate) fn set_priority(&mut self, slot: Slot, priority: f32) {
        self.weights.set_priority(slot, priority);
        self.reweighted = true;
    }

    pub(crate) fn finish_tick(&mut self) {
        self.reweighted = false;
    }

    #[inline]
    pub(super) fn has_levels(&self) -> bool {
        self.levels.is_some()
    }

    /// Whether the game has set a priority in this tick.
    pub(super) fn has_new_priorities(&self) -> bool {
        self.reweighted
    }

    #[inline]
    pub(super) fn weigh(&self, inputs: &WeightInputs<'_>, slot: Slot) -> f32 {
        self.weights.weigh(inputs, slot)
    }

    /// Finds a level for `arrivals` by the cutoffs of the last ranking. Returns `false` if it is time for a new
    /// ranking.
    #[inline]
    pub(super) fn place(
        &self,
        ranks: &mut Ranks,
        inputs: &WeightInputs<'_>,
        arrivals: &[(Block, Mask)],
        index: ClientIndex,
    ) -> bool {
        let Some(levels) = self.levels else { return true };
        // Clients are ranked in different ticks, which spreads the cost.
        let is_due = (inputs.store.tick().0 + index.0 as u64).is_multiple_of(levels.rank_every.into());
        // While the foreground has room it has no cutoff, so only a ranking can keep arrivals from overfilling it.
        let has_room =
            |cutoffs: &[f32; 2]| cutoffs[0] == 0.0 && arrivals.iter().any(|(_, objects)| !objects.is_empty());
        let Some(cutoffs) = ranks.cutoffs.filter(|cutoffs| !is_due && !has_room(cutoffs)) else { return false };
        for slot in arrivals.iter().flat_map(|&(block, objects)| block.slots(objects)) {
            let weight = self.weights.weigh(inputs, slot);
            for (set, floor) in ranks.within.iter_mut().zip(cutoffs) {
                set.set(slot, weight > floor * levels.stickiness);
            }
        }
        true
    }

    /// Ranks the objects in a client's `view`, and marks those whose level changes.
    pub(super) fn rank(
        &self,
        ranks: &mut Ranks,
        inputs: &WeightInputs<'_>,
        view: &SlotSet,
        scratch: &mut RankScratch,
        dirty: &mut Marks,
    ) {
        let Some(levels) = self.levels else { return };
        let counts = [levels.counts[0], levels.counts[0].saturating_add(levels.counts[1])];
        let prefilter =
            ranks.cutoffs.filter(|cutoffs| cutoffs[1] > 0.0 && cutoffs[0].is_finite()).map(|[inner, outer]| {
                RankPrefilter {
                    floor: outer * Self::SEARCH[1],
                    sure: outer / Self::SEARCH[1] * levels.stickiness,
                    top: inner * Self::SEARCH[0],
                }
            });
        let prefiltered = prefilter.and_then(|prefilter| {
            let settled = self.gather(ranks, inputs, view, prefilter, scratch);
            scratch.confirms(prefilter, settled, counts, levels.stickiness).then_some(settled)
        });
        let settled = prefiltered.unwrap_or_else(|| self.gather(ranks, inputs, view, RankPrefilter::OPEN, scratch));

        // The wider set is chosen first, and then the foreground from among its candidates.
        let (RankScratch { candidates, chosen }, mut cutoffs) = (scratch, [0.0; 2]);
        for (level, count) in [(1, counts[1] - settled), (0, counts[0])] {
            let within = &mut ranks.within[level];
            if candidates.len() > count {
                for candidate in candidates.iter_mut() {
                    let bonus = if within.contains(candidate.slot) { levels.stickiness } else { 1.0 };
                    candidate.score =
                        u64::from((candidate.weight * bonus).to_bits()) << 32 | u64::from(!candidate.slot.0);
                }
                candidates.select_nth_unstable_by_key(count, |candidate| std::cmp::Reverse(candidate.score));
                candidates.truncate(count);
            }
            if candidates.len() == count {
                cutoffs[level] = candidates.iter().fold(f32::INFINITY, |least, candidate| least.min(candidate.weight));
            }
            candidates
                .iter()
                .for_each(|candidate| *chosen.in_block_mut(candidate.slot.block()) |= candidate.slot.mask());
            for (block, _) in view.iter() {
                let (before, now) = (within.in_block(block), std::mem::take(chosen.in_block_mut(block)));
                if before != now {
                    *within.in_block_mut(block) = now;
                    dirty.insert_all(block, (before - now) | (now - before));
                }
            }
        }
        (ranks.cutoffs, ranks.is_stale) = (Some(cutoffs), false);
    }

    /// Lists the objects that `prefilter` leaves in doubt as candidates. Those that it puts in the midground go into
    /// `chosen`, and their number is returned.
    fn gather(
        &self,
        ranks: &Ranks,
        inputs: &WeightInputs<'_>,
        view: &SlotSet,
        prefilter: RankPrefilter,
        scratch: &mut RankScratch,
    ) -> usize {
        let (RankScratch { candidates, chosen }, mut settled) = (scratch, 0);
        let bounds = self.weights.distance_bounds(inputs, prefilter);
        candidates.clear();
        for (block, objects) in view.iter() {
            let objects = objects - inputs.owned.in_block(block) - inputs.store.holders_in(block);
            let within = ranks.within.each_ref().map(|set| set.in_block(block));
            let found = |slot, weight| candidates.push(Candidate { weight, score: 0, slot });
            let between = self.weights.weigh_block(inputs, block, objects, (prefilter, bounds.as_ref()), within, found);
            *chosen.in_block_mut(block) = between;
            settled += between.len();
        }
        settled
    }
}
