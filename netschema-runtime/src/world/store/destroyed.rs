//! The objects that were destroyed a moment ago, which a rewind can still read.

use hashlink::LinkedHashMap;
use rustc_hash::FxBuildHasher;

use super::object::Object;
use super::retention::Retention;
use crate::{NetId, Tick};

/// The most memory that these objects take. The oldest are forgotten first.
const MAX_BYTES: usize = 64 << 20;

/// The same until the game shows that it rewinds.
const MAX_SPARE_BYTES: usize = 256 << 10;

#[derive(Debug)]
pub(crate) struct Destroyed {
    pub died: Tick,
    /// The tick in which its slot was freed, and the object. Until then, the object is still in its slot.
    pub freed: Option<(Tick, Object)>,
}

impl Destroyed {
    fn bytes(&self) -> usize {
        size_of::<Self>() + self.freed.as_ref().map_or(0, |(_, object)| object.bytes())
    }
}

#[derive(Debug, Default)]
pub(crate) struct RecentlyDestroyed {
    /// In the order of their deaths.
    objects: LinkedHashMap<NetId, Destroyed, FxBuildHasher>,
    bytes: usize,
}

impl RecentlyDestroyed {
    pub(crate) fn get(&self, id: NetId) -> Option<&Destroyed> {
        self.objects.get(&id)
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = NetId> {
        self.objects.keys().copied()
    }

    pub(super) fn insert(&mut self, id: NetId, died: Tick) {
        let destroyed = Destroyed { died, freed: None };
        self.bytes += destroyed.bytes();
        self.objects.insert(id, destroyed);
    }

    pub(super) fn remove(&mut self, id: NetId) {
        self.bytes -= self.objects.remove(&id).map_or(0, |destroyed| destroyed.bytes());
    }

    /// Takes over an object whose slot is freed, unless the object has been forgotten already.
    pub(super) fn keep(&mut self, object: Object, now: Tick) {
        if let Some(destroyed) = self.objects.get_mut(&object.id) {
            self.bytes += object.bytes();
            destroyed.freed = Some((now, object));
        }
    }

    /// Forgets the objects that no rewind can reach, and those that are over the limit.
    pub(super) fn expire(&mut self, now: Tick, retention: &Retention) {
        let max_bytes = if retention.is_wanted() { MAX_BYTES } else { MAX_SPARE_BYTES };
        while let Some((&id, oldest)) = self.objects.front()
            && (self.bytes > max_bytes || now.since(oldest.died) >= retention.full_ticks())
        {
            self.remove(id);
            if self.objects.is_empty() {
                self.objects.shrink_to_fit();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_so_many_destroyed_objects_are_kept() {
        for (is_wanted, max_bytes) in [(false, MAX_SPARE_BYTES), (true, MAX_BYTES)] {
            let (mut destroyed, retention) = (RecentlyDestroyed::default(), Retention::new(30, is_wanted));
            let fitting = max_bytes / size_of::<Destroyed>();
            let ids = (0..fitting as u64 + 10).map(|slot| NetId::from_bits(1 << 32 | slot));
            ids.clone().for_each(|id| destroyed.insert(id, Tick(1)));
            destroyed.expire(Tick(30), &retention);
            assert!(destroyed.ids().eq(ids.skip(10)));
            destroyed.expire(Tick(31), &retention);
            assert_eq!((destroyed.ids().count(), destroyed.bytes), (0, 0));
        }
    }
}
