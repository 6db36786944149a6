//! Carries a replica over from a lost connection to the next one.
//!
//! The new connection starts from nothing, so the server sends each object in view whole. An object that the replica already
//! has takes that as an update. The objects that the server does not send again are ended.

use super::{Change, Replica};
use crate::replicate::state::format::End;
use crate::replicate::state::receive::unconfirmed::Unconfirmed;
use crate::{NetId, Tick};

impl Replica {
    /// Forgets all that belongs to the lost connection, and keeps the objects in view.
    pub(crate) fn resume(&mut self, tick: Tick, report: &mut impl FnMut(NetId, Tick, Change)) {
        (self.tokens, self.slot_lists) = Default::default();
        // Unconfirmed objects do not count towards the limits, so they must not pile up over many connections.
        let bytes: usize = self.objects.values().map(|copy| copy.object.bytes()).sum();
        if self.objects.len() > self.max_objects || bytes > self.max_bytes {
            self.end_unconfirmed(tick, report);
        }
        let cached: Vec<_> = self.objects.values().filter(|copy| copy.is_cached).map(|copy| copy.object.id).collect();
        cached.into_iter().for_each(|id| self.apply_end(id.slot, End::Dropped, tick, report));
        self.unconfirmed = Unconfirmed {
            slots: self.iter().map(|copy| copy.object.id.slot).collect(),
            by_key: self.iter().filter_map(|copy| Some((copy.object.key?, copy.object.id.slot))).collect(),
        };
    }

    /// Notes that an object is arriving, and ends the unconfirmed objects that are in its way.
    #[cold]
    pub(super) fn confirm(
        &mut self,
        id: NetId,
        key: Option<u64>,
        tick: Tick,
        report: &mut impl FnMut(NetId, Tick, Change),
    ) {
        if self.unconfirmed.remove(id.slot) && self.in_view(id).is_none() {
            self.apply_end(id.slot, End::Destroyed, tick, report);
        }
        let with_key = key.and_then(|key| self.unconfirmed.by_key.remove(&key));
        if let Some(slot) = with_key.filter(|&slot| self.unconfirmed.contains(slot)) {
            self.apply_end(slot, End::Destroyed, tick, report);
        }
    }

    /// Ends the objects that the server has not sent again, once it has sent all that is in view.
    pub(crate) fn end_unconfirmed(&mut self, tick: Tick, report: &mut impl FnMut(NetId, Tick, Change)) {
        let mut slots = Vec::from_iter(std::mem::take(&mut self.unconfirmed).slots);
        slots.sort_unstable();
        for slot in slots {
            self.apply_end(slot, End::Dropped, tick, report);
        }
    }
}
