//! Writes the numbers that were moving between the two baselines, as their errors from a linear extrapolation.
//!
//! No bits say which prefix code a number has. Both ends pick it from the errors before it in the row and from how far
//! the number is predicted to travel, so the sender has nothing to search.

use super::baseline::Baseline;
use super::number::SMALL_RANGE;
use super::prefix::{CODES, CodeTables, PrefixCode};
use super::residual::{Domain, Prediction, Residual};
use super::unrolled::{NumberGroup, differ};
use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::value::form::Motion;

/// A velocity is extrapolated over at most this many times the ticks that it was measured over.
const MAX_EXTRAPOLATION: u32 = 64;
/// The fractional bits of [`Predictor::ratio`].
const FRACTION_BITS: u32 = 16;

/// CodeTables the moving groups of one row, in order.
pub(super) struct Predictor<'a> {
    newer: &'a [u32],
    /// The same as `newer` if no velocity is known.
    older: &'a [u32],
    codes: &'static CodeTables,
    /// `ahead / span` in fixed point. Integer arithmetic gives both ends the same prediction on any platform.
    ratio: i64,
    /// The size of the largest error in the previous group. Before the first group it is the size of a likely error.
    seen: u32,
}

impl<'a> Predictor<'a> {
    #[inline(always)]
    pub(super) fn new(base: &Baseline<'a>) -> Self {
        let Baseline { ahead, span, .. } = *base;
        debug_assert!(u64::from(ahead.max(span)) <= Baseline::MAX_TICKS, "baselines {ahead} and {span} ticks apart");
        let newer = base.newer.lanes;
        let (older, ratio) = if (1..=MAX_EXTRAPOLATION * span).contains(&ahead) {
            (&base.older[..newer.len()], (ahead << FRACTION_BITS) / span)
        } else {
            (newer, 0)
        };
        // A steady acceleration leaves an error in proportion to this.
        let drift = ahead * (ahead + span) / 2;
        Self { newer, older, codes: &CODES, ratio: ratio.into(), seen: Residual::of(drift.into()).size }
    }

    /// Whether a group has a velocity, and so is written by the predictor.
    #[inline(always)]
    pub(super) fn is_moving<const N: usize>(&self, lanes: impl NumberGroup<N>) -> bool {
        let Domain { max, motion } = lanes.domain(0);
        differ(lanes.load(self.newer), lanes.load(self.older)) && motion != Motion::Label && max >= SMALL_RANGE
    }

    #[inline(always)]
    pub(super) fn write<const N: usize>(&mut self, out: &mut BitWriter, lanes: impl NumberGroup<N>, now: &[u32]) {
        for (index, value) in lanes.load(now).into_iter().enumerate() {
            let (prediction, code) = self.predict(lanes, index);
            self.note_error(index, prediction.write(out, code, value));
        }
    }

    #[inline(always)]
    pub(super) fn read<const N: usize>(
        &mut self,
        input: &mut BitReader<'_>,
        lanes: impl NumberGroup<N>,
        row: &mut [u32],
    ) -> Result<(), Malformed> {
        let mut values = [0; N];
        for (index, value) in values.iter_mut().enumerate() {
            let (prediction, code) = self.predict(lanes, index);
            let size;
            (*value, size) = prediction.read(input, code)?;
            self.note_error(index, size);
        }
        lanes.store(values, row);
        Ok(())
    }

    #[inline(always)]
    fn predict<const N: usize>(&self, lanes: impl NumberGroup<N>, index: usize) -> (Prediction, &'static PrefixCode) {
        let (domain, last) = (lanes.domain(index), lanes.load(self.newer)[index]);
        let step = domain.difference(last, lanes.load(self.older)[index]);
        let travel = step.wrapping_mul(self.ratio).wrapping_add(1 << (FRACTION_BITS - 1)) >> FRACTION_BITS;
        let travel_size = Residual::of(travel).size;
        let code =
            if index == 0 { self.codes.first(self.seen, travel_size) } else { self.codes.next(self.seen, travel_size) };
        (Prediction { domain, last, guess: last.wrapping_add_signed(travel) }, code)
    }

    #[inline(always)]
    fn note_error(&mut self, index: usize, size: u32) {
        self.seen = if index == 0 { size } else { self.seen.max(size) };
    }
}
