//! What becomes of the objects of a client that leaves.

use rustc_hash::FxHashMap;

use super::{Core, Server};
use crate::protocol::Protocol;
use crate::world::hierarchy;
use crate::{ClientId, Error, NetId};

/// What becomes of an object when its owner leaves.
///
/// The object loses its owner at once. It ends only with the [`send`](Server::send) after the game has polled
/// [`Left`](crate::ServerEvent::Left), so the game can still read it, or save it by giving it another owner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnLeave {
    /// It stays, without an owner.
    #[default]
    Keep,
    /// It is [despawned](Server::despawn), with its children.
    Despawn,
    /// It is [torn off](Server::tear_off), with its children.
    TearOff,
}

#[derive(Debug, Default)]
pub(super) struct Orphans {
    overrides: FxHashMap<NetId, OnLeave>,
    /// The objects of the clients whose leaving the game has polled in this tick.
    announced: Vec<NetId>,
    /// What the game has given to each client that is gone, before it could know.
    late: FxHashMap<ClientId, Vec<NetId>>,
}

impl Orphans {
    /// Counts an object among those of a client whose leaving is yet to be polled.
    pub(super) fn bequeath(&mut self, client: ClientId, id: NetId) {
        self.late.entry(client).or_default().push(id);
    }

    /// Completes the list of a client's objects, which the game is about to be given.
    pub(super) fn announce(&mut self, client: ClientId, objects: &mut Vec<NetId>) {
        objects.extend(self.late.remove(&client).unwrap_or_default());
        objects.sort_unstable();
        objects.dedup();
        self.announced.extend(&*objects);
    }
}

/// Leaving.
impl<P: Protocol> Server<P> {
    /// Decides what becomes of an object when any owner of it leaves. With `None` a child goes the way of its parent,
    /// and another object as [configured](crate::ServerConfig::on_leave).
    pub fn set_on_leave(&mut self, id: NetId, on_leave: Option<OnLeave>) -> Result<(), Error> {
        self.core.store.get(id)?;
        match on_leave {
            Some(on_leave) => self.core.orphans.overrides.insert(id, on_leave),
            None => self.core.orphans.overrides.remove(&id),
        };
        Ok(())
    }

    /// What becomes of an object, other than through its parent, when its owner leaves.
    pub fn on_leave(&self, id: NetId) -> OnLeave {
        self.core.on_leave(id)
    }

    /// The objects that a client owns, by ascending id.
    pub fn owned_by(&self, client: ClientId) -> Vec<NetId> {
        self.core.store.owned_by(client)
    }
}

impl Core {
    fn on_leave(&self, id: NetId) -> OnLeave {
        let is_root = self.store.get(id).is_ok_and(|object| object.newest().header.parent.is_none());
        self.orphans.overrides.get(&id).copied().unwrap_or(if is_root { self.config.on_leave } else { OnLeave::Keep })
    }

    /// Ends the objects that do not outlast their owners.
    pub(super) fn settle_orphans(&mut self) {
        for id in std::mem::take(&mut self.orphans.announced) {
            let is_orphan = self.store.get(id).is_ok_and(|object| object.newest().header.owner.some().is_none());
            let on_leave = self.on_leave(id);
            if is_orphan && on_leave != OnLeave::Keep {
                _ = hierarchy::despawn(&mut self.store, id, on_leave == OnLeave::TearOff);
            }
        }
        let Self { orphans, store, .. } = self;
        if !orphans.overrides.is_empty() {
            store.dead().for_each(|id| _ = orphans.overrides.remove(&id));
        }
    }
}
