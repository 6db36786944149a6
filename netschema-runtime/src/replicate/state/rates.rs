//! In which ticks an object may be updated.
//!
//! An object with a period of N ticks has a *turn* in every Nth tick. The turn depends on the object's block and not on
//! the client. All clients therefore need the same encoded deltas in the same tick, and the load is spread evenly.

use std::collections::BTreeMap;
use std::num::NonZero;

use crate::base::ids::Slot;
use crate::base::mask::{Block, Mask, SlotSet};
use crate::{Level, Tick};

/// The ticks from one update to the next.
pub(crate) type Period = NonZero<u32>;

/// The shortest period that keeps to `rate` updates a second.
pub(crate) fn period_of(rate: f32, tick_rate: u32) -> Period {
    // Without the slack, a rate that divides the tick rate but has no exact binary form would get the next period.
    NonZero::new((tick_rate as f32 / rate - 1e-3).ceil() as u32).unwrap_or(Period::MIN)
}

#[inline]
fn ticks_since_turn(block: Block, period: Period, tick: Tick) -> u64 {
    // Most objects are updated in every tick, and a division is slow.
    if period == Period::MIN { 0 } else { tick.0.wrapping_add(block.0.into()) % NonZero::<u64>::from(period) }
}

#[inline]
pub(super) fn is_turn(block: Block, period: Period, tick: Tick) -> bool {
    ticks_since_turn(block, period, tick) == 0
}

/// The last turn up to and including `tick`.
#[inline]
pub(crate) fn last_turn(block: Block, period: Period, tick: Tick) -> Option<Tick> {
    tick.0.checked_sub(ticks_since_turn(block, period, tick)).map(Tick)
}

/// The first turn from `tick` on.
#[inline]
pub(crate) fn next_turn(block: Block, period: Period, tick: Tick) -> Tick {
    match ticks_since_turn(block, period, tick) {
        0 => tick,
        since => Tick(tick.0 + u64::from(period.get()) - since),
    }
}

/// The periods of the levels, and of the objects that have a rate of their own. The longer of the two applies.
#[derive(Debug)]
pub(crate) struct UpdateRates {
    levels: [Period; 3],
    /// The objects whose own period is longer than one tick. No set is empty, and no object is in two.
    slow: BTreeMap<Period, SlotSet>,
}

impl UpdateRates {
    pub(crate) fn new(levels: [Period; 3]) -> Self {
        Self { levels, slow: BTreeMap::new() }
    }

    pub(crate) fn levels(&self) -> [Period; 3] {
        self.levels
    }

    /// Sets an object's own period, and returns whether that changed it.
    pub(crate) fn set(&mut self, slot: Slot, period: Period) -> bool {
        let before = self.own_period(slot);
        if before == period {
            return false;
        }
        if let Some(objects) = self.slow.get_mut(&before) {
            objects.set(slot, false);
            if objects.iter().next().is_none() {
                self.slow.remove(&before);
            }
        }
        if period > Period::MIN {
            self.slow.entry(period).or_default().set(slot, true);
        }
        true
    }

    fn own_period(&self, slot: Slot) -> Period {
        self.slow.iter().find(|(_, objects)| objects.contains(slot)).map_or(Period::MIN, |(&period, _)| period)
    }

    /// The ticks from one update of an object at `level` to the next.
    pub(crate) fn period(&self, slot: Slot, level: Level) -> Period {
        self.own_period(slot).max(self.levels[level as usize])
    }

    pub(crate) fn longest_period(&self) -> Period {
        self.periods().max().unwrap_or(Period::MIN)
    }

    /// Every period that an object can have. One may be listed more than once.
    pub(super) fn periods(&self) -> impl Iterator<Item = Period> {
        self.levels.into_iter().chain(self.slow.keys().copied())
    }

    /// The objects of a block that can have `period` for some client.
    pub(super) fn with_period(&self, block: Block, period: Period) -> Mask {
        if self.levels.contains(&period) {
            return Mask::ALL;
        }
        self.slow.get(&period).map_or(Mask::NONE, |objects| objects.in_block(block))
    }

    /// Splits objects of one block by their own period.
    #[inline]
    pub(super) fn split(&self, block: Block, mut objects: Mask, mut found: impl FnMut(Period, Mask)) {
        for (&period, slow) in &self.slow {
            let slow = slow.in_block(block) & objects;
            if !slow.is_empty() {
                objects -= slow;
                found(period, slow);
            }
        }
        if !objects.is_empty() {
            found(Period::MIN, objects);
        }
    }

    /// Which of `objects` have their turn in `tick`, for a client that sees them at `level`.
    #[inline]
    pub(super) fn with_turn(&self, block: Block, objects: Mask, level: Level, tick: Tick) -> Mask {
        let mut due = Mask::NONE;
        self.split(block, objects, |own, objects| {
            if is_turn(block, own.max(self.levels[level as usize]), tick) {
                due |= objects;
            }
        });
        due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_that_no_object_has_is_forgotten() {
        let mut rates = UpdateRates::new([Period::MIN; 3]);
        rates.set(Slot(1), period_of(10.0, 30));
        (2..100).filter_map(Period::new).for_each(|period| _ = rates.set(Slot(70), period));
        assert_eq!(rates.slow.keys().map(|period| period.get()).collect::<Vec<_>>(), [3, 99]);
    }

    #[test]
    fn a_tick_lies_between_its_last_and_next_turns() {
        let (block, period) = (Block(7), period_of(6.0, 30));
        let turns = |tick| (last_turn(block, period, Tick(tick)), next_turn(block, period, Tick(tick)));
        assert_eq!([2, 3, 4].map(turns), [(None, Tick(3)), (Some(Tick(3)), Tick(3)), (Some(Tick(3)), Tick(8))]);
    }
}
