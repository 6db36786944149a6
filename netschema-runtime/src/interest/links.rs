//! The links between objects.

use smallvec::{SmallVec, smallvec};

use super::Interest;
use crate::base::ids::Slot;
use crate::world::store::{Links, ObjectHeader, Relation, Store};
use crate::{Error, NetId};

/// The most objects that one may lean on, through parents, dependencies and batches, or that may be above another.
const MAX_DEPTH: usize = 64;

/// The most objects in a batch, besides its leader.
const MAX_BATCH: usize = 255;

/// An object and all its descendants, parents first.
pub(super) fn with_descendants(slot: Slot, links: &Links) -> SmallVec<[Slot; 4]> {
    let (mut all, mut next): (SmallVec<_>, _) = (smallvec![slot], 0);
    while let Some(&slot) = all.get(next) {
        all.extend(links.down(slot, Relation::Parent));
        next += 1;
    }
    all
}

/// The steps in the longest walk from `start`, up to the limit, and whether one passes `goal`.
fn walk<I: Iterator<Item = Slot>>(start: Slot, goal: Slot, step: impl Fn(Slot) -> I) -> (usize, bool) {
    let (mut front, mut steps, mut met) = (vec![start], 0, false);
    loop {
        met |= front.contains(&goal);
        front = front.into_iter().flat_map(&step).collect();
        front.sort_unstable();
        front.dedup();
        if front.is_empty() || steps > MAX_DEPTH {
            return (steps, met);
        }
        steps += 1;
    }
}

impl Interest {
    /// Makes an object lean on another, or on none.
    pub(crate) fn link(
        &mut self,
        id: NetId,
        relation: Relation,
        to: Option<NetId>,
        store: &mut Store,
    ) -> Result<(), Error> {
        let header = store.get(id)?.newest().header;
        let owner = to.map(|to| store.get(to).map(|object| object.newest().header.owner)).transpose()?;
        if self.relink(id, relation, to, store)? && relation == Relation::Parent {
            store.set_header(id, ObjectHeader { parent: to.unwrap_or_default(), ..header })?;
            for slot in with_descendants(id.slot, &store.links) {
                self.assign(slot, owner.unwrap_or(header.owner), store);
            }
        }
        Ok(())
    }

    /// Changes a living object's link and nothing that follows from it. Says whether it was another.
    pub(crate) fn relink(
        &mut self,
        id: NetId,
        relation: Relation,
        to: Option<NetId>,
        store: &mut Store,
    ) -> Result<bool, Error> {
        to.map(|to| store.get(to)).transpose()?;
        let before = store.links.up(id.slot, relation);
        if before == to.map(|to| to.slot) {
            return Ok(false);
        }
        if let Some(to) = to {
            check_link(id.slot, relation, to.slot, &store.links).map_err(|why| Error::BadLink { from: id, to, why })?;
        }
        store.links.set(id.slot, relation, to.map(|to| to.slot));
        self.relinked(id.slot, &store.links);
        // A child that is a leaf has no bearing on its parent.
        if relation != Relation::Parent
            || store.links.downs(id.slot).chain(store.links.ups(id.slot)).count() > usize::from(to.is_some())
        {
            before.into_iter().chain([id.slot]).for_each(|slot| self.unlinked(slot, &store.links));
        }
        Ok(true)
    }

    fn relinked(&mut self, slot: Slot, links: &Links) {
        let follows = links.up(slot, Relation::Parent).or(links.up(slot, Relation::Batch)).is_some();
        self.objects.followers.set(slot, follows);
        self.objects.batched.set(slot, links.up(slot, Relation::Batch).is_some());
        self.objects.touched.insert(slot);
    }

    /// The same for one that has lost a link. It may be a leaf now, and its parent by the end of the tick, while those above
    /// are still seen because of that link.
    fn unlinked(&mut self, slot: Slot, links: &Links) {
        self.relinked(slot, links);
        let ancestors = std::iter::successors(Some(slot), |&slot| links.up(slot, Relation::Parent));
        ancestors.for_each(|ancestor| self.objects.touched.insert(ancestor));
    }

    /// Destroys an object and its descendants.
    pub(crate) fn despawn(&mut self, id: NetId, torn_off: bool, store: &mut Store) -> Result<(), Error> {
        store.get(id)?;
        for slot in with_descendants(id.slot, &store.links) {
            let Some((id, key)) = store.at(slot).map(|object| (object.id, object.key)) else { continue };
            if store.despawn(id, torn_off).is_ok() {
                key.and_then(|key| self.keys.remove(&key));
                self.objects.removed.push(id);
            }
        }
        Ok(())
    }

    /// Cuts the links of a destroyed object.
    pub(super) fn cut_loose(&mut self, slot: Slot, store: &mut Store) {
        self.objects.followers.set(slot, false);
        self.objects.batched.set(slot, false);
        if store.links.in_block(slot.block()).intersects(slot.mask()) {
            let neighbours: Vec<Slot> = store.links.ups(slot).chain(store.links.downs(slot)).collect();
            // A destroyed child keeps its owner if its parent changes hands, and so keeps the parent in that one's foreground.
            let owner = |slot| store.at(slot).map(|object| object.newest().header.owner);
            let parent = store.links.up(slot, Relation::Parent);
            let is_leaf = neighbours.len() == 1 && parent.is_some_and(|parent| owner(parent) == owner(slot));
            store.links.remove(slot);
            neighbours.into_iter().filter(|_| !is_leaf).for_each(|neighbour| self.unlinked(neighbour, &store.links));
        }
    }

    /// The object whose position and priority stand for those of `slot`.
    #[inline]
    pub(crate) fn leader_of(&self, mut slot: Slot, links: &Links) -> Slot {
        while self.objects.followers.contains(slot) {
            let Some(up) = links.up(slot, Relation::Batch).or(links.up(slot, Relation::Parent)) else { break };
            slot = up;
        }
        slot
    }
}

fn check_link(from: Slot, relation: Relation, to: Slot, links: &Links) -> Result<(), &'static str> {
    if relation == Relation::Batch {
        if links.up(to, Relation::Batch).is_some() || links.down(from, Relation::Batch).next().is_some() {
            return Err("a batch has one leader, which is in no other batch");
        }
        if links.down(to, Relation::Batch).count() >= MAX_BATCH {
            return Err("a batch holds at most 256 objects");
        }
    }
    let (above, is_cycle) = walk(to, from, |slot| links.ups(slot));
    if is_cycle {
        return Err("that would make a cycle");
    }
    if above + walk(from, to, |slot| links.downs(slot)).0 >= MAX_DEPTH {
        return Err("a chain of parents, dependencies and batches is at most 64 links long");
    }
    Ok(())
}
