//! Writes to a [`Store`] that is a copy of another, as on an edge. Such a store is given its ids, its ticks and whole
//! rows.
//!
//! This is here and not in `edge`, so that the store's history and change marks stay private.

use std::sync::Arc;

use super::slots::Slots;
use super::{Archetype, Object, Shape, Store, Version};
use crate::NetId;
use crate::base::bits::Malformed;
use crate::base::ids::Slot;
use crate::value::format::GroupKind;
use crate::value::heap::Handle;
use crate::value::view::Roles;

pub(crate) fn shape_of(store: &mut Store, archetype: &Archetype) -> Arc<Shape> {
    store.shapes.of(archetype, &store.tables)
}

/// Adds an object under an id that another store gave it.
pub(crate) fn adopt(store: &mut Store, id: NetId, key: Option<u64>, shape: &Arc<Shape>) -> Result<(), Malformed> {
    let slot = id.slot;
    if id.is_none() || slot.0 >= Slot::LIMIT || store.at(slot).is_some() {
        return Err(Malformed("an object in a slot that is not free"));
    }
    // This store gives out no ids, so it need not remember which are free.
    store.slots = Slots::default();
    store.insert(id, key, shape);
    Ok(())
}

/// Makes a living object equal to `new`, and marks only the parts that differ as changed. Returns whether a write epoch
/// has changed, which means that the owner has been corrected.
pub(crate) fn copy(store: &mut Store, id: NetId, new: &Version<'_>) -> bool {
    let Ok(old) = store.get_any(id).map(Object::newest) else { return false };
    if !Arc::ptr_eq(old.shape, new.shape) || old.header != new.header {
        let (before, after) = (&old.shape.archetype.extras, &new.shape.archetype.extras);
        let differing = before.iter().chain(after).filter(|state| before.contains(state) != after.contains(state));
        let of_header = if old.header == new.header { Roles(0) } else { Roles::ALL };
        let audience = differing.fold(of_header, |all, &state| all.union(store.tables.state(state).audience));
        store.reshape(id, &new.shape.archetype, new.header, audience);
    }
    let Some(mut writer) = store.writer(id.slot) else { return false };
    let (mut heap_changed, mut is_corrected) = (false, false);
    for group in &new.shape.groups {
        if writer.object.newest().row.agrees_with(&new.row, group) {
            continue;
        }
        let mut handle = Handle::DEFAULT;
        let lanes = match &group.kind {
            GroupKind::Sequence(sequence) => {
                writer.tokens.intern_all(new.row.words(group), sequence);
                heap_changed = true;
                if let Some(blob) = new.row.heap.get(Handle(new.row.lanes[group.offset as usize])) {
                    handle = writer.object.heap.insert(Arc::clone(blob));
                }
                std::slice::from_ref(&handle.0)
            }
            _ => new.row.words(group),
        };
        writer.edit(group.reach)[group.lanes()].copy_from_slice(lanes);
        is_corrected |= new.shape.members.iter().any(|member| member.write_epoch == Some(group.offset as usize));
    }
    if heap_changed {
        writer.trim_heap();
    }
    is_corrected
}
