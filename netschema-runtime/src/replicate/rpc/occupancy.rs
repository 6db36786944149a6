//! Divides a queue of calls between the server and the clients whose calls it relays, so that a flood fails only its own
//! caller's calls.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::{Load, MAX_OPEN_CALLS};
use crate::ClientId;

/// A caller with less than this in a queue is light. Light callers have a part of the queue that floods cannot reach.
const LIGHT_CALLS: usize = 16;
const LIGHT_BYTES: usize = 2 << 10;

/// How full one queue is, and of whose calls. A caller of `None` is the queue's own end.
#[derive(Debug, Default)]
pub(crate) struct Occupancy {
    total: Load,
    relayed_bytes: usize,
    by_caller: FxHashMap<ClientId, Load>,
}

impl Occupancy {
    /// What counts against the limit of the queue's own end. Relayed calls count for no more than half of the bytes, even
    /// if large ones have taken more.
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
    /// Heavy callers share three quarters of the queue by dynamic thresholds, as the ports of a switch share its buffer: each
    /// may hold twice as much as is still free there. So one alone gets half of the queue, and several end up with equal
    /// parts and leave room for one more.
    pub(crate) fn admits(&self, caller: Option<ClientId>, bytes: usize) -> bool {
        match caller {
            None => self.total().is_below(Load::LIMIT),
            Some(caller) if self.is_light(caller, bytes) => self.total.calls < MAX_OPEN_CALLS / 8 * 7,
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
