//! A viewer that has no connection. Interest treats it as a client, and a recording takes the place of its packets.

use crate::base::ids::{ClientIndex, Slot};
use crate::base::mask::{Block, Marks, Mask};
use crate::interest::ViewSink;
use crate::value::view::{Roles, View};
use crate::world::store::Store;
use crate::{ClientId, NetId};

#[derive(Debug)]
pub(super) struct Observer {
    pub id: ClientId,
    pub index: ClientIndex,
    /// Its roles for each object in view, by slot. Levels only save bandwidth, so an observer ignores them.
    roles: Vec<Option<Roles>>,
    /// The objects that came into view or were given other roles in this tick.
    pub shown: Marks,
    /// The objects that left the view in this tick.
    pub hidden: Vec<Slot>,
}

impl Observer {
    pub(super) fn new(id: ClientId, index: ClientIndex) -> Self {
        Self { id, index, roles: Vec::new(), shown: Marks::default(), hidden: Vec::new() }
    }

    pub(super) fn roles(&self, slot: Slot) -> Option<Roles> {
        *self.roles.get(slot.index())?
    }

    /// Whether an object is in view. An object that was destroyed in this tick counts.
    pub(super) fn sees(&self, id: NetId, store: &Store) -> bool {
        self.roles(id.slot).is_some() && store.at(id.slot).is_some_and(|object| object.id == id)
    }

    pub(super) fn finish_tick(&mut self, store: &Store) {
        store.despawned().iter().for_each(|id| _ = self.forget(id.slot));
        self.shown.clear();
        self.hidden.clear();
    }

    fn forget(&mut self, slot: Slot) -> Option<Roles> {
        self.roles.get_mut(slot.index())?.take()
    }
}

impl ViewSink for Observer {
    fn show(&mut self, block: Block, objects: Mask, view: View, _: &Store) {
        for slot in block.slots(objects) {
            self.roles.resize(self.roles.len().max(slot.index() + 1), None);
            if self.roles[slot.index()].replace(view.roles) != Some(view.roles) {
                self.shown.insert(slot);
            }
        }
    }

    fn hide(&mut self, block: Block, objects: Mask) {
        for slot in block.slots(objects) {
            if self.forget(slot).is_some() {
                self.hidden.push(slot);
            }
        }
    }
}
