//! The game's step, and what it is given.

use std::mem;
use std::ops::Deref;
use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleLabel;
use bevy_time::Time;
use netschema_runtime::{ClientId, Tick, ViewTime};

use crate::schedule::AroundStep;

/// The schedule that advances the entities with [`Predict`](crate::Predict) by one tick.
///
/// A server runs it once in each tick. A remote client runs it for each new input, and again for each tick that it
/// replays after a rollback. `Time` has the length of a tick as its delta. A client's world lacks its `Client` meanwhile.
///
/// A rollback restores only the predicted states, so the systems must not depend on anything else that changes from
/// tick to tick.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PredictedStep;

/// The run of the [`PredictedStep`] that is under way.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CurrentStep {
    /// The tick in which the server runs it.
    pub tick: Tick,
    /// Whether this tick has been predicted before, so that its sounds and effects have been played.
    pub is_replay: bool,
}

/// The input of this entity's owner for the current step. A client has it only on its own entities.
#[derive(Component, Clone, Debug, PartialEq)]
#[component(clone_behavior = Ignore)]
#[non_exhaustive]
pub struct PlayerInput<I: Send + Sync + 'static> {
    /// The owner.
    pub client: ClientId,
    /// The controls.
    pub value: I,
    /// On the server, for how many ticks in a row this input has stood in for missing ones.
    pub repeats: u64,
    /// On the server, what the owner was showing, for `Server::rewind`. On a client, what it shows now.
    pub view_time: ViewTime,
}

impl<I: Send + Sync> Deref for PlayerInput<I> {
    type Target = I;

    fn deref(&self) -> &I {
        &self.value
    }
}

pub(super) fn give_input<I: Send + Sync>(world: &mut World, entity: Entity, input: Option<PlayerInput<I>>) {
    let Ok(mut entity) = world.get_entity_mut(entity) else { return };
    match input {
        Some(input) => entity.insert(input),
        None => entity.remove::<PlayerInput<I>>(),
    };
}

/// Runs the step with the same clock on both sides, because a step that differs by a rounding error is rolled back.
pub(super) fn run(world: &mut World, step: CurrentStep, tick_rate: u32) {
    let (length, mut time) = (Duration::from_secs(1) / tick_rate, Time::default());
    time.advance_to(length.saturating_mul(u32::try_from(step.tick.0.saturating_sub(1)).unwrap_or(u32::MAX)));
    time.advance_by(length);
    let outer = mem::replace(&mut *world.get_resource_or_init::<Time>(), time);
    world.insert_resource(step);
    world.run_schedule(AroundStep);
    world.run_schedule(PredictedStep);
    world.run_schedule(AroundStep);
    world.insert_resource(outer);
}
