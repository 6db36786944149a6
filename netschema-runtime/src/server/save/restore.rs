//! Replaces a server's world with one that has been read and checked.

use std::collections::BTreeMap;

use netschema_layout::compat::Loss;
use rustc_hash::FxHashMap;

use super::error::LoadError;
use super::read::{SavedObject, State, World};
use crate::server::core::Core;
use crate::server::parts::Parts;
use crate::server::settings::ObjectSetting;
use crate::value::refs::{has_refs, replace_refs};
use crate::world::hierarchy;
use crate::world::store::{Store, restore};
use crate::{NetId, Tick};

/// What [`Server::load`](crate::Server::load) has done.
#[derive(Clone, Debug)]
pub struct Loaded {
    ids: FxHashMap<NetId, NetId>,
    losses: BTreeMap<String, Loss>,
    tick: Tick,
}

impl Loaded {
    /// The id of the object that had the id `saved` when it was saved.
    pub fn id(&self, saved: NetId) -> Option<NetId> {
        self.ids.get(&saved).copied()
    }

    /// Each field, flag, variant, state, kind or audience of which this build did not keep a saved value exactly. Each is
    /// also logged as a warning.
    pub fn losses(&self) -> impl Iterator<Item = (&str, Loss)> {
        self.losses.iter().map(|(field, &loss)| (field.as_str(), loss))
    }

    /// The tick in which the world was saved. A server goes on from that tick if it loads before its first `send` and
    /// its first connection.
    pub fn tick(&self) -> Tick {
        self.tick
    }
}

pub(in crate::server) fn restore(core: &mut Core, parts: &mut Parts, mut world: World) -> Result<Loaded, LoadError> {
    // A slot that has run out of generations stays empty, and one more is needed for the ids of dangling references.
    let retired = world.generations.iter().filter(|&&generation| generation == u32::MAX).count();
    if restore::room(&core.store) <= world.objects.len() + retired {
        return Err(LoadError::TooManyObjects);
    }
    // Nothing from here on can fail.
    let keeps_ids = restore::is_unused(&core.store);
    if core.store.tick() == Tick(1) && core.clients.connection_count() == 0 {
        core.store.start_at(world.tick.max(Tick(1)));
    }
    // A saved `client` field must not name a new client.
    core.clients.skip_ids(core.clients.last_id().max(world.last_client));
    clear(core);
    let ids = assign_ids(&mut core.store, &world, keeps_ids);
    for (old, new) in ids.iter().filter(|&(old, new)| keeps_ids && old != new) {
        tracing::warn!("the saved {old} is now {new}, because a new singleton has taken its slot");
    }
    if !keeps_ids || !core.store.tables.singletons.is_empty() {
        follow_ids(&mut core.store, &mut world, &ids, keeps_ids);
    }
    for object in &world.objects {
        spawn(core, parts, object, ids[&object.id]);
    }
    for SavedObject { id, settings, .. } in world.objects {
        for setting in settings {
            let setting = match setting {
                ObjectSetting::Link(relation, to) => ObjectSetting::Link(relation, to.map(|to| ids[&to])),
                other => other,
            };
            let result = core.configure_object(ids[&id], setting);
            debug_assert!(result.is_ok(), "the settings have been checked");
        }
    }
    for state in &world.singletons {
        core.store.tables.holder_of(state.0).inspect(|&holder| write(core, parts, holder, state));
    }
    world.losses.iter().for_each(|(field, loss)| tracing::warn!("in the loaded save, `{field}` {loss}"));
    Ok(Loaded { ids, losses: world.losses, tick: world.tick })
}

fn clear(core: &mut Core) {
    for id in Vec::from_iter(core.store.iter().map(|object| object.id)) {
        // A child may have ended with its parent already.
        _ = hierarchy::despawn(&mut core.store, id, false);
    }
    for state in core.store.tables.singletons.clone() {
        let Some(holder) = core.store.tables.holder_of(state) else { continue };
        core.unrounded.forget(holder, state);
        _ = core.store.remove_state(holder, state);
    }
}

/// Sets aside an id for each object. An object cannot keep its own if a singleton of this build has taken its slot.
fn assign_ids(store: &mut Store, world: &World, keeps_ids: bool) -> FxHashMap<NetId, NetId> {
    if keeps_ids {
        restore::continue_ids(store, &world.generations, |slot| world.in_slot(slot).is_some());
    }
    let assign = |id: NetId| match keeps_ids && !store.tables.is_holder(id.slot) {
        true => (id, id),
        false => (id, restore::reserve_id(store).expect("the room has been checked")),
    };
    world.objects.iter().map(|object| object.id).map(assign).collect()
}

/// Updates the references to the objects that have new ids. One that leads nowhere must not come to name an object.
fn follow_ids(store: &mut Store, world: &mut World, ids: &FxHashMap<NetId, NetId>, keeps_ids: bool) {
    let (states, mut dangling) = (store.tables.protocol.states, FxHashMap::default());
    let with_refs = Vec::from_iter(states.iter().map(|state| has_refs(&state.descriptor.layout())));
    let mut replace = |id: NetId| match ids.get(&id) {
        Some(&new) => new,
        None if keeps_ids && !store.tables.is_holder(id.slot) => id,
        None => *dangling.entry(id).or_insert_with(|| restore::spent_id(store).unwrap_or(id)),
    };
    for (state, words) in world.objects.iter_mut().flat_map(|object| &mut object.states).chain(&mut world.singletons) {
        if with_refs[usize::from(state.0)] {
            replace_refs(&states[usize::from(state.0)].descriptor.layout(), words, &mut replace);
        }
    }
}

fn spawn(core: &mut Core, parts: &mut Parts, object: &SavedObject, id: NetId) {
    core.store.spawn_as(id, &object.archetype, object.key);
    object.states.iter().for_each(|state| write(core, parts, id, state));
    for &(state, index) in &object.conditions_off {
        restore::switch_off(&mut core.store, id.slot, state, index);
    }
    core.on_spawned(id);
    parts.leave_rules.set(id, object.on_leave);
}

fn write(core: &mut Core, parts: &mut Parts, id: NetId, (state, words): &State) {
    let table = core.store.tables.state(*state);
    core.buffer.load_inline(words, &table.format);
    if table.is_owned {
        parts.owner_writes.overwrite(core, id, *state);
    } else {
        core.store.write(id, *state, &core.buffer);
    }
}
