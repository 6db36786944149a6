//! Replicates each singleton as a component of one entity that has no object.

use hecs::{Component, Entity, World};
use netschema_runtime::visit::{States, TypeVisitor};
use netschema_runtime::{Client, Error, Protocol, Server, State};

use crate::components::{assign, matching};
use crate::sample::Interpolated;
use crate::{Refusals, Replicate};

/// The importer has spawned this entity for a singleton, and so despawns it again.
struct Spawned;

/// What can be done with each singleton of a protocol.
#[derive(Debug)]
pub struct Singletons<P>(Vec<Singleton<P>>);

#[derive(Debug)]
struct Singleton<P> {
    /// Whether the last export found an entity with it, so that finding none is a removal.
    was_exported: bool,
    export: fn(&mut World, &mut Server<P>, bool, &mut Refusals) -> bool,
    import: fn(&mut World, &Client<P>),
    remove: fn(&mut World),
    /// Returns whether the loaded world has the singleton.
    load: fn(&mut World, &Server<P>) -> bool,
}

impl<P: Protocol, S: State<P> + Component> TypeVisitor<S> for Singletons<P> {
    fn visit(&mut self) {
        if const { S::DESCRIPTOR.singleton } {
            let (export, import, remove) = (export::<P, S>, import::<P, S>, remove::<S>);
            self.0.push(Singleton { was_exported: false, export, import, remove, load: load::<P, S> });
        }
    }
}

impl<P: Protocol + States<Self>> Singletons<P> {
    pub(crate) fn new() -> Self {
        let mut table = Self(Vec::new());
        P::visit_states(&mut table);
        table
    }

    pub(crate) fn export(&mut self, world: &mut World, server: &mut Server<P>, refusals: &mut Refusals) {
        for singleton in &mut self.0 {
            singleton.was_exported = (singleton.export)(world, server, singleton.was_exported, refusals);
        }
    }

    pub(crate) fn load(&mut self, world: &mut World, server: &Server<P>) {
        self.0.iter_mut().for_each(|singleton| singleton.was_exported = (singleton.load)(world, server));
    }

    pub(crate) fn import(&self, world: &mut World, client: &Client<P>) {
        self.0.iter().for_each(|singleton| (singleton.import)(world, client));
    }

    pub(crate) fn clear(&self, world: &mut World) {
        self.0.iter().for_each(|singleton| (singleton.remove)(world));
    }
}

/// Returns whether some entity has the singleton. An entity with [`Replicate`] is refused with the object's states.
fn export<P: Protocol, S: State<P> + Component>(
    world: &mut World,
    server: &mut Server<P>,
    was_exported: bool,
    refusals: &mut Refusals,
) -> bool {
    let holders = Vec::from_iter(world.query_mut::<(Entity, &S)>().without::<&Replicate>());
    match holders[..] {
        [] if was_exported => _ = server.remove_singleton::<S>(),
        [(entity, state)] => _ = refusals.note(entity, server.set_singleton(state)),
        // Nothing says which of several is meant, so the server keeps its value.
        _ => {
            let error = Error::Singleton { state: P::TABLES.states[usize::from(S::ID.0)].name };
            holders.iter().for_each(|&(entity, _)| _ = refusals.note::<()>(entity, Err(error.clone())));
        }
    }
    !holders.is_empty()
}

/// The entity is spawned again if the game has despawned it or cleared the world.
fn import<P: Protocol, S: State<P> + Component>(world: &mut World, client: &Client<P>) {
    let is_removed = match world.query_mut::<&mut S>().into_iter().next() {
        Some(state) => client.singleton_changed::<S>() && !client.read_singleton_into(state),
        None => return client.singleton::<S>().into_iter().for_each(|state| _ = world.spawn((state, Spawned))),
    };
    if is_removed {
        remove::<S>(world);
    }
}

/// A component that the save lacks stays as it is, and is exported again.
fn load<P: Protocol, S: State<P> + Component>(world: &mut World, server: &Server<P>) -> bool {
    match world.query_mut::<&mut S>().without::<&Replicate>().into_iter().next() {
        Some(state) => server.read_singleton_into(state),
        None => server.singleton::<S>().map(|state| world.spawn((state,))).is_some(),
    }
}

fn remove<S: Component>(world: &mut World) {
    for entity in matching::<&S>(world) {
        if world.satisfies::<&Spawned>(entity) {
            _ = world.despawn(entity);
        } else {
            assign::<S>(world, entity, None);
            assign::<Interpolated<S>>(world, entity, None);
        }
    }
}

/// The body of `Importer::sample` for a singleton.
pub(crate) fn sample<P: Protocol, S: State<P> + Component>(world: &mut World, client: &Client<P>) {
    for entity in matching::<&S>(world) {
        assign(world, entity, client.sample_singleton::<S>().map(Interpolated));
    }
}
