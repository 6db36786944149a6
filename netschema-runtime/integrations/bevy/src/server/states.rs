//! Writes a component's inserts, changes and removals to the server, and reads back what owners write.

use bevy_app::App;
use bevy_ecs::prelude::*;
use netschema_runtime::{Client, ClientId, NetId, Protocol, Server, StateId};
use rustc_hash::FxHashSet;

use crate::components::{insert, remove};
use crate::entities::id_of;
use crate::schedule::ServerSchedule;
use crate::synced::{Synced, is_owned};
use crate::unfiltered::{unfiltered, without_filters};
use crate::{Mine, NetEntities, NetEntity, NetError, Replicate};

/// Whose changes an export writes. On a host, the server and the player change the same components.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Author {
    Server,
    /// The changes that a host's player may make as an owner are its own, and the rest are the server's.
    Player,
}

#[derive(Resource, Default)]
pub(super) struct HostWrites {
    /// The host's client, while its player's changes are being written.
    author: Option<ClientId>,
    /// What it has written in this tick. Reading that back would round the player's own values.
    written: FxHashSet<(NetId, StateId)>,
}

impl HostWrites {
    pub(super) fn finish_tick(&mut self) {
        self.written.clear();
    }
}

/// For each state, the function that gives a new object that state.
#[derive(Resource, Default)]
pub(super) struct StateWriters(Vec<fn(&mut World, Entity, NetId)>);

/// For each state, the function that copies it from a loaded object to an entity.
#[derive(Resource, Default)]
pub(super) struct StateLoaders(pub Vec<fn(&mut World, Entity, NetId)>);

pub(crate) fn add<P: Protocol, S: Synced<P>>(app: &mut App) {
    app.world_mut().resource_mut::<StateWriters>().0.push(write_first::<P, S>);
    app.world_mut().resource_mut::<StateLoaders>().0.push(load::<P, S>);
    let write_changes = unfiltered(app, write_changes::<P, S>);
    app.add_systems(ServerSchedule::WriteStates, write_changes.ambiguous_with_all());
    without_filters(app.world_mut(), |world| {
        world.add_observer(on_added::<P, S>);
        // `RemovedComponents` forgets after two frames, and a tick may be longer.
        world.add_observer(on_removed::<P, S>);
        world.add_observer(write_last::<P, S>);
    });
    if is_owned::<S>() {
        let read_writes = unfiltered(app, read_writes::<P, S>);
        app.add_systems(ServerSchedule::ReadWrites, read_writes.ambiguous_with_all());
    }
}

/// Writes all that has changed in the world to the server.
pub(super) fn export<P: Protocol>(world: &mut World, author: Author) {
    let host = world.get_non_send::<Client<P>>().and_then(Client::id);
    world.resource_mut::<HostWrites>().author = host.filter(|_| author == Author::Player);
    world.run_schedule(ServerSchedule::Reshape);
    world.run_schedule(ServerSchedule::Relate);
    world.run_schedule(ServerSchedule::WriteStates);
}

/// Gives a new object its entity's states.
pub(super) fn write_all(world: &mut World, entity: Entity, id: NetId) {
    for index in 0..world.resource::<StateWriters>().0.len() {
        world.resource::<StateWriters>().0[index](world, entity, id);
    }
}

/// A value that does not fit may yet be changed in this tick, so it is left for [`write_changes`] to report.
fn write_first<P: Protocol, S: Synced<P>>(world: &mut World, entity: Entity, id: NetId) {
    // The server is taken out of the world to borrow both at once. No observer can run in that time.
    if world.get::<S>(entity).is_some()
        && let Some(mut server) = world.remove_non_send::<Server<P>>()
    {
        _ = world.get::<S>(entity).map(|state| server.set(id, state));
        world.insert_non_send(server);
    }
}

fn load<P: Protocol, S: Synced<P>>(world: &mut World, entity: Entity, id: NetId) {
    let Some(server) = world.remove_non_send::<Server<P>>() else { return };
    // A component that is there already keeps its `skip` fields.
    let is_updated = world.get_mut::<S>(entity).is_some_and(|mut state| server.read_into(id, &mut *state));
    let new = (!is_updated).then(|| server.get::<S>(id));
    world.insert_non_send(server);
    match new {
        Some(Some(state)) => insert(world, entity, state),
        Some(None) => remove::<S>(world, entity),
        None => {}
    }
}

/// Adds a state at once, for the calls and conditions that need it. As in [`write_first`], an error is reported later.
fn on_added<P: Protocol, S: Synced<P>>(
    added: On<Add<S>>,
    If(mut server): If<NonSendMut<Server<P>>>,
    states: Query<(&NetEntity, &S)>,
) {
    if let Ok((object, state)) = states.get(added.entity) {
        _ = server.set(object.0, state);
    }
}

type Unwritten<'w, 's, S> =
    Query<'w, 's, (Entity, &'static NetEntity, &'static mut S, Has<Mine>), Or<(Changed<S>, Changed<NetEntity>)>>;

fn write_changes<P: Protocol, S: Synced<P>>(
    If(mut server): If<NonSendMut<Server<P>>>,
    mut changed: Unwritten<S>,
    mut host: ResMut<HostWrites>,
    mut commands: Commands,
) {
    for (entity, &NetEntity(id), mut state, is_mine) in &mut changed {
        // A change that the player has no right to make is the server's.
        if let Some(player) = host.author.filter(|_| is_mine && is_owned::<S>())
            && let Ok(is_replaced) = server.set_as_owner(player, id, state.bypass_change_detection())
        {
            host.written.insert((id, S::ID));
            if is_replaced {
                state.set_changed();
            }
        } else if let Err(error) = server.set(id, &*state) {
            NetError::new(entity, error).report_later(&mut commands);
        }
    }
}

/// Bevy marks the component as changed, so it is written back to the server, which finds that nothing differs.
fn read_writes<P: Protocol, S: Synced<P>>(
    server: If<NonSend<Server<P>>>,
    entities: Res<NetEntities>,
    host: Res<HostWrites>,
    mut states: Query<&mut S>,
) {
    for (id, _) in server.writes().filter(|write| write.1 == S::ID && !host.written.contains(write)) {
        if let Some(mut state) = entities.entity(id).and_then(|entity| states.get_mut(entity).ok()) {
            server.read_into(id, &mut *state);
        }
    }
}

/// Writes a component whose object is ending. Clients must get an object's last state, and the entity may be gone by
/// the end of the tick.
fn write_last<P: Protocol, S: Synced<P>>(
    unmarked: On<Remove<(Replicate, NetEntity)>>,
    If(mut server): If<NonSendMut<Server<P>>>,
    states: Query<(&NetEntity, &S), With<Replicate>>,
    mut commands: Commands,
) {
    if let Ok((object, state)) = states.get(unmarked.entity)
        && let Err(error) = server.set(object.0, state)
    {
        NetError::new(unmarked.entity, error).report_later(&mut commands);
    }
}

fn on_removed<P: Protocol, S: Synced<P>>(removed: On<Remove<S>>, _: If<NonSend<Server<P>>>, mut commands: Commands) {
    let entity = removed.entity;
    // A removal and a despawn look alike until the commands have been applied.
    commands.queue(move |world: &mut World| {
        if world.get_entity(entity).is_ok_and(|entity| entity.contains::<Replicate>() && !entity.contains::<S>())
            && let Some((id, mut server)) = id_of(world, entity).zip(world.get_non_send_mut::<Server<P>>())
            && let Err(error) = server.remove::<S>(id)
        {
            NetError::new(entity, error).report(world);
        }
    });
}
