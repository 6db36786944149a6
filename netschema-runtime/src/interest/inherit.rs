//! What the objects of a batch take over from a leader that is destroyed.
//!
//! They were seen only with their leader, so they may have no rules of their own, and would then be sent to everyone.

use smallvec::{SmallVec, smallvec};

use super::family::leaders;
use super::{Bitmasks, HandlerSetting, Interest, Rooms};
use crate::NetId;
use crate::base::ids::Slot;
use crate::world::store::{Links, Relation, Store};

/// A rule that an object takes over.
#[derive(Debug)]
pub(crate) enum Inherited {
    OwnerOnly,
    /// Its leader had a position, so without one of its own it is near no client.
    WasPlaced,
    Handler(HandlerSetting),
}

/// An object and those that it is seen with: its parent and its batch leader, theirs, and so on.
pub(super) fn with_leaders(slot: Slot, links: &Links) -> SmallVec<[Slot; 4]> {
    let (mut all, mut next): (SmallVec<_>, _) = (smallvec![slot], 0);
    while let Some(&slot) = all.get(next) {
        next += 1;
        for leader in leaders(slot, links) {
            if !all.contains(&leader) {
                all.push(leader);
            }
        }
    }
    all
}

impl Interest {
    /// Hides the members of each destroyed leader's batch from the clients that the leader was hidden from, and lists the
    /// rules that they are to be given.
    pub(crate) fn inherit_from_leaders(&mut self, store: &Store) -> Vec<(NetId, Inherited)> {
        let (mut rules, mut hidden) = (Vec::new(), Vec::new());
        for &NetId { slot: leader, .. } in store.despawned() {
            let members =
                store.links.down(leader, Relation::Batch).filter_map(|slot| store.get(store.at(slot)?.id).ok());
            let members: Vec<NetId> = members.map(|member| member.id).collect();
            if members.is_empty() {
                continue;
            }
            let above = with_leaders(leader, &store.links);
            for (index, viewer) in self.viewers.iter() {
                if above.iter().any(|slot| viewer.hidden_in(slot.block()).intersects(slot.mask())) {
                    hidden.extend(members.iter().map(|member| (index, member.slot)));
                }
            }
            // A game's own handler cannot be given a rule from here, so it has a say and matches nobody until it says more.
            for handler in &mut self.handlers {
                if handler.is_custom() && above.iter().any(|&slot| handler.results.claimed.contains(slot)) {
                    members.iter().for_each(|member| handler.results.claimed.set(member.slot, true));
                }
            }
            for member in members {
                self.objects.touched.insert(member.slot);
                rules.extend(self.missing_rules(member, &above, store).map(|rule| (member, rule)));
            }
        }
        for (index, slot) in hidden {
            self.viewers.at_mut(index).into_iter().for_each(|viewer| viewer.force_with_batch(slot, Some(false)));
        }
        rules
    }

    /// The rules that the nearest of the objects `above` a member has, and that the member lacks.
    fn missing_rules(
        &mut self,
        member: NetId,
        above: &[Slot],
        store: &Store,
    ) -> impl Iterator<Item = Inherited> + use<> {
        let above = || above.iter().filter_map(|&slot| store.at(slot));
        let is_owner_only = !self.objects.always.contains(member.slot)
            && above().any(|object| self.objects.owner_only.contains(object.id.slot));
        let was_placed = store.links.up(member.slot, Relation::Parent).is_none()
            && above()
                .any(|object| self.space.was_placed(object.id.slot) || object.newest().shape.positioned.is_some());
        let rooms = self.handler_mut::<Rooms>().filter(|rooms| rooms.of_object(member).is_none());
        let rooms = rooms.and_then(|rooms| above().find_map(|object| rooms.of_object(object.id)).map(Vec::from));
        let masks = self.handler_mut::<Bitmasks>().filter(|masks| masks.of_object(member).is_none());
        let mask = masks.and_then(|masks| above().find_map(|object| masks.of_object(object.id)));
        let rules = [
            is_owner_only.then_some(Inherited::OwnerOnly),
            was_placed.then_some(Inherited::WasPlaced),
            rooms.map(|rooms| Inherited::Handler(HandlerSetting::Rooms(Some(rooms)))),
            mask.map(|mask| Inherited::Handler(HandlerSetting::Mask(Some(mask)))),
        ];
        rules.into_iter().flatten()
    }
}
