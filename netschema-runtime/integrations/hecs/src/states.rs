//! The operations that need a state's Rust type, collected in a table so that the rest of the crate need not be
//! generic.

use std::marker::PhantomData;

use hecs::{Component, Entity, World};
use netschema_runtime::layout::Authority;
use netschema_runtime::visit::{States, TypeVisitor};
use netschema_runtime::{Client, ClientId, NetId, Protocol, Server, State};

use crate::components::assign;
use crate::singletons::Singletons;
use crate::{NetEntities, Owner, Refusals};

/// A protocol whose states are `Send` and `Sync`, and so are components. Every such protocol has this trait.
pub trait HecsProtocol: Protocol<Kind: Sync> + States<StateTable<Self>> + States<Singletons<Self>> {}

impl<P: Protocol<Kind: Sync> + States<StateTable<P>> + States<Singletons<P>>> HecsProtocol for P {}

/// What can be done with each state of a protocol, by its id.
#[derive(Debug)]
pub struct StateTable<P>(pub(crate) Vec<StateOps<P>>);

#[derive(Debug)]
pub(crate) struct StateOps<P> {
    pub export: fn(&mut World, &mut Server<P>, &mut Refusals),
    pub export_one: fn(&mut World, &mut Server<P>, NetId, Entity),
    pub export_as_owner: fn(&mut World, &mut Server<P>, ClientId),
    pub import_writes: fn(&mut World, &Server<P>, &NetEntities, Option<ClientId>),
    pub import_one: fn(&mut World, &Client<P>, NetId, Entity),
    pub import_changes: fn(&mut World, &Client<P>, &NetEntities),
    pub export_writes: fn(&mut World, &mut Client<P>, &mut Refusals),
    /// Copies the state from a loaded object to an entity.
    pub load: fn(&mut World, &Server<P>, NetId, Entity),
}

impl<P: HecsProtocol> StateTable<P> {
    pub(crate) fn new() -> Self {
        let mut table = Self(Vec::new());
        P::visit_states(&mut table);
        table
    }
}

impl<P: Protocol, S: State<P> + Component> TypeVisitor<S> for StateTable<P> {
    fn visit(&mut self) {
        self.0.push(StateOps {
            export: export::<P, S>,
            export_one: export_one::<P, S>,
            export_as_owner: export_as_owner::<P, S>,
            import_writes: import_writes::<P, S>,
            import_one: import_one::<P, S>,
            import_changes: import_changes::<P, S>,
            export_writes: export_writes::<P, S>,
            load: load::<P, S>,
        });
    }
}

/// This entity had `S` in the last export, so lacking it is a removal.
struct Exported<S>(PhantomData<S>);

/// Writes every entity's component. hecs does not track changes, but the server sends only what differs.
fn export<P: Protocol, S: State<P> + Component>(world: &mut World, server: &mut Server<P>, refusals: &mut Refusals) {
    let (mut gained, mut lost) = (Vec::new(), Vec::new());
    for (entity, &id, state, exported) in world.query_mut::<(Entity, &NetId, &S, Option<&Exported<S>>)>() {
        refusals.note(entity, server.set(id, state));
        gained.extend(exported.is_none().then_some(entity));
    }
    for (entity, id, _) in world.query_mut::<(Entity, Option<&NetId>, &Exported<S>)>().without::<&S>() {
        id.map(|&id| refusals.note(entity, server.remove::<S>(id)));
        lost.push(entity);
    }
    gained.into_iter().for_each(|entity| assign(world, entity, Some(Exported::<S>(PhantomData))));
    lost.into_iter().for_each(|entity| assign::<Exported<S>>(world, entity, None));
}

/// Writes one entity's component, or its removal. What is refused is left for the next export to report.
fn export_one<P: Protocol, S: State<P> + Component>(
    world: &mut World,
    server: &mut Server<P>,
    id: NetId,
    entity: Entity,
) {
    match world.query_one_mut::<(Option<&S>, Option<&Exported<S>>)>(entity) {
        Ok((Some(state), _)) => {
            _ = server.set(id, state);
            assign(world, entity, Some(Exported::<S>(PhantomData)));
        }
        Ok((None, Some(_))) => _ = server.remove::<S>(id),
        _ => {}
    }
}

/// A change that `host` has no right to make is left for the next export, which writes it as the server's.
fn export_as_owner<P: Protocol, S: State<P> + Component>(world: &mut World, server: &mut Server<P>, host: ClientId) {
    if S::DESCRIPTOR.authority == Authority::Owner {
        for (&id, _, state) in world.query_mut::<(&NetId, &Owner, &mut S)>().into_iter().filter(|item| item.1.0 == host)
        {
            _ = server.set_as_owner(host, id, state);
        }
    }
}

/// The writes of a `host` came from these components, and reading them back would round its values.
fn import_writes<P: Protocol, S: State<P> + Component>(
    world: &mut World,
    server: &Server<P>,
    entities: &NetEntities,
    host: Option<ClientId>,
) {
    let is_hosts = |id| host.is_some() && server.owner(id) == host;
    for (id, _) in server.writes().filter(|&(id, state)| state == S::ID && !is_hosts(id)) {
        if let Some(state) = entities.living(world, id).and_then(|entity| world.query_one_mut::<&mut S>(entity).ok()) {
            server.read_into(id, state);
        }
    }
}

/// Inserts, updates or removes an entity's component, to match its object.
fn import_one<P: Protocol, S: State<P> + Component>(world: &mut World, client: &Client<P>, id: NetId, entity: Entity) {
    if !world.query_one_mut::<&mut S>(entity).is_ok_and(|state| client.read_into(id, state)) {
        assign(world, entity, client.get::<S>(id));
    }
}

/// Updates the components that are there already. The others come with their events.
fn import_changes<P: Protocol, S: State<P> + Component>(world: &mut World, client: &Client<P>, entities: &NetEntities) {
    let mut states = world.view_mut::<&mut S>();
    for id in client.changed_objects::<S>() {
        if let Some(state) = entities.entity(id).and_then(|entity| states.get_mut(entity)) {
            client.read_into(id, state);
        }
    }
}

fn export_writes<P: Protocol, S: State<P> + Component>(
    world: &mut World,
    client: &mut Client<P>,
    refusals: &mut Refusals,
) {
    if S::DESCRIPTOR.authority == Authority::Owner {
        for (entity, &id, state) in world.query_mut::<(Entity, &NetId, &S)>() {
            if client.can_set::<S>(id) {
                refusals.note(entity, client.set(id, state));
            }
        }
    }
}

fn load<P: Protocol, S: State<P> + Component>(world: &mut World, server: &Server<P>, id: NetId, entity: Entity) {
    // A component that is there already keeps its `skip` fields.
    if !world.get::<&mut S>(entity).is_ok_and(|mut state| server.read_into(id, &mut *state)) {
        assign(world, entity, server.get::<S>(id));
    }
    assign(world, entity, world.satisfies::<&S>(entity).then_some(Exported::<S>(PhantomData)));
}
