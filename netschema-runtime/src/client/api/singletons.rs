//! The part of a client's API that reads singletons.

use crate::protocol::{Protocol, State};
use crate::value::reflect::Value;
use crate::{Client, NetId};

/// Singletons. A state that is declared `singleton` belongs to the world and not to an object, so it has no id. The
/// singletons that the server had set when this client joined have arrived by [`Synced`](crate::ClientEvent::Synced).
impl<P: Protocol> Client<P> {
    fn holder<S: State<P>>(&self) -> Option<NetId> {
        self.core.tables().holder_of(self.server_state(S::ID)?)
    }

    /// The newest value of a singleton. It is `None` unless `S` is a singleton that is set and has arrived.
    pub fn singleton<S: State<P>>(&self) -> Option<S> {
        self.get(self.holder::<S>()?)
    }

    /// Updates the game's own copy of a singleton, keeping its `skip` fields. Returns whether the singleton is there.
    pub fn read_singleton_into<S: State<P>>(&self, state: &mut S) -> bool {
        self.holder::<S>().is_some_and(|holder| self.read_into(holder, state))
    }

    /// Whether a singleton arrived, changed or was removed in the last [`receive`](Self::receive).
    pub fn singleton_changed<S: State<P>>(&self) -> bool {
        let found = self.holder::<S>().zip(self.server_state(S::ID));
        found.is_some_and(|(holder, state)| self.core.replica().has_changed(holder, state))
    }

    /// A singleton at the [render time](Self::render_time), as [`sample`](Self::sample) gives the state of an object.
    pub fn sample_singleton<S: State<P>>(&self) -> Option<S> {
        self.sample(self.holder::<S>()?)
    }

    /// The singletons that are there, by name, for tools that do not know their types.
    pub fn inspect_singletons(&self) -> Vec<(&'static str, Value)> {
        let tables = self.core.tables();
        tables.singletons.iter().filter_map(|&state| self.inspect(tables.holder_of(state)?)).flatten().collect()
    }
}
