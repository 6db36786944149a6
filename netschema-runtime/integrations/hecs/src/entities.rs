//! Which entity stands for which object.

use hecs::{Entity, World};
use netschema_runtime::NetId;
use rustc_hash::FxHashMap;

use crate::components::assign;

/// Maps objects to entities. For the way back, an entity has its `NetId` as a component.
///
/// A `ref` keeps its id while its object is out of view, so look it up where it is used.
#[derive(Debug, Default)]
pub struct NetEntities(FxHashMap<NetId, Entity>);

impl NetEntities {
    /// An object's entity, which the game may have despawned since the last export or import.
    pub fn entity(&self, id: NetId) -> Option<Entity> {
        self.0.get(&id).copied()
    }

    /// Every object that has an entity, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (NetId, Entity)> {
        self.0.iter().map(|(&id, &entity)| (id, entity))
    }

    pub(crate) fn bind(&mut self, world: &mut World, id: NetId, entity: Entity) {
        self.0.insert(id, entity);
        assign(world, entity, Some(id));
    }

    pub(crate) fn unbind(&mut self, world: &mut World, id: NetId) {
        if let Some(entity) = self.0.remove(&id) {
            assign::<NetId>(world, entity, None);
        }
    }
}
