//! When watchers are to show what an owner wrote.

use crate::Tick;
use crate::value::format::{GroupKind, Motion, Numbers, RowFormat};
use crate::value::view::Reach;

/// The time at which a write was made, plus a delay that covers the uplink and its jitter.
///
/// Writes reach the server in uneven steps, so the ticks in which they arrive would make steady motion judder. This time
/// lies in one lane beside the state, counts fractions of a tick, and wraps. The lane is 0 after a write by the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct WriteTime(u32);

impl WriteTime {
    /// The error in the speed of a move from one tick to the next is at most one step. It is part of the wire format.
    pub(crate) const STEPS_PER_TICK: u32 = 32;

    /// The most ticks by which a write is shown later than it arrives. It bounds the history that playback needs.
    /// Both ends rely on it, so it is part of the wire format.
    pub(crate) fn max_lead(tick_rate: u32) -> u32 {
        (tick_rate / 2).max(4)
    }

    /// Appends the group of a write time, which belongs to no field.
    pub(super) fn append_to(row: &mut RowFormat, reach: Reach) {
        let numbers = Numbers { count: 1, max: [u32::MAX, 0, 0, 0], motion: Motion::Linear, is_rotation: false };
        row.push(GroupKind::Numbers(numbers), &[0], u16::MAX, reach);
    }

    pub(crate) fn at(ticks: f64) -> Self {
        Self(((ticks * f64::from(Self::STEPS_PER_TICK)).round() as u64 as u32).max(1))
    }

    pub(super) fn from_lane(lane: u32) -> Option<Self> {
        (lane != 0).then_some(Self(lane))
    }

    pub(crate) fn to_lane(time: Option<Self>) -> u32 {
        time.map_or(0, |time| time.0)
    }

    /// This time in ticks, taken to be the one that is nearest to `tick`.
    pub(crate) fn near(self, tick: Tick) -> f64 {
        let steps = self.0.wrapping_sub((tick.0 as u32).wrapping_mul(Self::STEPS_PER_TICK)).cast_signed();
        tick.0 as f64 + f64::from(steps) / f64::from(Self::STEPS_PER_TICK)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limits_of_the_wire_format_stay() {
        assert_eq!((WriteTime::STEPS_PER_TICK, WriteTime::max_lead(1), WriteTime::max_lead(60)), (32, 4, 30));
    }
}
