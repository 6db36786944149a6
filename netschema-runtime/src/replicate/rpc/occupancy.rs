//! Shares a queue of calls between the server and the clients whose calls it relays, so that a flood fails only the
//! calls of the client that floods.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::load::{Load, MAX_OPEN_CALLS};
use crate::ClientId;

/// A caller with less than this in a queue is light, and any other is heavy. Part of the queue is kept for light
/// callers.
const LIGHT_CALLS: usize = 16;
const LIGHT_BYTES: usize = 2 << 10;

/// How full one queue is, and with whose calls. A caller of `None` is the peer that owns the queue.
#[derive(Debug, Default)]
pub(crate) struct Occupancy {
    total: Load,
    relayed_bytes: usize,
    by_caller: FxHashMap<ClientId, Load>,
}

impl Occupancy {
    /// The load that counts against the limit for this peer's own calls. Relayed calls count for at most half of the
    /// bytes, even if large ones have taken more.
    pub(crate) fn total(&self) -> Load {
        Load { bytes: self.total.bytes - self.relayed_bytes.saturating_sub(Load::HALF.bytes), ..self.total }
    }

    fn of(&self, caller: ClientId) -> Load {
        self.by_caller.get(&caller).copied().unwrap_or_default()
    }

    /// Whether a caller is still light with another call of this size.
    pub(super) fn is_light(&self, caller: ClientId, bytes: usize) -> bool {
        let own = self.of(caller);
        own.calls < LIGHT_CALLS && own.bytes + bytes <= LIGHT_BYTES
    }

    /// Whether there is room for a call.
    ///
    /// Heavy callers share three quarters of the queue by dynamic thresholds, as the ports of a switch share its
    /// buffer. Each may hold twice as much as is still free in that part. A single heavy caller therefore gets half of
    /// the queue, and several end up with equal shares and leave room for one more.
    pub(crate) fn admits(&self, caller: Option<ClientId>, bytes: usize) -> bool {
        match caller {
            None => self.total().is_below(Load::LIMIT),
            // The last eighth is left for this peer's own calls.
            Some(caller) if self.is_light(caller, bytes) => self.total.calls < MAX_OPEN_CALLS / 8 * 7,
            // This is `own < 2 * (3/4 * LIMIT - total)`, rearranged to avoid a subtraction.
            Some(caller) => (self.total + self.total + self.of(caller)).is_below(Load::LIMIT + Load::HALF),
        }
    }

    pub(crate) fn add(&mut self, caller: Option<ClientId>, bytes: usize) {
        self.total += Load::of(bytes);
        if let Some(caller) = caller {
            self.relayed_bytes += bytes;
            *self.by_caller.entry(caller).or_default() += Load::of(bytes);
        }
    }

    pub(crate) fn remove(&mut self, caller: Option<ClientId>, bytes: usize) {
        self.total -= Load::of(bytes);
        if let Some(Entry::Occupied(mut entry)) = caller.map(|caller| self.by_caller.entry(caller)) {
            self.relayed_bytes -= bytes;
            *entry.get_mut() -= Load::of(bytes);
            if entry.get().calls == 0 {
                entry.remove();
            }
        }
    }
}
