//! Test hooks that age a new store as years of running would.

use std::cmp::Reverse;

use super::Store;
use super::slots::Slots;
use crate::Tick;
use crate::base::ids::Slot;

pub(crate) fn start_at(store: &mut Store, tick: Tick) {
    store.tick = tick;
}

/// Makes each of the first `count` slots look as if it had been used `generation` times.
pub(crate) fn wear_slots(store: &mut Store, count: u32, generation: u32) {
    let free = (0..count).map(|slot| Reverse(Slot(slot))).collect();
    store.slots = Slots { generations: vec![generation; count as usize], free };
}
