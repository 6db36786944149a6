//! The part of a server's API that reads and writes singletons.

use super::server::Server;
use crate::protocol::{Protocol, State};
use crate::value::codec::LaneReader;
use crate::value::reflect::Value;
use crate::world::store::Version;
use crate::{Error, NetId};

/// Singletons. A state that is declared `singleton` belongs to the world and not to an object, so it has no id. Every
/// client is sent it.
impl<P: Protocol> Server<P> {
    fn holder<S: State<P>>(&self) -> Result<NetId, Error> {
        let tables = &self.core.store.tables;
        tables.holder_of(S::ID).ok_or(Error::NotSingleton { state: tables.state(S::ID).name })
    }

    fn singleton_lanes<S: State<P>>(&self) -> Option<LaneReader<'_>> {
        let store = &self.core.store;
        let row = store.get_any(store.tables.holder_of(S::ID)?).ok()?.newest().written_row(S::ID)?;
        Some(LaneReader::new(row, &store.tables.state(S::ID).format))
    }

    /// Quantizes and stores a singleton, as [`set`](Self::set) does with the state of an object.
    pub fn set_singleton<S: State<P>>(&mut self, state: &S) -> Result<(), Error> {
        self.write_state(self.holder::<S>()?, state)
    }

    /// Edits a singleton in place, as [`modify`](Self::modify) does with the state of an object. A singleton that has
    /// not been set starts from its wire default.
    pub fn modify_singleton<S: State<P>, T>(&mut self, change: impl FnOnce(&mut S) -> T) -> Result<T, Error> {
        self.edit_state(self.holder::<S>()?, change)
    }

    /// Takes a singleton from the world, and says whether it was set.
    pub fn remove_singleton<S: State<P>>(&mut self) -> Result<bool, Error> {
        let holder = self.holder::<S>()?;
        self.core.unrounded.forget(holder, S::ID);
        self.core.store.remove_state(holder, S::ID)
    }

    /// A singleton as the game wrote it, after quantizing. It is `None` unless `S` is a singleton that has been set.
    pub fn singleton<S: State<P>>(&self) -> Option<S> {
        self.singleton_lanes::<S>().map(|mut lanes| S::dequantize(&mut lanes))
    }

    /// Updates the game's own copy of a singleton, keeping its `skip` fields. Returns whether the singleton is set.
    pub fn read_singleton_into<S: State<P>>(&self, state: &mut S) -> bool {
        self.singleton_lanes::<S>().map(|mut lanes| state.dequantize_into(&mut lanes)).is_some()
    }

    /// The singletons that are set, by name, for tools that do not know their types.
    pub fn inspect_singletons(&self) -> Vec<(&'static str, Value)> {
        let (store, tables) = (&self.core.store, &self.core.store.tables);
        let holders = tables.singletons.iter().filter_map(|&state| store.get_any(tables.holder_of(state)?).ok());
        holders.flat_map(|holder| holder.newest().inspect(tables, Version::written_row)).collect()
    }
}
