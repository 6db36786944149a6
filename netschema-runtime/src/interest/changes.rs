//! Which rules the game has changed in this tick, before the handlers have worked out what follows from that.

use super::inherit::with_leaders;
use super::{Bitmasks, Interest, Rooms};
use crate::base::ids::Slot;
use crate::world::store::Store;
use crate::{ClientId, NetId};

impl Interest {
    /// Whether an object is new, or it or one that it follows was shown, hidden, or given another relevance, rooms or mask.
    pub(crate) fn has_new_rules(&mut self, id: NetId, store: &Store) -> bool {
        if self.objects.ruled.is_empty() && !self.handlers_touched {
            return false;
        }
        with_leaders(id.slot, &store.links).into_iter().any(|slot| self.has_own_new_rules(slot, store))
    }

    fn has_own_new_rules(&mut self, slot: Slot, store: &Store) -> bool {
        let Some(id) = store.at(slot).map(|object| object.id) else { return false };
        self.objects.ruled.contains(slot)
            || self.handlers.iter_mut().any(|handler| {
                handler.downcast::<Rooms>().is_some_and(|rooms| rooms.has_moved_object(id))
                    || handler.downcast::<Bitmasks>().is_some_and(|masks| masks.has_changed_object(id))
            })
    }

    /// The same, or the object has another owner, link or group of an audience.
    pub(crate) fn has_changed_anything_for(&mut self, id: NetId, store: &Store) -> bool {
        self.objects.touched.contains(id.slot)
            || store.links.changes().ends.contains(id.slot)
            || store.ownership.has_changed_hands(id.slot)
            || self.has_new_rules(id, store)
    }

    /// The clients that were given other rooms or another mask.
    pub(crate) fn clients_with_new_rules(&mut self) -> Vec<ClientId> {
        let mut clients = Vec::new();
        for handler in self.handlers.iter_mut().filter(|_| self.handlers_touched) {
            clients.extend(handler.downcast::<Rooms>().into_iter().flat_map(|rooms| rooms.moved_clients()));
            clients.extend(handler.downcast::<Bitmasks>().into_iter().flat_map(|masks| masks.changed_clients()));
        }
        clients
    }
}
