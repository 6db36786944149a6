//! The part of a server's API that reads and writes objects.

use super::server::Server;
use crate::protocol::tables::Tables;
use crate::protocol::{Bundle, KindId, Protocol, State, StateVisitor, is_owned};
use crate::server::settings::ObjectSetting;
use crate::value::codec::{LaneReader, quantize_into};
use crate::value::reflect::Value;
use crate::world::hierarchy;
use crate::world::store::{Archetype, Version};
use crate::{ClientId, Error, JoinStage, NetId};

/// Objects.
impl<P: Protocol> Server<P> {
    /// Adds an object, from one of the protocol's object types or a tuple of its states.
    pub fn spawn<B: Bundle<P>>(&mut self, bundle: &B) -> Result<NetId, Error> {
        self.spawn_with(bundle, None)
    }

    /// Adds an object that is placed in a map. Clients are told its `key`, so that they can bind the object to what
    /// they have loaded. No two living objects can have the same key.
    pub fn spawn_placed<B: Bundle<P>>(&mut self, key: u64, bundle: &B) -> Result<NetId, Error> {
        self.spawn_with(bundle, Some(key))
    }

    /// Adds an object whose states are not known until run time, as an ECS's are. The object has the states of its
    /// `kind`, at their wire defaults until you [`set`](Self::set) them. With a `key`, it is
    /// [placed](Self::spawn_placed).
    pub fn spawn_blank(&mut self, kind: Option<P::Kind>, key: Option<u64>) -> Result<NetId, Error> {
        let mut kinds = (0..P::TABLES.objects.len()).map(|index| KindId(index as u16));
        let kind = kind.and_then(|kind| kinds.find(|&id| P::kind(id) == Some(kind)));
        let id = self.core.store.spawn(&Archetype { kind, ..Archetype::default() }, key)?;
        self.core.on_spawned(id);
        Ok(id)
    }

    fn spawn_with<B: Bundle<P>>(&mut self, bundle: &B, key: Option<u64>) -> Result<NetId, Error> {
        let mut lister = StateLister {
            archetype: Archetype { kind: B::KIND, ..Archetype::default() },
            tables: &self.core.store.tables,
        };
        let Ok(()) = bundle.visit(&mut lister);
        let archetype = lister.archetype;
        let id = self.core.store.spawn(&archetype, key)?;
        if let Err(error) = bundle.visit(&mut StateWriter { server: self, id }) {
            self.core.store.cancel_spawn(id);
            return Err(error);
        }
        self.core.on_spawned(id);
        Ok(id)
    }

    /// Destroys an object and its children. A client that has the object gets its last state and its reliable calls
    /// before it ends.
    pub fn despawn(&mut self, id: NetId) -> Result<(), Error> {
        hierarchy::despawn(&mut self.core.store, id, false)
    }

    /// Stops replicating an object and its children. Clients get the last state, and may keep them as local objects.
    pub fn tear_off(&mut self, id: NetId) -> Result<(), Error> {
        hierarchy::despawn(&mut self.core.store, id, true)
    }

    /// Quantizes `state` into an object, which gains the state if it lacks it.
    ///
    /// Only what differs from the stored value is sent, so a game may set everything in every tick. A value that does
    /// not fit, such as a number outside its range, is an [error](Error::Value) that changes nothing.
    ///
    /// Changing a state with `authority = owner` [corrects](crate::ClientEvent::Corrected) the owner.
    #[inline]
    pub fn set<S: State<P>>(&mut self, id: NetId, state: &S) -> Result<(), Error> {
        self.core.store.get(id)?;
        if const { S::DESCRIPTOR.singleton } {
            return Err(Error::Singleton { state: self.core.store.tables.state(S::ID).name });
        }
        self.write_state(id, state)
    }

    /// Sets a state of a living object, which may be the holder of a singleton.
    #[inline]
    pub(super) fn write_state<S: State<P>>(&mut self, id: NetId, state: &S) -> Result<(), Error> {
        quantize_into(&mut self.core.buffer, state, &self.core.store.tables.state(S::ID).format)?;
        self.store_buffer::<S>(id)?;
        self.core.unrounded.forget(id, S::ID);
        Ok(())
    }

    /// Gives a living object the state in the core's buffer, as the game's own write.
    #[inline]
    pub(super) fn store_buffer<S: State<P>>(&mut self, id: NetId) -> Result<(), Error> {
        self.core.store.check_write(id, S::ID, &self.core.buffer)?;
        if const { is_owned::<S>() } {
            self.parts.owner_writes.overwrite(&mut self.core, id, S::ID);
        } else {
            self.core.store.write(id, S::ID, &self.core.buffer);
        }
        Ok(())
    }

    /// Takes a state from an object, and says whether it had it. The states that the object's kind declares cannot be
    /// taken.
    ///
    /// The state's `conditional` fields that are switched off will still be off if the state is set again. An object
    /// that is left with no `position` is near no client.
    pub fn remove<S: State<P>>(&mut self, id: NetId) -> Result<bool, Error> {
        self.core.store.get(id)?;
        let had = self.core.store.remove_state(id, S::ID)?;
        if had && self.core.store.tables.state(S::ID).locator.is_some() {
            self.core.configure_object(id, ObjectSetting::WasPlaced)?;
        }
        Ok(had)
    }

    /// Switches a `conditional` field of an object's state on or off. A field starts switched on. While it is
    /// off, every client reads its default.
    pub fn set_condition<S: State<P>>(&mut self, id: NetId, field: &str, on: bool) -> Result<(), Error> {
        self.core.store.set_condition(id, S::ID, field, on)
    }

    /// An object's state as the game wrote it, after quantizing.
    pub fn get<S: State<P>>(&self, id: NetId) -> Option<S> {
        Some(S::dequantize(&mut self.lanes::<S>(id)?))
    }

    /// Updates the game's own copy of a state, keeping its `skip` fields. Says whether the object has the state.
    pub fn read_into<S: State<P>>(&self, id: NetId, state: &mut S) -> bool {
        self.lanes::<S>(id).map(|mut lanes| state.dequantize_into(&mut lanes)).is_some()
    }

    fn lanes<S: State<P>>(&self, id: NetId) -> Option<LaneReader<'_>> {
        let store = &self.core.store;
        Some(LaneReader::new(store.get(id).ok()?.newest().written_row(S::ID)?, &store.tables.state(S::ID).format))
    }

    /// Every object that has the state `S`, with its value.
    pub fn iter<S: State<P>>(&self) -> impl Iterator<Item = (NetId, S)> {
        self.core.store.iter().filter_map(|object| Some((object.id, self.get(object.id)?)))
    }

    /// An object's states, by name, for tools that do not know their types.
    pub fn inspect(&self, id: NetId) -> Option<Vec<(&'static str, Value)>> {
        Some(self.core.store.get(id).ok()?.newest().inspect(&self.core.store.tables, Version::written_row))
    }

    /// Every object.
    pub fn objects(&self) -> impl Iterator<Item = NetId> {
        self.core.store.iter().map(|object| object.id)
    }

    /// Whether an object exists.
    pub fn contains(&self, id: NetId) -> bool {
        self.core.store.get(id).is_ok()
    }

    /// An object's kind, unless it was spawned from a tuple.
    pub fn kind(&self, id: NetId) -> Option<P::Kind> {
        P::kind(self.core.store.get(id).ok()?.newest().shape.archetype.kind?)
    }

    /// An object's key, if it was [placed in a map](Self::spawn_placed).
    pub fn key(&self, id: NetId) -> Option<u64> {
        self.core.store.get(id).ok()?.key
    }

    /// The client that owns an object.
    pub fn owner(&self, id: NetId) -> Option<ClientId> {
        self.core.store.get(id).ok()?.newest().header.owner.some()
    }

    /// Gives an object and its children to a client that has joined, or leaves them without an owner. A child always
    /// has its parent's owner, so setting a child's owner is an [error](Error::HasParent).
    pub fn set_owner(&mut self, id: NetId, owner: Option<ClientId>) -> Result<(), Error> {
        if let Some(gone) = owner.filter(|client| self.core.clients.has_just_left(*client)) {
            return self.set_owner(id, None).map(|()| self.parts.leave_rules.add_to_departed(gone, id));
        }
        owner.map_or(Ok(()), |client| self.core.clients.require(client, JoinStage::Accepted..=JoinStage::Joined))?;
        hierarchy::set_owner(&mut self.core.store, id, owner.unwrap_or_default())
    }
}

/// Lists a bundle's states.
struct StateLister<'a> {
    archetype: Archetype,
    tables: &'a Tables,
}

impl<P: Protocol> StateVisitor<P> for StateLister<'_> {
    type Error = std::convert::Infallible;

    fn state<S: State<P>>(&mut self, _: &S) -> Result<(), Self::Error> {
        self.archetype.add(S::ID, self.tables);
        Ok(())
    }
}

/// Writes a bundle's states into an object.
struct StateWriter<'a, P> {
    server: &'a mut Server<P>,
    id: NetId,
}

impl<P: Protocol> StateVisitor<P> for StateWriter<'_, P> {
    type Error = Error;

    fn state<S: State<P>>(&mut self, state: &S) -> Result<(), Error> {
        self.server.set(self.id, state)
    }
}
