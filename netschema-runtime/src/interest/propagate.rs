//! Keeps up a set of objects that spreads along links, at a cost that follows what changes.
//!
//! An object's *leaders* are its parent and the leader of its batch, and it is their *follower*. A [`Spread`] rule says
//! which objects are members on their own account, how membership passes down from leaders to followers, and how it
//! passes up along links. The set is the smallest one that obeys the rule.
//!
//! Because membership passes both ways, members can hold one another up in a circle: a child is seen because of its
//! parent, the child depends on a sibling, and the sibling needs the parent. Counting reasons would keep such a circle
//! in the set for ever. An update therefore deletes and rederives, as incremental Datalog does. It removes each
//! affected member for which it cannot find a chain of reasons back to a source, and then adds whatever the rule
//! derives from the members that are left. Wherever the search finds a chain, the change goes no further, so the rest
//! of a large tree is not visited.

use std::collections::BTreeSet;

use crate::base::ids::Slot;
use crate::base::mask::{Marks, SlotSet};
use crate::world::links::{Link, Links, MAX_DEPTH, Relation};
use crate::world::work;

/// The relations between a follower and its leaders.
const FOLLOWS: [Relation; 2] = [Relation::Parent, Relation::Batch];

/// Where a search for reasons gives up, which bounds the stack. A chain of reasons can zigzag up and down without
/// limit. Giving up costs only time, since an object that is removed in error is derived again.
const SEARCH_DEPTH: usize = 3 * MAX_DEPTH as usize;

pub(super) fn leaders(slot: Slot, links: &Links) -> impl Iterator<Item = Link> + use<> {
    links.links_from(slot).filter(|link| FOLLOWS.contains(&link.relation))
}

fn followers(slot: Slot, links: &Links) -> impl Iterator<Item = Slot> {
    FOLLOWS.into_iter().flat_map(move |relation| links.down(slot, relation))
}

/// How a set spreads. If an answer about an object changes, that object must be dirty in the next update.
pub(super) trait Spread {
    /// Whether a follower needs all of its leaders to be members, or just one.
    const NEEDS_ALL_LEADERS: bool;

    /// Whether an object is a member on its own account.
    fn is_source(&self, slot: Slot) -> bool;

    /// Whether an object can become a member through its leaders.
    fn takes_from_leaders(&self, slot: Slot) -> bool;

    /// Whether membership can pass, in either direction, between `upper` and the objects that link to it by `relation`.
    fn is_open(&self, upper: Slot, relation: Relation) -> bool;

    /// Whether a member passes membership up along one of its links. `is_supported` says whether the member is itself
    /// passed membership from below.
    ///
    /// This must be false where the member can only have got its membership from that same upper end. Otherwise every
    /// child would count as a reason for its parent, and a search would have to try them all.
    fn passes_up(&self, link: Link, is_supported: bool) -> bool;
}

/// Memory for an update. All of it is empty between updates.
#[derive(Debug, Default)]
pub(super) struct SpreadScratch {
    /// Objects that may have lost their reason to be members.
    suspects: Vec<Slot>,
    /// Objects that may have gained a reason.
    candidates: Vec<Slot>,
    /// The objects for which a search has found a chain of reasons.
    proven: Marks,
    /// The objects that a search has entered, and is not to enter again.
    searched: SlotSet,
    /// The same objects, in the order in which they were entered.
    trail: Vec<Slot>,
}

impl SpreadScratch {
    fn unwind_trail(&mut self, len: usize) {
        self.trail.drain(len..).for_each(|slot| self.searched.set(slot, false));
    }
}

/// One client's set. Its answers mean something only for linked objects: an object that has lost its last link keeps
/// its old answer until a new link makes it dirty.
#[derive(Debug, Default)]
pub(super) struct SpreadSet {
    members: SlotSet,
    /// Exactly the links along which a member [passes membership up](Spread::passes_up). With these, no search goes
    /// through all the objects that link to a popular one.
    supports: BTreeSet<Link>,
}

impl SpreadSet {
    #[inline]
    pub(super) fn members(&self) -> &SlotSet {
        &self.members
    }

    /// The members that pass membership up to `upper`.
    pub(super) fn supporters(&self, upper: Slot, rule: &impl Spread) -> impl Iterator<Item = Slot> {
        // Dependents come first, because they are the likeliest to have a reason that does not lead back to `upper`.
        let relations = [Relation::Dependency, Relation::Parent, Relation::Batch].into_iter();
        let open = relations.filter(move |&relation| !self.supports.is_empty() && rule.is_open(upper, relation));
        open.flat_map(move |relation| {
            let link = |lower| Link { upper, relation, lower: Slot(lower) };
            self.supports.range(link(0)..=link(u32::MAX)).map(|link| link.lower)
        })
    }

    /// Brings the set up to date. `dirty` has the objects for which the rule has changed, and those that are
    /// [relinked](crate::world::links::LinkChanges::relinked). Every object that joins or leaves the set is added to
    /// `dirty`, with its followers.
    pub(super) fn update(
        &mut self,
        rule: &impl Spread,
        links: &Links,
        cut: &[Link],
        dirty: &mut Marks,
        scratch: &mut SpreadScratch,
    ) {
        for link in cut {
            if self.supports.remove(link) {
                scratch.suspects.push(link.upper);
                self.update_supports(link.upper, rule, links, scratch);
            }
        }
        // New sources go in first, so that one which takes over from another in the same tick is found by the searches.
        for slot in dirty.iter().flat_map(|(block, objects)| block.slots(objects)) {
            match (self.members.contains(slot), rule.is_source(slot)) {
                (true, true) => {}
                (true, false) => scratch.suspects.push(slot),
                (false, true) => {
                    self.members.set(slot, true);
                    scratch.candidates.extend(followers(slot, links));
                }
                (false, false) => scratch.candidates.push(slot),
            }
            self.update_supports(slot, rule, links, scratch);
        }
        while let Some(slot) = scratch.suspects.pop() {
            work::step();
            dirty.insert(slot);
            if self.members.contains(slot) && !self.prove(slot, rule, links, scratch) {
                self.members.set(slot, false);
                self.update_supports(slot, rule, links, scratch);
                scratch.suspects.extend(followers(slot, links));
                scratch.candidates.push(slot);
            }
        }
        scratch.proven.clear();
        scratch.unwind_trail(0);
        while let Some(slot) = scratch.candidates.pop() {
            work::step();
            dirty.insert(slot);
            if !self.members.contains(slot) && self.has_reason(slot, rule, links, |other| self.members.contains(other))
            {
                self.members.set(slot, true);
                self.update_supports(slot, rule, links, scratch);
                scratch.candidates.extend(followers(slot, links));
            }
        }
        debug_assert!(scratch.suspects.is_empty(), "adding a member takes no support away");
    }

    /// Whether the rule makes `slot` a member in one step, given which other objects are members.
    fn has_reason<R: Spread>(
        &self,
        slot: Slot,
        rule: &R,
        links: &Links,
        mut is_member: impl FnMut(Slot) -> bool,
    ) -> bool {
        if rule.is_source(slot) {
            return true;
        }
        let mut leaders = leaders(slot, links).peekable();
        let passes_down = |link: Link| rule.is_open(link.upper, link.relation) && is_member(link.upper);
        let follows = leaders.peek().is_some()
            && rule.takes_from_leaders(slot)
            && if R::NEEDS_ALL_LEADERS { leaders.all(passes_down) } else { leaders.any(passes_down) };
        follows || self.supporters(slot, rule).any(is_member)
    }

    /// Searches for a chain of reasons from `slot` back to a source. `true` is certain, but `false` may be wrong.
    fn prove(&self, slot: Slot, rule: &impl Spread, links: &Links, scratch: &mut SpreadScratch) -> bool {
        let start = scratch.trail.len();
        let is_proven = self.search(slot, rule, links, scratch, 0);
        if is_proven {
            // Some objects failed only because they lead back to one that was still being searched, and is now proven.
            scratch.unwind_trail(start);
        }
        is_proven
    }

    fn search(&self, slot: Slot, rule: &impl Spread, links: &Links, scratch: &mut SpreadScratch, depth: usize) -> bool {
        work::step();
        if scratch.proven.contains(slot) || rule.is_source(slot) {
            return true;
        }
        if depth == SEARCH_DEPTH || scratch.searched.contains(slot) {
            return false;
        }
        scratch.searched.set(slot, true);
        scratch.trail.push(slot);
        let is_proven = self.has_reason(slot, rule, links, |other| self.search(other, rule, links, scratch, depth + 1));
        if is_proven {
            scratch.proven.insert(slot);
        }
        is_proven
    }

    /// Corrects `supports` for the links up from `slot`, and queues each upper end that gains or loses a support.
    fn update_supports(&mut self, slot: Slot, rule: &impl Spread, links: &Links, scratch: &mut SpreadScratch) {
        work::step();
        let is_member = self.members.contains(slot);
        if !is_member && self.supports.is_empty() {
            return;
        }
        let is_supported = self.supporters(slot, rule).next().is_some();
        for link in links.links_from(slot) {
            let (has_changed, queue) = match is_member && rule.passes_up(link, is_supported) {
                true => (self.supports.insert(link), &mut scratch.candidates),
                false => (self.supports.remove(&link), &mut scratch.suspects),
            };
            if has_changed {
                queue.push(link.upper);
                self.update_supports(link.upper, rule, links, scratch);
            }
        }
    }
}
