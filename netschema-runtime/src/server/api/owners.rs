//! The methods of [`Server`] that are about owners: what they write, and what happens when they leave.

use super::server::Server;
use crate::protocol::{Protocol, State, StateId, is_owned};
use crate::server::leave::OnLeave;
use crate::server::validate::{self, OwnerWrite, WriteVerdict};
use crate::value::codec::quantize_into;
use crate::{ClientId, Correction, Error, NetId};

/// Owner authority.
impl<P: Protocol> Server<P> {
    /// The objects whose state `S` was changed by its owner since the last [`send`](Self::send), each with its value.
    pub fn written<S: State<P>>(&self) -> impl Iterator<Item = (NetId, S)> {
        self.writes().filter(|&(_, state)| state == S::ID).filter_map(|(id, _)| Some((id, self.get(id)?)))
    }

    /// Every state that its owner changed since the last [`send`](Self::send), once each.
    pub fn writes(&self) -> impl Iterator<Item = (NetId, StateId)> {
        self.parts.owner_writes.written().iter().copied().filter(|&(id, _)| self.contains(id))
    }

    /// Like [`set`](Self::set), but corrects the owner even if the server already has this value. That matters when the
    /// owner may have written another value, which has yet to arrive.
    pub fn correct<S: State<P>>(&mut self, id: NetId, state: &S) -> Result<(), Error> {
        self.set(id, state)?;
        self.parts.owner_writes.correct(&mut self.core.store, id, S::ID, Correction::Overwritten);
        Ok(())
    }

    /// Writes a state as if `owner` had sent it, for a hosting player who shares the server's copy of the world.
    ///
    /// The write passes the same checks and the same [validator](Self::validate_writes), and raises the same events. If
    /// the server does not store `state` as it is, it replaces `state` with its own value and returns `true`. The
    /// owner's client has not made the write itself, so it is [corrected](crate::ClientEvent::Corrected) either way.
    ///
    /// # Errors
    ///
    /// [`Client::set`](crate::Client::set) would not allow `owner` to write this state, or the value does not fit.
    pub fn set_as_owner<S: State<P>>(&mut self, owner: ClientId, id: NetId, state: &mut S) -> Result<bool, Error> {
        let (core, owner_writes) = (&mut self.core, &mut self.parts.owner_writes);
        quantize_into(&mut core.buffer, state, &core.store.tables.state(S::ID).format)?;
        let is_stored = owner_writes.write_for(core, owner, id, S::ID)?;
        Ok(!is_stored && self.read_into(id, state))
    }

    /// Has `validator` decide on every write by an owner that changes the state `S`, before the write is stored. It
    /// replaces any earlier validator of `S`. Without a validator, every write within the fields' ranges is accepted.
    ///
    /// The validator runs inside [`receive`](Self::receive). It is an error if `S` lacks `authority = owner`.
    pub fn validate_writes<S: State<P>>(
        &mut self,
        validator: impl FnMut(OwnerWrite<'_, P, S>) -> WriteVerdict<S> + Send + 'static,
    ) -> Result<(), Error> {
        if !is_owned::<S>() {
            return Err(Error::ServerAuthority { state: self.core.store.tables.state(S::ID).name });
        }
        self.parts.owner_writes.set_validator(S::ID, validate::erase_types(validator));
        Ok(())
    }
}

/// Predicted spawns.
impl<P: Protocol> Server<P> {
    /// Gives an object to `client`, and marks it as one whose spawn the client has
    /// [predicted](crate::PredictedObjects::spawn). On the client, it takes the place of the prediction.
    ///
    /// Call it in the tick of the spawn. To refuse a spawn, do nothing, and the client
    /// [withdraws](crate::ClientEvent::SpawnWithdrawn) its prediction. The spawns of one tick are paired in order, so if only
    /// some of them are confirmed, the client withdraws the last ones and corrects the others.
    pub fn confirm_spawn(&mut self, client: ClientId, id: NetId) -> Result<(), Error> {
        if self.owner(id) != Some(client) {
            self.set_owner(id, Some(client))?;
        }
        self.core.store.tag_spawn(id)
    }
}

/// Leaving.
impl<P: Protocol> Server<P> {
    /// Decides what becomes of an object when its owner leaves, whoever that is at the time. With `None`, a child
    /// shares the fate of its parent, and any other object is treated as [configured](crate::ServerConfig::on_leave).
    pub fn set_on_leave(&mut self, id: NetId, on_leave: Option<OnLeave>) -> Result<(), Error> {
        self.core.store.get(id)?;
        self.parts.leave_rules.set(id, on_leave);
        Ok(())
    }

    /// What becomes of an object when its owner leaves. A child also ends when its parent does, whatever this returns.
    pub fn on_leave(&self, id: NetId) -> OnLeave {
        self.parts.leave_rules.get(id, &self.core.store, self.core.config.on_leave)
    }

    /// The objects that a client owns, by ascending id.
    pub fn owned_by(&self, client: ClientId) -> Vec<NetId> {
        self.core.store.owned_by(client)
    }
}
