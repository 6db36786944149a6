//! Writes [`Parent`] and [`Owner`] to the server, and the owners that follow from them back to the entities.

use hecs::{Entity, World};
use netschema_runtime::{NetId, Protocol, Server};

use crate::components::{assign, copied};
use crate::{Owner, Parent, Refusals, Replicate};

/// The entity's [`Owner`] after the last export. It separates the game's own changes from owners inherited from a
/// parent.
#[derive(Clone, Copy)]
pub(crate) struct ExportedOwner(Owner);

pub(crate) fn attach<P: Protocol>(world: &mut World, server: &mut Server<P>, refusals: &mut Refusals) {
    let mut reowned = Vec::new();
    for (entity, &id, owner, exported) in
        world.query::<(Entity, &NetId, Option<&Owner>, Option<&ExportedOwner>)>().iter()
    {
        let parent = wanted_parent(world, entity);
        if server.parent(id) != parent {
            refusals.note(entity, server.set_parent(id, parent));
        }
        if owner != exported.map(|exported| &exported.0) {
            reowned.push((entity, id, owner.map(|owner| owner.0)));
        }
    }
    // Roots first, so that a child may name the owner that it is about to be given.
    reowned.sort_by_key(|&(_, id, _)| server.parent(id).is_some());
    for (entity, id, owner) in reowned {
        if server.owner(id) != owner {
            refusals.note(entity, server.set_owner(id, owner));
        }
    }
    let mut stale = Vec::new();
    for (entity, &id, shown, exported) in world.query_mut::<(Entity, &NetId, Option<&Owner>, Option<&ExportedOwner>)>()
    {
        let owner = server.owner(id).map(Owner);
        if owner != shown.copied() || owner != exported.map(|exported| exported.0) {
            stale.push((entity, owner));
        }
    }
    for (entity, owner) in stale {
        assign(world, entity, owner);
        assign(world, entity, owner.map(ExportedOwner));
    }
}

/// Gives one object its entity's parent and owner. What is refused is left for the next export to report.
pub(crate) fn link<P: Protocol>(world: &mut World, server: &mut Server<P>, id: NetId, entity: Entity) {
    let (parent, owner) = (wanted_parent(world, entity), copied::<Owner>(world, entity));
    if server.parent(id) != parent {
        _ = server.set_parent(id, parent);
    }
    let exported = copied(world, entity).map(|ExportedOwner(owner)| owner);
    if owner != exported && server.set_owner(id, owner.map(|owner| owner.0)).is_ok() {
        assign(world, entity, owner.map(ExportedOwner));
    }
}

/// An entity and its marked ancestors, from the root down.
pub(crate) fn with_ancestors(world: &World, entity: Entity) -> Vec<Entity> {
    let mut all = vec![entity];
    while let Some(Parent(parent)) = all.last().and_then(|&child| copied(world, child))
        && world.satisfies::<&Replicate>(parent)
        && !all.contains(&parent)
    {
        all.push(parent);
    }
    all.reverse();
    all
}

pub(crate) fn wanted_parent(world: &World, entity: Entity) -> Option<NetId> {
    let Parent(parent) = copied(world, entity)?;
    copied(world, parent).filter(|_| world.satisfies::<&Replicate>(parent))
}

/// An entity and its exported descendants.
pub(crate) fn with_descendants(world: &World, root: Entity) -> Vec<Entity> {
    let (mut all, mut next) = (vec![root], 0);
    let mut children = world.query::<(Entity, &Parent)>().with::<&Replicate>();
    while let Some(&entity) = all.get(next) {
        // Any cycle that is reached from here passes through the root.
        all.extend(
            children.iter().filter(|&(child, parent)| parent.0 == entity && child != root).map(|(child, _)| child),
        );
        next += 1;
    }
    all
}
