//! Quaternions.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

use super::Quantized;
use super::math::{normalize, rescale, signed_code, signed_value, unit_default};
use crate::{FloatType, Settings, Violation};

/// A rotation as its "smallest three": the index of the largest component, then the other three.
///
/// A quaternion and its negation are one rotation, and the one whose largest component is positive is kept.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rotation {
    /// The type of each component.
    pub ty: FloatType,
    /// The width of each of the three.
    pub bits: u32,
    /// The wire default, before it is quantized.
    pub default: [f64; 4],
}

impl Rotation {
    pub(crate) const IDENTITY: [f64; 4] = [0.0, 0.0, 0.0, 1.0];

    pub(crate) const fn new(ty: FloatType, settings: &Settings) -> Result<Self, Violation> {
        let bits = tri!(settings.bits_in(3, 32, "a quaternion's `bits` must be from 3 to 32"));
        Ok(Self { ty, bits, default: tri!(unit_default(settings.default.as_ref(), ty, 4, Self::IDENTITY)) })
    }

    /// The steps on each side of zero.
    #[inline]
    pub(crate) const fn half(&self) -> u32 {
        (1 << (self.bits - 1)) - 1
    }

    #[inline]
    fn step(&self) -> f64 {
        FRAC_1_SQRT_2 / f64::from(self.half())
    }

    /// A bound on the distance between a unit quaternion and what is kept of it, or its negation. The angle between the
    /// two rotations, in radians, is about twice that distance.
    pub fn max_error(&self) -> f64 {
        2.0 * self.step()
    }

    /// The codes of the quaternion `xyzw`, scaled to length 1.
    #[inline]
    #[doc(hidden)]
    pub fn quantize(&self, xyzw: [f64; 4]) -> Quantized<[u32; 4]> {
        match rescale(xyzw) {
            Ok(xyzw) => Quantized::sound(self.nearest(normalize(xyzw))),
            Err(fault) => Quantized::faulty([0; 4], fault),
        }
    }

    /// Rounding can make another component the largest. Each component that is nearly the largest is therefore tried,
    /// so that a value that was quantized before gets the same codes again, and snapping twice changes nothing.
    #[inline]
    fn nearest(&self, unit: [f64; 4]) -> [u32; 4] {
        let largest = (0..4).fold(0, |best, index| if unit[index].abs() > unit[best].abs() { index } else { best });
        let is_near = |xyzw: [f64; 4], index: usize, steps: f64| {
            xyzw.iter().all(|other| other.abs() < xyzw[index].abs() + steps * self.step())
        };
        let error = |codes| {
            let kept = self.dequantize(codes);
            let distance = |sign: f64| (0..4).map(|axis| unit[axis] - sign * kept[axis]).map(|d| d * d).sum::<f64>();
            distance(1.0).min(distance(-1.0))
        };
        (0..4)
            .filter(|&index| index != largest && is_near(unit, index, 5.0))
            .map(|index| self.without(unit, index))
            // What is kept must be tried again when it comes back.
            .filter(|&codes| is_near(self.dequantize(codes), codes[0] as usize, 4.0))
            .fold(self.without(unit, largest), |best, codes| if error(codes) < error(best) { codes } else { best })
    }

    #[inline]
    fn without(&self, unit: [f64; 4], dropped: usize) -> [u32; 4] {
        let scale = SQRT_2.copysign(unit[dropped]);
        let code = |slot: usize| signed_code(unit[slot + usize::from(slot >= dropped)] * scale, self.half());
        [dropped as u32, code(0), code(1), code(2)]
    }

    /// The unit quaternion of `codes`.
    #[inline]
    #[doc(hidden)]
    pub fn dequantize(&self, codes: [u32; 4]) -> [f64; 4] {
        let [a, b, c] = [1, 2, 3].map(|slot| signed_value(codes[slot], self.half()) * FRAC_1_SQRT_2);
        let dropped = (1.0 - a * a - b * b - c * c).max(0.0).sqrt();
        normalize(match codes[0] {
            0 => [dropped, a, b, c],
            1 => [a, dropped, b, c],
            2 => [a, b, dropped, c],
            _ => [a, b, c, dropped],
        })
    }
}
