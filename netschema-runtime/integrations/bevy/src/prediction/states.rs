//! Moves predicted states between a set and an entity's components.

use std::marker::PhantomData;

use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use netschema_runtime::{Client, NetId, Predictable, Protocol, State, ValueError, reflect};

use crate::Interpolated;
use crate::client::{HasPrediction, Predicting, read_state};
use crate::components::remove;
use crate::entities::id_of;

/// The components that a [`PredictionPlugin`](crate::PredictionPlugin) predicts: a state that is `Clone`, an `Option`
/// of one for entities that may lack it, or a tuple of two to four of these. `M` is always inferred.
pub trait PredictedStates<P: Protocol, M>: Predictable<P, M> + Components<P, M> {}

impl<P: Protocol, M, S: Predictable<P, M> + Components<P, M>> PredictedStates<P, M> for S {}

/// The methods behind [`PredictedStates`]. This trait is not exported, which seals that one.
pub trait Components<P, M>: Clone + Send + Sync + 'static {
    /// Copies an entity's components, if it has those that are not optional.
    fn copy_from(entity: EntityRef<'_>) -> Option<Self>;

    /// Makes a prediction the entity's components, and keeps the server's updates out of them. `None` removes them.
    fn put(value: Option<&Self>, entity: &mut EntityWorldMut<'_>);

    /// Makes a value the one that is drawn.
    fn draw(value: Option<Self>, entity: &mut EntityWorldMut<'_>);

    /// Gives the components back to the server's updates.
    fn release(world: &mut World, entity: Entity);

    /// Rounds the components as a client would receive them. One that does not fit returns to its `previous` value.
    fn snap_on(entity: &mut EntityWorldMut<'_>, previous: Option<&Self>) -> Result<(), ValueError>;
}

impl<P: Protocol, S: State<P> + Component<Mutability = Mutable> + Clone> Components<P, ()> for S {
    fn copy_from(entity: EntityRef<'_>) -> Option<Self> {
        entity.get().cloned()
    }

    fn put(value: Option<&Self>, entity: &mut EntityWorldMut<'_>) {
        if !entity.is_despawned() && !entity.contains::<Predicting<S>>() {
            entity.insert(Predicting::<S>(PhantomData));
        }
        overwrite(entity, value.cloned());
    }

    fn draw(value: Option<Self>, entity: &mut EntityWorldMut<'_>) {
        overwrite(entity, value.filter(|_| reflect::interpolates::<S>()).map(Interpolated));
    }

    fn release(world: &mut World, entity: Entity) {
        if world.get::<Predicting<S>>(entity).is_some() {
            remove::<(Predicting<S>, HasPrediction)>(world, entity);
            // An object that has ended cannot be read any more, and its entity keeps what it has.
            let is_in_view = |&id: &NetId| world.get_non_send::<Client<P>>().is_some_and(|client| client.contains(id));
            id_of(world, entity).filter(is_in_view).inspect(|&id| read_state::<P, S>(world, entity, id));
        }
    }

    fn snap_on(entity: &mut EntityWorldMut<'_>, previous: Option<&Self>) -> Result<(), ValueError> {
        let Some(mut state) = entity.get_mut::<S>() else { return Ok(()) };
        // Rounding changes nothing that is sent, so an entity at rest is not exported again.
        let state = state.bypass_change_detection();
        state.snap().inspect_err(|_| _ = previous.inspect(|previous| state.clone_from(previous)))
    }
}

/// Unlike an insert, this triggers no observer if the component is there. An observer may have despawned the entity.
fn overwrite<C: Component<Mutability = Mutable>>(entity: &mut EntityWorldMut<'_>, value: Option<C>) {
    if entity.is_despawned() {
        return;
    }
    match (entity.get_mut::<C>(), value) {
        (Some(mut component), Some(value)) => *component = value,
        (Some(_), None) => _ = entity.remove::<C>(),
        (None, Some(value)) => _ = entity.insert(value),
        (None, None) => {}
    }
}

impl<P, M, S: Components<P, M>> Components<P, Option<M>> for Option<S> {
    fn copy_from(entity: EntityRef<'_>) -> Option<Self> {
        Some(S::copy_from(entity))
    }

    fn put(value: Option<&Self>, entity: &mut EntityWorldMut<'_>) {
        S::put(value.and_then(Option::as_ref), entity);
    }

    fn draw(value: Option<Self>, entity: &mut EntityWorldMut<'_>) {
        S::draw(value.flatten(), entity);
    }

    fn release(world: &mut World, entity: Entity) {
        S::release(world, entity);
    }

    fn snap_on(entity: &mut EntityWorldMut<'_>, previous: Option<&Self>) -> Result<(), ValueError> {
        S::snap_on(entity, previous.and_then(Option::as_ref))
    }
}

macro_rules! tuples {
    ($($($state:ident $marker:ident $index:tt)*;)*) => {$(
        impl<P, $($marker, $state: Components<P, $marker>),*> Components<P, ($($marker),*)> for ($($state),*) {
            fn copy_from(entity: EntityRef<'_>) -> Option<Self> {
                Some(($($state::copy_from(entity)?),*))
            }

            fn put(value: Option<&Self>, entity: &mut EntityWorldMut<'_>) {
                $($state::put(value.map(|value| &value.$index), entity);)*
            }

            fn draw(value: Option<Self>, entity: &mut EntityWorldMut<'_>) {
                match value {
                    Some(value) => { $($state::draw(Some(value.$index), entity);)* }
                    None => { $($state::draw(None, entity);)* }
                }
            }

            fn release(world: &mut World, entity: Entity) {
                $($state::release(world, entity);)*
            }

            fn snap_on(entity: &mut EntityWorldMut<'_>, previous: Option<&Self>) -> Result<(), ValueError> {
                Ok(())$(.and($state::snap_on(entity, previous.map(|previous| &previous.$index))))*
            }
        }
    )*};
}

tuples! {
    A MA 0 B MB 1;
    A MA 0 B MB 1 C MC 2;
    A MA 0 B MB 1 C MC 2 D MD 3;
}
