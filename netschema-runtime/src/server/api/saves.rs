//! The methods of [`Server`] that keep a world in a file.

use std::io::{self, Read, Write};

use super::server::Server;
use crate::NetId;
use crate::protocol::Protocol;
use crate::server::save::{self, LoadError, Loaded};

/// Saves.
impl<P: Protocol> Server<P> {
    /// Writes the world as it is now: each object with its id, kind, states, links, map key and settings, and the
    /// singletons. Clients are not saved, and so neither are owners.
    ///
    /// To keep a slow disk from holding up the tick, save to a `Vec` and pass that to
    /// [`replace_file`](crate::save::replace_file) on another thread.
    ///
    /// # Errors
    ///
    /// The writer fails, or the world is larger than [`load`](Self::load) accepts.
    pub fn save(&self, writer: &mut impl Write) -> io::Result<()> {
        self.save_where(writer, |_| true)
    }

    /// Like [`save`](Self::save), with only the objects for which `keep` returns `true`. The children of an object that
    /// is left out are left out too. The other objects are saved as if it had been despawned.
    pub fn save_where(&self, writer: &mut impl Write, mut keep: impl FnMut(NetId) -> bool) -> io::Result<()> {
        save::write(&self.core, &self.parts, writer, &mut keep)
    }

    /// Replaces the world with a saved one, which an earlier build may have written. Every object that the server had is
    /// despawned. Add the interest handlers first.
    ///
    /// On a server that has never spawned an object, objects keep their ids, except that each singleton which the saving build
    /// lacked can take the id of one object. Otherwise they get new ones, because no id is used twice. Each `ref` is updated.
    ///
    /// # Errors
    ///
    /// The file is damaged or incompatible, or has a value that this build cannot hold. Nothing has changed then.
    pub fn load(&mut self, mut reader: impl Read) -> Result<Loaded, LoadError> {
        let world = save::read(&self.core, &mut reader, P::STATE_READERS)?;
        save::restore(&mut self.core, &mut self.parts, world)
    }
}
