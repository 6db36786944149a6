//! Interest by flags.

use rustc_hash::FxHashMap;

use super::handler::{InterestHandler, Matched, Matches, Scene};
use crate::base::mask::{Mask, SparseSlots};
use crate::world::work;
use crate::{ClientId, NetId};

/// Matches a client and an object whose masks have a bit in common. Use it for layers, factions or quest phases.
#[derive(Debug, Default)]
pub struct Bitmasks {
    objects: FxHashMap<NetId, u64>,
    clients: FxHashMap<ClientId, u64>,
    /// What has changed since the last update, with the mask that it had then.
    changed_objects: FxHashMap<NetId, u64>,
    changed_clients: FxHashMap<ClientId, u64>,
    /// The objects that had each bit at the last update, so that a client's new bit concerns only those.
    by_bit: FxHashMap<usize, SparseSlots>,
}

impl Bitmasks {
    /// A handler that ignores every object until the object is given a mask.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives an object a mask. A mask of 0 matches no client.
    ///
    /// `None` makes this handler ignore the object, which every client then sees unless another handler or a filter
    /// applies to it.
    pub fn set_object(&mut self, id: NetId, mask: Option<u64>) {
        let before = match mask {
            Some(mask) => self.objects.insert(id, mask),
            None => self.objects.remove(&id),
        };
        if before != mask {
            self.changed_objects.entry(id).or_insert(before.unwrap_or(0));
        }
    }

    /// Sets a client's mask, which starts as 0.
    pub fn set_client(&mut self, client: ClientId, mask: u64) {
        let before = self.clients.insert(client, mask);
        if before != Some(mask) {
            self.changed_clients.entry(client).or_insert(before.unwrap_or(0));
        }
    }

    pub(super) fn of_object(&self, id: NetId) -> Option<u64> {
        self.objects.get(&id).copied()
    }

    pub(super) fn has_changed_object(&self, id: NetId) -> bool {
        self.changed_objects.contains_key(&id)
    }

    /// The objects that have changed since the last update, with their masks.
    #[cfg(feature = "edges")]
    pub(super) fn changed_objects(&self) -> impl Iterator<Item = (NetId, Option<u64>)> {
        self.changed_objects.keys().map(|&id| (id, self.of_object(id)))
    }

    pub(super) fn changed_clients(&self) -> impl Iterator<Item = (ClientId, Option<u64>)> {
        self.changed_clients.keys().map(|&client| (client, self.clients.get(&client).copied()))
    }

    /// Judges the objects that have a bit which a client has gained or lost.
    fn rematch_client(&self, before: u64, after: u64, matched: &mut Matched) {
        let with_bits = |mask| bits(mask).filter_map(|bit| self.by_bit.get(&bit));
        for (block, objects) in with_bits(before & !after).flat_map(SparseSlots::iter) {
            work::step();
            matched.set_block(block, objects, with_bits(after).fold(Mask::NONE, |all, set| all | set.in_block(block)));
        }
        for (block, objects) in with_bits(after & !before).flat_map(SparseSlots::iter) {
            work::step();
            matched.set_block(block, objects, objects);
        }
    }

    fn reindex(&mut self, id: NetId, before: u64, after: u64) {
        bits(before ^ after).for_each(|bit| self.by_bit.entry(bit).or_default().set(id.slot, after >> bit & 1 == 1));
    }
}

fn bits(mask: u64) -> impl Iterator<Item = usize> {
    Mask(mask).places()
}

impl InterestHandler for Bitmasks {
    // First the clients' new masks meet the objects' old ones. Then the objects' new masks meet the clients' new ones.
    fn update(&mut self, scene: &Scene<'_>, matches: &mut Matches<'_>) {
        for (client, before) in std::mem::take(&mut self.changed_clients) {
            match scene.viewers().index_of(client).zip(self.clients.get(&client)) {
                Some((index, &after)) => self.rematch_client(before, after, matches.of(index)),
                None => _ = self.clients.remove(&client),
            }
        }
        scene.departed_clients().iter().for_each(|client| _ = self.clients.remove(client));
        for (id, before) in std::mem::take(&mut self.changed_objects) {
            if !scene.contains(id) {
                self.objects.remove(&id);
                continue;
            }
            let mask = self.of_object(id);
            let after = mask.unwrap_or(0);
            matches.claim_slot(id.slot, mask.is_some());
            self.reindex(id, before, after);
            for (&client, &rule) in self.clients.iter().filter(|&(_, &rule)| (before ^ after) & rule != 0) {
                matches.set(client, id, after & rule != 0);
            }
        }
        for &id in scene.removed() {
            let mask = self.objects.remove(&id).unwrap_or(0);
            self.reindex(id, mask, 0);
        }
    }
}
