//! Spares a ranking from weighing the objects whose level is beyond doubt.

use super::space::Coordinates;
use crate::base::mask::{Block, Mask};

/// A guess, from the last ranking, of the weights at which the levels will end. The ranking checks the guess
/// afterwards, and starts again without one if it was wrong, so the result is always exact.
#[derive(Clone, Copy, Debug)]
pub(super) struct RankPrefilter {
    /// A lighter object that is in the background is taken to stay there.
    pub floor: f32,
    /// An object that weighs from `sure` to `top` is taken to be in the midground, unless it is in the foreground.
    pub sure: f32,
    pub top: f32,
}

impl RankPrefilter {
    /// Leaves every object in doubt.
    pub(super) const OPEN: Self = Self { floor: 0.0, sure: f32::INFINITY, top: 0.0 };
}

/// A [`RankPrefilter`] for one viewpoint, in a form that needs no square root. Its bounds are on
/// `(near + distance²) / priority²`, which falls as the weight rises.
#[derive(Clone, Copy, Debug)]
pub(super) struct DistanceBounds {
    pub from: [f32; 3],
    pub facing: Option<[f32; 3]>,
    /// The square of [`Priorities::near`](super::Priorities::near).
    pub near: f32,
    pub floor: f32,
    pub sure: f32,
    pub top: f32,
}

/// Half of a block. Its mask has 32 bits, as a coordinate does, so both fit the same vector lanes.
const HALF: usize = Block::SLOTS / 2;

impl DistanceBounds {
    /// The objects of a block that may weigh as much as `floor`, and those that surely weigh from `sure` to `top`.
    #[inline(never)]
    pub(super) fn classify(&self, [x, y, z]: &Coordinates, priorities: &[f32; Block::SLOTS]) -> (Mask, Mask) {
        let (mut reaching, mut between) = ([0; 2], [0; 2]);
        for half in 0..2 {
            // Without branches, this compiles to vector instructions.
            for (bit, alone) in BITS.iter().enumerate() {
                let place = half * HALF + bit;
                let (x, y, z) = (x[place] - self.from[0], y[place] - self.from[1], z[place] - self.from[2]);
                let remoteness = (self.near + x * x + y * y + z * z) / (priorities[place] * priorities[place]);
                let flag = |holds: bool| u32::from(holds).wrapping_neg() & alone;
                reaching[half] |= flag(remoteness <= self.floor);
                between[half] |= flag((remoteness < self.sure) & (remoteness > self.top));
            }
        }
        let join = |[low, high]: [u32; 2]| Mask(u64::from(high) << HALF | u64::from(low));
        (join(reaching), join(between))
    }
}

/// Each bit alone. A table is used because baseline x86-64 cannot shift vector lanes by different amounts.
static BITS: [u32; HALF] = {
    let (mut bits, mut bit) = ([0; HALF], 0);
    while bit < HALF {
        bits[bit] = 1 << bit;
        bit += 1;
    }
    bits
};
