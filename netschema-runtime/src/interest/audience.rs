//! Named audiences, such as `team`. A client is in an object's audience if the game has put both in the same numbered
//! group of that audience, or has added the client to the audience of that one object.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::base::ids::{ClientIndex, Slot};
use crate::base::mask::{Block, Mask, SparseSlots};
use crate::value::view::Roles;
use crate::world::work;

/// The groups of one audience. An object is in at most one group, and a client in any number. Both are indexed in both
/// directions, so that no question or change has to go through all groups or all clients.
#[derive(Debug, Default)]
struct Audience {
    group_of_object: FxHashMap<Slot, u32>,
    objects_in_group: FxHashMap<u32, SparseSlots>,
    /// By client index.
    groups_of_client: Vec<BTreeSet<u32>>,
    clients_in_group: BTreeSet<(u32, ClientIndex)>,
    /// The clients that were added to the audience of one object.
    added_clients: BTreeSet<(Slot, ClientIndex)>,
    objects_of_added: FxHashMap<ClientIndex, SparseSlots>,
}

impl Audience {
    fn set_object(&mut self, slot: Slot, group: Option<u32>) {
        if let Some(before) = self.group_of_object.remove(&slot) {
            let objects = self.objects_in_group.entry(before).or_default();
            objects.set(slot, false);
            if objects.is_empty() {
                self.objects_in_group.remove(&before);
            }
        }
        if let Some(group) = group {
            self.group_of_object.insert(slot, group);
            self.objects_in_group.entry(group).or_default().set(slot, true);
        }
    }

    fn set_client(&mut self, client: ClientIndex, groups: &[u32], mut affected: impl FnMut(Block, Mask)) {
        self.groups_of_client.resize_with(self.groups_of_client.len().max(client.0 + 1), BTreeSet::new);
        let current = &mut self.groups_of_client[client.0];
        if current.iter().eq(groups) {
            return;
        }
        let before = std::mem::replace(current, groups.iter().copied().collect());
        for &group in before.symmetric_difference(current) {
            if !self.clients_in_group.remove(&(group, client)) {
                self.clients_in_group.insert((group, client));
            }
            let objects = self.objects_in_group.get(&group).into_iter().flat_map(SparseSlots::iter);
            objects.for_each(|(block, objects)| affected(block, objects));
        }
    }

    fn set_added(&mut self, slot: Slot, client: ClientIndex, is_added: bool) {
        _ = if is_added {
            self.added_clients.insert((slot, client))
        } else {
            self.added_clients.remove(&(slot, client))
        };
        self.objects_of_added.entry(client).or_default().set(slot, is_added);
    }

    fn added_to(&self, slot: Slot) -> impl Iterator<Item = ClientIndex> {
        self.added_clients.range((slot, ClientIndex(0))..=(slot, ClientIndex(usize::MAX))).map(|&(_, client)| client)
    }

    /// Those of `objects` whose audience a client is in.
    fn shared_with(&self, client: ClientIndex, block: Block, objects: Mask) -> Mask {
        let added = self.objects_of_added.get(&client).map_or(Mask::NONE, |added| added.in_block(block));
        (objects & added) | self.in_groups_of(client, block, objects)
    }

    /// Those of `objects` that share a group with a client.
    fn in_groups_of(&self, client: ClientIndex, block: Block, objects: Mask) -> Mask {
        let Some(groups) = self.groups_of_client.get(client.0) else { return Mask::NONE };
        // Either way takes one lookup a step, so the shorter list is the one to go through.
        if groups.len() <= objects.len() {
            let sets = groups.iter().inspect(|_| work::step()).filter_map(|group| self.objects_in_group.get(group));
            return objects & sets.fold(Mask::NONE, |all, set| all | set.in_block(block));
        }
        objects.filter(|place| {
            work::step();
            self.group_of_object.get(&block.slot(place)).is_some_and(|group| groups.contains(group))
        })
    }
}

/// The protocol's audiences by index, up to the last one that the game has used.
#[derive(Debug, Default)]
pub(super) struct Audiences(Vec<Audience>);

impl Audiences {
    fn audience_mut(&mut self, audience: usize) -> &mut Audience {
        self.0.resize_with(self.0.len().max(audience + 1), Audience::default);
        &mut self.0[audience]
    }

    pub(super) fn set_object(&mut self, slot: Slot, audience: usize, group: Option<u32>) {
        self.audience_mut(audience).set_object(slot, group);
    }

    /// Puts a client in exactly these groups, and reports the objects of the groups that it has joined or left.
    pub(super) fn set_client(
        &mut self,
        client: ClientIndex,
        audience: usize,
        groups: &[u32],
        affected: impl FnMut(Block, Mask),
    ) {
        self.audience_mut(audience).set_client(client, groups, affected);
    }

    pub(super) fn set_added(&mut self, slot: Slot, audience: usize, client: ClientIndex, is_added: bool) {
        self.audience_mut(audience).set_added(slot, client, is_added);
    }

    pub(super) fn remove_object(&mut self, slot: Slot) {
        for audience in &mut self.0 {
            audience.set_object(slot, None);
            for client in Vec::from_iter(audience.added_to(slot)) {
                audience.set_added(slot, client, false);
            }
        }
    }

    pub(super) fn remove_client(&mut self, client: ClientIndex) {
        for audience in &mut self.0 {
            audience.set_client(client, &[], |_, _| {});
            for (block, objects) in audience.objects_of_added.remove(&client).unwrap_or_default().iter() {
                block.slots(objects).for_each(|slot| _ = audience.added_clients.remove(&(slot, client)));
            }
        }
    }

    pub(super) fn added_to(&self, slot: Slot, audience: usize) -> impl Iterator<Item = ClientIndex> {
        self.0.get(audience).into_iter().flat_map(move |audience| audience.added_to(slot))
    }

    pub(super) fn is_in_group(&self, client: ClientIndex, audience: usize, group: u32) -> bool {
        self.0.get(audience).is_some_and(|audience| audience.clients_in_group.contains(&(group, client)))
    }

    pub(super) fn group_of(&self, slot: Slot, audience: usize) -> Option<u32> {
        self.0.get(audience)?.group_of_object.get(&slot).copied()
    }

    pub(super) fn clients_in(&self, audience: usize, group: u32) -> impl Iterator<Item = ClientIndex> {
        let range = (group, ClientIndex(0))..=(group, ClientIndex(usize::MAX));
        let entries = self.0.get(audience).map(|audience| audience.clients_in_group.range(range));
        entries.into_iter().flatten().map(|&(_, client)| client)
    }

    /// Splits `objects` by the roles that a client has for them. `owned` has the client's own objects.
    #[inline]
    pub(super) fn split_by_roles(
        &self,
        client: ClientIndex,
        block: Block,
        objects: Mask,
        owned: Mask,
        mut found: impl FnMut(Mask, Roles),
    ) {
        if self.0.is_empty() && !objects.intersects(owned) {
            return found(objects, Roles::OTHERS);
        }
        let mut parts: SmallVec<[_; 4]> = smallvec![(objects - owned, Roles::OTHERS), (objects & owned, Roles::OWNER)];
        for (index, audience) in self.0.iter().enumerate() {
            let shared = audience.shared_with(client, block, objects);
            for part in 0..parts.len() {
                let (objects, roles) = parts[part];
                if objects.intersects(shared) {
                    parts[part].0 -= shared;
                    parts.push((objects & shared, roles.union(Roles::named(index))));
                }
            }
        }
        parts.into_iter().filter(|(objects, _)| !objects.is_empty()).for_each(|(objects, roles)| found(objects, roles));
    }

    /// Whether a client is in one of an object's named audiences among `roles`.
    pub(super) fn includes(&self, client: ClientIndex, slot: Slot, roles: Roles) -> bool {
        let mut named = self.0.iter().enumerate().filter(|&(index, _)| roles.intersects(Roles::named(index)));
        named.any(|(_, audience)| !audience.shared_with(client, slot.block(), slot.mask()).is_empty())
    }
}
