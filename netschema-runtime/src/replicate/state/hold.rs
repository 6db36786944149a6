//! Keeps an object on a peer until the reliable calls on it have run there.
//!
//! A call runs after the state that its target had when it was made. If the target leaves the view before that state
//! has arrived, its newer states are secret. The peer is then sent the copy that was taken with the call.

use std::sync::Arc;

use super::bundle::write_object;
use super::code::Subject;
use super::run::{Header, Terms};
use super::sender::StateSender;
use super::splice::Output;
use crate::Tick;
use crate::base::ids::Slot;
use crate::net::connection::{MessageId, Outbox};
use crate::value::view::View;
use crate::world::store::{Object, Store};

/// A call's target as it was in the tick in which the call was sent. All of the call's recipients share one.
#[derive(Debug)]
pub(crate) struct TargetCopy {
    object: Object,
    tick: Tick,
}

impl TargetCopy {
    pub(crate) fn take(slot: Slot, store: &Store) -> Option<Arc<Self>> {
        Some(Arc::new(Self { object: store.at(slot)?.snapshot(store.tick())?, tick: store.tick() }))
    }
}

/// The reliable calls on one object that may not have run yet.
#[derive(Debug)]
pub(super) struct Hold {
    calls: u32,
    /// The target of the newest call, and the view that the peer had of it then.
    target: Arc<TargetCopy>,
    view: View,
    /// The tick of the last copy that was delivered.
    delivered: Option<Tick>,
}

/// A [`TargetCopy`] on its way to the peer. Its object is frozen until it has arrived.
#[derive(Debug)]
pub(super) struct PostedCopy {
    slot: Slot,
    tick: Tick,
    message: MessageId,
}

impl StateSender {
    /// Keeps an object in view from ending until a matching [`release`](Self::release).
    pub(crate) fn hold(&mut self, target: &Arc<TargetCopy>, view: View) {
        let slot = target.object.id.slot;
        let (calls, delivered) = self.holds.get(&slot).map_or((0, None), |hold| (hold.calls, hold.delivered));
        self.holds.insert(slot, Hold { calls: calls + 1, target: Arc::clone(target), view, delivered });
        self.land(slot.block(), slot.mask());
        self.wake(slot.block()).exceptions_mut().held |= slot.mask();
    }

    pub(crate) fn release(&mut self, slot: Slot) {
        if let Some(hold) = self.holds.get_mut(&slot).filter(|hold| hold.calls > 1) {
            hold.calls -= 1;
        } else if self.holds.remove(&slot).is_some() {
            self.wake(slot.block()).exceptions_mut().held -= slot.mask();
        }
    }

    /// Whether the peer is known to have a [held](Self::hold) object as of `tick` or later.
    pub(crate) fn has_reached(&self, slot: Slot, tick: Tick) -> bool {
        let terms = self.ledgers.get(slot.block().0).and_then(|ledger| ledger.terms_of(slot.mask() & ledger.present()));
        terms.and_then(|terms| terms.base).is_some_and(|base| base.newer >= tick)
            || self.holds.get(&slot).is_some_and(|hold| hold.delivered >= Some(tick))
    }

    /// Sends the copies of the held objects that have left the view before the peer had them as their calls need them.
    #[inline]
    pub(crate) fn post_hidden_targets(&mut self, store: &Store, output: &mut Output<'_, '_>) {
        if self.hidden_targets.is_empty() {
            return;
        }
        let mut hidden = std::mem::take(&mut self.hidden_targets);
        hidden.retain(|&slot| {
            let exceptions = *self.wake(slot.block()).exceptions();
            let is_hidden = exceptions.leaving.intersects(slot.mask());
            let is_needed = |hold: &&Hold| is_hidden && !self.has_reached(slot, hold.target.tick);
            let Some(Hold { target, view, .. }) = self.holds.get(&slot).filter(is_needed) else { return false };
            if !exceptions.blocked().intersects(slot.mask()) && output.outbox.has_room(output.packets.allowance()) {
                self.post_copy(&Arc::clone(target), *view, store, output);
            }
            true
        });
        self.hidden_targets = hidden;
    }

    fn post_copy(
        &mut self,
        TargetCopy { object, tick }: &TargetCopy,
        view: View,
        store: &Store,
        output: &mut Output<'_, '_>,
    ) {
        let (slot, terms, tick) = (object.id.slot, Terms { view, base: None }, *tick);
        let (subject, header) =
            (Subject { object, history: object, terms, tick }, Header { terms: Some(terms), end: None });
        output.encoder.private.clear();
        write_object(output.encoder, slot, header, Some(subject), tick, store, &mut |_| None);
        self.posted_copies.push(PostedCopy { slot, tick, message: output.post_private(tick) });

        // The peer may forget the version that it kept in its cache. The copy is no baseline either, because the peer
        // passes over it if a newer update has arrived meanwhile.
        self.unpin(slot.block(), slot.mask());
        let ledger = self.wake(slot.block());
        ledger.regroup(slot.mask(), |terms| terms.base = None);
        ledger.pending |= slot.mask();
        ledger.resting -= slot.mask();
        ledger.sent |= slot.mask();
        ledger.exceptions_mut().frozen |= slot.mask();
    }

    /// Takes note of the copies that have arrived.
    pub(super) fn thaw_copies(&mut self, outbox: &Outbox) {
        while let Some(index) = self.posted_copies.iter().position(|copy| outbox.is_delivered(copy.message)) {
            let PostedCopy { slot, tick, .. } = self.posted_copies.swap_remove(index);
            self.wake(slot.block()).exceptions_mut().frozen -= slot.mask();
            if let Some(hold) = self.holds.get_mut(&slot) {
                hold.delivered = Some(tick);
            }
        }
    }
}
