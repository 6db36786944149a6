//! The components that say how an entity takes part in replication.

use bevy_ecs::prelude::*;
use netschema_runtime::{ClientId, EndReason};

/// Replicates this entity while the app is a server. Removing it destroys the object and leaves the entity.
///
/// The entity has its [`NetEntity`](crate::NetEntity) as soon as commands are applied, and its object then has its
/// states, owner and parent. A disabled entity is still replicated.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Replicate;

/// The kind of an entity's object, as the protocol's enum of kinds. On a server, insert it no later than [`Replicate`].
///
/// Clients read the wire default for a state of the kind that the entity lacks.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable)]
pub struct Kind<K: Send + Sync + 'static>(pub K);

/// Names an entity that both sides load from a map. On a server, insert it no later than [`Replicate`].
///
/// A client binds the object to its own entity with this key, if it has one when the object arrives. That entity stays
/// when the object leaves the view.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[component(immutable)]
pub struct MapKey(pub u64);

/// The client that owns this entity. Insert or remove it on the server.
///
/// A child gets its parent's owner. The component is removed when the client leaves.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[component(immutable)]
pub struct Owner(pub ClientId);

/// The local client owns this entity.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(clone_behavior = Ignore)]
pub struct Mine;

/// The local client has this entity in view. It is added last, so its observers see the whole entity.
///
/// A host's world has all of the server's entities, and this marks those that a remote client in its place would have.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(clone_behavior = Ignore)]
pub struct InView;

/// On a remote client, this entity's object has ended. The entity stays, with its last state, until the end of the
/// frame and until the game has read the calls on it. If it is [`Interpolated`](crate::Interpolated), it also stays
/// until its samples have been played to the end.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable, clone_behavior = Ignore)]
pub struct Ending(pub EndReason);

/// This entity is no longer replicated, and each side keeps its own. Insert it on the server, where it spreads to the
/// entity's replicated descendants.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct TornOff;

/// This entity and its descendants are left out of [saves](crate::NetWorld::save).
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Unsaved;

/// This entity takes part in the [`PredictedStep`](crate::PredictedStep). Insert it on the server, and on each client
/// that is to predict the entity, whether or not that client owns it.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Predict;

/// Inserts `wanted`, or removes the component if `wanted` is `None`. An equal component is not marked as changed.
pub(crate) fn assign<C: Component + PartialEq>(world: &mut World, entity: Entity, wanted: Option<C>) {
    let Ok(mut entity) = world.get_entity_mut(entity) else { return };
    match wanted {
        _ if entity.get() == wanted.as_ref() => {}
        Some(component) => _ = entity.insert(component),
        None => _ = entity.remove::<C>(),
    }
}

/// Inserts into an entity, unless one of the game's observers has despawned it.
pub(crate) fn insert(world: &mut World, entity: Entity, bundle: impl Bundle) {
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        entity.insert(bundle);
    }
}

/// Removes from an entity, unless one of the game's observers has despawned it.
pub(crate) fn remove<B: Bundle>(world: &mut World, entity: Entity) {
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        entity.remove::<B>();
    }
}

/// An entity and those of its descendants that are reached through entities for which `follow` holds, parents first.
pub(crate) fn with_descendants(world: &World, root: Entity, follow: impl Fn(EntityRef) -> bool) -> Vec<Entity> {
    let (mut all, mut next) = (vec![root], 0);
    while let Some(&entity) = all.get(next) {
        let children = world.get::<Children>(entity).into_iter().flatten().copied();
        // Bevy allows a cycle, and any that is reached from here passes through the root.
        all.extend(children.filter(|&child| child != root && world.get_entity(child).is_ok_and(&follow)));
        next += 1;
    }
    all
}
