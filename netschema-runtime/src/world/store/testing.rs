//! A test hook that ages a new store as years of running would.

use super::Store;
use super::slots::Slots;

/// Makes each of the first `count` slots look as if it had been used `generation` times.
pub(crate) fn wear_slots(store: &mut Store, count: u32, generation: u32) {
    store.slots = Slots::worn(count, generation);
}
