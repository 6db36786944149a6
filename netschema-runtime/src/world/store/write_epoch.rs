//! What keeps an owner's writes from undoing something that it has yet to hear of.

use std::sync::Arc;

use super::write::make_room;
use super::{Store, Version};
use crate::protocol::StateId;
use crate::value::form::{Group, GroupKind, Motion};
use crate::value::view::Reach;
use crate::{ClientId, NetId, Tick};

/// Why the server has set aside what an owner wrote to a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Correction {
    /// The object has had another owner, or none, and is back.
    Reassigned,
    /// The game on the server wrote the state.
    Overwritten,
    /// A write was refused, and the state is as it was before that.
    Refused,
    /// The validator put another value in the place of a write.
    Amended,
}

/// When and why the server last overruled a state with `authority = owner`.
///
/// It lies in two lanes beside the state, so the owner gets it together with the corrected value. A write counts only
/// if it was made behind the current write epoch. No client sees a tick before it is over, so one write epoch a tick is enough,
/// and none is ever repeated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct WriteEpoch(pub u64);

impl WriteEpoch {
    const CAUSES: [Correction; 4] =
        [Correction::Reassigned, Correction::Overwritten, Correction::Refused, Correction::Amended];
    const CAUSE_BITS: u32 = 2;
    pub(crate) const LANES: usize = 2;

    /// The group of a write epoch whose first lane is `offset`. It belongs to no field.
    pub(super) fn group(offset: usize) -> Group {
        let kind = GroupKind::Wide { max: u64::MAX, motion: Motion::Label };
        Group { offset: offset as u32, field: u16::MAX, reach: Reach::OWNER, kind }
    }

    pub(crate) fn tick(self) -> Tick {
        Tick(self.0 >> Self::CAUSE_BITS)
    }

    pub(crate) fn cause(self) -> Correction {
        Self::CAUSES[(self.0 % (1 << Self::CAUSE_BITS)) as usize]
    }
}

impl Version<'_> {
    /// The write epoch of one of its states, if `client` may write that.
    pub(crate) fn write_epoch_for(&self, state: StateId, client: ClientId) -> Option<WriteEpoch> {
        let lanes = &self.row.lanes[self.shape.member(state)?.write_epoch?..];
        let write_epoch = WriteEpoch(u64::from(lanes[0]) | u64::from(lanes[1]) << 32);
        // A client that is not sent the write epoch reads 0.
        (self.header.owner == client && write_epoch.0 != 0).then_some(write_epoch)
    }
}

impl Store {
    /// Voids the writes to a state that its owner has made, or will make before it hears of this tick, and has
    /// the owner sent the state as it is now. Says whether the state has an owner that writes it.
    pub(crate) fn overrule(&mut self, id: NetId, state: StateId, cause: Correction) -> bool {
        let Some(object) = &mut self.objects[id.slot.index()] else { return false };
        let newest = object.newest();
        let shape = Arc::clone(newest.shape);
        let member = newest.header.owner.some().and(shape.member(state));
        let Some((member, lane)) = member.and_then(|member| Some((member, member.write_epoch?))) else { return false };
        let write_epoch = self.tick.0 << WriteEpoch::CAUSE_BITS | cause as u64;
        make_room(object, self.tick, &self.blocks[id.slot.block().index()]);
        let row = object.amend(self.tick);
        row[lane..][..WriteEpoch::LANES].copy_from_slice(&[write_epoch as u32, (write_epoch >> 32) as u32]);
        member.owners_copy.iter().for_each(|copy| copy.update(row));
        self.changes.mark(id.slot, Reach::OWNER);
        true
    }

    /// Write epochs every state of an object whose owner has just changed.
    pub(super) fn hand_over(&mut self, id: NetId) {
        if self.tables.owned.is_empty() {
            return;
        }
        self.handovers.push(id);
        for index in 0..self.tables.owned.len() {
            self.overrule(id, self.tables.owned[index], Correction::Reassigned);
        }
    }
}
