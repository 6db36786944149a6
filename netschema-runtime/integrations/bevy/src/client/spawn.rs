//! Finds or makes the entity for an object that has arrived.

use bevy_ecs::prelude::*;
use netschema_runtime::{EndReason, NetId, Tick};
use rustc_hash::FxHashMap;

use super::end::{self, FromMap, Provisional};
use super::owner::read_owner;
use super::{hierarchy, states};
use crate::components::{assign, insert, remove};
use crate::entities::{entity_of, matching};
use crate::synced::SyncedProtocol;
use crate::{Ending, InView, Kind, MapKey, NetEntity, TornOff};

/// The entities that have map keys, listed at most once in a frame.
#[derive(Default)]
pub(super) struct MapIndex(Option<FxHashMap<u64, Entity>>);

impl MapIndex {
    /// The entity that the game has loaded under `key`, unless it stands for another object.
    fn vacant(&mut self, world: &mut World, key: u64) -> Option<Entity> {
        let index = self.0.get_or_insert_with(|| {
            // An entity of a newly loaded map comes last, and so takes the place of one that the old map has left.
            let bound = matching::<(With<MapKey>, Without<TornOff>, With<FromMap>, With<NetEntity>)>(world);
            let unbound = matching::<(With<MapKey>, Without<TornOff>, Without<NetEntity>)>(world);
            bound
                .into_iter()
                .chain(unbound)
                .filter_map(|entity| Some((world.get::<MapKey>(entity)?.0, entity)))
                .collect()
        });
        let entity = world.get_entity(*index.get(&key)?).ok()?;
        let is_leaving = matches!(entity.get(), Some(Ending(EndReason::OutOfView | EndReason::Cached)));
        (is_leaving || !entity.contains::<NetEntity>()).then_some(entity.id())
    }
}

pub(super) struct Spawn<P: SyncedProtocol> {
    pub id: NetId,
    pub kind: Option<P::Kind>,
    pub parent: Option<NetId>,
    pub key: Option<u64>,
    pub predicted: Option<NetId>,
    pub tick: Tick,
}

impl<P: SyncedProtocol> Spawn<P> {
    pub(super) fn apply(self, world: &mut World, map: &mut MapIndex) {
        let entity = entity_of(world, self.id).unwrap_or_else(|| self.new_entity(world, map));
        remove::<Ending>(world, entity);
        end::enable_cached(world, entity);
        if let Some(kind) = self.kind {
            insert(world, entity, Kind(kind));
        }
        states::read_all::<P>(world, entity, self.id);
        read_owner::<P>(world, entity, self.id);
        hierarchy::on_parent(world, entity, self.parent, self.tick);
        assign(world, entity, Some(InView));
    }

    fn new_entity(&self, world: &mut World, map: &mut MapIndex) -> Entity {
        let object = NetEntity(self.id);
        if let Some(predicted) = self.predicted.and_then(|id| predicted_entity(world, id)) {
            remove::<Provisional>(world, predicted);
            insert(world, predicted, object);
            return predicted;
        }
        let Some(key) = self.key else { return world.spawn(object).id() };
        let Some(loaded) = map.vacant(world, key) else { return world.spawn((object, MapKey(key))).id() };
        insert(world, loaded, (object, FromMap));
        loaded
    }
}

pub(super) fn predicted_entity(world: &mut World, id: NetId) -> Option<Entity> {
    let is_it = |world: &World, entity| world.get::<Provisional>(entity).is_some_and(|provisional| provisional.0 == id);
    matching::<With<Provisional>>(world).into_iter().find(|&entity| is_it(world, entity))
}
