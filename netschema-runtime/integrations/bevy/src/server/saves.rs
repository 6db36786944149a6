//! Saves the replicated entities, and makes entities of a loaded world.

use std::io::{self, Read, Write};

use bevy_ecs::prelude::*;
use netschema_runtime::save::{LoadError, Loaded};
use netschema_runtime::{NetId, Server};
use rustc_hash::FxHashMap;

use super::hierarchy::HierarchyChanges;
use super::objects::{Ended, Orphans};
use super::states::{Author, StateLoaders, export};
use crate::components::{assign, insert, remove};
use crate::entities::{entity_of, matching};
use crate::synced::SyncedProtocol;
use crate::{InView, Kind, MapKey, Mine, NetEntity, Owner, Replicate, Unsaved};

pub(crate) fn save<P: SyncedProtocol>(world: &mut World, writer: &mut impl Write) -> io::Result<()> {
    export::<P>(world, Author::Player);
    let is_saved = |id| entity_of(world, id).is_none_or(|entity| world.get::<Unsaved>(entity).is_none());
    world.non_send::<Server<P>>().save_where(writer, is_saved)
}

pub(crate) fn load<P: SyncedProtocol>(world: &mut World, reader: impl Read) -> Result<Loaded, LoadError> {
    export::<P>(world, Author::Player);
    let loaded = world.non_send_mut::<Server<P>>().load(reader)?;
    let server = world.non_send::<Server<P>>();
    let objects = Vec::from_iter(server.objects().map(|id| (id, server.kind(id), server.key(id), server.parent(id))));
    let mut placed: FxHashMap<_, _> = objects.iter().filter_map(|&(_, _, key, _)| Some((key?, None))).collect();
    for entity in unbind::<P>(world) {
        match world.get::<MapKey>(entity).and_then(|key| placed.get_mut(&key.0)) {
            Some(place) => *place = Some(entity),
            None => _ = world.try_despawn(entity),
        }
    }
    let mut entities = FxHashMap::<NetId, Entity>::default();
    for &(id, kind, key, _) in &objects {
        let kept = key.and_then(|key| placed[&key]).filter(|&entity| world.get_entity(entity).is_ok());
        let entity = kept.unwrap_or_else(|| world.spawn_empty().id());
        assign(world, entity, kind.map(Kind));
        assign(world, entity, key.map(MapKey));
        world.resource::<StateLoaders>().0.clone().into_iter().for_each(|load| load(world, entity, id));
        entities.insert(id, entity);
    }
    // Every entity has its object before any is given a parent, or the link would count as cut.
    objects.iter().for_each(|&(id, ..)| insert(world, entities[&id], (NetEntity(id), Replicate)));
    for (id, parent) in objects.iter().filter_map(|&(id, _, _, parent)| Some((id, entities[&parent?]))) {
        if world.get_entity(parent).is_ok() {
            insert(world, entities[&id], ChildOf(parent));
        }
    }
    Ok(loaded)
}

/// Takes the entities from their objects, which have ended, and returns those entities.
fn unbind<P: SyncedProtocol>(world: &mut World) -> Vec<Entity> {
    // The server is taken out of the world, so that no observer writes to an object that is gone.
    let (entities, server) = (matching::<With<NetEntity>>(world), world.remove_non_send::<Server<P>>());
    let has_replicated_parent =
        |&entity: &Entity| world.get::<ChildOf>(entity).is_some_and(|it| world.get::<NetEntity>(it.parent()).is_some());
    for child in Vec::from_iter(entities.iter().copied().filter(has_replicated_parent)) {
        remove::<ChildOf>(world, child);
    }
    entities.iter().for_each(|&entity| remove::<(Replicate, NetEntity, Owner, InView, Mine)>(world, entity));
    server.into_iter().for_each(|server| world.insert_non_send(server));
    world.insert_resource(Ended::default());
    world.insert_resource(Orphans::default());
    world.insert_resource(HierarchyChanges::default());
    entities
}
