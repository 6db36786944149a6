//! Samples the states that have `interpolate` fields.

use std::ops::Deref;

use bevy_app::{App, PreUpdate};
use bevy_ecs::prelude::*;
use netschema_runtime::{Client, Protocol, reflect};

use crate::entities::id_of;
use crate::schedule::Step;
use crate::synced::{Synced, is_owned};
use crate::{InView, Mine, NetEntity, NetSystems};

/// A state as it is to be drawn in this frame: between two of the server's updates. `S` itself is the newest.
///
/// Every entity that is [`InView`] has this for each of its states with an `interpolate` field, on a host too, except
/// for a state that the local client writes.
#[derive(Component, Clone, Debug, PartialEq)]
#[component(clone_behavior = Ignore)]
#[require(Sampled)]
pub struct Interpolated<S: Component>(pub S);

impl<S: Component> Deref for Interpolated<S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.0
    }
}

/// This entity has been drawn from samples.
#[derive(Component, Default)]
pub(super) struct Sampled;

pub(super) fn add<P: Protocol, S: Synced<P>>(app: &mut App) {
    use NetSystems::ClientReceive;
    if reflect::interpolates::<S>() {
        app.add_systems(PreUpdate, sample::<P, S>.in_set(ClientReceive).after(Step::After(ClientReceive)));
        app.add_observer(|removed: On<Remove<(S, InView)>>, mut commands: Commands| {
            commands.entity(removed.entity).try_remove::<Interpolated<S>>();
        });
    }
}

type Shown<'w, 's, S> = Query<
    'w,
    's,
    (Entity, &'static NetEntity, Has<Mine>, Option<&'static mut Interpolated<S>>),
    (With<S>, With<InView>),
>;

fn sample<P: Protocol, S: Synced<P>>(client: If<NonSend<Client<P>>>, mut shown: Shown<S>, mut commands: Commands) {
    for (entity, &NetEntity(id), is_mine, sampled) in &mut shown {
        match (sampled, is_mine && is_owned::<S>()) {
            (Some(mut sampled), false) => _ = client.sample_into(id, &mut sampled.0),
            (None, false) => {
                if let Some(state) = client.sample::<S>(id) {
                    commands.entity(entity).try_insert(Interpolated(state));
                }
            }
            (Some(_), true) => _ = commands.entity(entity).try_remove::<Interpolated<S>>(),
            (None, true) => {}
        }
    }
}

/// Whether an entity is drawn from samples, and the render time has not yet reached its object's end.
pub(super) fn is_playing<P: Protocol>(world: &World, entity: Entity) -> bool {
    let object = id_of(world, entity).filter(|_| world.get::<Sampled>(entity).is_some());
    object.zip(world.get_non_send::<Client<P>>()).is_some_and(|(id, client)| client.render_time_of(id).is_some())
}
