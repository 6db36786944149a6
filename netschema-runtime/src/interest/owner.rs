//! Who owns what.

use super::Interest;
use super::links::with_descendants;
use crate::base::ids::ClientIndex;
use crate::base::ids::Slot;
use crate::base::mask::SparseSlots;
use crate::world::store::{ObjectHeader, Store};
use crate::{ClientId, Error, NetId};

/// The living objects in `slots`, by ascending id.
pub(super) fn living(slots: &SparseSlots, store: &Store) -> Vec<NetId> {
    let alive = slots.iter().flat_map(|(block, objects)| block.slots(objects & store.alive_in(block)));
    let mut ids: Vec<NetId> = alive.filter_map(|slot| Some(store.at(slot)?.id)).collect();
    ids.sort_unstable();
    ids
}

impl Interest {
    /// The living objects that the client in `index` owns, by ascending id.
    pub(crate) fn owned_by(&self, index: ClientIndex, store: &Store) -> Vec<NetId> {
        self.viewers.at(index).map_or_else(Vec::new, |viewer| living(&viewer.owned, store))
    }

    /// Gives an object and its descendants to `owner`.
    pub(crate) fn set_owner(&mut self, id: NetId, owner: ClientId, store: &mut Store) -> Result<(), Error> {
        let parent = store.get(id)?.newest().header.parent;
        if !parent.is_none() {
            return Err(Error::HasParent { child: id, parent });
        }
        with_descendants(id.slot, &store.links).into_iter().for_each(|slot| self.assign(slot, owner, store));
        Ok(())
    }

    pub(super) fn assign(&mut self, slot: Slot, owner: ClientId, store: &mut Store) {
        let Some((id, header)) = store.at(slot).map(|object| (object.id, object.newest().header)) else { return };
        if header.owner == owner || store.set_header(id, ObjectHeader { owner, ..header }).is_err() {
            return;
        }
        self.hand_over(slot, header.owner, owner);
    }

    /// Takes note that an object has changed hands.
    pub(crate) fn hand_over(&mut self, slot: Slot, from: ClientId, to: ClientId) {
        self.objects.touched.insert(slot);
        for (client, owned) in [(from, false), (to, true)] {
            if let Ok(viewer) = self.viewer_mut(client) {
                viewer.owned.set(slot, owned);
            } else if let Some(objects) = self.guests.get_mut(&client) {
                objects.set(slot, owned);
            }
        }
    }
}
