//! What is remembered about the objects that leave a client.

use rustc_hash::FxHashMap;

use super::block_mask::BlockMask;
use crate::world::store::Store;
use crate::{NetId, Tick};

/// The objects that have recently left a client's view. A call that the client made on one may still be on its way.
#[derive(Debug, Default)]
pub(super) struct RecentlyVisible {
    window_ticks: u64,
    /// When the client acknowledged each end.
    left_at: FxHashMap<NetId, Tick>,
    /// Old entries are removed when the map reaches this size, so that doing so takes constant time on average.
    prune_at: usize,
}

impl RecentlyVisible {
    pub(super) fn set_window(&mut self, ticks: u64) {
        self.window_ticks = ticks;
    }

    pub(super) fn insert(&mut self, ended: BlockMask, store: &Store) {
        if self.window_ticks == 0 {
            return;
        }
        if self.left_at.len() >= self.prune_at {
            self.left_at.retain(|_, left_at| store.tick().since(*left_at) < self.window_ticks);
            self.prune_at = 2 * self.left_at.len() + 64;
        }
        let alive = ended.with(ended.objects & store.alive_in(ended.block)).slots().filter_map(|slot| store.at(slot));
        self.left_at.extend(alive.map(|object| (object.id, store.tick())));
    }

    pub(super) fn contains(&self, id: NetId, now: Tick) -> bool {
        self.left_at.get(&id).is_some_and(|&left_at| now.since(left_at) < self.window_ticks)
    }
}

/// Tells when a client is behind with acknowledging ends.
///
/// The store keeps a destroyed object until every client that had it has acknowledged its end, so a client that is behind
/// is sent no new objects. Under heavy churn, even a client that keeps up has a round trip's worth of ends in flight. The
/// limit is therefore raised by the number of ends that the client has acknowledged recently.
#[derive(Debug, Default)]
pub(super) struct DespawnBacklog {
    /// How many ends were acknowledged in the previous interval, and how many in the current one.
    acked: [usize; 2],
    interval_start: Tick,
    /// As of the last acknowledgement.
    round_trip_ticks: u64,
    /// For how many ticks in a row the client has been over the limit.
    ticks_over: u64,
}

impl DespawnBacklog {
    const MAX_OBJECTS: usize = 4096;

    /// A client that keeps up is rid of any number of dead objects within this time.
    const GRACE_TICKS: u64 = 32;

    /// Without a bound, a client could make its grace as long as it likes by delaying its acknowledgements.
    const MAX_GRACE_TICKS: u64 = 256;

    /// An end can take three round trips: one for the object's last call, one for the end, and one to repair a loss.
    fn grace_ticks(&self) -> u64 {
        (3 * self.round_trip_ticks).clamp(Self::GRACE_TICKS, Self::MAX_GRACE_TICKS)
    }

    #[inline]
    pub(super) fn set_round_trip(&mut self, ticks: u64) {
        self.round_trip_ticks = ticks;
    }

    pub(super) fn on_ends_acked(&mut self, count: usize) {
        self.acked[1] += count;
    }

    /// Takes note of one tick, in which the client keeps `dead` objects in the store.
    #[inline]
    pub(super) fn update(&mut self, dead: usize, now: Tick) {
        if now.since(self.interval_start) >= self.grace_ticks() {
            (self.acked, self.interval_start) = ([self.acked[1], 0], now);
        }
        let is_over = dead > Self::MAX_OBJECTS + self.acked[0] + self.acked[1];
        self.ticks_over = if is_over { self.ticks_over + 1 } else { 0 };
    }

    #[inline]
    pub(super) fn is_behind(&self) -> bool {
        self.ticks_over > self.grace_ticks()
    }
}
