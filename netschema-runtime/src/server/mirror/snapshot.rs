//! Gives the world to the edges that are joining, a bounded part in each tick.
//!
//! A part holds a run of slots as they are at the end of the tick that carries it. From then on the state stream keeps
//! those slots current, so the origin keeps no copy of an earlier world, and the last part leaves the edge up to date.

use std::cmp::Reverse;

use super::Bus;
use super::link::Link;
use super::message::payload_bytes;
use super::publisher::Publisher;

/// How many parts an edge may have yet to load. This slows a snapshot down to the pace of a slow edge.
const MAX_UNLOADED_PARTS: usize = 16;
/// How many messages may wait for an edge before it is given no more parts. One loss has all of them sent again, and
/// the repair of a frame waits behind them.
const WINDOW_MESSAGES: usize = 32;
const MAX_WINDOW_BYTES: usize = 2 << 20;

/// How far one edge's snapshot has come.
#[derive(Debug, Default)]
pub(super) struct Progress {
    next_slot: usize,
    unloaded_parts: usize,
}

impl Progress {
    pub(super) fn on_loaded(&mut self) {
        self.unloaded_parts = self.unloaded_parts.saturating_sub(1);
    }
}

/// What one tick may spend on all snapshots together.
#[derive(Clone, Copy, Debug)]
pub(super) struct Allowance {
    /// The bytes of memory that may be read or written to make parts.
    work: usize,
    /// The largest backlog at which an edge is given another part, and the size at which a part is cut.
    window: usize,
}

impl Allowance {
    pub(super) fn new(bytes_per_second: usize, tick_rate: u32, bus: &dyn Bus) -> Self {
        let work = (bytes_per_second / tick_rate.max(1) as usize).max(1);
        Self { work, window: (WINDOW_MESSAGES * payload_bytes(bus)).min(MAX_WINDOW_BYTES) }
    }

    /// The bytes that may be published to the edges that have parts to acknowledge, counting those sent again.
    pub(super) fn bytes_to_send(self) -> usize {
        self.work.max(self.window)
    }
}

/// Shares each tick's [`Allowance`] among the edges that are joining.
#[derive(Debug, Default)]
pub(super) struct Snapshots {
    /// The work that has been done and that no tick's allowance has covered yet. An object is never split, so a large
    /// one overdraws its tick, and the next ticks make up for it.
    spent: usize,
}

impl Snapshots {
    /// Gives each edge at most one part.
    ///
    /// The edge that is furthest along goes first, so that no newcomer delays it. Edges that are equally far share the
    /// work of encoding, and those that have had to wait start together.
    pub(super) fn advance<'a>(
        &mut self,
        links: impl Iterator<Item = &'a mut Link>,
        publisher: &Publisher,
        Allowance { work, window }: Allowance,
    ) {
        self.spent = self.spent.saturating_sub(work);
        let mut ready: Vec<(usize, &mut Link)> = links
            .filter_map(|link| {
                let progress = link.snapshot.as_ref()?;
                let has_room = progress.unloaded_parts < MAX_UNLOADED_PARTS && link.pipe.backlog() < window;
                has_room.then_some((progress.next_slot, link))
            })
            .collect();
        ready.sort_by_key(|&(next_slot, _)| Reverse(next_slot));
        for group in ready.chunk_by_mut(|(ours, _), (theirs, _)| ours == theirs) {
            if self.spent >= work {
                return;
            }
            let (first_slot, copies, left) = (group[0].0, group.len(), work - self.spent);
            let is_full = |read: usize, written: usize| written >= window || read + copies * written >= left;
            let (part, next_slot, read) = publisher.snapshot_part(first_slot, is_full);
            let mut copied = 0;
            for (_, link) in group {
                if let Some(progress) = &mut link.snapshot {
                    (progress.next_slot, progress.unloaded_parts) = (next_slot, progress.unloaded_parts + 1);
                }
                link.give_part(part.clone());
                copied += part.slots.len();
                // Copying a very large object for every edge would hold the tick up. The others get it later.
                if copied / 2 > work {
                    break;
                }
            }
            self.spent += read + copied;
        }
    }
}
