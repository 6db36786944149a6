//! Writes `ChildOf` and [`Owner`] to the server, and the owners that follow from them back to the entities.
//!
//! A change is written at once, for the calls that follow it. It may not be valid yet, as when a child is given an owner
//! before it leaves its parent, so each export writes the changes again, and only then reports what is refused.

use std::mem;

use bevy_app::App;
use bevy_ecs::entity::EntityIndexSet;
use bevy_ecs::prelude::*;
use netschema_runtime::{ClientId, Error, NetId, Protocol, Server};

use crate::components::{assign, remove, with_descendants};
use crate::entities::{id_of, matching};
use crate::unfiltered::without_filters;
use crate::{NetEntity, NetError, Owner, Role};

/// The entities whose parent or owner may have changed since the last export.
#[derive(Resource, Default)]
pub(super) struct HierarchyChanges {
    parents: EntityIndexSet,
    owners: EntityIndexSet,
}

pub(super) fn add<P: Protocol>(app: &mut App) {
    without_filters(app.world_mut(), |world| {
        watch::<P, ChildOf>(world, |changes, entity, _| _ = changes.parents.insert(entity));
        watch::<P, Owner>(world, |changes, entity, _| _ = changes.owners.insert(entity));
        watch::<P, NetEntity>(world, |changes, entity, (children, has_owner)| {
            changes.parents.extend(children.into_iter().flatten().copied().chain([entity]));
            changes.owners.extend(has_owner.then_some(entity));
        });
        world.add_observer(link_children::<P>);
    });
}

/// Takes an entity, with its children and whether it has an owner.
type Note = fn(&mut HierarchyChanges, Entity, (Option<&Children>, bool));

type Objects<'w, 's> = Query<'w, 's, (Option<&'static Children>, Has<Owner>), With<NetEntity>>;

/// Notes and writes each insert and removal of `C` on a server's objects.
fn watch<P: Protocol, C: Component>(world: &mut World, note: Note) {
    observe::<P, Insert<C>>(world, note);
    observe::<P, Remove<C>>(world, note);
}

fn observe<P: Protocol, E: EventPattern<Event: EntityEvent>>(world: &mut World, note: Note) {
    world.add_observer(
        move |event: On<E>,
              objects: Objects,
              role: Res<Role>,
              mut changes: ResMut<HierarchyChanges>,
              mut commands: Commands| {
            let entity = event.event_target();
            if let Ok(object) = objects.get(entity)
                && role.is_server()
            {
                note(&mut changes, entity, object);
                commands.queue(move |world: &mut World| relink::<P>(world, entity));
            }
        },
    );
}

/// Links the children that were replicated before their parent.
fn link_children<P: Protocol>(
    added: On<Add<NetEntity>>,
    _: If<NonSend<Server<P>>>,
    parents: Query<&Children>,
    mut commands: Commands,
) {
    for &child in parents.get(added.entity).into_iter().flatten() {
        commands.queue(move |world: &mut World| relink::<P>(world, child));
    }
}

fn relink<P: Protocol>(world: &mut World, entity: Entity) {
    if let Some(id) = id_of(world, entity) {
        let has_new_owner = world.resource::<HierarchyChanges>().owners.contains(&entity);
        link::<P>(world, entity, id, has_new_owner);
    }
}

/// Gives an object its entity's parent, and its entity's owner if the game has chosen that, as far as they are valid.
pub(super) fn link<P: Protocol>(world: &mut World, entity: Entity, id: NetId, has_new_owner: bool) {
    let (parent, owner) = (wanted_parent(world, entity), world.get::<Owner>(entity).map(|owner| owner.0));
    let Some(mut server) = world.get_non_send_mut::<Server<P>>() else { return };
    if server.parent(id) != parent {
        _ = server.set_parent(id, parent);
    }
    if has_new_owner && server.owner(id) != owner {
        _ = server.set_owner(id, owner);
    }
}

/// The parent that an entity's object should have. A parent entity that is not replicated counts as no parent.
fn wanted_parent(world: &World, entity: Entity) -> Option<NetId> {
    id_of(world, world.get::<ChildOf>(entity)?.parent())
}

/// Changes an entity's object, if it has one, and reports a refusal.
fn change<P: Protocol>(
    world: &mut World,
    entity: Entity,
    act: impl FnOnce(&mut Server<P>, NetId) -> Result<(), Error>,
) {
    if let Some((id, mut server)) = id_of(world, entity).zip(world.get_non_send_mut::<Server<P>>())
        && let Err(error) = act(&mut server, id)
    {
        NetError::new(entity, error).report(world);
    }
}

/// Cuts the parent links that have changed. This comes first so that the new links can be made in any order without
/// forming a cycle on the way.
pub(super) fn detach<P: Protocol>(world: &mut World) {
    for entity in world.resource::<HierarchyChanges>().parents.clone() {
        let wanted = wanted_parent(world, entity);
        change::<P>(world, entity, |server, id| {
            server.set_parent(id, server.parent(id).filter(|&now| Some(now) == wanted))
        });
    }
}

pub(super) fn attach<P: Protocol>(world: &mut World) {
    let HierarchyChanges { parents, owners } = mem::take(&mut *world.resource_mut::<HierarchyChanges>());
    for &entity in &parents {
        let wanted = wanted_parent(world, entity);
        change::<P>(world, entity, |server, id| server.set_parent(id, wanted));
    }
    // Roots first, so that a child may name the owner that it is about to be given.
    let (roots, children): (Vec<_>, Vec<_>) =
        owners.iter().partition(|&&entity| wanted_parent(world, entity).is_none());
    for entity in roots.into_iter().chain(children) {
        let wanted = world.get::<Owner>(entity).map(|owner| owner.0);
        change::<P>(
            world,
            entity,
            |server, id| if server.owner(id) == wanted { Ok(()) } else { server.set_owner(id, wanted) },
        );
    }
    for &root in parents.iter().chain(&owners) {
        for entity in with_descendants(world, root, |child| child.contains::<NetEntity>()) {
            if let Some((id, server)) = id_of(world, entity).zip(world.get_non_send::<Server<P>>()) {
                let owner = server.owner(id);
                show_owner(world, entity, owner);
            }
        }
    }
}

/// Gives an entity the owner that its object has, without counting that as a change by the game.
fn show_owner(world: &mut World, entity: Entity, owner: Option<ClientId>) {
    assign(world, entity, owner.map(Owner));
    world.resource_mut::<HierarchyChanges>().owners.swap_remove(&entity);
}

pub(super) fn disown(world: &mut World, client: ClientId) {
    for entity in matching::<With<Owner>>(world) {
        if world.get(entity) == Some(&Owner(client)) {
            remove::<Owner>(world, entity);
        }
    }
}
