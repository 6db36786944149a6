//! The methods of [`Server`] that edit a state in place.

use super::server::Server;
use crate::protocol::{Protocol, State};
use crate::server::core::Core;
use crate::value::codec::UnroundedFloats;
use crate::{Error, NetId};

/// Edits.
impl<P: Protocol> Server<P> {
    /// Lets `change` edit a state that an object has, and [sets](Self::set) the result. Returns what `change` returns.
    ///
    /// Changes add up, even if each is smaller than a field's `step`: `change` is given the floats as the last `modify`
    /// left them, while [`get`](Self::get) and the clients read them rounded. A `set` of the state, or an owner's write
    /// of the field, starts again from the rounded value.
    ///
    /// For a step that a client [predicts](crate::Predicted), use [`modify_snapped`](Self::modify_snapped).
    pub fn modify<S: State<P>, T>(&mut self, id: NetId, change: impl FnOnce(&mut S) -> T) -> Result<T, Error> {
        if self.core.store.get(id)?.newest().shape.member(S::ID).is_none() {
            return Err(Error::NoSuchState { id, state: self.core.store.tables.state(S::ID).name });
        }
        self.edit_state(id, change)
    }

    /// Edits a state of a living object, which may be the holder of a singleton. A state that the object lacks starts
    /// from its default.
    pub(super) fn edit_state<S: State<P>, T>(
        &mut self,
        id: NetId,
        change: impl FnOnce(&mut S) -> T,
    ) -> Result<T, Error> {
        let Core { store, buffer, unrounded, .. } = &mut self.core;
        let (table, row) = (store.tables.state(S::ID), store.previous(id, S::ID)?);
        let mut state: S = unrounded.get(id, S::ID).unwrap_or(&UnroundedFloats::default()).read(row, &table.format);
        let outcome = change(&mut state);
        unrounded.scratch().quantize_into(buffer, &state, &table.format)?;
        self.store_buffer::<S>(id)?;
        self.core.unrounded.commit_scratch(id, S::ID);
        Ok(outcome)
    }

    /// Like [`modify`](Self::modify), but `change` starts from the rounded value that [`get`](Self::get) gives, and
    /// what is finer than a step is dropped.
    ///
    /// A client's [prediction](crate::Predicted) rounds in the same way after each step. The two then agree, and the
    /// client does not roll back.
    pub fn modify_snapped<S: State<P>, T>(&mut self, id: NetId, change: impl FnOnce(&mut S) -> T) -> Result<T, Error> {
        self.core.store.get(id)?;
        let mut state =
            self.get(id).ok_or(Error::NoSuchState { id, state: self.core.store.tables.state(S::ID).name })?;
        let outcome = change(&mut state);
        self.set(id, &state).map(|()| outcome)
    }
}
