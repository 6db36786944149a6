//! Tells an owner which of its predicted spawns an object stands for.

use crate::Tick;

/// The low bits of the tick in which an object was spawned, and its place among its owner's predicted spawns of that
/// tick. Both ends can work those out, so a game needs no id of its own in its inputs. The default is no tag.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct SpawnTag(pub u16);

impl SpawnTag {
    const PLACE_BITS: u32 = 5;
    const MAX_PLACE: u16 = (1 << Self::PLACE_BITS) - 1;

    /// The tag of a spawn that has `earlier` others before it in its tick. Spawns beyond the 31st share a place.
    pub(crate) fn new(tick: Tick, earlier: usize) -> Self {
        Self((tick.0 as u16) << Self::PLACE_BITS | (earlier + 1).min(Self::MAX_PLACE.into()) as u16)
    }

    pub(crate) fn is_none(self) -> bool {
        self.place() == 0
    }

    /// Counts from 1.
    pub(crate) fn place(self) -> u16 {
        self.0 & Self::MAX_PLACE
    }

    /// The tick of the spawn, taken to be the last that fits up to `arrived`.
    pub(crate) fn tick(self, arrived: Tick) -> Tick {
        let age = (arrived.0 as u16).wrapping_sub(self.0 >> Self::PLACE_BITS) & (u16::MAX >> Self::PLACE_BITS);
        Tick(arrived.0.saturating_sub(age.into()))
    }
}
