//! Keeps an object on a client until the reliable calls on it have run there.
//!
//! A call runs after the state that its target had when the call was made. If the target leaves the view before that
//! state has arrived, its newer states are secret. The client is then sent the copy that was taken with the call.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::Tick;
use crate::base::ids::Slot;
use crate::base::mask::{Block, Mask, SparseSlots};
use crate::value::view::View;
use crate::world::store::{Object, Store};

/// A call's target as it was in the tick in which the call was sent. All of the call's recipients share one copy.
#[derive(Debug)]
pub(crate) struct TargetCopy {
    pub(super) object: Object,
    pub(super) tick: Tick,
}

impl TargetCopy {
    pub(crate) fn take(slot: Slot, store: &Store) -> Option<Arc<Self>> {
        Some(Arc::new(Self { object: store.at(slot)?.snapshot(store.tick())?, tick: store.tick() }))
    }
}

/// The reliable calls on one object that may not have run yet.
#[derive(Debug)]
struct Hold {
    calls: u32,
    /// Counts the holds in the order in which they began.
    serial: u64,
    /// The target of the newest call, and the view that the client had of it then.
    target: Arc<TargetCopy>,
    view: View,
    /// The tick of the last copy that was delivered.
    delivered: Option<Tick>,
}

#[derive(Debug, Default)]
pub(super) struct Holds {
    by_slot: FxHashMap<Slot, Hold>,
    /// The keys of `by_slot`.
    held: SparseSlots,
    last_serial: u64,
}

impl Holds {
    #[inline]
    pub(super) fn in_block(&self, block: Block) -> Mask {
        self.held.in_block(block)
    }

    pub(super) fn slots(&self) -> impl Iterator<Item = Slot> {
        self.held.iter().flat_map(|(block, objects)| block.slots(objects))
    }

    pub(super) fn serial(&self, slot: Slot) -> Option<u64> {
        Some(self.by_slot.get(&slot)?.serial)
    }

    pub(super) fn add(&mut self, target: &Arc<TargetCopy>, view: View) {
        let slot = target.object.id.slot;
        self.last_serial += 1;
        let known = self.by_slot.get(&slot).map(|hold| (hold.calls, hold.serial, hold.delivered));
        let (calls, serial, delivered) = known.unwrap_or((0, self.last_serial, None));
        self.by_slot.insert(slot, Hold { calls: calls + 1, serial, target: Arc::clone(target), view, delivered });
        self.held.set(slot, true);
    }

    pub(super) fn release(&mut self, slot: Slot) {
        match self.by_slot.get_mut(&slot) {
            Some(hold) if hold.calls > 1 => hold.calls -= 1,
            _ => {
                self.by_slot.remove(&slot);
                self.held.set(slot, false);
            }
        }
    }

    /// The copy that the newest call on an object needs, and the view to send it in.
    pub(super) fn target(&self, slot: Slot) -> Option<(&Arc<TargetCopy>, View)> {
        self.by_slot.get(&slot).map(|hold| (&hold.target, hold.view))
    }

    pub(super) fn on_copy_delivered(&mut self, slot: Slot, tick: Tick) {
        self.by_slot.entry(slot).and_modify(|hold| hold.delivered = Some(tick));
    }

    /// Whether a copy from `tick` or later has been delivered.
    pub(super) fn has_delivered(&self, slot: Slot, tick: Tick) -> bool {
        self.by_slot.get(&slot).is_some_and(|hold| hold.delivered >= Some(tick))
    }
}
