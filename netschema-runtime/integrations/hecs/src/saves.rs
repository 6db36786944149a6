//! Makes entities of a loaded world.

use hecs::World;
use netschema_runtime::{NetId, Protocol, Server};
use rustc_hash::FxHashMap;

use crate::components::{assign, copied, matching};
use crate::hierarchy::ExportedOwner;
use crate::states::StateTable;
use crate::{Kind, MapKey, NetEntities, Owner, Parent, Replicate};

pub(crate) fn replace_entities<P: Protocol<Kind: Sync>>(
    world: &mut World,
    server: &Server<P>,
    states: &StateTable<P>,
) -> NetEntities {
    let mut placed: FxHashMap<_, _> = server.objects().filter_map(|id| Some((server.key(id)?, None))).collect();
    for entity in matching::<&Replicate>(world) {
        match copied(world, entity).and_then(|MapKey(key)| placed.get_mut(&key)) {
            Some(place @ None) => *place = Some(entity),
            _ => _ = world.despawn(entity),
        }
    }
    matching::<&NetId>(world).into_iter().for_each(|entity| assign::<NetId>(world, entity, None));
    let mut entities = NetEntities::default();
    for id in server.objects() {
        let entity = server.key(id).and_then(|key| placed[&key]).unwrap_or_else(|| world.spawn((Replicate,)));
        entities.bind(world, id, entity);
        assign(world, entity, server.kind(id).map(Kind));
        assign(world, entity, server.key(id).map(MapKey));
        assign::<Owner>(world, entity, None);
        assign::<ExportedOwner>(world, entity, None);
        states.0.iter().for_each(|state| (state.load)(world, server, id, entity));
    }
    for (id, entity) in entities.iter() {
        assign(world, entity, server.parent(id).and_then(|parent| entities.entity(parent)).map(Parent));
    }
    entities
}
