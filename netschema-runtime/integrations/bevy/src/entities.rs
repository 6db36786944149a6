//! Which entity stands for which object.

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryFilter;
use bevy_ecs::world::DeferredWorld;
use netschema_runtime::NetId;
use rustc_hash::FxHashMap;

use crate::unfiltered::without_filters;

/// The object that this entity stands for. The plugin adds and removes it.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[component(immutable, clone_behavior = Ignore, on_insert = bind, on_discard = unbind)]
pub struct NetEntity(pub(crate) NetId);

impl NetEntity {
    /// The object's id, for a call's target or a `ref` field.
    pub fn id(self) -> NetId {
        self.0
    }
}

/// Maps objects to entities and back.
///
/// A `ref` keeps its id while its object is out of view, so look it up where it is used, or have a
/// [`RelationPlugin`](crate::RelationPlugin) do that.
#[derive(Resource, Debug, Default)]
pub struct NetEntities {
    entities: FxHashMap<NetId, Entity>,
    ids: EntityHashMap<NetId>,
}

impl NetEntities {
    /// An object's entity. The entity of a cached object is `Disabled`.
    pub fn entity(&self, id: NetId) -> Option<Entity> {
        self.entities.get(&id).copied()
    }

    /// An entity's object.
    pub fn id(&self, entity: Entity) -> Option<NetId> {
        self.ids.get(&entity).copied()
    }

    /// Every object that has an entity, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (NetId, Entity)> {
        self.entities.iter().map(|(&id, &entity)| (id, entity))
    }
}

fn bind(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some((id, mut map)) = id_of(&world, entity).zip(world.get_resource_mut::<NetEntities>()) {
        map.entities.insert(id, entity);
        map.ids.insert(entity, id);
    }
}

fn unbind(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(mut map) = world.get_resource_mut::<NetEntities>()
        && let Some(id) = map.ids.remove(&entity)
    {
        map.entities.remove(&id);
    }
}

pub(crate) fn entity_of(world: &World, id: NetId) -> Option<Entity> {
    world.resource::<NetEntities>().entity(id)
}

pub(crate) fn id_of(world: &World, entity: Entity) -> Option<NetId> {
    world.get::<NetEntity>(entity).map(|object| object.0)
}

/// A query for the entities that pass `F`.
pub(crate) type Matching<F> = QueryState<Entity, F>;

/// The entities that pass `F`, disabled or not, for the rare paths that keep no query.
pub(crate) fn matching<F: QueryFilter>(world: &mut World) -> Vec<Entity> {
    without_filters(world, Matching::<F>::new).iter(world).collect()
}
