//! The server's half: from entities to objects.

use std::cmp::Reverse;
use std::io::Read;
use std::{iter, mem};

use hecs::{Entity, Without, World};
use netschema_runtime::save::{LoadError, Loaded};
use netschema_runtime::{ClientId, Error, Handling, NetId, NextCall, OnLeave, Server, ServerEvent, Tick};

use crate::components::{assign, copied, matching};
use crate::hierarchy::{self, ExportedOwner, attach, wanted_parent, with_ancestors, with_descendants};
use crate::saves;
use crate::singletons::Singletons;
use crate::states::StateTable;
use crate::{HecsProtocol, Kind, MapKey, NetEntities, Owner, Refusals, Replicate, TornOff};

/// Keeps the objects of one server equal to the marked entities of one world.
///
/// In each tick, call the server's `receive`, then [`import`](Self::import), the game's step, [`export`](Self::export)
/// and the server's `send`.
#[derive(Debug)]
pub struct Exporter<P> {
    states: StateTable<P>,
    singletons: Singletons<P>,
    entities: NetEntities,
    /// The objects whose owners have left in this tick.
    orphans: Vec<NetId>,
    /// The objects whose entities are gone, and that have yet to be ended.
    lost: Vec<(NetId, Entity)>,
    /// What was refused in an early export, and will not be tried again.
    refusals: Refusals,
    host: Option<ClientId>,
    /// The last tick in which the game polled, and whether it has yet to reach the last event.
    polled_in: Option<Tick>,
    is_polling: bool,
    /// While the game polls, whether the server has all of the game's changes.
    is_exported: bool,
}

impl<P: HecsProtocol> Exporter<P> {
    /// An exporter that has exported nothing.
    pub fn new() -> Self {
        Self {
            states: StateTable::new(),
            singletons: Singletons::new(),
            entities: NetEntities::default(),
            orphans: Vec::new(),
            lost: Vec::new(),
            refusals: Refusals::default(),
            host: None,
            polled_in: None,
            is_polling: false,
            is_exported: false,
        }
    }

    /// The entity of each object.
    pub fn entities(&self) -> &NetEntities {
        &self.entities
    }

    /// Marks an entity, exports it at once, and returns its id.
    ///
    /// hecs does not tell of changes, so call this before a call, a `ref` or a `set_condition` that depends on the
    /// entity's spawn, or on a change of its states, owner or parent, since the last export.
    ///
    /// # Errors
    ///
    /// The object cannot be spawned. Any other change that is refused is reported by the next [`export`](Self::export).
    pub fn id_of(&mut self, world: &mut World, server: &mut Server<P>, entity: Entity) -> Result<NetId, Error> {
        // A write that has arrived and has not been imported must not be replaced by the component's old value.
        if self.polled_in != Some(server.tick()) {
            self.import_writes(world, server);
        }
        let id = match self.spawn(world, server, entity) {
            // The key may be that of an entity which is gone.
            Err(Error::KeyInUse { holder, .. }) if self.is_ending(world, holder) => {
                self.export_early(world, server);
                self.spawn(world, server, entity)?
            }
            outcome => outcome?,
        };
        self.link(world, server, entity);
        self.states.0.iter().for_each(|state| (state.export_one)(world, server, id, entity));
        Ok(id)
    }

    /// Brings what owners have written into the world, and returns the server's events.
    ///
    /// The game handles these calls only afterwards. So a call with a validator is held back for the next tick if it
    /// follows a call that has the same caller or names one of the same objects. [`poll_event`](Self::poll_event) holds
    /// back none.
    pub fn import(&mut self, world: &mut World, server: &mut Server<P>) -> Vec<ServerEvent<P>> {
        iter::from_fn(|| self.next_event(world, server, Handling::Later)).collect()
    }

    /// Takes the place of [`import`](Self::import), for a game that handles each event before it polls the next. Poll
    /// until there is none.
    ///
    /// Each call is checked against what the earlier handlers have done. That takes an export before each call that has
    /// a validator.
    pub fn poll_event(&mut self, world: &mut World, server: &mut Server<P>) -> Option<ServerEvent<P>> {
        self.next_event(world, server, Handling::AtOnce)
    }

    /// Writes the changes that a hosting player has made to the states with `authority = owner` of its entities. They
    /// pass the validators like a remote owner's, and a change that is not accepted is undone.
    ///
    /// Call it between the player's frame and the server's `receive`. The host's client then must not `set` states.
    pub fn export_as_owner(&mut self, world: &mut World, server: &mut Server<P>, host: ClientId) {
        self.host = Some(host);
        self.reconcile(world);
        self.states.0.iter().for_each(|state| (state.export_as_owner)(world, server, host));
    }

    /// [Loads](Server::load) a save, and replaces the entities that have [`Replicate`] with its objects. An entity whose
    /// [`MapKey`] is in the save stays, and is given the saved states. To save, export and then call [`Server::save`].
    ///
    /// # Errors
    ///
    /// As for [`Server::load`]. Nothing has changed then.
    pub fn load(&mut self, world: &mut World, server: &mut Server<P>, reader: impl Read) -> Result<Loaded, LoadError> {
        let loaded = server.load(reader)?;
        self.entities = saves::replace_entities(world, server, &self.states);
        self.singletons.load(world, server);
        self.orphans.clear();
        self.lost.clear();
        Ok(loaded)
    }

    fn next_event(&mut self, world: &mut World, server: &mut Server<P>, handling: Handling) -> Option<ServerEvent<P>> {
        if !mem::replace(&mut self.is_polling, true) {
            self.begin_polling(world, server);
        }
        self.is_exported &= handling == Handling::Later;
        // The server stops before each call, so that it can first be given what it needs to check the call.
        let mut is_prepared = false;
        let event = loop {
            let mut next = None;
            let event = server.poll_event_with(|call| {
                next = (!mem::take(&mut is_prepared)).then_some(call);
                next.is_none().then_some(handling)
            });
            let Some(call) = next else { break event };
            self.prepare(world, server, call);
            is_prepared = true;
        };
        self.is_polling = event.is_some();
        if let Some(ServerEvent::Left { client, objects, .. } | ServerEvent::JoinFailed { client, objects, .. }) =
            &event
        {
            let owned = world.query_mut::<(Entity, &Owner)>().into_iter().filter(|(_, owner)| owner.0 == *client);
            let owned: Vec<_> = owned.map(|(entity, _)| entity).collect();
            owned.into_iter().for_each(|entity| assign::<Owner>(world, entity, None));
            self.orphans.extend(objects);
        }
        event
    }

    fn begin_polling(&mut self, world: &mut World, server: &mut Server<P>) {
        if self.polled_in.replace(server.tick()) != Some(server.tick()) {
            server.mark_calls_handled();
        }
        self.is_exported = false;
        self.reconcile(world);
        self.import_writes(world, server);
    }

    fn import_writes(&self, world: &mut World, server: &Server<P>) {
        self.states.0.iter().for_each(|state| (state.import_writes)(world, server, &self.entities, self.host));
    }

    fn prepare(&mut self, world: &mut World, server: &mut Server<P>, call: NextCall) {
        if self.is_exported {
            return;
        }
        if call.has_validator || (server.contains(call.target) && self.is_ending(world, call.target)) {
            self.export_early(world, server);
            self.is_exported = true;
        } else if let Some(target) = self.entities.living(world, call.target) {
            self.link(world, server, target);
        }
    }

    /// Whether the next export will end an object, or the object has no entity.
    fn is_ending(&self, world: &World, id: NetId) -> bool {
        self.entities.living(world, id).is_none_or(|entity| !world.satisfies::<Without<&Replicate, &TornOff>>(entity))
    }

    fn reconcile(&mut self, world: &mut World) {
        self.lost.extend(self.entities.reconcile(world));
    }

    /// An entity's object, which is spawned blank if there is none.
    fn spawn(&mut self, world: &mut World, server: &mut Server<P>, entity: Entity) -> Result<NetId, Error> {
        let (kind, key) = (copied::<Kind<P::Kind>>(world, entity), copied::<MapKey>(world, entity));
        let id = match self.entities.id(world, entity) {
            Some(id) => id,
            None => {
                let id = server.spawn_blank(kind.map(|kind| kind.0), key.map(|key| key.0))?;
                assign::<ExportedOwner>(world, entity, None);
                id
            }
        };
        assign(world, entity, Some(Replicate));
        self.entities.bind(world, id, entity);
        Ok(id)
    }

    /// Exports the parent and the owner of an entity, and of the ancestors that it may have its owner from.
    fn link(&mut self, world: &mut World, server: &mut Server<P>, entity: Entity) {
        for entity in with_ancestors(world, entity) {
            if let Ok(id) = self.spawn(world, server, entity) {
                hierarchy::link(world, server, id, entity);
            }
        }
    }

    /// Writes every marked entity to its object, and ends the objects of those that are gone or unmarked.
    ///
    /// # Errors
    ///
    /// Some changes were refused. They are tried again in each export, except that an entity whose object cannot be
    /// spawned loses its [`Replicate`], one whose [`Owner`] is refused gets the old one back, and the removal of a
    /// state that the object's kind declares is reported once.
    pub fn export(&mut self, world: &mut World, server: &mut Server<P>) -> Result<(), Refusals> {
        self.is_polling = false;
        self.settle_orphans(world, server);
        self.export_all(world, server).into_result()
    }

    /// Exports in the middle of a tick. What is tried again may be valid by the end of the tick, so it is not reported.
    fn export_early(&mut self, world: &mut World, server: &mut Server<P>) {
        self.refusals = self.export_all(world, server);
        let is_tried_again = |error: &Error| {
            matches!(error, Error::Value(_) | Error::Once { .. } | Error::BadLink { .. } | Error::Singleton { .. })
        };
        self.refusals.0.retain(|refusal| !is_tried_again(&refusal.error));
    }

    fn export_all(&mut self, world: &mut World, server: &mut Server<P>) -> Refusals {
        let mut refusals = mem::take(&mut self.refusals);
        self.reconcile(world);
        // An entity is spawned here unless it wants the key of an object that is about to end.
        let mut waiting = matching::<Without<&Replicate, &NetId>>(world);
        waiting.retain(|&entity| self.spawn(world, server, entity).is_err());
        self.export_states(world, server, &mut refusals);
        // Children are detached before objects end, which would take them along.
        self.detach(world, server, &mut refusals);
        self.end(world, server, &mut refusals);
        for &entity in &waiting {
            if refusals.note(entity, self.spawn(world, server, entity)).is_none() {
                assign::<Replicate>(world, entity, None);
            }
        }
        if !waiting.is_empty() {
            self.export_states(world, server, &mut refusals);
        }
        attach(world, server, &mut refusals);
        self.singletons.export(world, server, &mut refusals);
        refusals
    }

    fn export_states(&self, world: &mut World, server: &mut Server<P>, refusals: &mut Refusals) {
        self.states.0.iter().for_each(|state| (state.export)(world, server, refusals));
    }

    /// Does to the entities of clients that have left what the server is about to do to their objects.
    fn settle_orphans(&mut self, world: &mut World, server: &Server<P>) {
        for id in self.orphans.drain(..) {
            let Some(root) = self.entities.living(world, id).filter(|&root| copied::<Owner>(world, root).is_none())
            else {
                continue;
            };
            match server.on_leave(id) {
                OnLeave::Despawn => {
                    with_descendants(world, root).into_iter().for_each(|entity| _ = world.despawn(entity))
                }
                OnLeave::TearOff => assign(world, root, Some(TornOff)),
                _ => {}
            }
        }
    }

    /// Cuts the parent links that have changed. This comes first so that the new links can be made in any order without
    /// forming a cycle on the way.
    fn detach(&self, world: &mut World, server: &mut Server<P>, refusals: &mut Refusals) {
        for root in matching::<(&TornOff, &Replicate)>(world) {
            for entity in with_descendants(world, root) {
                _ = world.exchange_one::<Replicate, _>(entity, TornOff);
            }
        }
        for (entity, &id) in world.query::<(Entity, &NetId)>().with::<&Replicate>().iter() {
            if server.parent(id).is_some_and(|parent| Some(parent) != wanted_parent(world, entity)) {
                refusals.note(entity, server.set_parent(id, None));
            }
        }
    }

    fn end(&mut self, world: &mut World, server: &mut Server<P>, refusals: &mut Refusals) {
        let mut ended = mem::take(&mut self.lost);
        ended.extend(
            world.query_mut::<(&NetId, Entity)>().without::<&Replicate>().into_iter().map(|(&id, entity)| (id, entity)),
        );
        // Children first, so that each ends for its own reason and not its parent's.
        ended.sort_by_cached_key(|&(id, _)| (Reverse(iter::successors(Some(id), |&id| server.parent(id)).count()), id));
        for (id, entity) in ended {
            let is_torn_off = self.entities.living(world, id).is_some_and(|entity| world.satisfies::<&TornOff>(entity));
            refusals.note(entity, if is_torn_off { server.tear_off(id) } else { server.despawn(id) });
            self.entities.unbind(world, id);
        }
    }
}

impl<P: HecsProtocol> Default for Exporter<P> {
    fn default() -> Self {
        Self::new()
    }
}
