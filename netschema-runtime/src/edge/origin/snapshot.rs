//! Gives the world to the edges that are joining, with a bounded amount of work in each tick.
//!
//! A part of a snapshot holds a run of slots as they are at the end of the tick that carries the part. From then on the
//! state stream keeps those slots current. The origin therefore needs no copy of an earlier world, and an edge is up to
//! date as soon as it has the last part.

use std::cmp::Reverse;

use super::connection::EdgeConnection;
use super::publisher::Publisher;
use crate::edge::bus::Bus;
use crate::edge::wire::payload_bytes;

/// An edge is given no more parts while this many messages are unacknowledged. One loss has all of them retransmitted,
/// and the repair of a frame would wait behind them.
const WINDOW_MESSAGES: usize = 32;
const MAX_WINDOW_BYTES: usize = 2 << 20;

/// What one tick may spend on all snapshots together.
#[derive(Clone, Copy, Debug)]
pub(super) struct SnapshotBudget {
    /// The bytes of memory that may be read or written to make parts.
    work: usize,
    /// The backlog from which an edge is given no more parts, and the size at which a part is cut.
    window: usize,
}

impl SnapshotBudget {
    pub(super) fn new(bytes_per_second: usize, tick_rate: u32, bus: &dyn Bus) -> Self {
        let work = (bytes_per_second / tick_rate.max(1) as usize).max(1);
        Self { work, window: (WINDOW_MESSAGES * payload_bytes(bus)).min(MAX_WINDOW_BYTES) }
    }

    /// The bytes that may be published to the edges that have unacknowledged parts, including retransmissions.
    pub(super) fn bytes_to_send(self) -> usize {
        self.work.max(self.window)
    }
}

/// Shares each tick's [`SnapshotBudget`] among the edges that are joining.
#[derive(Debug, Default)]
pub(super) struct Snapshots {
    /// The work that has been done and that no tick's budget has covered yet. An object is never split, so a large one
    /// overdraws its tick, and the next ticks make up for that.
    spent: usize,
}

impl Snapshots {
    /// Gives each edge at most one part.
    ///
    /// The edge that is furthest along goes first, so that a new edge does not delay it. Edges that are equally far
    /// along share the work of encoding, and edges that have had to wait for their first part start together.
    pub(super) fn advance<'a>(
        &mut self,
        edges: impl Iterator<Item = &'a mut EdgeConnection>,
        publisher: &Publisher,
        SnapshotBudget { work, window }: SnapshotBudget,
    ) {
        self.spent = self.spent.saturating_sub(work);
        let mut ready: Vec<_> = edges.filter_map(|edge| Some((edge.wanted_part(window)?, edge))).collect();
        ready.sort_by_key(|&(first_slot, _)| Reverse(first_slot));
        for group in ready.chunk_by_mut(|(ours, _), (theirs, _)| ours == theirs) {
            if self.spent >= work {
                return;
            }
            let (first_slot, copies, left) = (group[0].0, group.len(), work - self.spent);
            let is_full = |read: usize, written: usize| written >= window || read + copies * written >= left;
            let encoded = publisher.snapshot_part(first_slot, is_full);
            let mut copied = 0;
            for (_, edge) in group {
                edge.give_part(encoded.part.clone(), encoded.next_slot);
                copied += encoded.bytes_written;
                // Copying a very large object for every edge would hold up the tick. The other edges get it later.
                if copied / 2 > work {
                    break;
                }
            }
            self.spent += encoded.bytes_read + copied;
        }
    }
}
