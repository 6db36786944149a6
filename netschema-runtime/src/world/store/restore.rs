//! What a save needs of a [`Store`] besides its objects: the ids that are used up, and the fields that are switched off.

use super::Store;
use crate::NetId;
use crate::base::ids::Slot;
use crate::protocol::StateId;

/// How many objects each slot has held.
pub(crate) fn generations(store: &Store) -> &[u32] {
    store.slots.generations()
}

/// Whether it has given out no id but those of its holders.
pub(crate) fn is_unused(store: &Store) -> bool {
    generations(store).len() == store.tables.singletons.len()
}

/// How many more objects there is room for.
pub(crate) fn room(store: &Store) -> usize {
    store.slots.room()
}

/// Has an [unused](is_unused) store go on from another's `generations`. The slots that are `taken` are set aside for
/// [`Store::spawn_as`].
pub(crate) fn continue_ids(store: &mut Store, generations: &[u32], taken: impl Fn(Slot) -> bool) {
    store.slots.continue_from(generations, taken);
}

/// Sets a new id aside for [`Store::spawn_as`].
pub(crate) fn reserve_id(store: &mut Store) -> Option<NetId> {
    store.slots.allocate()
}

/// An id that no object has or ever will have.
pub(crate) fn spent_id(store: &mut Store) -> Option<NetId> {
    store.slots.allocate().inspect(|&id| store.slots.release(id))
}

/// The `conditional` fields of an object that are switched off, including those of the states that it has lost.
pub(crate) fn fields_off(store: &Store, slot: Slot) -> Vec<(StateId, u16)> {
    let mut off = store.switched_off.get(&slot).cloned().unwrap_or_default();
    for version in store.at(slot).map(|object| object.newest()).iter() {
        for member in &version.shape.members {
            let conditions = 0..store.tables.state(member.state).conditions.len();
            off.extend(
                conditions.filter(|&index| version.row.lanes[member.switch(index)] == 0).map(|it| (member.state, it)),
            );
        }
    }
    off.into_iter().map(|(state, index)| (state, store.tables.state(state).conditions[index])).collect()
}

/// Switches a field off, given its index among the conditions of its state. The object need not have that state.
pub(crate) fn switch_off(store: &mut Store, slot: Slot, state: StateId, index: usize) {
    if store.at(slot).is_some_and(|object| object.newest().shape.member(state).is_none()) {
        store.switched_off.entry(slot).or_default().push((state, index));
    } else if let Some(mut writer) = store.writer(slot) {
        writer.switch(state, index, false);
    }
}
