//! Decides when the changes of fields that have a `rate` are released to clients.
//!
//! The game's writes to such a field go to the state's [written](super::Member::written) lanes, which no client is
//! sent. A *release* copies them to the lanes that are sent. Senders therefore know nothing of these rates, and all
//! clients still share each encoded update.
//!
//! A change is released at the end of its tick, unless the last release was less than a period ago. It is then held
//! until that period is over, and whatever is newest by then is released.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::shape::Shape;
use crate::Tick;
use crate::base::ids::Slot;
use crate::protocol::StateId;
use crate::protocol::tables::Tables;

/// One [rate group](crate::protocol::rate::RateGroup) of one object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct RateKey {
    pub slot: Slot,
    pub state: StateId,
    /// An index into the state's rate groups.
    pub group: u16,
}

impl RateKey {
    pub(super) fn of_state(slot: Slot, state: StateId, tables: &Tables) -> impl Iterator<Item = Self> + use<> {
        (0..tables.state(state).rate_groups.len() as u16).map(move |group| Self { slot, state, group })
    }

    pub(super) fn of_object(slot: Slot, shape: &Shape, tables: &Tables) -> impl Iterator<Item = Self> {
        shape.members.iter().flat_map(move |member| Self::of_state(slot, member.state, tables))
    }
}

#[derive(Debug, Default)]
pub(super) struct Throttle {
    /// The first tick in which each group may be released again. A group that was never released has no entry.
    next_release: FxHashMap<RateKey, Tick>,
    /// The groups that have a held change, each with its next release.
    held: BTreeSet<(Tick, RateKey)>,
    /// The groups that are released at the end of this tick whatever their rate, if they have a held change by then.
    expedited: Vec<RateKey>,
}

impl Throttle {
    pub(super) fn is_holding(&self) -> bool {
        !self.held.is_empty()
    }

    fn entry(&self, key: RateKey) -> (Tick, RateKey) {
        (self.next_release.get(&key).copied().unwrap_or_default(), key)
    }

    pub(super) fn hold(&mut self, key: RateKey) {
        self.held.insert(self.entry(key));
    }

    pub(super) fn expedite(&mut self, keys: impl Iterator<Item = RateKey>) {
        self.expedited.extend(keys);
    }

    /// Takes the next group that is to be released in the tick `now`.
    pub(super) fn pop_due(&mut self, now: Tick) -> Option<RateKey> {
        while let Some(key) = self.expedited.pop() {
            if self.held.remove(&self.entry(key)) {
                return Some(key);
            }
        }
        self.held.first().filter(|&&(due, _)| due <= now)?;
        self.held.pop_first().map(|(_, key)| key)
    }

    /// Keeps a group that was just taken and released from being released again before the tick `next`.
    pub(super) fn rest_until(&mut self, key: RateKey, next: Tick) {
        debug_assert!(!self.held.contains(&self.entry(key)), "a held change is found by its group's next release");
        self.next_release.insert(key, next);
    }

    /// Forgets a group whose state or object is gone.
    pub(super) fn forget(&mut self, key: RateKey) {
        self.held.remove(&self.entry(key));
        self.next_release.remove(&key);
    }
}
