//! Named audiences: the numbered groups that the game puts objects and clients in.

use rustc_hash::FxHashMap;

use super::Interest;
use crate::base::ids::ClientIndex;
use crate::base::ids::Slot;
use crate::base::mask::{Block, Mask, SparseSlots};
use crate::value::view::Roles;
use crate::{ClientId, Error};

/// One group of one of the protocol's audiences.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Membership {
    pub audience: usize,
    pub group: u32,
}

#[derive(Debug, Default)]
pub(super) struct Audiences {
    /// For each audience, the group of each object that has one.
    groups: Vec<FxHashMap<Slot, u32>>,
    members: FxHashMap<Membership, SparseSlots>,
}

impl Audiences {
    pub(super) fn members(&self, membership: &Membership, block: Block) -> Mask {
        self.members.get(membership).map_or(Mask::NONE, |members| members.in_block(block))
    }

    fn set(&mut self, slot: Slot, audience: usize, group: Option<u32>) {
        self.groups.resize_with(self.groups.len().max(audience + 1), FxHashMap::default);
        if let Some(before) = self.groups[audience].remove(&slot).map(|group| Membership { audience, group }) {
            let members = self.members.entry(before).or_default();
            members.set(slot, false);
            if members.is_empty() {
                self.members.remove(&before);
            }
        }
        if let Some(group) = group {
            self.groups[audience].insert(slot, group);
            self.members.entry(Membership { audience, group }).or_default().set(slot, true);
        }
    }

    pub(super) fn remove_object(&mut self, slot: Slot) {
        (0..self.groups.len()).for_each(|audience| self.set(slot, audience, None));
    }
}

impl Interest {
    pub(crate) fn set_audience(&mut self, slot: Slot, audience: usize, group: Option<u32>) {
        self.audiences.set(slot, audience, group);
        self.objects.touched.insert(slot);
    }

    pub(crate) fn set_client_audience(
        &mut self,
        client: ClientId,
        audience: usize,
        groups: &[u32],
    ) -> Result<(), Error> {
        let viewer = self
            .viewers
            .index_of(client)
            .and_then(|index| self.viewers.at_mut(index))
            .ok_or(Error::NoSuchClient(client))?;
        let new = groups.iter().map(|&group| Membership { audience, group });
        let old = viewer.memberships.iter().copied().filter(|membership| membership.audience == audience);
        if !old.clone().eq(new.clone()) {
            let affected = old.chain(new.clone()).filter_map(|membership| self.audiences.members.get(&membership));
            viewer.touched.extend(affected.flat_map(SparseSlots::iter));
            viewer.memberships.retain(|membership| membership.audience != audience);
            viewer.memberships.extend(new);
        }
        Ok(())
    }

    /// Whether a client shares a group with an object in one of the named audiences among `roles`.
    pub(crate) fn is_in_audience(&self, index: ClientIndex, slot: Slot, roles: Roles) -> bool {
        let mut memberships = self.viewers.at(index).into_iter().flat_map(|viewer| &viewer.memberships);
        memberships.any(|&Membership { audience, group }| {
            roles.intersects(Roles::named(audience)) && self.group_of(slot, audience) == Some(group)
        })
    }

    /// The group of `audience` that an object is in.
    pub(crate) fn group_of(&self, slot: Slot, audience: usize) -> Option<u32> {
        self.audiences.groups.get(audience)?.get(&slot).copied()
    }

    /// The clients that are in one group of `audience`.
    pub(crate) fn clients_in(&self, audience: usize, group: u32) -> Vec<ClientId> {
        let members =
            self.viewers.iter().filter(|(_, viewer)| viewer.memberships.contains(&Membership { audience, group }));
        members.map(|(_, viewer)| viewer.id).collect()
    }
}
