//! Writes `ChildOf` and [`Owner`] to the server, and the owners that follow from them back to the entities.

use std::mem;

use bevy_app::App;
use bevy_ecs::entity::EntityIndexSet;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use netschema_runtime::{ClientId, Error, NetId, Protocol, Server};

use crate::components::{assign, remove, with_descendants};
use crate::entities::{id_of, matching};
use crate::{NetEntity, NetError, Owner, Role};

/// The entities whose parent or owner may have changed in this tick.
#[derive(Resource, Default)]
pub(super) struct HierarchyChanges {
    parents: EntityIndexSet,
    owners: EntityIndexSet,
}

pub(super) fn add(app: &mut App) {
    app.init_resource::<HierarchyChanges>();
    watch::<ChildOf>(app, |changes, entity, _| _ = changes.parents.insert(entity));
    watch::<Owner>(app, |changes, entity, _| _ = changes.owners.insert(entity));
    watch::<NetEntity>(app, |changes, entity, (children, has_owner)| {
        changes.parents.extend(children.into_iter().flatten().copied().chain([entity]));
        changes.owners.extend(has_owner.then_some(entity));
    });
}

/// Takes an entity, with its children and whether it has an owner.
type Note = fn(&mut HierarchyChanges, Entity, (Option<&Children>, bool));

type Objects<'w, 's> = Query<'w, 's, (Option<&'static Children>, Has<Owner>), (With<NetEntity>, Allow<Disabled>)>;

/// Notes each insert and removal of `C` on a server's objects.
fn watch<C: Component>(app: &mut App, note: Note) {
    observe::<Insert<C>>(app, note);
    observe::<Remove<C>>(app, note);
}

fn observe<E: EventPattern<Event: EntityEvent>>(app: &mut App, note: Note) {
    app.add_observer(move |event: On<E>, objects: Objects, role: Res<Role>, mut changes: ResMut<HierarchyChanges>| {
        if let Ok(object) = objects.get(event.event_target())
            && role.is_server()
        {
            note(&mut changes, event.event_target(), object);
        }
    });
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
