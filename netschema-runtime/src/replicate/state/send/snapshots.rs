//! Baselines that are kept for one client, and the order in which its cache evicts objects.

use hashlink::LinkedHashSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::Tick;
use crate::base::ids::Slot;
use crate::replicate::state::format::{BaselinePair, MAX_BASELINE_AGE};
use crate::value::view::View;
use crate::world::store::Object;

#[derive(Debug)]
struct Snapshot {
    object: Object,
    baselines: BaselinePair,
    first_used: Option<Tick>,
}

#[derive(Debug, Default)]
pub(super) struct Snapshots {
    by_slot: FxHashMap<Slot, Snapshot>,
    /// The objects in the client's cache, in the order that they left its view.
    cached: LinkedHashSet<Slot, FxBuildHasher>,
}

impl Snapshots {
    /// Keeps `object`, which the client has as of `tick` and in `view`.
    pub(super) fn insert(&mut self, object: Object, tick: Tick, view: View) {
        let baselines = BaselinePair { newer: tick, older: tick, view };
        self.by_slot.insert(object.id.slot, Snapshot { object, baselines, first_used: None });
    }

    pub(super) fn remove(&mut self, slot: Slot) {
        self.by_slot.remove(&slot);
    }

    pub(super) fn object(&self, slot: Slot) -> Option<&Object> {
        Some(&self.by_slot.get(&slot)?.object)
    }

    pub(super) fn tick(&self, slot: Slot) -> Option<Tick> {
        Some(self.by_slot.get(&slot)?.baselines.newer)
    }

    /// The baselines that an update in `now` may name. A client keeps only so many versions, so it may have dropped the
    /// snapshot's version once updates against it have been arriving for a long time.
    pub(super) fn use_baselines(&mut self, slot: Slot, now: Tick) -> Option<BaselinePair> {
        let snapshot = self.by_slot.get_mut(&slot)?;
        (now.since(*snapshot.first_used.get_or_insert(now)) <= MAX_BASELINE_AGE).then_some(snapshot.baselines)
    }

    pub(super) fn set_cached(&mut self, slot: Slot, is_cached: bool) {
        if is_cached {
            self.cached.insert(slot);
        } else {
            self.cached.remove(&slot);
        }
    }

    /// The object that has been cached longest, if more than `size` are cached.
    pub(super) fn overflow(&self, size: usize) -> Option<Slot> {
        self.cached.front().copied().filter(|_| self.cached.len() > size)
    }

    /// How many snapshots there are, and how many of their objects are cached.
    pub(super) fn counts(&self) -> (usize, usize) {
        (self.by_slot.len(), self.cached.len())
    }
}
