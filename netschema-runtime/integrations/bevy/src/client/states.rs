//! Reads the client's states into components, and writes back those that it has authority over.

use std::marker::PhantomData;

use bevy_app::{App, PostUpdate, PreUpdate};
use bevy_ecs::prelude::*;
use netschema_runtime::layout::Authority;
use netschema_runtime::{Client, NetId, Protocol, StateId};

use crate::components::{insert, remove};
use crate::schedule::Step;
use crate::synced::{Synced, is_owned};
use crate::unfiltered::unfiltered;
use crate::{Mine, NetEntities, NetEntity, NetError, NetSystems, Role};

/// For each state, by its id, the function that copies it from an object to an entity's component.
#[derive(Resource, Default)]
pub(super) struct Readers(Vec<fn(&mut World, Entity, NetId)>);

/// This entity's `S` holds a prediction, which the server's updates must not overwrite.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
#[require(HasPrediction)]
pub(crate) struct Predicting<S: Component>(pub PhantomData<S>);

/// This entity is drawn from a prediction. One that is only marked may lack the predicted states.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
pub(crate) struct HasPrediction;

pub(super) fn add<P: Protocol, S: Synced<P>>(app: &mut App) {
    app.world_mut().resource_mut::<Readers>().0.push(read_state::<P, S>);
    let read_changes = unfiltered(app, read_changes::<P, S>).run_if(resource_equals(Role::Client));
    app.add_systems(PreUpdate, read_changes.in_set(Step::States(NetSystems::ClientReceive)));
    if is_owned::<S>() {
        let write_changes = unfiltered(app, write_changes::<P, S>).run_if(resource_equals(Role::Client));
        app.add_systems(PostUpdate, write_changes.in_set(Step::States(NetSystems::ClientSend)));
    }
}

/// Updates the components that are there already. The others come with their events.
fn read_changes<P: Protocol, S: Synced<P>>(
    client: If<NonSend<Client<P>>>,
    entities: Res<NetEntities>,
    mut states: Query<&mut S, Without<Predicting<S>>>,
) {
    for id in client.changed_objects::<S>() {
        if let Some(mut state) = entities.entity(id).and_then(|entity| states.get_mut(entity).ok()) {
            client.read_into(id, &mut *state);
        }
    }
}

type Unwritten<S> = (Changed<S>, With<Mine>);

fn write_changes<P: Protocol, S: Synced<P>>(
    If(mut client): If<NonSendMut<Client<P>>>,
    changed: Query<(Entity, &NetEntity, &S), Unwritten<S>>,
    mut commands: Commands,
) {
    for (entity, object, state) in &changed {
        if client.can_set::<S>(object.0)
            && let Err(error) = client.set(object.0, state)
        {
            NetError::new(entity, error).report_later(&mut commands);
        }
    }
}

pub(super) fn read(world: &mut World, entity: Entity, id: NetId, state: StateId) {
    world.resource::<Readers>().0[usize::from(state.0)](world, entity, id);
}

pub(super) fn read_all<P: Protocol>(world: &mut World, entity: Entity, id: NetId) {
    (0..P::TABLES.states.len()).for_each(|index| read(world, entity, id, StateId(index as u16)));
}

pub(super) fn read_owned<P: Protocol>(world: &mut World, entity: Entity, id: NetId) {
    let owned = (0..).zip(P::TABLES.states).filter(|(_, state)| state.descriptor.authority == Authority::Owner);
    owned.for_each(|(index, _)| read(world, entity, id, StateId(index)));
}

pub(crate) fn read_state<P: Protocol, S: Synced<P>>(world: &mut World, entity: Entity, id: NetId) {
    let is_in_view = |client: &Client<P>| client.contains(id) && client.get::<S>(id).is_some();
    if world.get::<Predicting<S>>(entity).is_some() && world.get_non_send().is_some_and(is_in_view) {
        return;
    }
    if world.get::<S>(entity).is_none() {
        if let Some(state) = world.get_non_send::<Client<P>>().and_then(|client| client.get::<S>(id)) {
            insert(world, entity, state);
        }
        return;
    }
    // The client is taken out of the world to borrow both at once. No observer can run in that time and find it
    // missing.
    let Some(client) = world.remove_non_send::<Client<P>>() else { return };
    let is_there = world.get_mut::<S>(entity).is_some_and(|mut state| client.read_into(id, &mut *state));
    world.insert_non_send(client);
    if !is_there {
        remove::<S>(world, entity);
    }
}
