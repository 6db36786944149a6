//! Who sees linked objects.
//!
//! An object's leaders are its parent and the leader of its batch. A client sees an object that has leaders if it sees
//! all of them. It also sees what a seen object depends on, with the parents of that. No link shows an object that is
//! [barred](Interest::barred), or that follows one that is. Linked objects are seen at the nearest of their levels.

use netschema_layout::Level;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Interest, Viewer};
use crate::base::ids::Slot;
use crate::base::mask::Marks;
use crate::interest::Ranking;
use crate::replicate::state::StateSender;
use crate::world::store::{Links, Relation, Store};

/// Memory for going through the objects that are linked to one another.
#[derive(Debug, Default)]
pub(super) struct Family {
    members: Vec<Slot>,
    done: FxHashSet<Slot>,
    /// The members that are barred, or that follow one that is.
    shut: FxHashSet<Slot>,
    /// Each member that is seen, with its level and the member through which it is.
    pub seen: FxHashMap<Slot, (Level, Option<Slot>)>,
    /// The members that are seen on their own account, with their levels.
    direct: Vec<(Slot, Level)>,
    /// Members that are yet to be visited, each with the member that led to it.
    todo: Vec<(Slot, Option<Slot>)>,
}

/// Whether an object's only link is to its parent.
fn is_leaf(slot: Slot, links: &Links) -> bool {
    links.up(slot, Relation::Parent).is_some() && links.ups(slot).chain(links.downs(slot)).nth(1).is_none()
}

pub(super) fn leaders(slot: Slot, links: &Links) -> impl Iterator<Item = Slot> {
    links.up(slot, Relation::Parent).into_iter().chain(links.up(slot, Relation::Batch))
}

fn followers(slot: Slot, links: &Links) -> impl Iterator<Item = Slot> {
    links.down(slot, Relation::Parent).chain(links.down(slot, Relation::Batch))
}

impl Family {
    /// Passes the views of the linked objects among `touched`, and of all that they affect, to a client's sender.
    pub(super) fn update(
        &mut self,
        interest: &Interest,
        viewer: &Viewer,
        touched: &Marks,
        store: &Store,
        ranking: &Ranking,
        sender: &mut StateSender,
    ) {
        let linked = || {
            let present = |block| interest.objects.present.in_block(block);
            touched
                .iter()
                .flat_map(move |(block, objects)| block.slots(objects & present(block) & store.links.in_block(block)))
        };
        let apply = |slot: Slot, level: Option<Level>, sender: &mut StateSender| match level {
            Some(level) => interest.show(viewer, slot.block(), slot.mask(), level, store, sender),
            None => sender.hide(slot.block(), slot.mask()),
        };
        self.done.clear();
        for slot in linked().filter(|&slot| !is_leaf(slot, &store.links)) {
            if !self.done.contains(&slot) {
                self.resolve(slot, interest, viewer, store, ranking);
                for member in &self.members {
                    apply(*member, self.seen.get(member).map(|&(level, _)| level), sender);
                }
            }
        }
        // A leaf affects no one, so a parent with many children does not make each of them costly.
        for slot in linked().filter(|slot| !self.done.contains(slot)) {
            let parent = store.links.up(slot, Relation::Parent).and_then(|parent| sender.view_of(parent));
            let barred = interest.barred(viewer, slot.block(), store).intersects(slot.mask());
            apply(slot, parent.filter(|_| !barred).map(|view| view.level), sender);
        }
    }

    /// Lists everything that is linked to `start`, however remotely, and finds which of it a client sees.
    pub(super) fn resolve(
        &mut self,
        start: Slot,
        interest: &Interest,
        viewer: &Viewer,
        store: &Store,
        ranking: &Ranking,
    ) {
        let links = &store.links;
        self.seen.clear();
        self.members.clear();
        self.members.push(start);
        self.done.insert(start);
        let mut next = 0;
        while let Some(&slot) = self.members.get(next) {
            next += 1;
            self.members.extend(links.ups(slot).chain(links.downs(slot)).filter(|&other| self.done.insert(other)));
            let (block, direct) = (slot.block(), slot.mask() & viewer.direct.in_block(slot.block()));
            let mut levels = ranking
                .levels_of(&viewer.ranks, block, direct, store.ownership.of(viewer.id).in_block(block))
                .into_iter();
            self.direct.extend(levels.find(|(_, objects)| !objects.is_empty()).map(|(level, _)| (slot, level)));
        }
        self.find_shut(interest, viewer, store);
        self.find_seen(viewer, store);
        self.spread_levels(links);
    }

    fn find_shut(&mut self, interest: &Interest, viewer: &Viewer, store: &Store) {
        let links = &store.links;
        self.shut.clear();
        let barred =
            self.members.iter().filter(|slot| interest.barred(viewer, slot.block(), store).intersects(slot.mask()));
        self.todo.extend(barred.map(|&slot| (slot, None)));
        while let Some((slot, _)) = self.todo.pop() {
            if !store.ownership.of(viewer.id).contains(slot) && self.shut.insert(slot) {
                self.todo.extend(followers(slot, links).map(|follower| (follower, Some(slot))));
            }
        }
    }

    /// Fills `seen`, with every member at the farthest level.
    fn find_seen(&mut self, viewer: &Viewer, store: &Store) {
        let links = &store.links;
        self.todo.extend(self.direct.iter().map(|&(slot, _)| (slot, None)));
        while let Some((slot, through)) = self.todo.pop() {
            if self.shut.contains(&slot) || self.seen.contains_key(&slot) {
                continue;
            }
            self.seen.insert(slot, (Level::Background, through));
            // A destroyed child can still belong to a client that its parent has been taken from.
            let above = links.up(slot, Relation::Parent).filter(|_| !store.ownership.of(viewer.id).contains(slot));
            let is_seen = |leader| self.seen.contains_key(&leader);
            let below = followers(slot, links).filter(|&follower| leaders(follower, links).all(is_seen));
            let next = above.into_iter().chain(below).chain(links.up(slot, Relation::Dependency));
            self.todo.extend(next.map(|other| (other, Some(slot))));
        }
    }

    /// Brings each seen member as near as the nearest direct one that leads to it.
    fn spread_levels(&mut self, links: &Links) {
        while let Some((slot, level)) = self.direct.pop() {
            if let Some((known, _)) = self.seen.get_mut(&slot).filter(|(known, _)| level < *known) {
                *known = level;
                // The part of a batch that is seen without its leader is at one level too.
                let unseen_leader = links.up(slot, Relation::Batch).filter(|leader| !self.seen.contains_key(leader));
                let mates = unseen_leader.into_iter().flat_map(|leader| links.down(leader, Relation::Batch));
                self.direct
                    .extend(links.ups(slot).chain(followers(slot, links)).chain(mates).map(|other| (other, level)));
            }
        }
    }
}
