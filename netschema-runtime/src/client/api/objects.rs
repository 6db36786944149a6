//! The part of a client's API that reads objects.

use crate::protocol::{Protocol, State, is_owned};
use crate::replicate::state::ReplicaObject;
use crate::value::codec::LaneReader;
use crate::value::reflect::Value;
use crate::world::store::Version;
use crate::{Client, ClientId, Level, NetId, Tick};

/// Objects. An object that has ended leaves the iterators at once, but can be read by its id until the game polls the
/// event after its [`Despawned`](crate::ClientEvent::Despawned).
impl<P: Protocol> Client<P> {
    fn newest(&self, id: NetId) -> Option<Version<'_>> {
        Some(self.core.replica().get(id)?.object.newest())
    }

    /// A reader of an object's state as the game sees it: this client's own write, or else what the server sent.
    #[inline]
    fn read<'a, S: State<P>>(&'a self, copy: &'a ReplicaObject) -> Option<LaneReader<'a>> {
        self.own_write::<S>(copy.object.id).or_else(|| copy.object.newest().read(S::ID, self.core.tables()))
    }

    /// The objects in which the game reads a new value of `S`. Either the server changed it and this client does not
    /// write it, or the server replaced this client's write.
    #[inline]
    fn changed_as_read<S: State<P>>(&self) -> impl Iterator<Item = &ReplicaObject> {
        let replica = self.core.replica();
        let session = self.core.session().filter(|_| const { is_owned::<S>() });
        let reverted = session.map(|session| session.writes().reverted());
        let changed = replica.changed(S::ID).filter(move |copy| {
            let id = copy.object.id;
            !S::DESCRIPTOR.singleton
                && reverted.is_none_or(|set| !set.contains(&(id, S::ID)))
                && self.own_write::<S>(id).is_none()
        });
        let reverted = reverted.into_iter().flatten().filter(|(_, state)| *state == S::ID);
        changed.chain(reverted.filter_map(|&(id, _)| replica.in_view(id)))
    }

    fn entry<S: State<P>>(&self, copy: &ReplicaObject) -> Option<(NetId, S)> {
        let mut lanes = self.read::<S>(copy)?;
        Some((copy.object.id, S::dequantize(&mut lanes)))
    }

    /// The newest value of an object's state. Fields whose audience excludes this client have their defaults.
    ///
    /// For a state that this client [writes](Self::set), it is the last value written, unless the server has corrected
    /// that.
    pub fn get<S: State<P>>(&self, id: NetId) -> Option<S> {
        Some(self.entry(self.core.replica().get(id)?)?.1)
    }

    /// Updates the game's own copy of a state, keeping its `skip` fields. Returns whether the object has the state.
    pub fn read_into<S: State<P>>(&self, id: NetId, state: &mut S) -> bool {
        let lanes = self.core.replica().get(id).and_then(|copy| self.read::<S>(copy));
        lanes.map(|mut lanes| state.dequantize_into(&mut lanes)).is_some()
    }

    /// Every object that has the state `S`, with its value, in no particular order.
    pub fn iter<S: State<P>>(&self) -> impl Iterator<Item = (NetId, S)> {
        self.core.replica().iter().filter(|_| !S::DESCRIPTOR.singleton).filter_map(|copy| self.entry(copy))
    }

    /// The objects whose state `S` arrived or changed in the last [`receive`](Self::receive), with its value.
    ///
    /// This client's own write does not count as a change, but a correction of that write does.
    pub fn changed<S: State<P>>(&self) -> impl Iterator<Item = (NetId, S)> {
        self.changed_as_read::<S>().filter_map(|copy| self.entry(copy))
    }

    /// The objects of [`changed`](Self::changed) without their values, for [`read_into`](Self::read_into).
    pub fn changed_objects<S: State<P>>(&self) -> impl Iterator<Item = NetId> {
        self.changed_as_read::<S>().map(|copy| copy.object.id)
    }

    /// An object's states as the server sent them, by name, for tools that do not know their types.
    pub fn inspect(&self, id: NetId) -> Option<Vec<(&'static str, Value)>> {
        Some(self.newest(id)?.inspect(self.core.tables(), Version::row_of))
    }

    /// Every object in view.
    pub fn objects(&self) -> impl Iterator<Item = NetId> {
        self.core.replica().iter().map(|copy| copy.object.id).filter(|id| !self.core.tables().is_holder(id.slot))
    }

    /// Whether an object is in view.
    pub fn contains(&self, id: NetId) -> bool {
        self.core.replica().in_view(id).is_some() && !self.core.tables().is_holder(id.slot)
    }

    /// An object's kind, unless it was spawned from a tuple.
    pub fn kind(&self, id: NetId) -> Option<P::Kind> {
        P::kind(self.newest(id)?.shape.archetype.kind?)
    }

    /// The client that owns an object.
    pub fn owner(&self, id: NetId) -> Option<ClientId> {
        self.newest(id)?.header.owner.some()
    }

    /// An object's parent.
    pub fn parent(&self, id: NetId) -> Option<NetId> {
        self.newest(id)?.header.parent.some()
    }

    /// The level of an object's last update. Fields that are not sent at that level keep their last values.
    pub fn level(&self, id: NetId) -> Option<Level> {
        Some(self.core.replica().get(id)?.view.level)
    }

    /// Whether this client is in the audience of a field of an object's state. If it is not, it reads the field's
    /// default.
    pub fn sees<S: State<P>>(&self, id: NetId, field: &str) -> bool {
        let tables = self.core.tables();
        let Some((copy, field)) = self.core.replica().get(id).zip(tables.field(S::ID, field)) else { return false };
        copy.object.newest().shows(S::ID, field, copy.view.roles, tables)
    }

    /// The tick of an object's last update. The client's copy is what the server had in that tick, except that a
    /// field with a `rate` may be older.
    pub fn updated_at(&self, id: NetId) -> Option<Tick> {
        Some(self.newest(id)?.tick)
    }
}
