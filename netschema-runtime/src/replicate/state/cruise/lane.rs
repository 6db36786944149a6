//! The objects that cruise at one level.

use std::ops::RangeInclusive;

use netschema_layout::Level;

use super::Bulletin;
use crate::Tick;
use crate::base::mask::{Block, Mask, SlotSet};
use crate::base::prefetch::prefetch;
use crate::replicate::state::MAX_AGE;
use crate::replicate::state::run::{Base, Terms};
use crate::replicate::state::sender::Due;
use crate::replicate::state::turn::{Period, is_turn, last_turn};
use crate::value::view::View;
use crate::world::store::Store;

/// Objects that have come from another level.
#[derive(Clone, Copy, Debug)]
struct Shift {
    block: Block,
    /// What is left of a tick of their turn, divided by the period.
    phase: u32,
    objects: Mask,
    /// By this tick they have been sent twice.
    done_at: Tick,
}

#[derive(Debug)]
pub(super) struct Lane {
    pub level: Level,
    period: Period,
    steady: SlotSet,
    steady_len: usize,
    /// By ascending block. Some may have lost their objects.
    shifts: Vec<Shift>,
}

impl Lane {
    pub(super) fn new(level: Level, period: Period) -> Self {
        Self { level, period, steady: SlotSet::default(), steady_len: 0, shifts: Vec::new() }
    }

    /// Any tick and so many after it hold two turns.
    #[inline]
    pub(super) fn two_turns(&self) -> u64 {
        2 * u64::from(self.period.get()) - 1
    }

    /// Whether turns come often enough to serve as baselines.
    #[inline]
    pub(super) fn is_open(&self) -> bool {
        self.two_turns() < MAX_AGE / 2
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.steady_len == 0 && self.shifts.is_empty()
    }

    #[inline]
    pub(super) fn prefetch(&self) {
        if !self.is_empty() {
            self.steady.prefetch();
            prefetch(&self.shifts[..]);
        }
    }

    #[inline]
    fn first_shift(&self, block: Block) -> usize {
        self.shifts.partition_point(|shift| shift.block < block)
    }

    #[inline]
    pub(super) fn in_block(&self, block: Block) -> Mask {
        let shifts = self.shifts[self.first_shift(block)..].iter().take_while(|shift| shift.block == block);
        shifts.fold(self.steady.in_block(block), |all, shift| all | shift.objects)
    }

    pub(super) fn unsent_count(&self, bulletin: &Bulletin) -> usize {
        let steady =
            bulletin.with_news(self.level).map(|block| self.steady.in_block(block) & bulletin.news(self.level, block));
        steady.chain(self.shifts.iter().map(|shift| shift.objects)).map(Mask::len).sum()
    }

    /// The terms of a block's steady objects, while nothing up to `frontier` is in flight.
    #[inline]
    pub(super) fn terms(&self, block: Block, frontier: Tick) -> Terms {
        let (view, newer) = (View::bystander(self.level), last_turn(block, self.period, frontier).unwrap_or_default());
        Terms { view, base: Some(Base { newer, older: Tick(newer.0.saturating_sub(self.period.get().into())), view }) }
    }

    /// Those of shifting objects.
    #[inline]
    pub(super) fn whole_terms(&self) -> Terms {
        Terms { view: View::bystander(self.level), base: None }
    }

    #[inline]
    pub(super) fn add(&mut self, block: Block, objects: Mask) {
        *self.steady.in_block_mut(block) |= objects;
        self.steady_len += objects.len();
    }

    #[inline]
    pub(super) fn shift_in(&mut self, block: Block, objects: Mask, tick: Tick) {
        if !objects.is_empty() {
            let phase = (self.period.get() - block.0 % self.period) % self.period;
            let shift = Shift { block, phase, objects, done_at: Tick(tick.0 + self.two_turns()) };
            self.shifts.insert(self.first_shift(block), shift);
        }
    }

    /// Removes `objects`, and returns those that were steady and those that were shifting.
    #[inline]
    pub(super) fn take(&mut self, block: Block, objects: Mask) -> (Mask, Mask) {
        let (steady, mut shifting) = (self.steady.in_block(block) & objects, Mask::NONE);
        if !steady.is_empty() {
            self.steady.remove(block, steady);
            self.steady_len -= steady.len();
        }
        if steady != objects {
            let first = self.first_shift(block);
            for shift in self.shifts[first..].iter_mut().take_while(|shift| shift.block == block) {
                shifting |= shift.objects & objects;
                shift.objects -= objects;
            }
        }
        (steady, shifting)
    }

    /// Makes steady the shifting objects of which the peer has two turns, and lists those of the rest that are due.
    #[inline]
    pub(super) fn list_shifting(&mut self, frontier: Tick, tick: Tick, list: &mut Vec<Due>) {
        list.clear();
        if self.shifts.is_empty() {
            return;
        }
        let (mut shifts, phase) = (std::mem::take(&mut self.shifts), tick.0 % u64::from(self.period.get()));
        shifts.retain(|&Shift { block, objects, done_at, phase: own }| {
            if done_at <= frontier || objects.is_empty() {
                self.add(block, objects);
                return false;
            }
            if u64::from(own) == phase {
                Due::append(list, block, objects);
            }
            true
        });
        self.shifts = shifts;
    }

    #[inline]
    pub(super) fn list_steady(&self, bulletin: &Bulletin, list: &mut Vec<Due>) {
        let news = if self.steady_len == 0 { &[] } else { bulletin.due(self.level) };
        list.resize(news.len(), Due { block: Block(0), objects: Mask::NONE });
        // Which blocks a client has a share in cannot be predicted, so there is no branch on that.
        let (slots, mut len) = (list.as_mut_slice(), 0);
        for &Due { block, objects } in news {
            let objects = objects & self.steady.in_block(block);
            slots[len] = Due { block, objects };
            len += usize::from(!objects.is_empty());
        }
        list.truncate(len);
    }

    /// Learns that a packet of `tick` with objects from `blocks` was lost, and adds those that must land to `lost`.
    ///
    /// Those are the steady ones that may have been in it, and the shifting ones that are at rest: they would go on being
    /// sent until two turns in a row arrive. The other shifting ones start over.
    pub(super) fn on_lost(&mut self, blocks: RangeInclusive<Block>, tick: Tick, store: &Store, lost: &mut Vec<Due>) {
        let (period, ticks) = (self.period, u64::from(self.period.get()));
        let was_due = |block: Block| blocks.contains(&block) && is_turn(block, period, tick);
        let changed = |block: Block, objects: Mask| {
            objects.filter(|place| {
                store.at(block.slot(place)).is_some_and(|object| object.newest().tick.0 + ticks > tick.0)
            })
        };
        for Shift { block, objects, done_at, .. } in self.shifts.iter_mut().filter(|shift| was_due(shift.block)) {
            *done_at = Tick(tick.0 + 2 * ticks).max(*done_at);
            lost.push(Due { block: *block, objects: *objects - changed(*block, *objects) });
        }
        let due = (blocks.start().0..=blocks.end().0).map(Block).filter(|&block| was_due(block));
        lost.extend(due.map(|block| Due { block, objects: changed(block, self.steady.in_block(block)) }));
        lost.retain(|due| !due.objects.is_empty());
    }
}
