//! The part of each float that is too fine to be sent, kept so that small edits of a state add up.

use rustc_hash::FxHashMap;

use crate::NetId;
use crate::protocol::StateId;
use crate::value::codec::UnroundedFloats;

/// The unrounded floats of each state whose last write was a [`Server::modify`](crate::Server::modify).
#[derive(Debug, Default)]
pub(crate) struct UnroundedStates {
    objects: FxHashMap<NetId, Vec<(StateId, UnroundedFloats)>>,
    /// Takes the floats of an edit until that is known to succeed. It is then swapped with the state's old floats, so a
    /// steady run of edits does not allocate.
    scratch: UnroundedFloats,
}

impl UnroundedStates {
    pub(super) fn get(&self, id: NetId, state: StateId) -> Option<&UnroundedFloats> {
        self.objects.get(&id)?.iter().find(|(of, _)| *of == state).map(|(_, unrounded)| unrounded)
    }

    pub(super) fn get_mut(&mut self, id: NetId, state: StateId) -> Option<&mut UnroundedFloats> {
        self.objects.get_mut(&id)?.iter_mut().find(|(of, _)| *of == state).map(|(_, unrounded)| unrounded)
    }

    pub(super) fn scratch(&mut self) -> &mut UnroundedFloats {
        &mut self.scratch
    }

    /// Makes the floats in the [scratch](Self::scratch) those of a state.
    pub(super) fn commit_scratch(&mut self, id: NetId, state: StateId) {
        let mut new = std::mem::take(&mut self.scratch);
        match self.get_mut(id, state) {
            Some(old) => std::mem::swap(old, &mut new),
            None if !new.is_empty() => self.objects.entry(id).or_default().push((state, std::mem::take(&mut new))),
            None => {}
        }
        self.scratch = new;
    }

    /// This runs in every `set`, so it hashes nothing in a game that never uses `modify`.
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
