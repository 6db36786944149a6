//! Interest by rooms.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::handler::{InterestHandler, Matches, Scene};
use crate::world::work;
use crate::{ClientId, NetId};

type RoomList = SmallVec<[u64; 2]>;

/// Which rooms the objects, or the clients, are in.
#[derive(Debug)]
struct Occupants<T> {
    /// Each list is sorted. It is empty for an occupant that was put in no room.
    rooms: FxHashMap<T, RoomList>,
    /// An occupant that leaves a room stays listed here until the next update. That is how the update finds a client
    /// and an object that have both left the room in which they met.
    by_room: FxHashMap<u64, FxHashSet<T>>,
    /// The occupants that have changed since the last update, with the rooms that they have entered or left.
    changed: FxHashMap<T, RoomList>,
}

impl<T> Default for Occupants<T> {
    fn default() -> Self {
        Self { rooms: FxHashMap::default(), by_room: FxHashMap::default(), changed: FxHashMap::default() }
    }
}

impl<T: Copy + Ord + Hash> Occupants<T> {
    fn get(&self, occupant: T) -> Option<&[u64]> {
        self.rooms.get(&occupant).map(SmallVec::as_slice)
    }

    fn set(&mut self, occupant: T, rooms: Option<&[u64]>) {
        if self.get(occupant) == rooms {
            return;
        }
        let mut after = RoomList::from(rooms.unwrap_or_default());
        after.sort_unstable();
        after.dedup();
        if rooms.is_some() && self.get(occupant) == Some(&after) {
            return;
        }
        let (before, changed) =
            (self.rooms.remove(&occupant).unwrap_or_default(), self.changed.entry(occupant).or_default());
        changed.extend(before.iter().copied().filter(|room| after.binary_search(room).is_err()));
        for &room in after.iter().filter(|room| before.binary_search(room).is_err()) {
            changed.push(room);
            self.by_room.entry(room).or_default().insert(occupant);
        }
        self.rooms.extend(rooms.map(|_| (occupant, after)));
    }

    /// The occupants that are in any of `rooms`, or were at the last update, each once.
    fn in_any(&self, rooms: &[u64]) -> SmallVec<[T; 16]> {
        let mut found: SmallVec<_> =
            rooms.iter().filter_map(|room| self.by_room.get(room)).flatten().copied().collect();
        if rooms.len() > 1 {
            found.sort_unstable();
            found.dedup();
        }
        found
    }

    fn changes(&self) -> impl Iterator<Item = (T, Option<&[u64]>)> {
        self.changed.keys().map(|&occupant| (occupant, self.get(occupant)))
    }

    /// Forgets the changes, the occupants that are `gone`, and those that the game has named but that do not exist.
    fn finish_update(&mut self, gone: &[T], exists: impl Fn(T) -> bool) {
        let unknown: Vec<T> = self.changed.keys().copied().filter(|&occupant| !exists(occupant)).collect();
        gone.iter().chain(&unknown).for_each(|&occupant| self.set(occupant, None));
        for (occupant, rooms) in std::mem::take(&mut self.changed) {
            let current = self.rooms.get(&occupant).map_or(&[][..], SmallVec::as_slice);
            for room in rooms.iter().filter(|room| current.binary_search(room).is_err()) {
                if self.by_room.get_mut(room).is_some_and(|others| others.remove(&occupant) && others.is_empty()) {
                    self.by_room.remove(room);
                }
            }
        }
    }
}

/// Matches a client and an object that are in the same room. Either may be in several rooms, and the game chooses
/// the rooms' numbers.
#[derive(Debug, Default)]
pub struct Rooms {
    objects: Occupants<NetId>,
    clients: Occupants<ClientId>,
}

impl Rooms {
    /// A handler with no object and no client in any room.
    pub fn new() -> Self {
        Self::default()
    }

    /// Puts an object in exactly these rooms. With an empty list, it matches no client.
    pub fn set_object(&mut self, id: NetId, rooms: &[u64]) {
        self.objects.set(id, Some(rooms));
    }

    /// Makes this handler ignore an object, which every client then sees unless another handler or a filter applies to
    /// it.
    pub fn ignore_object(&mut self, id: NetId) {
        self.objects.set(id, None);
    }

    /// Puts a client in exactly these rooms.
    pub fn set_client(&mut self, client: ClientId, rooms: &[u64]) {
        self.clients.set(client, Some(rooms));
    }

    pub(super) fn of_object(&self, id: NetId) -> Option<&[u64]> {
        self.objects.get(id)
    }

    pub(super) fn has_changed_object(&self, id: NetId) -> bool {
        self.objects.changed.contains_key(&id)
    }

    /// The objects that have changed since the last update, with their rooms.
    #[cfg(feature = "edges")]
    pub(super) fn changed_objects(&self) -> impl Iterator<Item = (NetId, Option<&[u64]>)> {
        self.objects.changes()
    }

    pub(super) fn changed_clients(&self) -> impl Iterator<Item = (ClientId, Option<&[u64]>)> {
        self.clients.changes()
    }

    fn judge(&self, client: ClientId, id: NetId, matches: &mut Matches<'_>) {
        let mut lists = [self.clients.get(client), self.objects.get(id)].map(Option::unwrap_or_default);
        lists.sort_unstable_by_key(|rooms| rooms.len());
        let [shorter, longer] = lists;
        matches.set(
            client,
            id,
            shorter.iter().inspect(|_| work::step()).any(|room| longer.binary_search(room).is_ok()),
        );
    }
}

impl InterestHandler for Rooms {
    // A match can change only if the client or the object has entered or left a room in which the other is or was.
    fn update(&mut self, scene: &Scene<'_>, matches: &mut Matches<'_>) {
        for (&id, rooms) in self.objects.changed.iter().filter(|(id, _)| scene.contains(**id)) {
            matches.claim_slot(id.slot, self.objects.get(id).is_some());
            self.clients.in_any(rooms).into_iter().for_each(|client| self.judge(client, id, matches));
        }
        for (&client, rooms) in &self.clients.changed {
            self.objects.in_any(rooms).into_iter().for_each(|id| self.judge(client, id, matches));
        }
        self.objects.finish_update(scene.removed(), |id| scene.contains(id));
        self.clients.finish_update(scene.departed_clients(), |client| scene.has_client(client));
    }
}
