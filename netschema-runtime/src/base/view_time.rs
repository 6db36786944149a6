//! A moment between two ticks.

use std::fmt;

use crate::Tick;

/// The moment of the server's world that a client was looking at: a tick, and a fraction of the way to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ViewTime {
    pub(crate) tick: Tick,
    /// The fraction, in 256ths of a tick.
    pub(crate) part: u8,
}

impl ViewTime {
    /// The moment at `fraction` of the way from `tick` to the next tick. The fraction, from 0 up to 1, is rounded down
    /// to a multiple of 1/256.
    pub fn new(tick: Tick, fraction: f32) -> Self {
        Self { tick, part: (fraction * 256.0) as u8 }
    }

    /// The moment at a number of ticks, or at tick 0 if that number is negative.
    pub(crate) fn at(ticks: f64) -> Self {
        Self { tick: Tick(ticks as u64), part: (ticks.fract() * 256.0) as u8 }
    }

    /// This moment as a number of ticks.
    pub fn as_ticks(self) -> f64 {
        self.tick.0 as f64 + f64::from(self.fraction())
    }

    /// The last tick at or before this moment.
    pub const fn tick(self) -> Tick {
        self.tick
    }

    /// How far this moment is from its tick to the next: at least 0, and less than 1.
    pub fn fraction(self) -> f32 {
        f32::from(self.part) / 256.0
    }
}

impl From<Tick> for ViewTime {
    fn from(tick: Tick) -> Self {
        Self { tick, part: 0 }
    }
}

impl fmt::Display for ViewTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} + {:.3}", self.tick, self.fraction())
    }
}
