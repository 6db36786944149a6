//! Drives a [`PredictedSet`] from a client's entities, with the game's schedule as its step.

use std::marker::PhantomData;

use bevy_app::{App, PostUpdate};
use bevy_ecs::entity::{EntityHashMap, EntityHashSet};
use bevy_ecs::prelude::*;
use netschema_runtime::{Client, ClientId, InputOf, NetId, PredictedObjects, PredictedSet, Protocol, Tick, ViewTime};
use rustc_hash::FxHashMap;

use super::spawns;
use super::states::PredictedStates;
use super::step::{self, CurrentStep, PlayerInput};
use crate::client::{Provisional, despawn};
use crate::components::{assign, insert, remove};
use crate::entities::{Matching, id_of};
use crate::schedule::PredictOnClient;
use crate::{Ending, InView, Mine, NetSystems, Owner, Predict, Role};

/// The server's state differed from the prediction, so the steps since then were replayed.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RolledBack {
    /// The tick in which the server had a different state.
    pub tick: Tick,
}

/// Hides a marked entity from a step in which it has no prediction, as in the replay of a tick before its spawn.
#[derive(Component)]
struct NotInStep;

/// The set, and the id under which it has each entity.
#[derive(Resource)]
struct Predictions<S: Send + Sync + 'static> {
    set: PredictedSet<S>,
    ids: EntityHashMap<NetId>,
    /// An empty set with the game's settings, for the next connection.
    empty: PredictedSet<S>,
}

pub(super) fn add<P: Protocol, S: PredictedStates<P, M>, I: InputOf<P> + Clone + Send + Sync + 'static, M: 'static>(
    app: &mut App,
    empty: PredictedSet<S>,
) {
    app.world_mut().register_disabling_component::<NotInStep>();
    app.add_message::<RolledBack>();
    app.insert_resource(Predictions { set: empty.clone(), ids: EntityHashMap::default(), empty });
    let predict = predict::<P, S, I, M>.run_if(resource_equals(Role::Client));
    app.add_systems(PostUpdate, predict.in_set(NetSystems::Predict).in_set(PredictOnClient));
    app.add_observer(|removed: On<Remove<InView>>, mut commands: Commands| {
        let entity = removed.entity;
        commands.queue(move |world: &mut World| S::release(world, entity));
    });
}

fn predict<P: Protocol, S: PredictedStates<P, M>, I: InputOf<P> + Clone + Send + Sync + 'static, M>(
    world: &mut World,
    marked: &mut Matching<With<Predict>>,
) {
    let is_new_connection = world.is_resource_changed::<Role>();
    world.resource_scope(|world, mut predictions: Mut<Predictions<S>>| {
        if is_new_connection {
            predictions.set = predictions.empty.clone();
            predictions.ids.clear();
        }
        let marked = marked.iter(world).collect::<Vec<_>>();
        predictions.follow_marks::<P, M>(world, &marked);
        predictions.update::<P, I, M>(world, marked);
        predictions.show::<P, M>(world);
    });
}

impl<S: Send + Sync> Predictions<S> {
    /// Makes the set hold the objects of the marked entities.
    fn follow_marks<P: Protocol, M>(&mut self, world: &mut World, marked: &[Entity])
    where
        S: PredictedStates<P, M>,
    {
        let id = |entity| id_of(world, entity).or(world.get::<Provisional>(entity).map(|provisional| provisional.0));
        let ids: EntityHashMap<_> = marked.iter().filter_map(|&entity| Some((entity, id(entity)?))).collect();
        for (entity, id) in std::mem::replace(&mut self.ids, ids) {
            if !self.ids.contains_key(&entity) {
                self.set.remove(id);
                S::release(world, entity);
            }
        }
        for (&entity, &id) in &self.ids {
            if world.get::<Provisional>(entity).is_none() && world.get::<Ending>(entity).is_none() {
                self.set.insert_like(id, || world.get_entity(entity).ok().and_then(S::copy_from));
            }
        }
    }

    fn update<P: Protocol, I: InputOf<P> + Clone + Send + Sync + 'static, M>(
        &mut self,
        world: &mut World,
        marked: Vec<Entity>,
    ) where
        S: PredictedStates<P, M>,
    {
        let asked_by_calls = spawns::take_new(world);
        let Some(connection) = world.get_non_send::<Client<P>>().and_then(Connection::of) else {
            return asked_by_calls.into_iter().for_each(|(entity, _)| despawn(world, entity));
        };
        // The set borrows the client while the step borrows the world.
        let Some(mut client) = world.remove_non_send::<Client<P>>() else { return };
        let entities = self.ids.iter().map(|(&entity, &id)| (id, entity)).collect();
        let hidden = EntityHashSet::default();
        let mut steps = Steps { world, connection, marked, entities, hidden, types: PhantomData };
        let rollback = self.set.update(&mut client, |objects, input: &I, step| {
            steps.run(objects, input, CurrentStep { tick: step.tick, is_replay: step.is_replay });
        });
        steps.adopt(asked_by_calls, |states| self.set.spawn(&mut client, states));
        let Steps { world, entities, hidden, .. } = steps;
        world.insert_non_send(client);
        hidden.into_iter().for_each(|entity| remove::<NotInStep>(world, entity));
        self.ids.extend(entities.into_iter().map(|(id, entity)| (entity, id)));
        if let Some(rollback) = rollback {
            world.write_message(RolledBack { tick: rollback.tick });
        }
    }

    /// Leaves the newest predictions in the components, and the values to draw in `Interpolated`.
    fn show<P: Protocol, M>(&self, world: &mut World)
    where
        S: PredictedStates<P, M>,
    {
        for (&entity, &id) in &self.ids {
            let is_provisional = world.get::<Provisional>(entity).is_some();
            let drawn = world.get_non_send::<Client<P>>().and_then(|client| self.set.sample(client, id));
            match (self.set.get(id), world.get_entity_mut(entity)) {
                (Some(newest), Ok(mut entity)) => {
                    S::put(Some(newest), &mut entity);
                    S::draw(drawn, &mut entity);
                }
                (None, Ok(_)) if is_provisional => despawn(world, entity),
                // An entity that has ended is drawn where it was last predicted, and not again in the past.
                (None, Ok(entity)) if entity.contains::<Ending>() => {}
                _ => S::release(world, entity),
            }
            if is_provisional {
                assign(world, entity, Some(Mine));
                assign(world, entity, Some(InView));
            }
        }
    }
}

/// What the steps need to know of the client.
#[derive(Clone, Copy)]
struct Connection {
    me: ClientId,
    tick_rate: u32,
    view_time: ViewTime,
}

impl Connection {
    fn of<P: Protocol>(client: &Client<P>) -> Option<Self> {
        Some(Self { me: client.id()?, tick_rate: client.tick_rate()?, view_time: client.render_time()? })
    }
}

/// The steps of one frame.
struct Steps<'w, P, S, M> {
    world: &'w mut World,
    connection: Connection,
    marked: Vec<Entity>,
    entities: FxHashMap<NetId, Entity>,
    /// The entities that have [`NotInStep`].
    hidden: EntityHashSet,
    types: PhantomData<(P, S, M)>,
}

impl<P: Protocol, S: PredictedStates<P, M>, M> Steps<'_, P, S, M> {
    fn run<I: Clone + Send + Sync + 'static>(
        &mut self,
        objects: &mut PredictedObjects<'_, S>,
        input: &I,
        this: CurrentStep,
    ) {
        let Connection { me, tick_rate, view_time } = self.connection;
        let mut present = EntityHashSet::default();
        for (id, states) in objects.iter_mut() {
            let Some(mut entity) = self.entity(id) else { continue };
            let (is_mine, entity_id) = (entity.get() == Some(&Owner(me)), entity.id());
            S::put(Some(states), &mut entity);
            let input = is_mine.then(|| PlayerInput { client: me, value: input.clone(), repeats: 0, view_time });
            step::give_input(self.world, entity_id, input);
            present.insert(entity_id);
        }
        self.hide_all_but(&present);
        step::run(self.world, this, tick_rate);
        for (id, states) in objects.iter_mut() {
            if let Some(stepped) = self.entity(id).and_then(|entity| S::copy_from(entity.as_readonly())) {
                *states = stepped;
            }
        }
        let spawned = spawns::take_new(self.world);
        self.adopt(spawned, |states| objects.spawn(states));
    }

    fn entity(&mut self, id: NetId) -> Option<EntityWorldMut<'_>> {
        self.world.get_entity_mut(*self.entities.get(&id)?).ok()
    }

    fn hide_all_but(&mut self, present: &EntityHashSet) {
        for &entity in &self.marked {
            if !present.contains(&entity) {
                if self.hidden.insert(entity) {
                    insert(self.world, entity, NotInStep);
                }
            } else if self.hidden.remove(&entity) {
                remove::<NotInStep>(self.world, entity);
            }
        }
    }

    /// Gives each new predicted spawn the provisional id that `spawn` returns, or despawns it if there is none.
    fn adopt(&mut self, spawned: Vec<(Entity, ClientId)>, mut spawn: impl FnMut(S) -> Option<NetId>) {
        for (entity, client) in spawned {
            let states = self.world.get_entity(entity).ok().and_then(S::copy_from);
            match states.filter(|_| client == self.connection.me).and_then(&mut spawn) {
                Some(id) => {
                    insert(self.world, entity, Provisional(id));
                    self.entities.insert(id, entity);
                    self.marked.push(entity);
                }
                None => despawn(self.world, entity),
            }
        }
    }
}
