//! Numbers that were moving between the baselines, as errors from the line through them.
//!
//! No bits say which prefix code a number has. Both ends pick it from the errors before it in the row and from how far
//! the number is predicted to travel, so the sender has nothing to search.

use super::Baseline;
use super::lanes::{Lanes, differ};
use super::number::FEW;
use super::prefix::{CODES, Code, Codes};
use super::residual::{Domain, Known, Split};
use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::value::form::Motion;

/// A line is followed for at most this many times the ticks that it was measured over.
const MAX_REACH: u32 = 64;
/// The fractional bits of [`Predictor::reach`].
const POINT: u32 = 16;

/// Codes the moving groups of one row, in order.
pub(super) struct Predictor<'a> {
    newer: &'a [u32],
    /// The same as `newer` if no velocity is known.
    older: &'a [u32],
    codes: &'static Codes,
    /// `ahead / span`.
    reach: i64,
    /// The size of the largest error in the last group or, before the first, of a likely one.
    seen: u32,
}

impl<'a> Predictor<'a> {
    #[inline(always)]
    pub(super) fn new(base: &Baseline<'a>) -> Self {
        let Baseline { ahead, span, .. } = *base;
        let newer = base.newer.lanes;
        let (older, reach) = if (1..=MAX_REACH * span).contains(&ahead) {
            (&base.older[..newer.len()], (ahead << POINT) / span)
        } else {
            (newer, 0)
        };
        // A steady acceleration leaves an error in proportion to this.
        let drift = ahead * (ahead + span) / 2;
        Self { newer, older, codes: &CODES, reach: reach.into(), seen: Split::of(drift.into()).size }
    }

    /// Whether a group has a velocity, and so belongs to this code.
    #[inline(always)]
    pub(super) fn is_moving<const N: usize>(&self, lanes: impl Lanes<N>) -> bool {
        let Domain { max, motion } = lanes.domain(0);
        differ(lanes.load(self.newer), lanes.load(self.older)) && motion != Motion::Label && max >= FEW
    }

    #[inline(always)]
    pub(super) fn write<const N: usize>(&mut self, out: &mut BitWriter, lanes: impl Lanes<N>, now: &[u32]) {
        for (index, value) in lanes.load(now).into_iter().enumerate() {
            let (known, code) = self.predict(lanes, index);
            self.learn(index, known.write(out, code, value));
        }
    }

    #[inline(always)]
    pub(super) fn read<const N: usize>(
        &mut self,
        input: &mut BitReader<'_>,
        lanes: impl Lanes<N>,
        row: &mut [u32],
    ) -> Result<(), Malformed> {
        let mut values = [0; N];
        for (index, value) in values.iter_mut().enumerate() {
            let (known, code) = self.predict(lanes, index);
            let size;
            (*value, size) = known.read(input, code)?;
            self.learn(index, size);
        }
        lanes.store(values, row);
        Ok(())
    }

    #[inline(always)]
    fn predict<const N: usize>(&self, lanes: impl Lanes<N>, index: usize) -> (Known, &'static Code) {
        let (domain, last) = (lanes.domain(index), lanes.load(self.newer)[index]);
        let step = domain.difference(last, lanes.load(self.older)[index]);
        let travel = step.wrapping_mul(self.reach).wrapping_add(1 << (POINT - 1)) >> POINT;
        let far = Split::of(travel).size;
        let code = if index == 0 { self.codes.first(self.seen, far) } else { self.codes.next(self.seen, far) };
        (Known { domain, last, guess: last.wrapping_add_signed(travel) }, code)
    }

    #[inline(always)]
    fn learn(&mut self, index: usize, size: u32) {
        self.seen = if index == 0 { size } else { self.seen.max(size) };
    }
}
