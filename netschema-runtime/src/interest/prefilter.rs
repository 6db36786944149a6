//! Spares a ranking from weighing the objects whose level is beyond doubt.

use crate::base::mask::{Block, Mask};
use crate::interest::Coordinates;

/// The weights that a ranking expects its levels to end at. An object that weighs less than `floor` is taken to be out
/// of the midground unless it is in. One from `sure` to `top` is taken to be in the midground, unless it is in the
/// foreground.
#[derive(Clone, Copy, Debug)]
pub(super) struct RankPrefilter {
    pub floor: f32,
    pub sure: f32,
    pub top: f32,
}

impl RankPrefilter {
    /// Takes nothing for granted.
    pub(super) const OPEN: Self = Self { floor: 0.0, sure: f32::INFINITY, top: 0.0 };
}

/// A [`RankPrefilter`] for one viewpoint. Its bounds are on the square of an object's distance, with `near` added, over the square
/// of its priority.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mesh {
    pub from: [f32; 3],
    pub facing: Option<[f32; 3]>,
    pub near: f32,
    pub floor: f32,
    pub sure: f32,
    pub top: f32,
}

/// Half of a block, whose mask is as wide as a coordinate.
const HALF: usize = Block::SLOTS / 2;

impl Mesh {
    /// The places of a block that may weigh as much as the floor, and those that are sure to be between the other bounds.
    #[inline(never)]
    pub(super) fn sift(&self, [x, y, z]: &Coordinates, priorities: &[f32; Block::SLOTS]) -> (Mask, Mask) {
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

static BITS: [u32; HALF] = {
    let (mut bits, mut bit) = ([0; HALF], 0);
    while bit < HALF {
        bits[bit] = 1 << bit;
        bit += 1;
    }
    bits
};
