//! When objects that are not updated on every tick have their turn.
//!
//! Turns go by block, not by client, so that all clients need the same codes in the same tick, and the load is even.

use std::num::NonZero;

use crate::Tick;
use crate::base::mask::{Block, Mask};

/// The ticks from one update to the next.
pub(crate) type Period = NonZero<u32>;

/// Says whose turn it is.
pub(crate) trait Pace {
    /// The objects of `block` that may be updated in this tick, at each level.
    fn turns(&mut self, block: Block) -> [Mask; 3];

    /// The objects of `block` that have a rate of their own, and so do not keep to their level's turns.
    fn irregular(&self, block: Block) -> Mask;
}

/// How many ticks before `tick` the last turn of a block's objects with this period was.
#[inline]
fn since_turn(block: Block, period: Period, tick: Tick) -> u64 {
    tick.0.wrapping_add(block.0.into()) % NonZero::<u64>::from(period)
}

#[inline]
pub(crate) fn is_turn(block: Block, period: Period, tick: Tick) -> bool {
    since_turn(block, period, tick) == 0
}

/// The last turn up to `tick`.
#[inline]
pub(crate) fn last_turn(block: Block, period: Period, tick: Tick) -> Option<Tick> {
    tick.0.checked_sub(since_turn(block, period, tick)).map(Tick)
}
