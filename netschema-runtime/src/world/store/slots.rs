//! Hands out object ids.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::NetId;
use crate::base::ids::Slot;

/// Gives the lowest free slot first, which keeps blocks full and the gaps between ids short.
#[derive(Debug, Default)]
pub(super) struct Slots {
    /// How many objects each slot has held.
    generations: Vec<u32>,
    free: BinaryHeap<Reverse<Slot>>,
}

impl Slots {
    /// `count` free slots, each of which has held `generation` objects.
    #[cfg(feature = "__testing")]
    pub(super) fn worn(count: u32, generation: u32) -> Self {
        Self {
            generations: vec![generation; count as usize],
            free: (0..count).map(|slot| Reverse(Slot(slot))).collect(),
        }
    }

    pub(super) fn allocate(&mut self) -> Option<NetId> {
        let slot = match self.free.pop() {
            Some(Reverse(slot)) => slot,
            None if self.generations.len() < Slot::LIMIT as usize => {
                self.generations.push(0);
                Slot(self.generations.len() as u32 - 1)
            }
            None => return None,
        };
        let generation = &mut self.generations[slot.index()];
        *generation += 1;
        Some(NetId { slot, generation: *generation })
    }

    pub(super) fn generations(&self) -> &[u32] {
        &self.generations
    }

    /// How many more objects there is room for.
    pub(super) fn room(&self) -> usize {
        self.free.len() + Slot::LIMIT as usize - self.generations.len()
    }

    /// Takes over another store's generations for the slots that have never been used here. Those that are `taken` stay
    /// out of the free list.
    pub(super) fn continue_from(&mut self, generations: &[u32], taken: impl Fn(Slot) -> bool) {
        for (index, &generation) in generations.iter().enumerate().skip(self.generations.len()) {
            let slot = Slot(index as u32);
            self.generations.push(generation);
            if !taken(slot) {
                self.release(NetId { slot, generation });
            }
        }
    }

    /// Whether an object has, or once had, this id.
    pub(super) fn has_issued(&self, id: NetId) -> bool {
        self.generations.get(id.slot.index()).is_some_and(|&generation| id.generation <= generation)
    }

    /// A slot that has run out of generations is retired, so that no id is ever given twice.
    pub(super) fn release(&mut self, id: NetId) {
        if id.generation < u32::MAX {
            self.free.push(Reverse(id.slot));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_worn_out_slot_is_not_used_again() {
        let mut slots = Slots { generations: vec![u32::MAX - 1], free: [Reverse(Slot(0))].into() };
        let last = slots.allocate().unwrap();
        assert_eq!(last, NetId { slot: Slot(0), generation: u32::MAX });
        slots.release(last);
        assert_eq!(slots.allocate(), Some(NetId { slot: Slot(1), generation: 1 }));
    }

    #[test]
    fn there_are_only_so_many_slots() {
        let mut slots = Slots::default();
        let last = (0..Slot::LIMIT).map(|_| slots.allocate().unwrap()).last().unwrap();
        assert_eq!(slots.allocate(), None);
        slots.release(last);
        assert_eq!(slots.allocate().map(|id| id.slot), Some(last.slot));
    }
}
