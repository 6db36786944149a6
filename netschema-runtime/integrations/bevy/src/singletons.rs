//! Replicates each singleton as a resource.
//!
//! A resource is a component on an entity that Bevy keeps for it. The systems here use it as that, because they are
//! compiled for all of a protocol's states, and most of those are not resources.

use std::any::type_name;

use bevy_app::{App, PreUpdate};
use bevy_ecs::prelude::*;
use bevy_ecs::resource::IS_RESOURCE;
use netschema_runtime::{Client, Protocol, Server, reflect};

use crate::schedule::{ServerSchedule, Step};
use crate::synced::Synced;
use crate::{Interpolated, NetError, NetSystems, Role};

/// For each singleton, the function that takes back what the client of an ended role was sent.
#[derive(Resource, Default)]
struct Stops(Vec<fn(&mut World, Role)>);

/// For each singleton, the function that copies it from a loaded world.
#[derive(Resource, Default)]
struct Loads(Vec<fn(&mut World)>);

/// The plugin has inserted the resource on this entity, and so removes it again.
#[derive(Component)]
struct Inserted;

/// # Panics
///
/// `S` is not a resource.
pub(crate) fn add<P: Protocol, S: Synced<P>>(app: &mut App) {
    let world = app.world_mut();
    world.register_component::<S>();
    let required = world.get_required_components::<S>();
    assert!(
        required.is_some_and(|required| required.iter_ids().any(|id| id == IS_RESOURCE)),
        "`{}` is a singleton, so it must derive `Resource` in place of `Component`",
        type_name::<S>()
    );
    world.get_resource_or_init::<Stops>().0.push(stop_one::<P, S>);
    world.get_resource_or_init::<Loads>().0.push(load_one::<P, S>);
    app.add_systems(ServerSchedule::WriteStates, write::<P, S>.ambiguous_with_all());
    let receive = NetSystems::ClientReceive;
    app.add_systems(PreUpdate, read::<P, S>.run_if(resource_equals(Role::Client)).in_set(Step::States(receive)));
    if reflect::interpolates::<S>() {
        app.add_systems(PreUpdate, sample::<P, S>.in_set(receive).after(Step::After(receive)));
        app.add_observer(|removed: On<Remove<S>>, mut commands: Commands| {
            commands.entity(removed.entity).try_remove::<Interpolated<S>>();
        });
    }
}

/// Takes back the singletons that were received in a role which has ended. A server's own stay.
pub(crate) fn stop(world: &mut World, role: Role) {
    for stop in world.get_resource::<Stops>().map(|stops| stops.0.clone()).unwrap_or_default() {
        stop(world, role);
    }
}

/// Gives the resources the values of a world that the server has loaded. One that the save lacks stays as it is.
pub(crate) fn load(world: &mut World) {
    world.get_resource::<Loads>().map(|loads| loads.0.clone()).into_iter().flatten().for_each(|load| load(world));
}

fn load_one<P: Protocol, S: Synced<P>>(world: &mut World) {
    let Some(server) = world.remove_non_send::<Server<P>>() else { return };
    let resource = entity_of::<S>(world).and_then(|entity| world.get_mut::<S>(entity));
    // A resource that the save lacks is marked as changed too, so that it is exported again.
    let is_there = resource.map(|resource| server.read_singleton_into(resource.into_inner())).is_some();
    let new = server.singleton::<S>().filter(|_| !is_there);
    world.insert_non_send(server);
    if let Some(state) = new {
        let entity = entity_of::<S>(world).unwrap_or_else(|| world.spawn_empty().id());
        world.entity_mut(entity).insert(state);
    }
}

fn stop_one<P: Protocol, S: Synced<P>>(world: &mut World, role: Role) {
    stop_sampling::<S>(world);
    if role == Role::Client {
        reset::<P, S>(world);
    }
}

fn write<P: Protocol, S: Synced<P>>(
    If(mut server): If<NonSendMut<Server<P>>>,
    resource: Option<Single<(Entity, Ref<S>)>>,
    role: Res<Role>,
    mut was_there: Local<bool>,
    mut commands: Commands,
) {
    let was_there = std::mem::replace(&mut *was_there, resource.is_some());
    match resource.as_deref() {
        // A new role has a new server, which lacks even the resources that have not changed.
        Some((entity, state)) if state.is_changed() || role.is_changed() => {
            if let Err(error) = server.set_singleton(&**state) {
                NetError::new(*entity, error).report_later(&mut commands);
            }
        }
        None if was_there => _ = server.remove_singleton::<S>(),
        _ => {}
    }
}

fn read<P: Protocol, S: Synced<P>>(
    client: If<NonSend<Client<P>>>,
    resource: Option<Single<&mut S>>,
    mut commands: Commands,
) {
    if !client.singleton_changed::<S>() || resource.is_some_and(|mut state| client.read_singleton_into(&mut **state)) {
        return;
    }
    match client.singleton::<S>() {
        Some(state) => commands.queue(move |world: &mut World| {
            // Bevy keeps a resource's entity after the resource is removed, and accepts the resource on no other.
            let entity = entity_of::<S>(world).unwrap_or_else(|| world.spawn_empty().id());
            world.entity_mut(entity).insert((state, Inserted));
        }),
        None => commands.queue(reset::<P, S>),
    }
}

fn sample<P: Protocol, S: Synced<P>>(
    client: If<NonSend<Client<P>>>,
    resource: Single<Entity, With<S>>,
    mut commands: Commands,
) {
    let (entity, sample) = (*resource, client.sample_singleton::<S>().map(Interpolated));
    commands.queue(move |world: &mut World| match sample {
        Some(sample) => _ = world.entity_mut(entity).insert(sample),
        None => stop_sampling::<S>(world),
    });
}

fn stop_sampling<S: Component>(world: &mut World) {
    entity_of::<S>(world).inspect(|&entity| _ = world.entity_mut(entity).remove::<Interpolated<S>>());
}

/// A resource that the game has inserted itself stays, because the game's systems count on it.
fn reset<P: Protocol, S: Synced<P>>(world: &mut World) {
    let Some(mut entity) = entity_of::<S>(world).map(|entity| world.entity_mut(entity)) else { return };
    if entity.contains::<Inserted>() {
        entity.remove::<(S, Inserted)>();
    } else if let Some(mut state) = entity.get_mut::<S>() {
        *state = S::wire_default();
    }
}

fn entity_of<S: Component>(world: &World) -> Option<Entity> {
    world.resource_entities().get(world.component_id::<S>()?)
}
