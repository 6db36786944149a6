//! The server's half: from entities to objects.

use std::cmp::Reverse;
use std::iter;

use hecs::{Entity, Without, World};
use netschema_runtime::{Error, NetId, OnLeave, Server, ServerEvent};

use crate::components::{assign, copied, matching};
use crate::states::StateTable;
use crate::{HecsProtocol, Kind, MapKey, NetEntities, Owner, Parent, Refusals, Replicate, TornOff};

/// Keeps the objects of one server equal to the marked entities of one world.
///
/// In each tick, call the server's `receive`, then [`import`](Self::import), the game's step, [`export`](Self::export)
/// and the server's `send`.
#[derive(Debug)]
pub struct Exporter<P> {
    states: StateTable<P>,
    entities: NetEntities,
    /// The objects whose owners have left in this tick.
    orphans: Vec<NetId>,
}

impl<P: HecsProtocol> Exporter<P> {
    /// An exporter that has exported nothing.
    pub fn new() -> Self {
        Self { states: StateTable::new(), entities: NetEntities::default(), orphans: Vec::new() }
    }

    /// The entity of each object.
    pub fn entities(&self) -> &NetEntities {
        &self.entities
    }

    /// Marks an entity and gives its id at once, for a `ref` or a call that cannot wait for the next export.
    pub fn id_of(&mut self, world: &mut World, server: &mut Server<P>, entity: Entity) -> Result<NetId, Error> {
        let (kind, key) = (copied::<Kind<P::Kind>>(world, entity), copied::<MapKey>(world, entity));
        let id = match copied(world, entity) {
            Some(id) => id,
            None => server.spawn_blank(kind.map(|kind| kind.0), key.map(|key| key.0))?,
        };
        assign(world, entity, Some(Replicate));
        self.entities.bind(world, id, entity);
        Ok(id)
    }

    /// Brings what owners have written into the world, and returns the server's events.
    pub fn import(&mut self, world: &mut World, server: &mut Server<P>) -> Vec<ServerEvent<P>> {
        self.states.0.iter().for_each(|state| (state.import_writes)(world, server, &self.entities));
        let events: Vec<_> = iter::from_fn(|| server.poll_event_for_later()).collect();
        for event in &events {
            if let ServerEvent::Left { client, objects, .. } = event {
                let owned = world.query_mut::<(Entity, &Owner)>().into_iter().filter(|(_, owner)| owner.0 == *client);
                let owned: Vec<_> = owned.map(|(entity, _)| entity).collect();
                owned.into_iter().for_each(|entity| assign::<Owner>(world, entity, None));
                self.orphans.extend(objects);
            }
        }
        events
    }

    /// Writes every marked entity to its object, and ends the objects of those that are gone or unmarked.
    ///
    /// # Errors
    ///
    /// Some changes were refused. They are tried again in each export, except that an entity whose object cannot be
    /// spawned loses its [`Replicate`], one whose [`Owner`] is refused gets the old one back, and the removal of a
    /// state that the object's kind declares is reported once.
    pub fn export(&mut self, world: &mut World, server: &mut Server<P>) -> Result<(), Refusals> {
        let mut refusals = Refusals::default();
        // An entity is spawned here unless it wants the key of an object that is about to end.
        let mut waiting = matching::<Without<&Replicate, &NetId>>(world);
        waiting.retain(|&entity| self.id_of(world, server, entity).is_err());
        self.settle_orphans(world, server);
        self.export_states(world, server, &mut refusals);
        // Children are detached before objects end, which would take them along.
        self.detach(world, server, &mut refusals);
        self.end(world, server, &mut refusals);
        for &entity in &waiting {
            if refusals.note(entity, self.id_of(world, server, entity)).is_none() {
                assign::<Replicate>(world, entity, None);
            }
        }
        if !waiting.is_empty() {
            self.export_states(world, server, &mut refusals);
        }
        attach(world, server, &mut refusals);
        refusals.into_result()
    }

    fn export_states(&self, world: &mut World, server: &mut Server<P>, refusals: &mut Refusals) {
        self.states.0.iter().for_each(|state| (state.export)(world, server, refusals));
    }

    /// Does to the entities of clients that have left what the server is about to do to their objects.
    fn settle_orphans(&mut self, world: &mut World, server: &Server<P>) {
        for id in self.orphans.drain(..) {
            let Some(root) = self.entities.entity(id).filter(|&root| copied::<Owner>(world, root).is_none()) else {
                continue;
            };
            match server.on_leave(id) {
                OnLeave::Despawn => {
                    with_descendants(world, root).into_iter().for_each(|entity| _ = world.despawn(entity))
                }
                OnLeave::TearOff => assign(world, root, Some(TornOff)),
                _ => {}
            }
        }
    }

    /// Cuts the parent links that have changed. This comes first so that the new links can be made in any order without
    /// forming a cycle on the way.
    fn detach(&self, world: &mut World, server: &mut Server<P>, refusals: &mut Refusals) {
        for root in matching::<(&TornOff, &Replicate)>(world) {
            for entity in with_descendants(world, root) {
                _ = world.exchange_one::<Replicate, _>(entity, TornOff);
            }
        }
        for (entity, &id) in world.query::<(Entity, &NetId)>().with::<&Replicate>().iter() {
            if server.parent(id).is_some_and(|parent| Some(parent) != wanted_parent(world, entity)) {
                refusals.note(entity, server.set_parent(id, None));
            }
        }
    }

    fn end(&mut self, world: &mut World, server: &mut Server<P>, refusals: &mut Refusals) {
        let mut ended: Vec<_> =
            self.entities.iter().filter(|&(_, entity)| !world.satisfies::<&Replicate>(entity)).collect();
        // Children first, so that each ends for its own reason and not its parent's.
        ended.sort_by_cached_key(|&(id, _)| (Reverse(iter::successors(Some(id), |&id| server.parent(id)).count()), id));
        for (id, entity) in ended {
            refusals.note(
                entity,
                if world.satisfies::<&TornOff>(entity) { server.tear_off(id) } else { server.despawn(id) },
            );
            self.entities.unbind(world, id);
            assign::<ExportedOwner>(world, entity, None);
        }
    }
}

impl<P: HecsProtocol> Default for Exporter<P> {
    fn default() -> Self {
        Self::new()
    }
}

/// The entity's [`Owner`] after the last export. It separates the game's own changes from owners inherited from a
/// parent.
#[derive(Clone, Copy)]
struct ExportedOwner(Owner);

fn attach<P: HecsProtocol>(world: &mut World, server: &mut Server<P>, refusals: &mut Refusals) {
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

fn wanted_parent(world: &World, entity: Entity) -> Option<NetId> {
    let Parent(parent) = copied(world, entity)?;
    copied(world, parent).filter(|_| world.satisfies::<&Replicate>(parent))
}

/// An entity and its exported descendants.
fn with_descendants(world: &World, root: Entity) -> Vec<Entity> {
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
