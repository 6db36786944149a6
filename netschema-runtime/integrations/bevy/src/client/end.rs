//! What becomes of an entity whose object has ended.

use bevy_ecs::entity::EntityIndexSet;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::relationship::Relationship;
use netschema_runtime::{Client, EndReason, NetId, Protocol};

use super::hierarchy::{NetParent, Related, Reparenting, is_drawn_from_samples};
use super::sample::HasSamples;
use crate::components::{insert, remove, with_descendants};
use crate::entities::{Matching, id_of, matching};
use crate::messages::{LastCall, has_unread_call};
use crate::{Ending, InView, Mine, NetEntity, Owner, TornOff};

/// The game loaded this entity, so it outlives its object's stay in view.
#[derive(Component)]
pub(super) struct FromMap;

/// This entity is a predicted spawn with this provisional id, and the server's object has yet to arrive.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Provisional(pub NetId);

/// The plugin disabled this entity, because its object or an ancestor's is cached. An entity that the game disabled
/// stays so.
#[derive(Component)]
struct DisabledByCache;

/// The components that bind an entity to an object.
type Binding = (NetEntity, NetParent, Reparenting, Related, FromMap, Owner, Mine, InView, LastCall, Ending);

/// For each relationship that the plugin makes, how to keep a despawn from spreading along it. Each function cuts
/// loose the sources that have their own end, and returns those that are despawned with their target.
#[derive(Resource, Default)]
pub(crate) struct Releases(Vec<fn(&mut World, Entity) -> Vec<Entity>>);

impl Releases {
    pub(crate) fn add<R: Relationship>(&mut self) {
        self.0.push(|world, target| {
            let sources = world.get::<R::RelationshipTarget>(target).into_iter().flat_map(RelationshipTarget::iter);
            let (spared, local): (Vec<_>, _) =
                sources.partition(|&source| world.get_entity(source).is_ok_and(has_own_end));
            spared.into_iter().for_each(|source| remove::<R>(world, source));
            if R::RelationshipTarget::LINKED_SPAWN { local } else { Vec::new() }
        });
    }
}

/// Despawns an entity with the game's own entities below it. A replica that the game has hung on one of those stays.
pub(crate) fn despawn(world: &mut World, root: Entity) {
    let releases = world.resource::<Releases>().0.clone();
    // A set, because Bevy allows a cycle.
    let (mut doomed, mut next) = (EntityIndexSet::from_iter([root]), 0);
    while let Some(&entity) = doomed.get_index(next) {
        releases.iter().for_each(|release| doomed.extend(release(world, entity)));
        next += 1;
    }
    // One of the game's observers may have been first.
    _ = world.try_despawn(root);
}

/// Whether an entity has a lifetime of its own. One that the game has attached to another, such as a mesh, does not.
fn has_own_end(entity: EntityRef) -> bool {
    entity.contains::<NetEntity>() || entity.contains::<TornOff>()
}

pub(super) fn finish<P: Protocol>(world: &mut World, ending: &mut Matching<With<Ending>>) {
    for entity in ending.iter(world).collect::<Vec<_>>() {
        if let Some(&Ending(reason)) = world.get(entity)
            && !is_playing::<P>(world, entity)
            && !has_unread_call(world, entity)
        {
            end(world, entity, reason);
        }
    }
}

/// Whether an entity ends at the render time, and that time has not yet reached its object's end.
fn is_playing<P: Protocol>(world: &World, entity: Entity) -> bool {
    let is_related = world.contains_resource::<HasSamples>() && world.get::<Related>(entity).is_some();
    let object = id_of(world, entity).filter(|_| is_related || is_drawn_from_samples(world, entity));
    object.zip(world.get_non_send::<Client<P>>()).is_some_and(|(id, client)| client.render_time_of(id).is_some())
}

pub(crate) fn stop(world: &mut World) {
    matching::<With<Provisional>>(world).into_iter().for_each(|entity| despawn(world, entity));
    for entity in matching::<With<NetEntity>>(world) {
        let reason = world.get(entity).map(|&Ending(reason)| reason).filter(|&reason| reason != EndReason::Cached);
        end(world, entity, reason.unwrap_or(EndReason::OutOfView));
    }
}

fn end(world: &mut World, entity: Entity, reason: EndReason) {
    match reason {
        EndReason::TornOff => {
            remove::<Binding>(world, entity);
            insert(world, entity, TornOff);
        }
        EndReason::OutOfView | EndReason::Cached if world.get::<FromMap>(entity).is_some() => {
            if world.get::<NetParent>(entity).is_some() {
                remove::<ChildOf>(world, entity);
            }
            remove::<Binding>(world, entity);
        }
        EndReason::Cached => disable_cached(world, entity),
        _ => despawn(world, entity),
    }
}

fn disable_cached(world: &mut World, root: Entity) {
    remove::<(Mine, InView, Ending)>(world, root);
    for entity in with_descendants(world, root, |child| !has_own_end(child)) {
        if world.get::<Disabled>(entity).is_none() {
            insert(world, entity, (DisabledByCache, Disabled));
        }
    }
}

pub(super) fn enable_cached(world: &mut World, root: Entity) {
    for entity in with_descendants(world, root, |child| !has_own_end(child)) {
        if world.get::<DisabledByCache>(entity).is_some() {
            remove::<(DisabledByCache, Disabled)>(world, entity);
        }
    }
}
