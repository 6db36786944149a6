//! Which entity stands for which object.

use hecs::{Entity, World};
use netschema_runtime::NetId;
use rustc_hash::FxHashMap;

use crate::components::{assign, copied};

/// Maps objects to entities. For the way back, an entity has its `NetId` as a component.
///
/// A `ref` keeps its id while its object is out of view, so look it up where it is used.
#[derive(Debug, Default)]
pub struct NetEntities(FxHashMap<NetId, Entity>);

impl NetEntities {
    /// An object's entity, which the game may have despawned or cleared since the last export or import.
    pub fn entity(&self, id: NetId) -> Option<Entity> {
        self.0.get(&id).copied()
    }

    /// Every object that has an entity, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (NetId, Entity)> {
        self.0.iter().map(|(&id, &entity)| (id, entity))
    }

    /// The object that is bound to an entity. A `NetId` that the game has copied or kept binds nothing.
    pub(crate) fn id(&self, world: &World, entity: Entity) -> Option<NetId> {
        copied(world, entity).filter(|&id| self.entity(id) == Some(entity))
    }

    /// An object's entity, if the world still has it. After `World::clear`, its handle may name another entity.
    pub(crate) fn living(&self, world: &World, id: NetId) -> Option<Entity> {
        self.entity(id).filter(|&entity| copied(world, entity) == Some(id))
    }

    /// Follows what the game has done to the world. An object stays with its components if they have moved to another
    /// entity, and a `NetId` that binds nothing is removed. Unbinds and returns the objects that have no entity left.
    pub(crate) fn reconcile(&mut self, world: &mut World) -> Vec<(NetId, Entity)> {
        let (mut bound, mut strays) = (0, Vec::new());
        for (entity, &id) in world.query_mut::<(Entity, &NetId)>() {
            if self.entity(id) == Some(entity) { bound += 1 } else { strays.push((entity, id)) }
        }
        for (entity, id) in strays {
            if self.0.contains_key(&id) && self.living(world, id).is_none() {
                self.0.insert(id, entity);
            } else {
                assign::<NetId>(world, entity, None);
            }
        }
        if bound == self.0.len() {
            return Vec::new();
        }
        self.0.extract_if(|&id, &mut entity| copied(world, entity) != Some(id)).collect()
    }

    pub(crate) fn bind(&mut self, world: &mut World, id: NetId, entity: Entity) {
        self.0.insert(id, entity);
        assign(world, entity, Some(id));
    }

    pub(crate) fn unbind(&mut self, world: &mut World, id: NetId) {
        if let Some(entity) = self.living(world, id) {
            assign::<NetId>(world, entity, None);
        }
        self.0.remove(&id);
    }
}
