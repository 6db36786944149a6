//! The components that say how an entity takes part in replication. An entity that has an object also has its `NetId`.

use hecs::{Component, Entity, Query, World};
use netschema_runtime::{ClientId, EndReason};

/// Exports this entity. Removing it destroys the object with the entity's last state, and leaves the entity.
#[derive(Clone, Copy, Debug, Default)]
pub struct Replicate;

/// The kind of an entity's object, as the protocol's enum of kinds. The exporter reads it when it spawns the object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind<K>(pub K);

/// Names an entity that both sides load from a map. The exporter reads it when it spawns the object.
///
/// A client binds the object to its own entity with this key, if it has one when the object arrives. That entity stays
/// when the object leaves the view.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MapKey(pub u64);

/// The client that owns this entity. A child gets its parent's owner. The component is removed when the client leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Owner(pub ClientId);

/// This entity's parent, which clients are sent first. On the server, a parent that is gone or not exported is ignored.
///
/// On a client, parents never form a cycle: a child lacks this until its parent's entity can be named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Parent(pub Entity);

/// This entity is no longer replicated, and each side keeps its own. Insert it on the server, where it spreads to the
/// entity's exported descendants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TornOff;

/// On a client, this entity's object has ended. The entity stays until the next import, with its last state, for the
/// calls that came with it. If it is [`Interpolated`](crate::Interpolated), it stays until its samples
/// have been played to the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ending(pub EndReason);

/// On a client, this entity's object is out of view and may return. Leave such entities out of the game's queries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cached;

/// A copy of an entity's component.
pub(crate) fn copied<C: Component + Copy>(world: &World, entity: Entity) -> Option<C> {
    world.get::<&C>(entity).ok().map(|component| *component)
}

/// Inserts `wanted`, or removes the component if `wanted` is `None`. It ignores an entity that is gone.
pub(crate) fn assign<C: Component>(world: &mut World, entity: Entity, wanted: Option<C>) {
    match wanted {
        Some(component) => _ = world.insert_one(entity, component),
        None => _ = world.remove_one::<C>(entity),
    }
}

/// The entities that have all of `Q`.
pub(crate) fn matching<Q: Query>(world: &mut World) -> Vec<Entity> {
    world.query_mut::<Entity>().with::<Q>().into_iter().collect()
}
