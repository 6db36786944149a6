//! Which objects arrive after, or together with, which others.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::ids::Slot;
use crate::base::mask::{Block, Marks, Mask, SlotSet};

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

    pub(crate) fn set(&mut self, slot: Slot, relation: Relation, to: Option<Slot>) {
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
    pub(crate) fn remove(&mut self, slot: Slot) {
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
