//! Keeps a parent shown for as long as one of its children is.
//!
//! Each object has a time of its own, so a child can be drawn before its parent's time reaches the parent's spawn, or
//! after it has passed the parent's end. The child's position may be relative to its parent, and needs the parent's.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{NetId, Tick};

/// An object at its own time.
#[derive(Clone, Copy, Debug)]
pub(super) struct Placement {
    pub time: f64,
    pub is_shown: bool,
    pub parent: NetId,
}

#[derive(Debug, Default)]
pub(super) struct NeededParents {
    /// The newest parent of each object in view that has one.
    parents: FxHashMap<NetId, NetId>,
    /// The objects that have lately arrived with a parent, changed it or ended with one. Each stays here until its own time
    /// has reached the given tick. The parent of any other object is shown anyway, unless that parent has ended.
    watched: FxHashMap<NetId, Tick>,
    /// The objects that are shown only for the sake of a descendant.
    needed: FxHashSet<NetId>,
}

impl NeededParents {
    /// Notes that an object has this parent, or none, from `tick` on.
    pub(super) fn set_parent(&mut self, child: NetId, parent: NetId, tick: Tick) {
        self.watched.insert(child, tick);
        if parent.is_none() {
            self.parents.remove(&child)
        } else {
            self.parents.insert(child, parent)
        };
    }

    pub(super) fn on_ended(&mut self, id: NetId) {
        // It needs its parent until its own end has been shown.
        if self.parents.remove(&id).is_some() || self.watched.contains_key(&id) {
            self.watched.insert(id, Tick(u64::MAX));
        }
    }

    #[inline]
    pub(super) fn contains(&self, id: NetId) -> bool {
        self.needed.contains(&id)
    }

    /// Finds the parents that this frame needs. `ended` has the objects that have ended and may still be shown.
    pub(super) fn update<T>(&mut self, ended: &FxHashMap<NetId, T>, place: impl Fn(NetId) -> Option<Placement>) {
        let Self { parents, watched, needed } = self;
        needed.clear();
        // Marks a child's ancestors up to the first that is shown anyway, and returns whether there were any.
        let mut mark_ancestors = |child: Placement| {
            let hidden = |id: NetId| Some((id, place(id.some()?).filter(|parent| !parent.is_shown)?));
            let mut next = hidden(child.parent).filter(|_| child.is_shown);
            let is_needy = next.is_some();
            // Versions from different ticks can form a cycle, which ends at an object that is marked already.
            while let Some((_, ancestor)) = next.filter(|&(id, _)| needed.insert(id)) {
                next = hidden(ancestor.parent);
            }
            is_needy
        };
        if !ended.is_empty() {
            // A slow child hears that it has left its parent only in its next turn, which can be after the parent's end.
            let orphans = parents.iter().filter(|(_, parent)| ended.contains_key(parent)).map(|(child, _)| child);
            orphans.filter_map(|&id| place(id)).for_each(|child| _ = mark_ancestors(child));
        }
        watched.retain(|&id, tick| place(id).is_some_and(|child| mark_ancestors(child) || child.time < tick.0 as f64));
    }
}
