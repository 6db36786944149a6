//! Whose turn it is, for objects that are not updated on every tick.

use std::num::NonZero;

use netschema_layout::Level;

use crate::Tick;
use crate::base::ids::Slot;
use crate::base::mask::{Block, Mask, SlotSet};
use crate::replicate::state::{Pace, Period, is_turn};
use crate::value::view::LEVELS;

/// The shortest period that keeps to `rate` updates a second.
pub(crate) fn period_of(rate: f32, tick_rate: u32) -> Period {
    // The slack keeps a rate that divides the tick rate, but not in binary, from being rounded to the next period.
    NonZero::new((tick_rate as f32 / rate - 1e-3).ceil() as u32).unwrap_or(Period::MIN)
}

#[derive(Debug)]
pub(crate) struct Pacer {
    pub levels: [Period; 3],
    /// The objects with a rate of their own, by period, longest last. No set is empty.
    slow: Vec<(Period, SlotSet)>,
}

impl Default for Pacer {
    fn default() -> Self {
        Self { levels: [Period::MIN; 3], slow: Vec::new() }
    }
}

impl Pacer {
    pub(crate) fn set(&mut self, slot: Slot, period: Period) {
        if let Some(index) = self.slow.iter().position(|(_, objects)| objects.contains(slot)) {
            let (_, objects) = &mut self.slow[index];
            objects.set(slot, false);
            if objects.iter().next().is_none() {
                self.slow.remove(index);
            }
        }
        if period > Period::MIN {
            let index = self.slow.binary_search_by_key(&period, |(period, _)| *period).unwrap_or_else(|index| {
                self.slow.insert(index, (period, SlotSet::default()));
                index
            });
            self.slow[index].1.set(slot, true);
        }
    }

    pub(crate) fn period(&self, slot: Slot, level: Level) -> Period {
        let own = self.slow.iter().find(|(_, objects)| objects.in_block(slot.block()).intersects(slot.mask()));
        own.map_or(Period::MIN, |&(period, _)| period).max(self.levels[level as usize])
    }

    pub(crate) fn longest_period(&self) -> Period {
        self.levels.into_iter().fold(self.slow.last().map_or(Period::MIN, |&(period, _)| period), Period::max)
    }

    pub(crate) fn at<'a>(&'a self, tick: Tick, memo: &'a mut TurnMemo) -> Turns<'a> {
        Turns { pacer: self, tick, memo }
    }

    fn turn(&self, block: Block, level: Level, tick: Tick) -> Mask {
        let is_due = |period: Period| is_turn(block, period, tick);
        let of_level = self.levels[level as usize];
        let mut turn = if is_due(of_level) { Mask::ALL } else { Mask::NONE };
        for (period, objects) in self.slow.iter().rev().take_while(|(period, _)| *period > of_level) {
            let objects = objects.in_block(block);
            turn = if is_due(*period) { turn | objects } else { turn - objects };
        }
        turn
    }
}

/// Each block's turns, with the tick that they were worked out for, since they are the same for every client.
#[derive(Debug, Default)]
pub(crate) struct TurnMemo(Vec<(Tick, [Mask; 3])>);

pub(crate) struct Turns<'a> {
    pacer: &'a Pacer,
    tick: Tick,
    memo: &'a mut TurnMemo,
}

impl Pace for Turns<'_> {
    #[inline]
    fn turns(&mut self, block: Block) -> [Mask; 3] {
        let TurnMemo(memo) = self.memo;
        if block.index() >= memo.len() {
            memo.resize(block.index() + 1, Default::default());
        }
        let (tick, turns) = &mut memo[block.index()];
        if std::mem::replace(tick, self.tick) != self.tick {
            *turns = LEVELS.map(|level| self.pacer.turn(block, level, self.tick));
        }
        *turns
    }

    #[inline]
    fn irregular(&self, block: Block) -> Mask {
        self.pacer.slow.iter().fold(Mask::NONE, |all, (_, objects)| all | objects.in_block(block))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_that_no_object_has_is_forgotten() {
        let mut pacer = Pacer::default();
        pacer.set(Slot(1), period_of(10.0, 30));
        (2..100).filter_map(Period::new).for_each(|period| pacer.set(Slot(70), period));
        assert_eq!(pacer.slow.iter().map(|(period, _)| period.get()).collect::<Vec<_>>(), [3, 99]);
    }
}
