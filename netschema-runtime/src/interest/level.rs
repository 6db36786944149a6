//! Ranks the objects in a client's view into levels.

use netschema_layout::Level;

use super::prefilter::RankPrefilter;
use super::priority::{Priorities, Scale, Weigher};
use crate::base::ids::ClientIndex;
use crate::base::ids::Slot;
use crate::base::mask::{Block, Marks, Mask, SlotSet};
use crate::replicate::state::Period;
use crate::replicate::state::period_of;

/// How many objects each client has at each level, and how often those are updated.
///
/// The objects with the most [weight](crate::Priorities) are in the foreground, the next in the midground and the rest
/// in the background. A client's own objects are in the foreground besides, and linked objects take the level of what
/// they follow.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Levels {
    counts: [usize; 2],
    rates: [f32; 3],
    rank_every: u32,
    stickiness: f32,
}

impl Levels {
    /// So many objects in the foreground and in the midground. All are updated on every tick until rates are given.
    pub fn new(foreground: usize, midground: usize) -> Self {
        Self { counts: [foreground, midground], rates: [f32::INFINITY; 3], rank_every: 8, stickiness: 1.1 }
    }

    /// The most updates a second for the objects at `level`. Less than one a minute counts as that.
    pub fn rate(mut self, level: Level, updates_per_second: f32) -> Self {
        self.rates[level as usize] = updates_per_second.max(1.0 / 60.0);
        self
    }

    /// How many ticks pass between two rankings for one client. Default: 8.
    pub fn rank_every(self, ticks: u32) -> Self {
        Self { rank_every: ticks.max(1), ..self }
    }

    /// How many times an object's weight must be that of another to take its place, so that two on a boundary do not
    /// keep swapping. Default: 1.1.
    pub fn stickiness(self, factor: f32) -> Self {
        Self { stickiness: factor.max(1.0), ..self }
    }

    pub(crate) fn periods(&self, tick_rate: u32) -> [Period; 3] {
        self.rates.map(|rate| period_of(rate, tick_rate))
    }
}

/// One client's levels.
#[derive(Debug, Default)]
pub(crate) struct Ranks {
    /// The objects in the foreground, and those in the foreground or the midground.
    within: [SlotSet; 2],
    /// The least weight in each at the last ranking, or 0 if there was room. `None` before the first.
    floors: Option<[f32; 2]>,
    /// Whether anything has changed that could change the ranking.
    pub is_stale: bool,
}

impl Ranks {
    pub(crate) fn prefetch(&self) {
        self.within.iter().for_each(SlotSet::prefetch);
    }

    pub(crate) fn forget(&mut self, block: Block, objects: Mask) {
        self.within.iter_mut().for_each(|set| set.remove(block, objects));
        self.is_stale |= self.floors.is_some() && !objects.is_empty();
    }
}

#[derive(Clone, Copy, Debug)]
struct Candidate {
    weight: f32,
    /// The bits of its weight with the bonus for being in the level at stake, above its slot. Higher is better.
    score: u64,
    slot: Slot,
}

/// The levels and weights of all clients.
#[derive(Debug, Default)]
pub(crate) struct Ranking {
    levels: Option<Levels>,
    pub(super) scale: Scale,
    /// Whether an object's priority was set in this tick.
    reweighted: bool,
}

/// Memory for ranking.
#[derive(Debug, Default)]
pub(crate) struct Contest {
    candidates: Vec<Candidate>,
    /// Empty between rankings.
    chosen: SlotSet,
}

impl Contest {
    /// Whether ranking the candidates beside `settled` objects gives what ranking all objects would.
    fn bears_out(&self, prefilter: RankPrefilter, settled: usize, [inner, outer]: [usize; 2], stickiness: f32) -> bool {
        let reaching = |weight: f32| self.candidates.iter().filter(|candidate| candidate.weight >= weight).count();
        // One more than could beat a settled object is chosen too, so that the least weight is a candidate's.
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
        let mut scale = Scale::default();
        scale.rules = priorities;
        Self { levels, scale, reweighted: false }
    }

    pub(crate) fn add_object(&mut self, slot: Slot, priority: f32) {
        self.scale.set_priority(slot, priority);
    }

    pub(crate) fn set_priority(&mut self, slot: Slot, priority: f32) {
        self.scale.set_priority(slot, priority);
        self.reweighted = true;
    }

    pub(crate) fn finish_tick(&mut self) {
        self.reweighted = false;
    }

    #[inline]
    pub(crate) fn has_levels(&self) -> bool {
        self.levels.is_some()
    }

    /// Whether weights may have changed other than by movement. A game's prioritizer is consulted when they have.
    pub(crate) fn has_new_priorities(&self) -> bool {
        self.reweighted
    }

    /// Splits some objects that a client sees by their level.
    #[inline]
    pub(crate) fn levels_of(&self, ranks: &Ranks, block: Block, objects: Mask, owned: Mask) -> [(Level, Mask); 3] {
        let [near, nearer] = match self.levels {
            Some(_) => [1, 0].map(|level| objects & (ranks.within[level].in_block(block) | owned)),
            None => [objects; 2],
        };
        [(Level::Foreground, nearer), (Level::Midground, near - nearer), (Level::Background, objects - near)]
    }

    /// Finds a level for `arrivals` by the last ranking. Fails if it is time for a new one.
    #[inline]
    pub(crate) fn place(
        &self,
        ranks: &mut Ranks,
        weigher: &Weigher<'_>,
        arrivals: &[(Block, Mask)],
        index: ClientIndex,
    ) -> bool {
        let Some(levels) = self.levels else { return true };
        let is_turn = (weigher.store.tick().0 + index.0 as u64).is_multiple_of(levels.rank_every.into());
        // While the foreground has room, any number could arrive in it, so they are counted.
        let has_room = |floors: &[f32; 2]| floors[0] == 0.0 && arrivals.iter().any(|(_, objects)| !objects.is_empty());
        let Some(floors) = ranks.floors.filter(|floors| !is_turn && !has_room(floors)) else { return false };
        for slot in arrivals.iter().flat_map(|&(block, objects)| block.slots(objects)) {
            let weight = self.scale.weigh(weigher, slot);
            for (set, floor) in ranks.within.iter_mut().zip(floors) {
                set.set(slot, weight > floor * levels.stickiness);
            }
        }
        true
    }

    /// Ranks the objects in a client's `view`, and marks those whose level changes.
    pub(crate) fn rank(
        &self,
        ranks: &mut Ranks,
        weigher: &Weigher<'_>,
        view: &SlotSet,
        contest: &mut Contest,
        touched: &mut Marks,
    ) {
        let Some(levels) = self.levels else { return };
        let counts = [levels.counts[0], levels.counts[0].saturating_add(levels.counts[1])];
        let prefilter = ranks.floors.filter(|floors| floors[1] > 0.0 && floors[0].is_finite()).map(|[inner, outer]| {
            RankPrefilter {
                floor: outer * Self::SEARCH[1],
                sure: outer / Self::SEARCH[1] * levels.stickiness,
                top: inner * Self::SEARCH[0],
            }
        });
        let sifted = prefilter.and_then(|prefilter| {
            let settled = self.gather(ranks, weigher, view, prefilter, contest);
            contest.bears_out(prefilter, settled, counts, levels.stickiness).then_some(settled)
        });
        let settled = sifted.unwrap_or_else(|| self.gather(ranks, weigher, view, RankPrefilter::OPEN, contest));

        let (Contest { candidates, chosen }, mut floors) = (contest, [0.0; 2]);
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
                floors[level] = candidates.iter().fold(f32::INFINITY, |least, candidate| least.min(candidate.weight));
            }
            candidates
                .iter()
                .for_each(|candidate| *chosen.in_block_mut(candidate.slot.block()) |= candidate.slot.mask());
            for (block, _) in view.iter() {
                let (before, now) = (within.in_block(block), std::mem::take(chosen.in_block_mut(block)));
                if before != now {
                    *within.in_block_mut(block) = now;
                    touched.insert_all(block, (before - now) | (now - before));
                }
            }
        }
        (ranks.floors, ranks.is_stale) = (Some(floors), false);
    }

    /// Lists the candidates that `prefilter` leaves. Those that it takes to be in the midground are chosen, and counted.
    fn gather(
        &self,
        ranks: &Ranks,
        weigher: &Weigher<'_>,
        view: &SlotSet,
        prefilter: RankPrefilter,
        contest: &mut Contest,
    ) -> usize {
        let (Contest { candidates, chosen }, mut settled) = (contest, 0);
        let mesh = self.scale.mesh(weigher, prefilter);
        candidates.clear();
        for (block, objects) in view.iter() {
            let (objects, within) =
                (objects - weigher.owned.in_block(block), ranks.within.each_ref().map(|set| set.in_block(block)));
            let found = |slot, weight| candidates.push(Candidate { weight, score: 0, slot });
            let between = self.scale.weigh_block(weigher, block, objects, (prefilter, mesh.as_ref()), within, found);
            *chosen.in_block_mut(block) = between;
            settled += between.len();
        }
        settled
    }
}
