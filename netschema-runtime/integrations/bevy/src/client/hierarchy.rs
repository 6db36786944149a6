//! Keeps `ChildOf` as the server has it, at the time at which the entity is drawn.

use std::iter;

use bevy_ecs::prelude::*;
use netschema_runtime::{Client, NetId, Protocol, Tick};

use super::sample::Sampled;
use super::states::HasPrediction;
use crate::components::{insert, remove};
use crate::entities::{Matching, entity_of, id_of};

/// The parent that this entity is drawn under. Without one, the entity's `ChildOf` is the game's own affair.
#[derive(Component, PartialEq)]
pub(super) struct NetParent(NetId);

/// This entity's parent changed in this tick, which its samples may not have reached.
#[derive(Component)]
pub(super) struct Reparenting(Tick);

/// This entity has been a parent or a child, so it must end at the render time, as its relatives may.
#[derive(Component)]
pub(super) struct Related;

/// Whether an entity is drawn at the render time. Otherwise it is drawn as its newest update has it, or later.
pub(super) fn is_drawn_from_samples(world: &World, entity: Entity) -> bool {
    world.get::<Sampled>(entity).is_some() && world.get::<HasPrediction>(entity).is_none()
}

/// Notes that an object has had this parent since `tick`.
pub(super) fn on_parent(world: &mut World, entity: Entity, parent: Option<NetId>, tick: Tick) {
    if let Some(parent) = parent {
        iter::once(entity).chain(entity_of(world, parent)).for_each(|relative| insert(world, relative, Related));
    }
    if world.get::<Related>(entity).is_some() {
        insert(world, entity, Reparenting(tick));
    }
    if !is_drawn_from_samples(world, entity) {
        set_parent(world, entity, parent);
    }
}

/// Gives each entity whose parent has lately changed the parent that goes with its samples.
pub(super) fn follow_samples<P: Protocol>(world: &mut World, reparenting: &mut Matching<With<Reparenting>>) {
    for entity in reparenting.iter(world).collect::<Vec<_>>() {
        let Some((id, client)) = id_of(world, entity).zip(world.get_non_send::<Client<P>>()) else { continue };
        let Some(&Reparenting(tick)) = world.get(entity) else { continue };
        let newest = client.contains(id).then(|| client.parent(id));
        let time = world.get::<Sampled>(entity).and_then(|_| client.render_time_of(id));
        let sampled = time.map(|_| client.sample_parent(id));
        let is_behind = time.is_some_and(|time| time.tick() < tick || newest.is_some_and(|_| newest != sampled));
        if let Some(parent) = sampled.filter(|_| is_drawn_from_samples(world, entity)).or(newest) {
            set_parent(world, entity, parent);
        }
        if !is_behind {
            remove::<Reparenting>(world, entity);
        }
    }
}

fn set_parent(world: &mut World, entity: Entity, parent: Option<NetId>) {
    let parent = parent.map(NetParent);
    if world.get(entity) == parent.as_ref() {
        return;
    }
    remove::<(NetParent, ChildOf)>(world, entity);
    if let Some(parent) = parent {
        insert(world, entity, parent);
        attach(world, entity);
    }
}

pub(super) fn attach_waiting(world: &mut World, waiting: &mut Matching<(With<NetParent>, Without<ChildOf>)>) {
    for entity in waiting.iter(world).collect::<Vec<_>>() {
        attach(world, entity);
    }
}

/// Objects are updated one by one, so a parent may not be here yet, or may still be below its child. The child waits.
fn attach(world: &mut World, entity: Entity) {
    let Some(parent) = world.get(entity).and_then(|&NetParent(id)| entity_of(world, id)) else { return };
    let mut ancestors = iter::successors(Some(parent), |&entity| world.get(entity).map(ChildOf::parent));
    if !ancestors.any(|ancestor| ancestor == entity) {
        insert(world, entity, ChildOf(parent));
    }
}
