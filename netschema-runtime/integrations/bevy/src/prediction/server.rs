//! Runs the predicted step on the server, and rounds its results as clients do.

use bevy_app::App;
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use netschema_runtime::{Error, InputOf, Protocol, Server};

use super::states::PredictedStates;
use super::step::{self, CurrentStep, PlayerInput};
use crate::entities::Matching;
use crate::schedule::{AroundStep, TickSchedules};
use crate::{NetError, NetSystems, Owner, Predict, is_server};

pub(super) fn add<P: Protocol, S: PredictedStates<P, M>, I: InputOf<P> + Send + Sync + 'static, M: 'static>(
    app: &mut App,
    tick: TickSchedules,
) {
    app.configure_sets(tick.start, NetSystems::Predict.after(NetSystems::ServerReceive));
    app.add_systems(tick.start, run::<P, S, I, M>.in_set(NetSystems::Predict).run_if(is_server));
    // An entity that is no longer stepped must not go on moving by its last input.
    app.add_observer(|removed: On<Remove<Predict>>, mut commands: Commands| {
        commands.entity(removed.entity).try_remove::<PlayerInput<I>>();
    });
}

fn run<P: Protocol, S: PredictedStates<P, M>, I: InputOf<P> + Send + Sync + 'static, M>(
    world: &mut World,
    marked: &mut Matching<With<Predict>>,
) {
    let Some(server) = world.get_non_send::<Server<P>>() else { return };
    let (this, tick_rate) = (CurrentStep { tick: server.tick(), is_replay: false }, server.tick_rate());
    world.run_schedule(AroundStep);
    let mut previous = EntityHashMap::default();
    for entity in marked.iter(world).collect::<Vec<_>>() {
        step::give_input(world, entity, input_of::<P, I>(world, entity));
        let Ok(mut entity) = world.get_entity_mut(entity) else { continue };
        // The game may have changed a state outside the step. If that value does not fit, its export reports it.
        _ = S::snap_on(&mut entity, None);
        previous.extend(S::copy_from(entity.as_readonly()).map(|states| (entity.id(), states)));
    }
    step::run(world, this, tick_rate);
    for entity in marked.iter(world).collect::<Vec<_>>() {
        if let Err(error) = S::snap_on(&mut world.entity_mut(entity), previous.get(&entity)) {
            NetError::new(entity, Error::from(error)).report(world);
        }
    }
    world.run_schedule(AroundStep);
}

fn input_of<P: Protocol, I: InputOf<P> + Send + Sync>(world: &World, entity: Entity) -> Option<PlayerInput<I>> {
    let &Owner(client) = world.get(entity)?;
    let input = world.get_non_send::<Server<P>>()?.input::<I>(client)?;
    Some(PlayerInput { client, value: input.value, repeats: input.repeats, view_time: input.view_time })
}
