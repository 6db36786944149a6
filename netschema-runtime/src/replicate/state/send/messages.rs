//! State that is on its way in reliable messages.

use super::acks::AckState;
use super::block_mask::BlockMask;
use super::deliveries::{Delivery, DeliveryLog};
use super::history::HistoryNeeds;
use super::holds::Holds;
use super::in_flight::{Content, SentObjects};
use super::lifecycle::{Baseline, ObjectState, Pending};
use crate::Tick;
use crate::base::ids::Slot;
use crate::base::mask::{Block, Mask, SparseSlots};
use crate::net::connection::{MessageId, Outbox};
use crate::net::stats::ProfileCounters;
use crate::replicate::state::format::{BaselinePair, EncodingKey, MAX_BASELINE_AGE};
use crate::value::view::View;
use crate::world::store::{Object, Store};

/// An update that was too large for a packet.
#[derive(Debug)]
pub(super) struct ReliableUpdate {
    pub message: MessageId,
    pub tick: Tick,
    /// The objects as they were sent. Delivery may take longer than the store keeps its history.
    pub objects: Vec<(Object, View)>,
    /// The parents and dependencies of these objects. Their ends are held until the message is delivered.
    pub prerequisites: SparseSlots,
    /// The destroyed objects whose last state is in the message.
    pub dying: SparseSlots,
    /// What the bits went to, if a profile is being taken. It counts once the message is delivered.
    pub profile: ProfileCounters,
}

/// The copy of a call's target that has left the view.
#[derive(Debug)]
pub(super) struct PostedCopy {
    pub message: MessageId,
    pub tick: Tick,
    pub slot: Slot,
}

#[derive(Debug, Default)]
pub(super) struct Messages {
    updates: Vec<ReliableUpdate>,
    copies: Vec<PostedCopy>,
}

impl Messages {
    pub(super) fn push_update(&mut self, update: ReliableUpdate, acks: &mut AckState) {
        for (object, _) in &update.objects {
            acks.transition(BlockMask::of(object.id.slot), ObjectState::on_posted);
        }
        self.updates.push(update);
    }

    pub(super) fn push_copy(&mut self, copy: PostedCopy, acks: &mut AckState) {
        acks.transition(BlockMask::of(copy.slot), ObjectState::on_posted);
        self.copies.push(copy);
    }

    /// The objects of a block that some message's objects are linked to, and that must therefore not end yet.
    pub(super) fn prerequisites_in(&self, block: Block) -> Mask {
        self.updates.iter().fold(Mask::NONE, |all, update| all | update.prerequisites.in_block(block))
    }

    pub(super) fn has_last_state_of(&self, slot: Slot) -> bool {
        self.updates.iter().any(|update| update.dying.contains(slot))
    }

    /// Asks for the versions that were sent, so that they can be baselines without a snapshot.
    #[inline]
    pub(super) fn report_needs(&self, needs: &mut HistoryNeeds) {
        for update in &self.updates {
            update.objects.iter().for_each(|(object, _)| needs.keep_in_block(object.id.slot.block(), update.tick));
        }
    }

    /// Takes note of the messages that have been delivered.
    #[inline]
    pub(super) fn settle(
        &mut self,
        outbox: &Outbox,
        store: &Store,
        acks: &mut AckState,
        holds: &mut Holds,
        deliveries: &mut DeliveryLog,
        mut profile: Option<&mut ProfileCounters>,
    ) {
        for PostedCopy { slot, tick, .. } in self.copies.extract_if(.., |copy| outbox.is_delivered(copy.message)) {
            acks.transition(BlockMask::of(slot), ObjectState::on_copy_delivered);
            holds.on_copy_delivered(slot, tick);
        }
        for update in self.updates.extract_if(.., |update| outbox.is_delivered(update.message)) {
            if let Some(profile) = &mut profile {
                profile.absorb(update.profile);
            }
            deliveries.extend(update.objects.iter().map(|&(ref object, view)| {
                let sent = SentObjects::new(
                    BlockMask::of(object.id.slot),
                    Some(EncodingKey { view, base: None }),
                    update.tick,
                );
                Delivery::new(update.tick, Content::Update(view), sent)
            }));
            update.objects.into_iter().for_each(|(sent, view)| on_delivered(sent, view, update.tick, store, acks));
        }
    }
}

/// Makes the version that a message brought the baseline of its object.
fn on_delivered(sent: Object, view: View, tick: Tick, store: &Store, acks: &mut AckState) {
    let slot = sent.id.slot;
    // Half of the allowed age is left for the next update to be sent and acknowledged.
    let is_in_history = store.tick().since(tick) < MAX_BASELINE_AGE / 2
        && store.at(slot).is_some_and(|object| object.as_of(tick).is_some());
    // An object that has not changed needs no snapshot, because it is about to get the baselines of its group.
    let baseline = if is_in_history || acks.state_of(slot).pending() == Pending::No {
        Baseline::Acked(BaselinePair { newer: tick, older: tick, view })
    } else {
        acks.snapshots_mut().insert(sent, tick, view);
        Baseline::Snapshot
    };
    acks.transition(BlockMask::of(slot), |state| state.on_delivered(tick, baseline));
}
