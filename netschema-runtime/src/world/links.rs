//! The graph of parents, dependencies and batches.
//!
//! A link points *up*: from a child to its parent, from an object to its dependency, or from a member to the leader of
//! its batch. An object has at most one link up of each [`Relation`], and any number of links that point to it from
//! below. The graph has no cycles.

use std::collections::BTreeMap;

use smallvec::{SmallVec, smallvec};

use super::work;
use crate::base::ids::Slot;
use crate::base::mask::{Block, Marks, Mask, SlotSet};

/// The most links in one chain of parents, dependencies and batches.
pub(crate) const MAX_DEPTH: u8 = 64;

/// The most objects in a batch, besides its leader.
const MAX_BATCH: usize = 255;

/// What the object at the upper end of a link is to the object at its lower end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Relation {
    Parent,
    Dependency,
    /// The leader of its batch.
    Batch,
}

impl Relation {
    pub(crate) const ALL: [Self; 3] = [Self::Parent, Self::Dependency, Self::Batch];
}

/// One link. Links sort by their upper end, so those that point to one object are adjacent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Link {
    pub upper: Slot,
    pub relation: Relation,
    pub lower: Slot,
}

/// What has happened to links since the changes were last [taken](Links::take_changes).
#[derive(Debug, Default)]
pub(crate) struct LinkChanges {
    /// The objects whose own links up have changed, and those that have gained a first link or lost their last. Gaining
    /// one more child says nothing new about a parent, so that parent is not here.
    pub relinked: Marks,
    pub cut: Vec<Link>,
}

/// The objects that link to one object, for each relation. They are sorted by [height](Links::height) first, so the
/// last entry gives the longest chain below the object without a search.
type Below = [BTreeMap<(u8, Block), Mask>; 3];

#[derive(Debug, Default)]
struct Node {
    up: [Option<Slot>; 3],
    /// `None` while nothing links to the object.
    below: Option<Box<Below>>,
}

#[derive(Debug, Default)]
pub(crate) struct Links {
    /// By slot, up to the last slot that has ever been linked.
    nodes: Vec<Node>,
    linked: SlotSet,
    /// For each relation, the objects that have such a link up.
    lower_ends: [SlotSet; 3],
    batch_leaders: SlotSet,
    changes: LinkChanges,
}

impl Links {
    /// The objects of a block that are at either end of a link.
    #[inline]
    pub(crate) fn in_block(&self, block: Block) -> Mask {
        self.linked.in_block(block)
    }

    /// The objects of a block that have a link up of this relation.
    #[inline]
    pub(crate) fn with_link_up(&self, block: Block, relation: Relation) -> Mask {
        self.lower_ends[relation as usize].in_block(block)
    }

    /// The objects of a block that have a link up, or that lead a batch.
    #[inline]
    pub(crate) fn with_prerequisites(&self, block: Block) -> Mask {
        self.lower_ends.iter().fold(self.batch_leaders.in_block(block), |all, ends| all | ends.in_block(block))
    }

    /// Whether any object has ever been linked. A game without links then skips every check for them.
    #[inline]
    pub(crate) fn are_in_use(&self) -> bool {
        !self.nodes.is_empty()
    }

    #[inline]
    pub(crate) fn up(&self, slot: Slot, relation: Relation) -> Option<Slot> {
        self.nodes.get(slot.index())?.up[relation as usize]
    }

    /// An object's parent, dependency and batch leader, as far as it has them.
    #[inline]
    pub(crate) fn ups(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        self.links_from(slot).map(|link| link.upper)
    }

    /// The links of which `lower` is the lower end.
    #[inline]
    pub(crate) fn links_from(&self, lower: Slot) -> impl Iterator<Item = Link> + use<> {
        let up = self.nodes.get(lower.index()).map_or([None; 3], |node| node.up);
        Relation::ALL
            .into_iter()
            .filter_map(move |relation| Some(Link { upper: up[relation as usize]?, relation, lower }))
    }

    /// The objects that link to `slot` by one relation. Their order depends only on the graph, and not on its history.
    pub(crate) fn down(&self, slot: Slot, relation: Relation) -> impl Iterator<Item = Slot> {
        self.down_by_block(slot, relation).flat_map(|(block, objects)| block.slots(objects))
    }

    /// The same objects as masks. A block can come more than once.
    pub(crate) fn down_by_block(&self, slot: Slot, relation: Relation) -> impl Iterator<Item = (Block, Mask)> {
        let entries = self.below(slot).into_iter().flat_map(move |below| &below[relation as usize]);
        entries.map(|(&(_, block), &objects)| (block, objects))
    }

    /// The objects that link to `slot` by any relation.
    pub(crate) fn downs(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        Relation::ALL.into_iter().flat_map(move |relation| self.down(slot, relation))
    }

    /// The leader of the batch that `slot` is in, which may be `slot` itself.
    #[inline]
    pub(crate) fn batch_leader(&self, slot: Slot) -> Option<Slot> {
        self.up(slot, Relation::Batch).or_else(|| self.leads_batch(slot).then_some(slot))
    }

    #[inline]
    fn leads_batch(&self, slot: Slot) -> bool {
        self.batch_leaders.contains(slot)
    }

    #[inline]
    fn below(&self, slot: Slot) -> Option<&Below> {
        self.nodes.get(slot.index())?.below.as_deref()
    }

    /// The links in the longest chain that ends at `slot`. The upper end of a link is always higher than its lower end.
    fn height(&self, slot: Slot) -> u8 {
        let highest = self.below(slot).into_iter().flatten().filter_map(BTreeMap::last_key_value);
        highest.map(|(&(height, _), _)| height + 1).max().unwrap_or(0)
    }

    pub(crate) fn changes(&self) -> &LinkChanges {
        &self.changes
    }

    /// Moves the changes into `changes`, whose memory then records the next ones.
    pub(crate) fn take_changes(&mut self, changes: &mut LinkChanges) {
        changes.relinked.clear();
        changes.cut.clear();
        std::mem::swap(&mut self.changes, changes);
    }

    /// Links `lower` to `upper`, in place of its link of that relation. The error is the rule that forbids it.
    pub(super) fn link(&mut self, link @ Link { upper, relation, lower }: Link) -> Result<(), &'static str> {
        if self.up(lower, relation) == Some(upper) {
            return Ok(());
        }
        self.check(link)?;
        self.cut(lower, relation);
        self.nodes.resize_with(self.nodes.len().max(lower.max(upper).index() + 1), Node::default);
        self.nodes[lower.index()].up[relation as usize] = Some(upper);
        self.lower_ends[relation as usize].set(lower, true);
        self.refile(link, None, Some(self.height(lower)));
        self.note_change(link);
        Ok(())
    }

    /// Checks that all these links can exist together.
    pub(crate) fn check_all(mut links: impl Iterator<Item = Link>) -> Result<(), &'static str> {
        let mut trial = Self::default();
        links.try_for_each(|link| trial.link(link))
    }

    /// Cuts the link up from `lower`, if it has one of that relation.
    pub(super) fn cut(&mut self, lower: Slot, relation: Relation) {
        let Some(upper) = self.up(lower, relation) else { return };
        let link = Link { upper, relation, lower };
        self.nodes[lower.index()].up[relation as usize] = None;
        self.lower_ends[relation as usize].set(lower, false);
        self.refile(link, Some(self.height(lower)), None);
        self.changes.cut.push(link);
        self.note_change(link);
    }

    fn note_change(&mut self, Link { upper, lower, .. }: Link) {
        for end in [lower, upper] {
            let is_linked = self.below(end).is_some() || self.ups(end).next().is_some();
            if end == lower || is_linked != self.linked.contains(end) {
                self.changes.relinked.insert(end);
                self.linked.set(end, is_linked);
            }
        }
    }

    /// Cuts every link to and from `slot`.
    pub(super) fn cut_all(&mut self, slot: Slot) {
        if !self.linked.contains(slot) {
            return;
        }
        // The links up go first, so that the object's falling height is not passed on again and again.
        Relation::ALL.into_iter().for_each(|relation| self.cut(slot, relation));
        for relation in Relation::ALL {
            for lower in self.down(slot, relation).collect::<SmallVec<[Slot; 8]>>() {
                self.cut(lower, relation);
            }
        }
    }

    fn check(&self, Link { upper, relation, lower }: Link) -> Result<(), &'static str> {
        if relation == Relation::Batch {
            if self.up(upper, Relation::Batch).is_some() || self.leads_batch(lower) {
                return Err("a batch has one leader, which is in no other batch");
            }
            if self.down_by_block(upper, Relation::Batch).map(|(_, members)| members.len()).sum::<usize>() >= MAX_BATCH
            {
                return Err("a batch holds at most 256 objects");
            }
        }
        // This walks up through only those objects that the link would make higher, and never through what is below
        // `lower`. It misses no cycle, because no object on a path up to `lower` is higher than `lower`.
        let (mut front, mut height): (SmallVec<[Slot; 4]>, _) = (smallvec![upper], self.height(lower));
        loop {
            front.retain(|slot| self.height(*slot) <= height);
            if front.is_empty() {
                break;
            }
            if front.contains(&lower) {
                return Err("that would make a cycle");
            }
            front = front.into_iter().inspect(|_| work::step()).flat_map(|slot| self.ups(slot)).collect();
            front.sort_unstable();
            front.dedup();
            height += 1;
        }
        if height > MAX_DEPTH {
            return Err("a chain of parents, dependencies and batches is at most 64 links long");
        }
        Ok(())
    }

    /// Moves the lower end of a link from one height to another in the list of its upper end, where `None` is not being
    /// in the list. If that changes the height of the upper end, the same is done for the links up from there.
    fn refile(&mut self, Link { upper, relation, lower }: Link, from: Option<u8>, to: Option<u8>) {
        work::step();
        let before = self.height(upper);
        let below = &mut self.nodes[upper.index()].below;
        let list = &mut below.get_or_insert_default()[relation as usize];
        if let Some(key) = from.map(|height| (height, lower.block())) {
            let objects = list.remove(&key).unwrap_or_default();
            debug_assert!(objects.intersects(lower.mask()), "an object is listed under its own height");
            list.extend(Some((key, objects - lower.mask())).filter(|(_, rest)| !rest.is_empty()));
        }
        if let Some(height) = to {
            *list.entry((height, lower.block())).or_default() |= lower.mask();
        }
        if relation == Relation::Batch {
            self.batch_leaders.set(upper, !list.is_empty());
        }
        below.take_if(|below| below.iter().all(BTreeMap::is_empty));
        let after = self.height(upper);
        debug_assert!(after <= MAX_DEPTH);
        if after != before {
            self.links_from(upper).for_each(|link| self.refile(link, Some(before), Some(after)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The longest chain from `slot` along `step`, and whether any chain reaches `goal`.
    fn walk<I: Iterator<Item = Slot>>(slot: Slot, goal: Slot, step: impl Fn(Slot) -> I) -> (u8, bool) {
        let (mut front, mut steps, mut met) = (std::collections::BTreeSet::from([slot]), 0, false);
        loop {
            met |= front.contains(&goal);
            front = front.into_iter().flat_map(&step).collect();
            if front.is_empty() {
                return (steps, met);
            }
            steps += 1;
        }
    }

    #[test]
    fn heights_refuse_exactly_the_links_that_a_full_walk_would() {
        let (mut rng, mut links, mut refusals) = (fastrand::Rng::with_seed(1), Links::default(), [0; 2]);
        for _ in 0..20_000 {
            let (lower, relation) = (Slot(rng.u32(..200)), Relation::ALL[rng.usize(..2)]);
            // Most links go to a close neighbour, so that chains grow to the limit.
            let upper = Slot((lower.0 + rng.u32(..40).checked_sub(2).map_or(197, |step| 1 + step % 2)) % 200);
            if rng.u8(..100) == 0 {
                links.cut_all(lower);
            }
            let (above, is_cycle) = walk(upper, lower, |slot| links.ups(slot));
            let (below, _) = walk(lower, upper, |slot| links.downs(slot));
            assert_eq!(links.height(lower), below);
            match links.link(Link { upper, relation, lower }) {
                Ok(()) => assert!(!is_cycle && above + below < MAX_DEPTH),
                Err(why) => {
                    assert_eq!(why.contains("cycle"), is_cycle);
                    assert!(is_cycle || above + below >= MAX_DEPTH);
                    refusals[usize::from(is_cycle)] += 1;
                }
            }
        }
        assert!(refusals.iter().all(|&count| count > 100), "{refusals:?}");
    }
}
