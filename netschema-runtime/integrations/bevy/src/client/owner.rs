//! Keeps [`Owner`] and [`Mine`] as the client has them.

use bevy_ecs::prelude::*;
use netschema_runtime::{Client, NetId, Protocol};

use crate::components::assign;
use crate::{Mine, Owner};

pub(super) fn is_mine<P: Protocol>(world: &World, id: NetId) -> bool {
    world.get_non_send::<Client<P>>().is_some_and(|client| client.id().is_some_and(|me| client.owner(id) == Some(me)))
}

pub(super) fn read_owner<P: Protocol>(world: &mut World, entity: Entity, id: NetId) {
    let owner = world.get_non_send::<Client<P>>().and_then(|client| client.owner(id));
    assign(world, entity, owner.map(Owner));
    assign(world, entity, is_mine::<P>(world, id).then_some(Mine));
}
