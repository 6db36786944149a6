//! Writes the numbers that were moving between the two baselines, as their errors from an extrapolation.
//!
//! No bits say which prefix code a number has. Both ends pick it from the errors before it in the row and from how far
//! the number is predicted to travel, so the sender has nothing to search.

use super::baseline::Baseline;
use super::number::SMALL_RANGE;
use super::pending::PendingBits;
use super::prefix::{CODES, FULL, Grid, MovingCodes, PrefixCode, SIZES};
use super::residual::{Domain, Prediction, Residual};
use super::rotation::{MAX_INDEX, PredictedRotation};
use super::unrolled::{Narrow, NumberGroup, differ, each_index};
use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::value::format::Motion;

/// A velocity is extrapolated over at most this many times the ticks that it was measured over. It is part of the
/// wire format.
const MAX_EXTRAPOLATION: u32 = 64;
/// The fractional bits of [`Extrapolation::ratio`]. They decide the rounding, and so are part of the wire format.
const FRACTION_BITS: u32 = 16;

/// What follows from the ages of the baselines alone. All rows whose baselines have the same ages can share it.
#[derive(Clone, Copy)]
pub(super) struct Extrapolation {
    codes: &'static MovingCodes,
    /// `ahead / span` in fixed point, or 0 if no velocity is known.
    ratio: u32,
    /// The size of a likely error.
    drift: u32,
}

impl Extrapolation {
    /// Takes the ticks that a [`Baseline`] has under the same names.
    #[inline]
    pub(super) fn new(ahead: u32, span: u32) -> Self {
        debug_assert!(u64::from(ahead.max(span)) <= Baseline::MAX_TICKS, "baselines {ahead} and {span} ticks apart");
        let ratio = if (1..=MAX_EXTRAPOLATION * span).contains(&ahead) { (ahead << FRACTION_BITS) / span } else { 0 };
        // A steady acceleration leaves an error in proportion to this.
        let drift = ahead * (ahead + span) / 2;
        Self { codes: CODES.moving(ahead > span), ratio, drift: Residual::of(drift.into()).size }
    }
}

/// Writes or reads the moving groups of one row, in order.
#[derive(Clone, Copy)]
pub(super) struct Predictor<'a> {
    newer: &'a [u32],
    /// The same as `newer` if no velocity is known.
    older: &'a [u32],
    codes: &'static MovingCodes,
    ratio: u32,
    /// The size of the largest error in the previous group. Before the first group it is the size of a likely error.
    seen: u32,
    /// Whether a group has been written or read.
    has_begun: bool,
}

impl<'a> Predictor<'a> {
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn new(base: &Baseline<'a>, Extrapolation { codes, ratio, drift }: Extrapolation) -> Self {
        let newer = base.newer.lanes;
        let older = &(if ratio == 0 { newer } else { base.older })[..newer.len()];
        Self { newer, older, codes, ratio, seen: drift, has_begun: false }
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn has_begun(&self) -> bool {
        self.has_begun
    }

    /// Whether a group has a velocity, and so is written by the predictor.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn is_moving<const N: usize>(&self, lanes: impl NumberGroup<N>) -> bool {
        // The first number of a rotation is an index, which says nothing about the range of the others.
        let Domain { max, motion } = lanes.domain(usize::from(lanes.as_rotation().is_some()));
        motion != Motion::Label && max >= SMALL_RANGE && differ(lanes.load(self.newer), lanes.load(self.older))
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn write<const N: usize>(&mut self, out: &mut PendingBits<'_>, lanes: impl NumberGroup<N>, now: &[u32]) {
        if let Some(lanes) = lanes.as_rotation() {
            self.seen = self.rotation(lanes).write(out.flush(), lanes.load(now));
        } else {
            let values = lanes.load(now);
            each_index!(N, |index| {
                let (prediction, code) = self.predict(lanes, index);
                self.note_error(index, prediction.write(out, code, values[index]));
            });
        }
        self.has_begun = true;
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn read<const N: usize>(
        &mut self,
        input: &mut BitReader<'_>,
        lanes: impl NumberGroup<N>,
        row: &mut [u32],
    ) -> Result<(), Malformed> {
        if let Some(lanes) = lanes.as_rotation() {
            let values;
            (values, self.seen) = self.rotation(lanes).read(input)?;
            lanes.store(values, row);
        } else {
            let mut values = [0; N];
            each_index!(N, |index| {
                let (prediction, code) = self.predict(lanes, index);
                let size;
                (values[index], size) = prediction.read(input, code)?;
                self.note_error(index, size);
            });
            lanes.store(values, row);
        }
        self.has_begun = true;
        Ok(())
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn predict<const N: usize>(&self, lanes: impl NumberGroup<N>, index: usize) -> (Prediction, &'static PrefixCode) {
        let (domain, last) = (lanes.domain(index), lanes.load(self.newer)[index]);
        let step = domain.difference(last, lanes.load(self.older)[index]);
        let travel = step.wrapping_mul(self.ratio.into()).wrapping_add(1 << (FRACTION_BITS - 1)) >> FRACTION_BITS;
        let grid = match index {
            0 if self.has_begun => &self.codes.first,
            0 => &self.codes.leading,
            1 => &self.codes.second,
            _ => &self.codes.later,
        };
        let code = grid.code(self.seen, Residual::of(travel).size);
        (Prediction { domain, last, guess: last.wrapping_add_signed(travel) }, code)
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn note_error(&mut self, index: usize, size: u32) {
        self.seen = if index == 0 { size } else { self.seen.max(size) };
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn rotation(&self, lanes: Narrow<'_, 4>) -> RotationCoder {
        let (last, domain) = (lanes.load(self.newer), lanes.domain(1));
        let ratio = f64::from(self.ratio) / f64::from(1u32 << FRACTION_BITS);
        RotationCoder {
            predicted: PredictedRotation::new(last, lanes.load(self.older), domain.max, ratio),
            last,
            domain,
            codes: self.codes,
            grid: if self.has_begun { &self.codes.first_component } else { &self.codes.leading },
            seen: self.seen,
            has_turned: false,
        }
    }
}

/// Writes or reads one moving rotation.
///
/// The index of the largest component is nearly always the predicted one, and then only the three other components are
/// written. Otherwise they are preceded by the symbol [`FULL`] and the index.
struct RotationCoder {
    predicted: PredictedRotation,
    /// The lanes of the newer baseline.
    last: [u64; 4],
    domain: Domain,
    codes: &'static MovingCodes,
    /// The codes for the next component.
    grid: &'static Grid,
    seen: u32,
    /// Whether a component has moved yet. Those that rest, as two do for an upright object, say nothing about the errors
    /// of the others.
    has_turned: bool,
}

impl RotationCoder {
    /// Returns the size of the largest error.
    #[inline(never)]
    fn write(mut self, out: &mut BitWriter, [largest, values @ ..]: [u64; 4]) -> u32 {
        let (prediction, code, _) = self.predict(self.predicted.largest(), 0);
        // A first component that is itself written in full would be mistaken for the announcement of an index.
        if largest != self.predicted.largest() as u64 || prediction.error(values[0]).size >= SIZES {
            let word = code.word(FULL);
            out.put(word.bits.into(), word.len.into());
            out.put_bounded(largest, MAX_INDEX);
        }
        let mut out = PendingBits::new(out);
        for (slot, value) in values.into_iter().enumerate() {
            let (prediction, code, travel) = self.predict(largest as usize, slot);
            self.note_error(travel, prediction.write(&mut out, code, value));
        }
        out.flush();
        self.seen
    }

    /// Returns the lanes, and the size of the largest error.
    #[inline(never)]
    fn read(mut self, input: &mut BitReader<'_>) -> Result<([u64; 4], u32), Malformed> {
        let mut largest = self.predicted.largest();
        let (_, code, _) = self.predict(largest, 0);
        if let Some(found) = code.find(input.peek()).filter(|found| u32::from(found.symbol) == FULL) {
            input.skip(found.len.into())?;
            largest = input.get_bounded(MAX_INDEX)? as usize;
        }
        let mut lanes = [largest as u64; 4];
        for (slot, value) in lanes[1..].iter_mut().enumerate() {
            let (prediction, code, travel) = self.predict(largest, slot);
            let size;
            (*value, size) = prediction.read(input, code)?;
            self.note_error(travel, size);
        }
        Ok((lanes, self.seen))
    }

    /// Also returns the size of the component's predicted travel.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn predict(&self, largest: usize, slot: usize) -> (Prediction, &'static PrefixCode, u32) {
        let (guess, travel) = self.predicted.component(largest, slot);
        let travel = Residual::of(travel).size;
        (
            Prediction { domain: self.domain, last: self.last[1 + slot], guess },
            self.grid.code(self.seen, travel),
            travel,
        )
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn note_error(&mut self, travel: u32, size: u32) {
        if self.has_turned {
            self.seen = self.seen.max(size);
        } else if travel > 0 || size > 0 {
            (self.seen, self.has_turned) = (size, true);
        }
        self.grid = if self.has_turned { &self.codes.next_component } else { &self.codes.first_component };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limits_of_the_wire_format_stay() {
        assert_eq!((MAX_EXTRAPOLATION, FRACTION_BITS), (64, 16));
    }
}
