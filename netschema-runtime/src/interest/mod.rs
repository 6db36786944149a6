//! Decides how each client sees each object.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ids::Slot;
use crate::mask::{Block, Mask};
use crate::server::{Roster, Seat};
use crate::store::{Store, Ties};
use crate::view::{Roles, View};
use crate::{ClientId, Error, NetId};

#[derive(Debug, Default)]
pub(crate) struct Interest {
    /// The objects whose views may have changed in this tick.
    touched: FxHashMap<Block, Mask>,
    /// The clients that joined in this tick.
    joined: Vec<Seat>,
    owned: FxHashMap<ClientId, FxHashSet<NetId>>,
    clients: FxHashMap<Seat, ClientId>,
}

impl Interest {
    pub(crate) fn is_settled(&self) -> bool {
        self.touched.is_empty() && self.joined.is_empty()
    }

    fn touch(&mut self, slot: Slot) {
        *self.touched.entry(slot.block()).or_default() |= slot.mask();
    }

    pub(crate) fn add_client(&mut self, seat: Seat, client: ClientId) {
        self.clients.insert(seat, client);
        self.joined.push(seat);
    }

    pub(crate) fn remove_client(&mut self, seat: Seat, store: &mut Store) {
        for id in self.clients.remove(&seat).and_then(|client| self.owned.remove(&client)).into_iter().flatten() {
            let _ = self.set_owner(id, ClientId::NONE, store);
        }
    }

    pub(crate) fn add_object(&mut self, id: NetId, _: &Store) {
        self.touch(id.slot);
    }

    pub(crate) fn despawn(&mut self, id: NetId, torn_off: bool, store: &mut Store) -> Result<(), Error> {
        if let Some(owned) = self.owned.get_mut(&store.get(id)?.newest().ties.owner) {
            owned.remove(&id);
        }
        store.despawn(id, torn_off)
    }

    pub(crate) fn set_owner(&mut self, id: NetId, owner: ClientId, store: &mut Store) -> Result<(), Error> {
        let ties = store.get(id)?.newest().ties;
        if let Some(owned) = self.owned.get_mut(&ties.owner) {
            owned.remove(&id);
        }
        if owner != ClientId::NONE {
            self.owned.entry(owner).or_default().insert(id);
        }
        self.touch(id.slot);
        store.set_ties(id, Ties { owner, ..ties })
    }

    /// Tells each client's sender what has changed in its view.
    pub(crate) fn update(&mut self, store: &Store, roster: &mut Roster) {
        if self.is_settled() {
            return;
        }
        for (seat, remote) in roster.joined_mut() {
            let everything =
                self.joined.contains(&seat).then(|| store.blocks().map(|block| (block, store.alive_in(block))));
            for (block, objects) in
                self.touched.iter().map(|(&block, &objects)| (block, objects)).chain(everything.into_iter().flatten())
            {
                let owned = objects.filter(|place| {
                    store.at(block.slot(place)).is_some_and(|object| object.newest().ties.owner == remote.id)
                });
                remote.state.show(block, owned, View { roles: Roles::OWNER, ..View::BYSTANDER });
                remote.state.show(block, objects - owned, View::BYSTANDER);
            }
        }
        self.touched.clear();
        self.joined.clear();
    }
}
