//! Numbers that were moving between the baselines, as errors from the line through them.
//!
//! Nothing says which prefix code a lane has. Both ends pick it from the errors before it in the row and from how far
//! the lane is predicted to travel, so the sender has nothing to search.

use super::bounded::bit_len;
use super::number::FEW;
use super::prefix::{CODES, Code, Codes, SIZES};
use super::residual::{Known, difference, error_size};
use super::{Baseline, BitReader, BitWriter, Malformed};
use crate::form::{Group, GroupKind, Motion, Numbers};

/// A line is followed for at most this many times the ticks that it was measured over.
const MAX_REACH: u32 = 64;
/// The fractional bits of [`Predictor::reach`].
const POINT: u32 = 16;

/// What became of a group.
pub(super) enum Outcome {
    Written,
    Unchanged,
    /// The group had no velocity, and is yet to be written.
    Changed,
}

/// Codes the moving groups of one row, in order.
pub(super) struct Predictor<'a> {
    newer: &'a [u32],
    older: &'a [u32],
    codes: &'static Codes,
    /// `ahead / span`, or zero to take every group as still.
    reach: i64,
    /// The size of the largest error in the last group, or before the first, of a likely one.
    seen: u32,
}

/// Runs `$run` with `$lanes` as the [`Lanes`] of a group of numbers, so that its loops unroll.
macro_rules! with_lanes {
    ($group:expr, |$lanes:ident| $run:expr, else $sequence:expr) => {
        match $group.kind {
            GroupKind::Numbers(ref $lanes @ Numbers { count: 1, .. }) => {
                let $lanes = Narrow::<1>($lanes);
                $run
            }
            GroupKind::Numbers(ref $lanes @ Numbers { count: 2, .. }) => {
                let $lanes = Narrow::<2>($lanes);
                $run
            }
            GroupKind::Numbers(ref $lanes @ Numbers { count: 3, .. }) => {
                let $lanes = Narrow::<3>($lanes);
                $run
            }
            GroupKind::Numbers(ref $lanes) => {
                let $lanes = Narrow::<4>($lanes);
                $run
            }
            GroupKind::Wide { max, motion } => {
                let $lanes = Wide { max, motion };
                $run
            }
            GroupKind::Sequence(_) => $sequence,
        }
    };
}

impl<'a> Predictor<'a> {
    #[inline]
    pub(super) fn new(base: &Baseline<'a>) -> Self {
        let Baseline { ahead, span, .. } = *base;
        let reach = if span > 0 && ahead <= MAX_REACH * span { (ahead << POINT) / span } else { 0 };
        // A steady acceleration leaves an error in proportion to this.
        let drift = ahead * (ahead + span) / 2;
        Self {
            newer: base.newer.lanes,
            older: base.older,
            codes: &CODES,
            reach: reach.into(),
            seen: bit_len(drift.into()),
        }
    }

    pub(super) fn is_moving(&self, group: &Group) -> bool {
        with_lanes!(group, |lanes| self.baselines(lanes, group.offset as usize).1.is_some(), else false)
    }

    /// Writes the group if it is moving. Returns `None` for a sequence.
    #[inline(always)]
    pub(super) fn write(&mut self, out: &mut BitWriter, group: &Group, now: &[u32]) -> Option<Outcome> {
        with_lanes!(group, |lanes| Some(self.write_lanes(out, lanes, group.offset as usize, now)), else None)
    }

    /// Reads the group if it is moving, and returns whether it is.
    #[inline(always)]
    pub(super) fn read(
        &mut self,
        input: &mut BitReader<'_>,
        group: &Group,
        row: &mut [u32],
    ) -> Result<bool, Malformed> {
        with_lanes!(group, |lanes| self.read_lanes(input, lanes, group.offset as usize, row), else Ok(false))
    }

    #[inline(always)]
    fn write_lanes<const N: usize>(
        &mut self,
        out: &mut BitWriter,
        lanes: impl Lanes<N>,
        offset: usize,
        now: &[u32],
    ) -> Outcome {
        let now = lanes.load(&now[offset..]);
        let (newer, Some(older)) = self.baselines(lanes, offset) else {
            return if differ(now, lanes.load(&self.newer[offset..])) { Outcome::Changed } else { Outcome::Unchanged };
        };
        for lane in 0..N {
            let (known, code) = self.predict(lane, lanes.max(lane), newer[lane], older[lane]);
            self.learn(lane, known.write(out, code, now[lane]));
        }
        Outcome::Written
    }

    #[inline(always)]
    fn read_lanes<const N: usize>(
        &mut self,
        input: &mut BitReader<'_>,
        lanes: impl Lanes<N>,
        offset: usize,
        row: &mut [u32],
    ) -> Result<bool, Malformed> {
        let (mut values, Some(older)) = self.baselines(lanes, offset) else { return Ok(false) };
        for lane in 0..N {
            let (known, code) = self.predict(lane, lanes.max(lane), values[lane], older[lane]);
            let (value, size) = known.read(input, code)?;
            values[lane] = value;
            self.learn(lane, size);
        }
        lanes.store(values, &mut row[offset..]);
        Ok(true)
    }

    /// The newer values, and the older ones if the group is moving.
    #[inline(always)]
    fn baselines<const N: usize>(&self, lanes: impl Lanes<N>, offset: usize) -> ([u64; N], Option<[u64; N]>) {
        let (newer, older) = (lanes.load(&self.newer[offset..]), lanes.load(&self.older[offset..]));
        let moving = differ(newer, older) && self.reach != 0 && lanes.motion() != Motion::Label && lanes.max(0) >= FEW;
        (newer, moving.then_some(older))
    }

    #[inline(always)]
    fn predict(&self, lane: usize, max: u64, newer: u64, older: u64) -> (Known, &'static Code) {
        let travel = difference(newer, older, max).wrapping_mul(self.reach).wrapping_add(1 << (POINT - 1)) >> POINT;
        let far = error_size(travel);
        let (family, seen) = match lane {
            // Another group may be on another scale altogether.
            0 => (&self.codes.first, self.seen.clamp(far.saturating_sub(7), far + 4)),
            _ => (if far == 0 { &self.codes.level } else { &self.codes.next }, self.seen),
        };
        // A lane that travels less than others erred is likely to err less.
        let expected = (seen + seen.min(far)).saturating_sub(1) / 2;
        (Known { max, last: newer, guess: newer.wrapping_add_signed(travel) }, &family[expected.min(SIZES) as usize])
    }

    #[inline(always)]
    fn learn(&mut self, lane: usize, size: u32) {
        self.seen = if lane == 0 { size } else { self.seen.max(size) };
    }
}

/// Compares without a branch for each lane.
#[inline(always)]
fn differ<const N: usize>(a: [u64; N], b: [u64; N]) -> bool {
    (0..N).fold(0, |bits, lane| bits | a[lane] ^ b[lane]) != 0
}

/// How `N` numbers lie in a row.
trait Lanes<const N: usize>: Copy {
    fn motion(self) -> Motion;
    fn max(self, index: usize) -> u64;
    fn load(self, row: &[u32]) -> [u64; N];
    fn store(self, values: [u64; N], row: &mut [u32]);
}

#[derive(Clone, Copy)]
struct Narrow<'a, const N: usize>(&'a Numbers);

impl<const N: usize> Lanes<N> for Narrow<'_, N> {
    fn motion(self) -> Motion {
        self.0.motion
    }

    fn max(self, index: usize) -> u64 {
        self.0.max[index].into()
    }

    fn load(self, row: &[u32]) -> [u64; N] {
        let row = &row[..N];
        std::array::from_fn(|lane| row[lane].into())
    }

    fn store(self, values: [u64; N], row: &mut [u32]) {
        row[..N].copy_from_slice(&values.map(|value| value as u32));
    }
}

#[derive(Clone, Copy)]
struct Wide {
    max: u64,
    motion: Motion,
}

impl Lanes<1> for Wide {
    fn motion(self) -> Motion {
        self.motion
    }

    fn max(self, _: usize) -> u64 {
        self.max
    }

    fn load(self, row: &[u32]) -> [u64; 1] {
        [super::value::join(row)]
    }

    fn store(self, [value]: [u64; 1], row: &mut [u32]) {
        row[..2].copy_from_slice(&super::value::halves(value));
    }
}
