//! The plugin that runs the predicted step on both sides.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use bevy_app::{App, Plugin};
use netschema_runtime::{InputOf, PredictedSet, Protocol};

use super::states::PredictedStates;
use super::step::PredictedStep;
use super::{client, server, spawns};
use crate::schedule::{AroundStep, TickSchedules};

/// Predicts the states `S` of the entities that have [`Predict`](crate::Predict), from the input `I`. Add it after the
/// [`NetPlugin`](crate::NetPlugin), on both sides. An app has one.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use netschema_bevy::{NetPlugin, PlayerInput, PredictedStep, PredictionPlugin};
/// # use netschema_runtime::{Input, Replicated, protocol};
/// #[derive(Component, Replicated, Clone)]
/// struct Body {
///     #[net(step = 0.01, interpolate)]
///     x: f32,
/// }
///
/// #[derive(Input, Clone)]
/// struct Controls {
///     right: bool,
/// }
///
/// fn walk(mut players: Query<(&mut Body, &PlayerInput<Controls>)>) {
///     for (mut body, controls) in &mut players {
///         body.x += if controls.right { 0.2 } else { 0.0 };
///     }
/// }
///
/// # protocol! { Game { states: [Body], inputs: [Controls] } }
/// # let mut app = bevy_app::App::new();
/// app.add_plugins((NetPlugin::<Game>::new(), PredictionPlugin::<Game, Body, Controls>::new()));
/// app.add_systems(PredictedStep, walk);
/// ```
pub struct PredictionPlugin<P, S, I> {
    /// An empty set with the game's settings.
    set: PredictedSet<S>,
    /// It is chosen in `new`, where the marker type of `S` can be inferred.
    add: fn(&mut App, TickSchedules, PredictedSet<S>),
    types: PhantomData<fn() -> (P, I)>,
}

impl<P: Protocol, S, I: InputOf<P> + Clone + Send + Sync + 'static> PredictionPlugin<P, S, I> {
    /// Predicts with corrections that fade out over 250 ms.
    pub fn new<M: 'static>() -> Self
    where
        S: PredictedStates<P, M>,
    {
        let add = |app: &mut App, tick, set| {
            server::add::<P, S, I, M>(app, tick);
            client::add::<P, S, I, M>(app, set);
        };
        Self { set: PredictedSet::new(), add, types: PhantomData }
    }

    /// Sets how long [`Interpolated`](crate::Interpolated) takes to fade out the error of a rollback.
    pub fn smoothing(self, smoothing: Duration) -> Self {
        Self { set: self.set.smoothing(smoothing), ..self }
    }
}

impl<P, S, I> fmt::Debug for PredictionPlugin<P, S, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(type_name::<Self>())
    }
}

impl<P: Protocol, S: Clone + Send + Sync + 'static, I: 'static> Plugin for PredictionPlugin<P, S, I> {
    fn build(&self, app: &mut App) {
        let tick = *app.world().get_resource().expect("add the `NetPlugin` before the `PredictionPlugin`");
        app.init_schedule(PredictedStep).init_schedule(AroundStep);
        spawns::add::<P>(app);
        (self.add)(app, tick, self.set.clone());
    }

    /// The same for all states, so that Bevy refuses a second: each would run the one step again.
    fn name(&self) -> &str {
        "netschema_bevy::PredictionPlugin"
    }
}
