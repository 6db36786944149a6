//! Which linked objects one client sees, and at which level.
//!
//! An object's *leaders* are its parent and the leader of its batch. The rules are three sets that
//! [spread along links](super::propagate), each of which builds on the one before: [`Blocked`], [`Seen`] and
//! [`Within`].

use super::propagate::{Spread, SpreadScratch, SpreadSet, leaders};
use crate::base::ids::Slot;
use crate::base::mask::{Block, Marks, Mask, SlotSet};
use crate::world::links::{Link, Links, Relation};

/// No link shows an object that is [barred](super::rules::Decision::barred), or that has a blocked leader. A client's
/// own object is never blocked.
struct Blocked<'a> {
    barred: &'a SlotSet,
    direct: &'a SlotSet,
}

impl Spread for Blocked<'_> {
    const NEEDS_ALL_LEADERS: bool = false;

    fn is_source(&self, slot: Slot) -> bool {
        self.barred.contains(slot)
    }

    fn takes_from_leaders(&self, slot: Slot) -> bool {
        !self.direct.contains(slot)
    }

    fn is_open(&self, _: Slot, _: Relation) -> bool {
        true
    }

    fn passes_up(&self, _: Link, _: bool) -> bool {
        false
    }
}

/// Unless an object is blocked, it is seen if all of its leaders are seen, or if a seen object depends on it. An object
/// that is seen as a dependency brings its parent too, but not its batch leader.
struct Seen<'a> {
    direct: &'a SlotSet,
    blocked: &'a SlotSet,
}

impl Spread for Seen<'_> {
    const NEEDS_ALL_LEADERS: bool = true;

    fn is_source(&self, slot: Slot) -> bool {
        self.direct.contains(slot)
    }

    fn takes_from_leaders(&self, slot: Slot) -> bool {
        !self.blocked.contains(slot)
    }

    fn is_open(&self, upper: Slot, _: Relation) -> bool {
        !self.blocked.contains(upper)
    }

    fn passes_up(&self, link: Link, is_supported: bool) -> bool {
        match link.relation {
            Relation::Dependency => true,
            // A destroyed child can still belong to a client that its parent has been taken from. That client is not
            // owed the parent.
            Relation::Parent => is_supported && !self.direct.contains(link.lower),
            Relation::Batch => false,
        }
    }
}

/// The objects that are at some level or nearer. Among seen objects, a level passes both ways between a follower and
/// its leaders, and from an object to its dependency.
struct Within<'a, F> {
    /// Whether an object is seen directly, and is at the level or nearer by its own rank.
    is_ranked: F,
    seen: &'a SlotSet,
    links: &'a Links,
}

impl<F: Fn(Slot) -> bool> Spread for Within<'_, F> {
    const NEEDS_ALL_LEADERS: bool = false;

    fn is_source(&self, slot: Slot) -> bool {
        (self.is_ranked)(slot)
    }

    fn takes_from_leaders(&self, slot: Slot) -> bool {
        self.seen.contains(slot)
    }

    fn is_open(&self, upper: Slot, relation: Relation) -> bool {
        // What a client sees of a batch is sent together, so an unseen leader still passes a level between its members.
        relation == Relation::Batch || self.seen.contains(upper)
    }

    fn passes_up(&self, Link { relation, lower, .. }: Link, is_supported: bool) -> bool {
        let has_two_leaders = || leaders(lower, self.links).count() == 2;
        self.seen.contains(lower)
            && (relation == Relation::Dependency || is_supported || has_two_leaders() || self.is_source(lower))
    }
}

/// What one client sees of the linked objects. Its masks say nothing about objects that have no link.
#[derive(Debug, Default)]
pub(super) struct LinkedView {
    barred: SlotSet,
    blocked: SpreadSet,
    seen: SpreadSet,
    /// The objects in the foreground, and those in the foreground or the midground. Unused without levels.
    within: [SpreadSet; 2],
}

impl LinkedView {
    #[inline]
    pub(super) fn seen(&self) -> &SlotSet {
        self.seen.members()
    }

    #[inline]
    pub(super) fn within(&self, block: Block) -> [Mask; 2] {
        self.within.each_ref().map(|set| set.members().in_block(block))
    }

    pub(super) fn set_barred(&mut self, block: Block, barred: Mask) {
        // Most clients are barred from nothing, and then the set takes no memory.
        if self.barred.in_block(block) != barred {
            *self.barred.in_block_mut(block) = barred;
        }
    }

    /// Works out what follows from the changes to the `dirty` objects, and adds the objects that it affects to them.
    pub(super) fn update_seen(
        &mut self,
        direct: &SlotSet,
        links: &Links,
        cut: &[Link],
        dirty: &mut Marks,
        scratch: &mut SpreadScratch,
    ) {
        self.blocked.update(&Blocked { barred: &self.barred, direct }, links, cut, dirty, scratch);
        self.seen.update(&Seen { direct, blocked: self.blocked.members() }, links, cut, dirty, scratch);
    }

    /// The same for the levels, after [`update_seen`](Self::update_seen). `ranked` gives the objects of a block that
    /// are seen directly and belong in each of the sets of [`within`](Self::within).
    pub(super) fn update_levels(
        &mut self,
        ranked: impl Fn(Block) -> [Mask; 2],
        links: &Links,
        cut: &[Link],
        dirty: &mut Marks,
        scratch: &mut SpreadScratch,
    ) {
        for (level, within) in self.within.iter_mut().enumerate() {
            let is_ranked = |slot: Slot| ranked(slot.block())[level].intersects(slot.mask());
            within.update(&Within { is_ranked, seen: self.seen.members(), links }, links, cut, dirty, scratch);
        }
    }

    /// A seen object through which `slot` is seen, if it is.
    pub(super) fn seen_through(&self, slot: Slot, direct: &SlotSet, links: &Links) -> Option<Slot> {
        let rule = Seen { direct, blocked: self.blocked.members() };
        let mut others = self.seen.supporters(slot, &rule).chain(leaders(slot, links).map(|link| link.upper));
        others.next().filter(|_| self.seen().contains(slot))
    }
}
