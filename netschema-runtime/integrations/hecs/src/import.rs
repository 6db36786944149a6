//! The client's half: from objects to entities.

use hecs::{Component, Entity, Or, Without, World};
use netschema_runtime::{Client, ClientEvent, EndReason, NetId, State};
use rustc_hash::FxHashMap;

use crate::components::{assign, copied, matching};
use crate::parents::{self, Related};
use crate::sample::{Sampled, sample};
use crate::singletons::{self, Singletons};
use crate::states::StateTable;
use crate::{Cached, Ending, HecsProtocol, Kind, MapKey, NetEntities, Owner, Refusals, TornOff};

/// Keeps an entity in one world for each object that one client has in view.
///
/// In each frame, call the client's `receive`, then [`import`](Self::import), the game's step, [`export`](Self::export)
/// if the game writes states, and the client's `send`.
#[derive(Debug)]
pub struct Importer<P> {
    states: StateTable<P>,
    singletons: Singletons<P>,
    entities: NetEntities,
}

/// The game loaded this entity, so it outlives its object's stay in view.
struct FromMap;

/// The entities that the game has loaded, by key. They are listed at most once in an import.
type MapIndex = Option<FxHashMap<u64, Entity>>;

impl<P: HecsProtocol> Importer<P> {
    /// An importer that has imported nothing.
    pub fn new() -> Self {
        Self { states: StateTable::new(), singletons: Singletons::new(), entities: NetEntities::default() }
    }

    /// The entity of each object.
    pub fn entities(&self) -> &NetEntities {
        &self.entities
    }

    /// Brings the world up to date with the client's last `receive`, and returns the client's events.
    pub fn import(&mut self, world: &mut World, client: &mut Client<P>) -> Vec<ClientEvent<P>> {
        let lost = self.entities.reconcile(world);
        let mut ending = matching::<&Ending>(world);
        let has_samples = world.query_mut::<&Sampled>().into_iter().next().is_some();
        ending.retain(|&entity| !(has_samples && is_playing(world, client, entity)));
        ending.iter().for_each(|&entity| self.end(world, entity));
        self.states.0.iter().for_each(|state| (state.import_changes)(world, client, &self.entities));
        self.singletons.import(world, client);
        let (mut events, mut map) = (Vec::new(), None);
        while let Some(event) = client.poll_event() {
            self.apply(world, client, &event, &mut map);
            events.push(event);
        }
        if parents::follow_samples(world, client) || !events.is_empty() || !ending.is_empty() || !lost.is_empty() {
            parents::attach_children(world, &self.entities);
        }
        events
    }

    /// Gives each entity that is shown with the state `S` its [`Interpolated<S>`](crate::Interpolated), and takes that
    /// from the others. Call it in each frame, after [`import`](Self::import). Once an entity has been sampled, its
    /// [`Parent`](crate::Parent) changes at the render time too.
    pub fn sample<S: State<P> + Component>(&self, world: &mut World, client: &Client<P>) {
        if S::DESCRIPTOR.singleton {
            return singletons::sample::<P, S>(world, client);
        }
        sample::<P, S>(world, client);
        // An entity that is sampled for the first time has had its newest parent until now.
        if parents::follow_samples(world, client) {
            parents::attach_children(world, &self.entities);
        }
    }

    /// Writes the states with `authority = owner` of the entities that the client owns.
    ///
    /// # Errors
    ///
    /// Some writes were refused. The others were made.
    pub fn export(&self, world: &mut World, client: &mut Client<P>) -> Result<(), Refusals> {
        let mut refusals = Refusals::default();
        self.states.0.iter().for_each(|state| (state.export_writes)(world, client, &mut refusals));
        refusals.into_result()
    }

    /// Ends every entity as if it had left the view, for when the game stops using the client.
    pub fn clear(&mut self, world: &mut World) {
        self.entities.reconcile(world);
        for entity in matching::<&NetId>(world) {
            if matches!(copied(world, entity), None | Some(Ending(EndReason::Cached))) {
                assign(world, entity, Some(Ending(EndReason::OutOfView)));
            }
            self.end(world, entity);
        }
        self.singletons.clear(world);
        self.entities = NetEntities::default();
    }

    fn apply(&mut self, world: &mut World, client: &Client<P>, event: &ClientEvent<P>, map: &mut MapIndex) {
        use ClientEvent::*;
        let (Spawned { id, .. }
        | StateAdded { id, .. }
        | StateRemoved { id, .. }
        | OwnerChanged { id, .. }
        | ParentChanged { id, .. }
        | Despawned { id, .. }
        | Evicted { id, .. }) = *event
        else {
            return;
        };
        let entity = match (self.entities.living(world, id), event) {
            (Some(entity), _) => entity,
            (None, &Spawned { key, .. }) => self.new_entity(world, id, key, map),
            // The game has despawned it.
            (None, _) => return self.entities.unbind(world, id),
        };
        let import_all =
            |world: &mut World| self.states.0.iter().for_each(|state| (state.import_one)(world, client, id, entity));
        match *event {
            Spawned { kind, owner, parent, tick, .. } => {
                import_all(world);
                assign(world, entity, kind.map(Kind));
                assign(world, entity, owner.map(Owner));
                parents::on_parent(world, &self.entities, entity, parent, tick);
                assign::<Ending>(world, entity, None);
                assign::<Cached>(world, entity, None);
            }
            StateAdded { state, .. } | StateRemoved { state, .. } => {
                (self.states.0[usize::from(state.0)].import_one)(world, client, id, entity);
            }
            OwnerChanged { owner, .. } => {
                // The game may have changed states that it can no longer write. The server would never correct those.
                import_all(world);
                assign(world, entity, owner.map(Owner));
            }
            ParentChanged { parent, tick, .. } => parents::on_parent(world, &self.entities, entity, parent, tick),
            Despawned { reason, .. } => {
                // An object that has ended is not listed as changed.
                import_all(world);
                assign(world, entity, Some(Ending(reason)));
            }
            _ => assign(world, entity, Some(Ending(EndReason::OutOfView))),
        }
    }

    fn new_entity(&mut self, world: &mut World, id: NetId, key: Option<u64>, map: &mut MapIndex) -> Entity {
        let entity = match key.and_then(|key| vacant(world, key, map)) {
            Some(loaded) => {
                if let Some(former) = copied(world, loaded) {
                    self.entities.unbind(world, former);
                }
                assign(world, loaded, Some(FromMap));
                loaded
            }
            None => world.spawn(()),
        };
        assign(world, entity, key.map(MapKey));
        self.entities.bind(world, id, entity);
        entity
    }

    fn end(&mut self, world: &mut World, entity: Entity) {
        let (Ok(Ending(reason)), Some(id)) = (world.remove_one(entity), copied(world, entity)) else { return };
        let is_from_map = world.satisfies::<&FromMap>(entity);
        match reason {
            EndReason::TornOff => assign(world, entity, Some(TornOff)),
            EndReason::OutOfView | EndReason::Cached if is_from_map => parents::set_parent(world, entity, None),
            EndReason::Cached => return assign(world, entity, Some(Cached)),
            _ => _ = world.despawn(entity),
        }
        self.entities.unbind(world, id);
        assign::<Owner>(world, entity, None);
        parents::release(world, entity);
    }
}

impl<P: HecsProtocol> Default for Importer<P> {
    fn default() -> Self {
        Self::new()
    }
}

/// Whether an entity ends at the render time, and that time has not yet reached its object's end.
fn is_playing<P: HecsProtocol>(world: &World, client: &Client<P>, entity: Entity) -> bool {
    world.satisfies::<Or<&Sampled, &Related>>(entity)
        && copied(world, entity).is_some_and(|id| client.render_time_of(id).is_some())
}

/// The entity that the game has loaded under `key`, unless it stands for another object.
fn vacant(world: &mut World, key: u64, map: &mut MapIndex) -> Option<Entity> {
    let index = map.get_or_insert_with(|| {
        let keyed = world.query_mut::<Without<(Entity, &MapKey, Option<&NetId>, Option<&FromMap>), &TornOff>>();
        let loaded = keyed.into_iter().filter(|(_, _, id, from_map)| id.is_none() || from_map.is_some());
        loaded.map(|(entity, key, ..)| (key.0, entity)).collect()
    });
    let entity = *index.get(&key)?;
    let is_leaving = matches!(copied(world, entity), Some(Ending(EndReason::OutOfView | EndReason::Cached)));
    (is_leaving || !world.satisfies::<&NetId>(entity)).then_some(entity)
}
