//! Edits of a state in place, which keep the part of each float that is too fine to be sent.

use rustc_hash::FxHashMap;

use super::{Core, Server};
use crate::protocol::{Protocol, State, StateId};
use crate::value::codec::UnroundedFloats;
use crate::{Error, NetId};

/// The unrounded floats of each state whose last write was a [`Server::modify`].
#[derive(Debug, Default)]
pub(super) struct Modified {
    objects: FxHashMap<NetId, Vec<(StateId, UnroundedFloats)>>,
    /// Memory for the next edit.
    spare: UnroundedFloats,
}

impl Modified {
    fn get(&self, id: NetId, state: StateId) -> Option<&UnroundedFloats> {
        self.objects.get(&id)?.iter().find(|(of, _)| *of == state).map(|(_, unrounded)| unrounded)
    }

    pub(super) fn get_mut(&mut self, id: NetId, state: StateId) -> Option<&mut UnroundedFloats> {
        self.objects.get_mut(&id)?.iter_mut().find(|(of, _)| *of == state).map(|(_, unrounded)| unrounded)
    }

    /// Makes the spare floats those of a state.
    fn keep_spare(&mut self, id: NetId, state: StateId) {
        let mut new = std::mem::take(&mut self.spare);
        match self.get_mut(id, state) {
            Some(old) => std::mem::swap(old, &mut new),
            None if !new.is_empty() => self.objects.entry(id).or_default().push((state, std::mem::take(&mut new))),
            None => {}
        }
        self.spare = new;
    }

    #[inline]
    pub(super) fn forget(&mut self, id: NetId, state: StateId) {
        if !self.objects.is_empty()
            && let Some(states) = self.objects.get_mut(&id)
        {
            states.retain(|(of, _)| *of != state);
        }
    }

    pub(super) fn forget_objects(&mut self, ids: &[NetId]) {
        if !self.objects.is_empty() {
            ids.iter().for_each(|id| _ = self.objects.remove(id));
        }
    }
}

/// Edits.
impl<P: Protocol> Server<P> {
    /// Lets `change` edit a state that an object has, and [sets](Self::set) the result. Returns what `change` returns.
    ///
    /// Changes add up, even if each is smaller than a field's `step`: `change` is given the floats as the last `modify` left
    /// them, while [`get`](Self::get) and the clients read them rounded. A `set` of the state, or an owner's write of the
    /// field, starts again from the rounded value.
    ///
    /// For a step that a client [predicts](crate::Predicted), use [`modify_snapped`](Self::modify_snapped).
    pub fn modify<S: State<P>, T>(&mut self, id: NetId, change: impl FnOnce(&mut S) -> T) -> Result<T, Error> {
        let Core { store, buffer, modified, .. } = &mut self.core;
        let table = store.tables.state(S::ID);
        let row = store.get(id)?.newest().written_row(S::ID).ok_or(Error::NoSuchState { id, state: table.name })?;
        let mut state: S = modified.get(id, S::ID).unwrap_or(&UnroundedFloats::default()).read(row, &table.form);
        let outcome = change(&mut state);
        modified.spare.quantize_into(buffer, &state, &table.form)?;
        self.core.store_buffer::<P, S>(id)?;
        self.core.modified.keep_spare(id, S::ID);
        Ok(outcome)
    }

    /// Like [`modify`](Self::modify), but `change` starts from the rounded value that [`get`](Self::get) gives, and what is
    /// finer than a step is dropped.
    ///
    /// A client's [prediction](crate::Predicted) does the same after each step, so a step that is run with this is not
    /// rolled back.
    pub fn modify_snapped<S: State<P>, T>(&mut self, id: NetId, change: impl FnOnce(&mut S) -> T) -> Result<T, Error> {
        self.core.store.get(id)?;
        let mut state =
            self.get(id).ok_or(Error::NoSuchState { id, state: self.core.store.tables.state(S::ID).name })?;
        let outcome = change(&mut state);
        self.set(id, &state).map(|()| outcome)
    }
}
