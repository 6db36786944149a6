//! What becomes of the objects of a client that leaves.

use rustc_hash::FxHashMap;

use crate::world::hierarchy;
use crate::world::store::Store;
use crate::{ClientId, NetId};

/// What becomes of an object when its owner leaves.
///
/// The object loses its owner at once. It is despawned or torn off only in the [`send`](crate::Server::send) after the
/// game has polled [`Left`](crate::ServerEvent::Left). Until then the game can read it, or keep it by giving it another
/// owner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnLeave {
    /// It stays, without an owner.
    #[default]
    Keep,
    /// It is [despawned](crate::Server::despawn), with its children.
    Despawn,
    /// It is [torn off](crate::Server::tear_off), with its children.
    TearOff,
}

/// Each object's [`OnLeave`], and the objects that it is about to be applied to.
#[derive(Debug, Default)]
pub(crate) struct LeaveRules {
    overrides: FxHashMap<NetId, OnLeave>,
    /// The objects of the clients whose `Left` events the game has polled in this tick.
    due: Vec<NetId>,
    /// The objects that the game gave to a client before it could know that the client was gone.
    given_too_late: FxHashMap<ClientId, Vec<NetId>>,
}

impl LeaveRules {
    pub(super) fn set(&mut self, id: NetId, on_leave: Option<OnLeave>) {
        match on_leave {
            Some(on_leave) => self.overrides.insert(id, on_leave),
            None => self.overrides.remove(&id),
        };
    }

    /// What the game has set for one object.
    pub(super) fn own(&self, id: NetId) -> Option<OnLeave> {
        self.overrides.get(&id).copied()
    }

    /// The `default` does not apply to a child, which ends with its parent or stays with it.
    pub(super) fn get(&self, id: NetId, store: &Store, default: OnLeave) -> OnLeave {
        let is_root = store.get(id).is_ok_and(|object| object.newest().header.parent.is_none());
        self.overrides.get(&id).copied().unwrap_or(if is_root { default } else { OnLeave::Keep })
    }

    /// Counts an object among those of a client that is gone, and whose last event the game has yet to poll.
    pub(super) fn add_to_departed(&mut self, client: ClientId, id: NetId) {
        self.given_too_late.entry(client).or_default().push(id);
    }

    /// Completes the list of a departed client's objects, which the game is about to be given.
    pub(super) fn on_leave_polled(&mut self, client: ClientId, objects: &mut Vec<NetId>) {
        objects.extend(self.given_too_late.remove(&client).unwrap_or_default());
        objects.sort_unstable();
        objects.dedup();
        self.due.extend(&*objects);
    }

    /// Ends the objects that are not to outlast their owners, unless the game has given them to someone else.
    pub(super) fn apply(&mut self, store: &mut Store, default: OnLeave) {
        for id in std::mem::take(&mut self.due) {
            let is_unowned = store.get(id).is_ok_and(|object| object.newest().header.owner == ClientId::NONE);
            let on_leave = self.get(id, store, default);
            if is_unowned && on_leave != OnLeave::Keep {
                _ = hierarchy::despawn(store, id, on_leave == OnLeave::TearOff);
            }
        }
        if !self.overrides.is_empty() {
            store.despawned().iter().for_each(|id| _ = self.overrides.remove(id));
        }
    }
}
