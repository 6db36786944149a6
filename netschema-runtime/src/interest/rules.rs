//! Combines the rules that apply to an object itself, before any link is followed.
//!
//! The first of these that applies decides: the client owns the object, `set_visible`, the object's relevance, the
//! filters, the handlers. Everything works on the masks of one block, so 64 objects are decided at once.

use netschema_layout::Relevance;

use crate::base::ids::Slot;
use crate::base::mask::{Block, Mask, SlotSet};
use crate::world::links::{Links, Relation};

/// What the handlers and filters say about the objects of one block, for one client.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Verdicts {
    /// Some handler has an attribute for the object.
    pub claimed: Mask,
    /// Some handler other than [`Proximity`](super::Proximity) has an attribute for the object.
    pub claimed_apart_from_distance: Mask,
    /// Some handler matches the object.
    pub matched: Mask,
    /// Some filter has an attribute for the object, and does not match it.
    pub filtered: Mask,
}

/// What `set_visible` has said about the objects of one block, for one client.
///
/// A setting that an object got through its batch is kept apart from its own, because it counts for less: showing a
/// batch must not reveal a member that is hidden itself, is only for its owner or is behind a filter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Overrides {
    pub shown: Mask,
    pub hidden: Mask,
    pub shown_with_batch: Mask,
    pub hidden_with_batch: Mask,
}

impl Overrides {
    pub(super) fn set(&mut self, objects: Mask, visible: Option<bool>) {
        assign(&mut self.shown, objects, visible == Some(true));
        assign(&mut self.hidden, objects, visible == Some(false));
    }

    /// Applies the setting of the objects' batch. It can undo the showing of an object, but never its hiding.
    pub(crate) fn set_with_batch(&mut self, objects: Mask, visible: Option<bool>) {
        assign(&mut self.shown_with_batch, objects, visible == Some(true));
        assign(&mut self.hidden_with_batch, objects, visible == Some(false));
        if visible != Some(true) {
            self.shown -= objects;
        }
    }

    /// Takes the settings of `objects` from `other`.
    #[cfg(feature = "edges")]
    pub(super) fn copy_from(&mut self, other: Self, objects: Mask) {
        self.clear(objects);
        self.shown |= other.shown & objects;
        self.hidden |= other.hidden & objects;
        self.shown_with_batch |= other.shown_with_batch & objects;
        self.hidden_with_batch |= other.hidden_with_batch & objects;
    }

    pub(super) fn clear(&mut self, objects: Mask) {
        self.set(objects, None);
        self.set_with_batch(objects, None);
    }

    #[inline]
    pub(super) fn all_shown(&self) -> Mask {
        self.shown | self.shown_with_batch
    }

    #[inline]
    pub(crate) fn all_hidden(&self) -> Mask {
        self.hidden | self.hidden_with_batch
    }
}

/// Lists the edits of a client's overrides that showing or hiding one object makes.
pub(crate) fn edits_of_visible(
    slot: Slot,
    visible: Option<bool>,
    links: &Links,
    mut edit: impl FnMut(Block, Mask, &dyn Fn(&mut Overrides, Mask)),
) {
    let leader = links.batch_leader(slot).unwrap_or(slot);
    for (block, batch) in links.down_by_block(leader, Relation::Batch).chain([(leader.block(), leader.mask())]) {
        edit(block, batch, &|overrides, batch| overrides.set_with_batch(batch, visible));
    }
    edit(slot.block(), slot.mask(), &|overrides, object| overrides.set(object, visible));
}

fn assign(mask: &mut Mask, objects: Mask, member: bool) {
    *mask = if member { *mask | objects } else { *mask - objects };
}

/// The outcome of the rules for the objects of one block and one client. An object that is in neither mask is seen only
/// if a link brings it into view.
#[derive(Clone, Copy, Debug)]
pub(super) struct Decision {
    /// The objects that are seen on their own account. One that has a parent or a batch leader is here only if the
    /// client owns it.
    pub direct: Mask,
    /// The objects that no link may bring into view.
    pub barred: Mask,
}

/// The rules of objects that are the same for every client.
#[derive(Debug, Default)]
pub(super) struct ObjectRules {
    /// The objects that are alive, or were destroyed in this tick. The latter are still judged, because their last
    /// calls need recipients.
    present: SlotSet,
    always: SlotSet,
    owner_only: SlotSet,
}

impl ObjectRules {
    #[inline]
    pub(super) fn present(&self) -> &SlotSet {
        &self.present
    }

    #[inline]
    pub(super) fn always(&self) -> &SlotSet {
        &self.always
    }

    pub(super) fn is_owner_only(&self, slot: Slot) -> bool {
        self.owner_only.contains(slot)
    }

    pub(super) fn set_present(&mut self, slot: Slot, present: bool) {
        self.present.set(slot, present);
    }

    pub(super) fn set_relevance(&mut self, slot: Slot, relevance: Relevance) {
        self.always.set(slot, relevance == Relevance::Always);
        self.owner_only.set(slot, relevance == Relevance::Owner);
    }

    #[inline]
    pub(super) fn decide(
        &self,
        block: Block,
        links: &Links,
        verdicts: Verdicts,
        overrides: Overrides,
        owned: Mask,
    ) -> Decision {
        let (always, in_batch) = (self.always.in_block(block), links.with_link_up(block, Relation::Batch));
        // A batch stands where its leader does, but joining a batch must not take an object out of its room.
        let unmatched = verdicts.claimed_apart_from_distance - verdicts.matched - overrides.shown_with_batch;
        let refused = verdicts.filtered | (unmatched & in_batch);
        let restricted = (refused - always) | self.owner_only.in_block(block);
        let barred = ((restricted - overrides.shown) | overrides.all_hidden()) - owned;

        let wanted = verdicts.matched | (Mask::ALL - verdicts.claimed) | always | overrides.all_shown();
        let followers = in_batch | links.with_link_up(block, Relation::Parent);
        Decision { direct: ((wanted - followers - barred) | owned) & self.present.in_block(block), barred }
    }
}
