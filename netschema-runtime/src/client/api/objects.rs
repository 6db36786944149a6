//! The part of a client's API that reads objects.

use crate::protocol::{Protocol, State, is_owned};
use crate::replicate::state::ReplicaObject;
use crate::value::reflect::Value;
use crate::world::store::Version;
use crate::{Client, ClientId, Level, NetId, StateId, Tick};

/// Objects. An object that has ended leaves the iterators at once, but can be read by its id until the game polls the
/// event after its [`Despawned`](crate::ClientEvent::Despawned).
impl<P: Protocol> Client<P> {
    fn newest(&self, id: NetId) -> Option<Version<'_>> {
        Some(self.core.replica().get(id)?.object.newest())
    }

    /// The objects in which the game reads a new value of `S`. Either the server changed it and this client does not
    /// write it, or the server replaced this client's write.
    #[inline]
    fn changed_as_read<S: State<P>>(&self) -> impl Iterator<Item = &ReplicaObject> {
        self.changed_state(S::ID, const { is_owned::<S>() }, S::DESCRIPTOR.singleton)
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(in crate::client) fn changed_state(
        &self,
        own: StateId,
        is_owned: bool,
        is_singleton: bool,
    ) -> impl Iterator<Item = &ReplicaObject> {
        let (replica, state) = (self.core.replica(), self.server_state(own).filter(|_| !is_singleton));
        let session = self.core.session().filter(|_| is_owned);
        let reverted = session.map(|session| session.writes().reverted());
        let changed = state.into_iter().flat_map(move |state| {
            replica.changed(state).filter(move |copy| {
                let id = copy.object.id;
                reverted.is_none_or(|set| !set.contains(&(id, state)) && self.own_write(id, state).is_none())
            })
        });
        let reverted = reverted.into_iter().flatten().filter(move |&&(_, of)| Some(of) == state);
        changed.chain(reverted.filter_map(|&(id, _)| replica.in_view(id))).chain(self.changed_to_default(own))
    }

    /// The objects that have come to read the default of a state, which their kind has only in the client's build.
    fn changed_to_default(&self, own: StateId) -> impl Iterator<Item = &ReplicaObject> {
        let (replica, state) = (self.core.replica(), self.server_state(own));
        self.core.translator().into_iter().flat_map(move |translator| {
            let has = move |version: Version<'_>| state.is_some_and(|state| version.row_of(state).is_some());
            replica.touched().iter().filter_map(move |touched| {
                let copy = replica.in_view(touched.id)?;
                let defaults =
                    translator.defaults(copy.object.newest().shape.archetype.kind, own) && !has(copy.object.newest());
                let had_none = touched.before.and_then(|tick| copy.object.as_of(tick)).is_some_and(|old| !has(old));
                (defaults && !had_none).then_some(copy)
            })
        })
    }

    fn entry<S: State<P>>(&self, copy: &ReplicaObject) -> Option<(NetId, S)> {
        Some((copy.object.id, S::dequantize(&mut self.read::<S>(copy, &mut Vec::new())?)))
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
        let mut scratch = Vec::new();
        let lanes = self.core.replica().get(id).and_then(|copy| self.read::<S>(copy, &mut scratch));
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

    /// An object's kind, unless it was spawned from a tuple or only the server's build has the kind.
    pub fn kind(&self, id: NetId) -> Option<P::Kind> {
        let kind = self.newest(id)?.shape.archetype.kind?;
        P::kind(self.core.translator().map_or(Some(kind), |translator| translator.own_kind(kind))?)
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
        self.sees_field(id, S::ID, self.core.build().own.field(S::ID, field))
    }

    pub(in crate::client) fn sees_field(&self, id: NetId, own: StateId, field: Option<u16>) -> bool {
        let field = match self.core.translator() {
            Some(translator) => {
                translator.state(own).and_then(|shared| Some((shared.id, shared.server_field(field?)?)))
            }
            None => field.map(|field| (own, field)),
        };
        let Some((copy, (state, field))) = self.core.replica().get(id).zip(field) else { return false };
        copy.object.newest().shows(state, field, copy.view.roles, self.core.tables())
    }

    /// The tick of an object's last update. The client's copy is what the server had in that tick, except that a
    /// field with a `rate` may be older.
    pub fn updated_at(&self, id: NetId) -> Option<Tick> {
        Some(self.newest(id)?.tick)
    }
}
