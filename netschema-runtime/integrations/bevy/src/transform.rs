//! Replicates Bevy's `Transform` through a state that stands for it.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

use bevy_app::{App, Plugin, PostUpdate, PreUpdate};
use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryFilter;
use bevy_transform::TransformSystems;
use bevy_transform::components::Transform;
use glam::{Quat, Vec3};
use netschema_runtime::{Replicated, reflect};

use crate::schedule::{AroundStep, PredictOnClient, Sample, ServerSchedule};
use crate::synced::is_owned;
use crate::unfiltered::unfiltered;
use crate::{InView, Interpolated, Mine, NetSystems, Predict, Replicate, Role};

/// A state that stands for some or all of a `Transform`. Implement it to choose your own ranges and precision.
pub trait TransformState: Replicated + Component<Mutability = Mutable> + Clone + PartialEq {
    /// The state of an entity with this transform.
    fn from_transform(transform: &Transform) -> Self;

    /// Sets the parts of a transform that the state has.
    fn apply_to(&self, transform: &mut Transform);
}

/// A whole `Transform`, to a thousandth of a unit and a twentieth of a degree. List it among the protocol's states.
#[derive(Component, Replicated, Clone, Copy, Debug, PartialEq)]
pub struct NetTransform {
    /// The position, relative to the parent.
    #[net(step = 0.001, position, interpolate)]
    pub translation: Vec3,
    /// The rotation.
    #[net(bits = 13, interpolate)]
    pub rotation: Quat,
    /// The scale.
    #[net(step = 0.001, default = 1.0, interpolate)]
    pub scale: Vec3,
}

impl TransformState for NetTransform {
    fn from_transform(&Transform { translation, rotation, scale }: &Transform) -> Self {
        Self { translation, rotation, scale }
    }

    fn apply_to(&self, transform: &mut Transform) {
        *transform = Transform { translation: self.translation, rotation: self.rotation, scale: self.scale };
    }
}

/// Replicates the `Transform` of every entity with [`Replicate`], as the state `S`. Add it after the
/// [`NetPlugin`](crate::NetPlugin), on both sides.
///
/// On the server and in the [`PredictedStep`](crate::PredictedStep), change either the `Transform` or `S`, and the other
/// follows. On a remote client, the `Transform` is otherwise what is to be drawn: interpolated, or predicted and smoothed.
pub struct TransformReplicationPlugin<S = NetTransform>(PhantomData<fn() -> S>);

impl TransformReplicationPlugin {
    /// Replicates through [`NetTransform`]. For a state of your own, use `default`.
    pub fn new() -> Self {
        Self::default()
    }
}

impl<S> Default for TransformReplicationPlugin<S> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<S> fmt::Debug for TransformReplicationPlugin<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(type_name::<Self>())
    }
}

impl<S: TransformState> Plugin for TransformReplicationPlugin<S> {
    fn build(&self, app: &mut App) {
        app.add_observer(|added: On<Add<(Replicate, Transform, S)>>, mut commands: Commands| {
            commands.entity(added.entity).queue_silenced(pair::<S>);
        });
        app.add_observer(on_transform_removed::<S>).add_observer(on_unmarked::<S>);
        app.add_observer(|it: On<Remove<Interpolated<S>>>, mut commands: Commands| {
            commands.queue(show_newest::<S>(it.entity))
        });
        app.add_observer(|it: On<Add<InView>>, mut commands: Commands| commands.queue(show_newest::<S>(it.entity)));
        let on_server = unfiltered(app, reconcile::<S, Or<(Changed<Transform>, Changed<S>)>>);
        app.add_systems(ServerSchedule::Relate, on_server).add_systems(AroundStep, reconcile::<S, With<Predict>>);
        let on_client = || (draw::<S>, follow_unsampled::<S>).chain().run_if(resource_equals(Role::Client));
        app.add_systems(PreUpdate, on_client().in_set(NetSystems::ClientReceive).after(Sample));
        // What the game has done to a drawn transform must not be taken for a change of the prediction.
        let before_steps = draw::<S>.run_if(resource_equals(Role::Client)).before(PredictOnClient);
        let after_steps = on_client().after(PredictOnClient).before(TransformSystems::Propagate);
        app.add_systems(PostUpdate, (before_steps, after_steps).chain().in_set(NetSystems::Predict));
    }
}

/// The values that the transform and the state last agreed on. Comparing with them shows which has changed since.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
struct Agreed<S: Component> {
    transform: Transform,
    state: S,
}

impl<S: TransformState> Agreed<S> {
    /// Makes whichever has not changed follow the other. If both have changed, the transform leads.
    fn reconcile(&mut self, transform: &mut Mut<Transform>, state: &mut Mut<S>) {
        // A change to a part that the state lacks is no change of the state.
        if **transform != self.transform && S::from_transform(transform) != S::from_transform(&self.transform) {
            *self = Self { transform: **transform, state: S::from_transform(transform) };
            state.set_if_neq(self.state.clone());
        } else if **state != self.state {
            self.show(state, transform);
        }
    }

    fn show(&mut self, state: &S, transform: &mut Mut<Transform>) {
        *self = Self { transform: **transform, state: state.clone() };
        state.apply_to(&mut self.transform);
        transform.set_if_neq(self.transform);
    }
}

/// Gives an entity that has only one of the two the other.
fn pair<S: TransformState>(mut entity: EntityWorldMut) {
    let (transform, state) = (entity.get::<Transform>().copied(), entity.get::<S>().cloned());
    // A component that requires a transform brings the identity, which must not replace a state that the game gave.
    let is_chosen = |transform: &Transform| state.is_none() || *transform != Transform::IDENTITY;
    if let Some(transform) = transform.filter(|transform| entity.contains::<Replicate>() && is_chosen(transform)) {
        if !(entity.contains::<Agreed<S>>() && state.is_some()) {
            let state = S::from_transform(&transform);
            entity.insert((state.clone(), Agreed { transform, state }));
        }
    } else if let Some(state) = state.filter(|_| !entity.contains::<Agreed<S>>()) {
        let mut transform = transform.unwrap_or_default();
        state.apply_to(&mut transform);
        entity.insert((transform, Agreed { transform, state }));
    }
}

fn on_transform_removed<S: TransformState>(removed: On<Remove<Transform>>, role: Res<Role>, mut commands: Commands) {
    if *role != Role::Client {
        commands.entity(removed.entity).try_remove::<(S, Agreed<S>)>();
    }
}

/// Clients must get an object's last state, which is written when `Replicate` is removed. A discard comes before that.
fn on_unmarked<S: TransformState>(
    unmarked: On<Discard<Replicate>>,
    mut pairs: Query<(&mut Transform, &mut S, &mut Agreed<S>)>,
) {
    if let Ok((mut transform, mut state, mut agreed)) = pairs.get_mut(unmarked.entity) {
        agreed.reconcile(&mut transform, &mut state);
    }
}

fn reconcile<S: TransformState, F: QueryFilter>(mut pairs: Query<(&mut Transform, &mut S, &mut Agreed<S>), F>) {
    for (mut transform, mut state, mut agreed) in &mut pairs {
        agreed.reconcile(&mut transform, &mut state);
    }
}

fn draw<S: TransformState>(mut drawn: Query<(&Interpolated<S>, &mut Transform, &mut Agreed<S>)>) {
    for (sample, mut transform, mut agreed) in &mut drawn {
        agreed.show(sample, &mut transform);
    }
}

/// An entity without samples must not stay where it was last drawn, as when it is torn off or returns from the cache.
fn show_newest<S: TransformState>(entity: Entity) -> impl Command<Out = ()> {
    move |world: &mut World| {
        if !Role::of(world).is_server()
            && let Ok(mut entity) = world.get_entity_mut(entity)
            && !entity.contains::<Interpolated<S>>()
            && let Ok((mut transform, state, mut agreed)) =
                entity.get_components_mut::<(&mut Transform, &S, &mut Agreed<S>)>()
        {
            agreed.show(state, &mut transform);
        }
    }
}

/// A state that is not interpolated is drawn as it is, and so is one that the client writes.
fn follow_unsampled<S: TransformState>(mut pairs: Query<(&mut Transform, &mut S, &mut Agreed<S>, Has<Mine>)>) {
    let is_sampled = reflect::interpolates::<S>();
    if is_sampled && !is_owned::<S>() {
        return;
    }
    for (mut transform, mut state, mut agreed, is_mine) in &mut pairs {
        if is_mine || !is_sampled {
            agreed.reconcile(&mut transform, &mut state);
        }
    }
}
