//! Finds the lanes of the game's states, whether the server has the client's build or another.

use crate::client::translate::Translator;
use crate::protocol::{Protocol, State, is_owned};
use crate::replicate::state::ReplicaObject;
use crate::value::codec::LaneReader;
use crate::value::heap::Row;
use crate::world::store::Version;
use crate::{Client, NetId, StateId};

impl<P: Protocol> Client<P> {
    /// The server's id of a state, unless its build lacks the state.
    #[inline]
    pub(in crate::client) fn server_state(&self, own: StateId) -> Option<StateId> {
        self.core.translator().map_or(Some(own), |translator| Some(translator.state(own)?.id))
    }

    /// A reader of an object's state as the game sees it: this client's own write, or else what the server sent. `scratch`
    /// holds the lanes if they have to be converted.
    #[inline]
    pub(super) fn read<'a, S: State<P>>(
        &'a self,
        copy: &'a ReplicaObject,
        scratch: &'a mut Vec<u32>,
    ) -> Option<LaneReader<'a>> {
        // Every read of a state comes through here, so states that no owner writes are ruled out at compile time.
        self.read_state(copy, S::ID, const { is_owned::<S>() }, scratch)
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(in crate::client) fn read_state<'a>(
        &'a self,
        copy: &'a ReplicaObject,
        state: StateId,
        is_owned: bool,
        scratch: &'a mut Vec<u32>,
    ) -> Option<LaneReader<'a>> {
        if let Some(translator) = self.core.translator() {
            *scratch = self.translated(translator, copy, state)?;
            return Some(LaneReader::inline(scratch));
        }
        let written = if is_owned { self.own_write(copy.object.id, state) } else { None };
        let row = written.or_else(|| copy.object.newest().row_of(state))?;
        Some(LaneReader::new(row, &self.core.tables().state(state).format))
    }

    #[inline(never)]
    fn translated(&self, translator: &Translator, copy: &ReplicaObject, state: StateId) -> Option<Vec<u32>> {
        let sent = translator.state(state).and_then(|shared| {
            let row = self.own_write(copy.object.id, shared.id).or_else(|| copy.object.newest().row_of(shared.id))?;
            Some(shared.read(row, &self.core.tables().state(shared.id).format))
        });
        sent.or_else(|| self.default_in(translator, copy.object.newest(), state))
    }

    /// The default of a state that the client's kind has and the server's kind lacks.
    pub(super) fn default_in(&self, translator: &Translator, object: Version<'_>, state: StateId) -> Option<Vec<u32>> {
        let default = || self.core.build().own.state(state).format.inline_default().into_owned();
        translator.defaults(object.shape.archetype.kind, state).then(default)
    }

    /// What this client has written to an object's state, unless that write is void. The state's id is the server's.
    #[inline]
    pub(super) fn own_write(&self, id: NetId, state: StateId) -> Option<Row<'_>> {
        let write_epoch = self.core.membership()?.write_epoch(self.core.replica(), id, state)?;
        self.core.session()?.writes().get(id, state, write_epoch)
    }
}
