//! Samples the states that have `interpolate` fields.

use std::marker::PhantomData;
use std::ops::Deref;

use bevy_app::{App, PreUpdate};
use bevy_ecs::prelude::*;
use netschema_runtime::{Client, NetId, Protocol, Tick, reflect};

use super::states::Predicting;
use crate::schedule::Sample;
use crate::synced::{Synced, is_owned};
use crate::{InView, Mine, NetEntity};

/// A state as it is to be drawn in this frame: between two of the server's updates. `S` itself is the newest.
///
/// An entity that is [`InView`] has this for each of its states with an `interpolate` field, on a host too, for as long
/// as the object [is shown](Client::is_shown) with that state. A state that the local client writes has none. For a
/// [predicted](crate::Predict) state, it is the prediction with its corrections smoothed.
#[derive(Component, Clone, Debug, PartialEq)]
#[component(clone_behavior = Ignore)]
pub struct Interpolated<S: Component>(pub S);

impl<S: Component> Deref for Interpolated<S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.0
    }
}

/// This entity is drawn from samples.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
pub(super) struct Sampled;

/// This entity has had the state `S`, so the render time may find it there even after its removal.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
#[require(Sampled)]
struct Sampling<S: Component>(PhantomData<S>);

/// The protocol has a state that is sampled.
#[derive(Resource)]
pub(super) struct HasSamples;

/// On a host, this entity has changed its parent, and its samples are still relative to the former one.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
pub(super) struct AheadOfSamples(pub Tick);

pub(super) fn add<P: Protocol, S: Synced<P>>(app: &mut App) {
    if reflect::interpolates::<S>() {
        app.insert_resource(HasSamples).add_systems(PreUpdate, sample::<P, S>.in_set(Sample));
        app.add_observer(|removed: On<Remove<InView>>, mut commands: Commands| {
            commands.entity(removed.entity).try_remove::<(Interpolated<S>, Sampling<S>, Sampled, AheadOfSamples)>();
        });
    }
}

type Candidates<'w, 's, S> = Query<
    'w,
    's,
    (Entity, &'static NetEntity, Option<&'static mut Interpolated<S>>, Has<Mine>, Has<Sampling<S>>),
    (
        Or<(With<S>, With<Sampling<S>>, With<Interpolated<S>>)>,
        With<InView>,
        Without<Predicting<S>>,
        Without<AheadOfSamples>,
    ),
>;

fn sample<P: Protocol, S: Synced<P>>(
    client: If<NonSend<Client<P>>>,
    mut candidates: Candidates<S>,
    mut commands: Commands,
) {
    // The client keeps a history only once it has been asked for one, and the first entity needs that too.
    client.is_shown(NetId::NONE);
    for (entity, &NetEntity(id), sampled, is_mine, is_sampling) in &mut candidates {
        let is_written = is_mine && is_owned::<S>();
        if !is_sampling && !is_written {
            commands.entity(entity).try_insert(Sampling::<S>(PhantomData));
        }
        let is_shown = !is_written && client.is_shown(id);
        if let Some(mut sampled) = sampled {
            if !(is_shown && client.sample_into(id, &mut sampled.0)) {
                commands.entity(entity).try_remove::<Interpolated<S>>();
            }
        } else if is_shown && let Some(state) = client.sample::<S>(id) {
            commands.entity(entity).try_insert(Interpolated(state));
        }
    }
}
