//! Which objects arrive after, or together with, which others.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::ids::Slot;
use crate::base::mask::{Block, Marks, Mask, SlotSet};

/// The most objects that one may lean on, through parents, dependencies and batches, or that may be above another.
const MAX_DEPTH: usize = 64;

/// The most objects in a batch, besides its leader.
const MAX_BATCH: usize = 255;

/// A way in which one object leans on another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Relation {
    Parent,
    Dependency,
    /// On the leader of its batch.
    Batch,
}

impl Relation {
    pub(crate) const ALL: [Self; 3] = [Self::Parent, Self::Dependency, Self::Batch];
}

#[derive(Debug, Default)]
struct Node {
    up: [Option<Slot>; 3],
    down: [FxHashSet<Slot>; 3],
}

/// A graph without cycles, in which an object has at most one link of each [`Relation`] upwards.
#[derive(Debug, Default)]
pub(crate) struct Links {
    nodes: FxHashMap<Slot, Node>,
    linked: SlotSet,
    /// Those that have gained a first link since they were last [drained](Self::drain_new).
    new: Marks,
    /// The objects at either end of a link that was made or cut since interest last looked.
    relinked: Marks,
}

impl Links {
    /// The objects at either end of a link.
    #[inline]
    pub(crate) fn in_block(&self, block: Block) -> Mask {
        self.linked.in_block(block)
    }

    pub(crate) fn drain_new(&mut self, mut found: impl FnMut(Block, Mask)) {
        self.new.iter().for_each(|(block, objects)| found(block, objects));
        self.new.clear();
    }

    pub(crate) fn up(&self, slot: Slot, relation: Relation) -> Option<Slot> {
        self.nodes.get(&slot)?.up[relation as usize]
    }

    /// Everything that `slot` leans on directly.
    pub(crate) fn ups(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        self.nodes.get(&slot).into_iter().flat_map(|node| node.up.into_iter().flatten())
    }

    pub(crate) fn down(&self, slot: Slot, relation: Relation) -> impl Iterator<Item = Slot> {
        self.nodes.get(&slot).into_iter().flat_map(move |node| node.down[relation as usize].iter().copied())
    }

    /// Everything that leans on `slot` directly.
    pub(crate) fn downs(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        Relation::ALL.into_iter().flat_map(move |relation| self.down(slot, relation))
    }

    /// The leader of the batch that `slot` is in, which may be itself.
    pub(crate) fn batch_leader(&self, slot: Slot) -> Option<Slot> {
        self.up(slot, Relation::Batch).or_else(|| self.down(slot, Relation::Batch).next().map(|_| slot))
    }

    pub(crate) fn relinked(&self) -> &Marks {
        &self.relinked
    }

    pub(crate) fn clear_relinked(&mut self) {
        self.relinked.clear();
    }

    pub(super) fn check(&self, from: Slot, relation: Relation, to: Slot) -> Result<(), &'static str> {
        if self.up(from, relation) == Some(to) { Ok(()) } else { check_link(from, relation, to, self) }
    }

    pub(super) fn set(&mut self, slot: Slot, relation: Relation, to: Option<Slot>) {
        if self.up(slot, relation) == to {
            return;
        }
        for end in self.up(slot, relation).into_iter().chain(to).chain([slot]) {
            self.relinked.insert(end);
        }
        let before = std::mem::replace(&mut self.node(slot).up[relation as usize], to);
        if let Some(before) = before {
            self.node(before).down[relation as usize].remove(&slot);
        }
        if let Some(to) = to {
            self.node(to).down[relation as usize].insert(slot);
        }
        for slot in before.into_iter().chain([slot]) {
            if self.ups(slot).chain(self.downs(slot)).next().is_none() {
                self.nodes.remove(&slot);
                self.linked.set(slot, false);
            }
        }
    }

    /// Cuts every link to and from `slot`.
    pub(super) fn remove(&mut self, slot: Slot) {
        if !self.linked.contains(slot) {
            return;
        }
        for relation in Relation::ALL {
            self.set(slot, relation, None);
            for below in self.down(slot, relation).collect::<Vec<_>>() {
                self.set(below, relation, None);
            }
        }
    }

    fn node(&mut self, slot: Slot) -> &mut Node {
        if !self.linked.contains(slot) {
            self.linked.set(slot, true);
            self.new.insert(slot);
        }
        self.nodes.entry(slot).or_default()
    }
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
