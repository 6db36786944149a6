//! What is remembered about the objects that leave a client.

use rustc_hash::FxHashMap;

use super::block_mask::BlockMask;
use crate::world::store::Store;
use crate::{NetId, Tick};

/// The objects that have lately left a client's view. A call that the client made on one may still be on its way.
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
/// The store keeps a destroyed object until every client that had it has acknowledged its end. A client that is behind is
/// therefore sent no new objects. Recent deaths do not count against it, since no client can acknowledge those sooner.
#[derive(Debug, Default)]
pub(super) struct DespawnBacklog {
    /// How many of the client's objects died in the previous interval, and how many in the current one.
    deaths: [usize; 2],
    interval_start: Tick,
    /// As of the last acknowledgement.
    round_trip_ticks: u64,
    is_behind: bool,
}

impl DespawnBacklog {
    const MAX_OBJECTS: usize = 4096;

    /// An interval lasts this long, plus two round trips: one for an object's last call, and one for its end.
    const GRACE_TICKS: u64 = 32;

    /// Without a bound, a client could make the interval as long as it likes by delaying its acknowledgements.
    const MAX_ROUND_TRIP_TICKS: u64 = 64;

    #[inline]
    pub(super) fn on_acked(&mut self, round_trip_ticks: u64) {
        self.round_trip_ticks = round_trip_ticks.min(Self::MAX_ROUND_TRIP_TICKS);
    }

    /// Takes note of one tick, in which `died` objects died and `dead` are not yet acknowledged.
    #[inline]
    pub(super) fn update(&mut self, died: usize, dead: usize, now: Tick) {
        if now.since(self.interval_start) >= Self::GRACE_TICKS + 2 * self.round_trip_ticks {
            (self.deaths, self.interval_start) = ([self.deaths[1], 0], now);
        }
        self.deaths[1] += died;
        self.is_behind = dead > Self::MAX_OBJECTS + self.deaths[0] + self.deaths[1];
    }

    #[inline]
    pub(super) fn is_behind(&self) -> bool {
        self.is_behind
    }
}
