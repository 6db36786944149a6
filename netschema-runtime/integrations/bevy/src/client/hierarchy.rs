//! Keeps `ChildOf` as the server has it.

use std::iter;

use bevy_ecs::prelude::*;
use netschema_runtime::NetId;

use crate::components::{insert, remove};
use crate::entities::{Matching, entity_of};

/// The parent of this entity's object. Without one, the entity's `ChildOf` is the game's own affair.
#[derive(Component, PartialEq)]
pub(super) struct NetParent(NetId);

pub(super) fn set_parent(world: &mut World, entity: Entity, parent: Option<NetId>) {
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
