//! Interest by rooms.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{HandlerSetting, InterestHandler, Matches, Scene, SettingTarget};
use crate::{ClientId, NetId};

/// Which rooms some objects or some clients are in.
#[derive(Debug)]
struct Occupants<T> {
    /// An entry is empty for an occupant that was put in no room.
    rooms: FxHashMap<T, SmallVec<[u64; 2]>>,
    by_room: FxHashMap<u64, FxHashSet<T>>,
    /// Those that have moved, with every room that they were or are in.
    moved: FxHashMap<T, SmallVec<[u64; 4]>>,
}

impl<T> Default for Occupants<T> {
    fn default() -> Self {
        Self { rooms: FxHashMap::default(), by_room: FxHashMap::default(), moved: FxHashMap::default() }
    }
}

impl<T: Copy + Eq + Hash> Occupants<T> {
    fn rooms_of(&self, occupant: T) -> &[u64] {
        self.get(occupant).unwrap_or_default()
    }

    fn in_any(&self, rooms: &[u64]) -> impl Iterator<Item = T> {
        rooms.iter().filter_map(|room| self.by_room.get(room)).flatten().copied()
    }

    fn get(&self, occupant: T) -> Option<&[u64]> {
        self.rooms.get(&occupant).map(SmallVec::as_slice)
    }

    fn set(&mut self, occupant: T, rooms: Option<&[u64]>) {
        if self.get(occupant) == rooms {
            return;
        }
        let before = self.remove(occupant);
        self.rooms.extend(rooms.map(|rooms| (occupant, rooms.into())));
        let rooms = rooms.unwrap_or_default();
        for &room in rooms {
            self.by_room.entry(room).or_default().insert(occupant);
        }
        self.moved.entry(occupant).or_default().extend(before.into_iter().chain(rooms.iter().copied()));
    }

    fn remove(&mut self, occupant: T) -> SmallVec<[u64; 2]> {
        let rooms = self.rooms.remove(&occupant).unwrap_or_default();
        for room in &rooms {
            if self.by_room.get_mut(room).is_some_and(|others| others.remove(&occupant) && others.is_empty()) {
                self.by_room.remove(room);
            }
        }
        rooms
    }
}

/// Matches a client and an object that are in the same room. Either may be in several, and the game numbers them.
#[derive(Debug, Default)]
pub struct Rooms {
    objects: Occupants<NetId>,
    clients: Occupants<ClientId>,
}

impl Rooms {
    /// No rooms.
    pub fn new() -> Self {
        Self::default()
    }

    /// Puts an object in exactly these rooms. In none, it matches no client.
    pub fn set_object(&mut self, id: NetId, rooms: &[u64]) {
        self.objects.set(id, Some(rooms));
    }

    /// Makes this handler ignore an object, which every client then sees unless another handler has a say.
    pub fn ignore_object(&mut self, id: NetId) {
        self.objects.set(id, None);
    }

    /// Puts a client in exactly these rooms.
    pub fn set_client(&mut self, client: ClientId, rooms: &[u64]) {
        self.clients.set(client, Some(rooms));
    }

    pub(super) fn has_moved_object(&self, id: NetId) -> bool {
        self.objects.moved.contains_key(&id)
    }

    pub(super) fn moved_clients(&self) -> impl Iterator<Item = ClientId> {
        self.clients.moved.keys().copied()
    }

    pub(super) fn of_object(&self, id: NetId) -> Option<&[u64]> {
        self.objects.get(id)
    }

    /// Reports what has changed since the last update.
    pub(super) fn changed_settings(&self, report: &mut impl FnMut(SettingTarget, HandlerSetting)) {
        for &id in self.objects.moved.keys() {
            report(SettingTarget::Object(id), HandlerSetting::Rooms(self.objects.get(id).map(Vec::from)));
        }
        for &client in self.clients.moved.keys() {
            report(SettingTarget::Client(client), HandlerSetting::Rooms(self.clients.get(client).map(Vec::from)));
        }
    }

    fn judge(&self, client: ClientId, id: NetId, matches: &mut Matches<'_>) {
        let rooms = self.clients.rooms_of(client);
        matches.set(client, id, self.objects.rooms_of(id).iter().any(|room| rooms.contains(room)));
    }
}

impl InterestHandler for Rooms {
    fn update(&mut self, scene: &Scene<'_>, matches: &mut Matches<'_>) {
        let (objects, clients) = (std::mem::take(&mut self.objects.moved), std::mem::take(&mut self.clients.moved));
        for (&id, rooms) in &objects {
            matches.set_claimed(id, self.objects.get(id).is_some());
            // A client that has moved too may have left the room in which they met.
            self.clients
                .in_any(rooms)
                .chain(clients.keys().copied())
                .for_each(|client| self.judge(client, id, matches));
        }
        for (&client, rooms) in &clients {
            self.objects.in_any(rooms).for_each(|id| self.judge(client, id, matches));
        }
        for id in objects.into_keys().filter(|&id| !scene.contains(id)).chain(scene.removed().iter().copied()) {
            self.objects.remove(id);
        }
        for client in clients
            .into_keys()
            .filter(|&client| !scene.has_client(client))
            .chain(scene.departed_clients().iter().copied())
        {
            self.clients.remove(client);
        }
    }
}
