//! Keeps an owner's writes from undoing a change of the server's that the owner has yet to hear of.

use crate::Tick;
use crate::value::format::{GroupKind, Motion, RowFormat};
use crate::value::view::Reach;

/// Why the server has set aside what an owner wrote to a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Correction {
    /// The object has had another owner, or none, and is back. An owner that reconnects is told this too.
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
/// It lies in two lanes beside the state, so the owner gets it together with the corrected value. Each write names the
/// epoch that the owner knew, and counts only if that is the current one. No client sees a tick before the tick is
/// over, so one epoch for each tick is enough, and no epoch is ever repeated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct WriteEpoch(pub u64);

impl WriteEpoch {
    const CAUSES: [Correction; 4] =
        [Correction::Reassigned, Correction::Overwritten, Correction::Refused, Correction::Amended];
    const CAUSE_BITS: u32 = 2;
    pub(crate) const LANES: usize = 2;

    /// Appends the group of a write epoch, which belongs to no field, and returns its first lane.
    pub(super) fn append_to(row: &mut RowFormat) -> usize {
        let kind = GroupKind::Wide { max: u64::MAX, motion: Motion::Label };
        row.push(kind, &[0; Self::LANES], u16::MAX, Reach::OWNER)
    }

    pub(super) fn new(tick: Tick, cause: Correction) -> Self {
        Self(tick.0 << Self::CAUSE_BITS | cause as u64)
    }

    pub(super) fn read(lanes: &[u32]) -> Self {
        Self(u64::from(lanes[0]) | u64::from(lanes[1]) << 32)
    }

    pub(super) fn write(self, lanes: &mut [u32]) {
        lanes[..Self::LANES].copy_from_slice(&[self.0 as u32, (self.0 >> 32) as u32]);
    }

    pub(crate) fn tick(self) -> Tick {
        Tick(self.0 >> Self::CAUSE_BITS)
    }

    pub(crate) fn cause(self) -> Correction {
        Self::CAUSES[(self.0 % (1 << Self::CAUSE_BITS)) as usize]
    }
}
