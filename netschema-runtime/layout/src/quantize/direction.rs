//! Vectors of length 1.

use super::Quantized;
use super::math::{normalize, rescale, round, signed_code, signed_value, unit_default};
use crate::{FloatType, Settings, Violation};

/// A unit vector, projected onto the surface where its components' magnitudes sum to 1. The axes are exact.
///
/// In two dimensions the code is one distance around that diamond. In three it is a point of the octahedron, with the
/// lower half folded outwards. In four it is three components and the sign of the last.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Direction {
    /// The type of each component.
    pub ty: FloatType,
    /// The number of components: 2, 3 or 4.
    pub len: usize,
    /// The width of each code but the sign.
    pub bits: u32,
    /// The wire default, before it is quantized.
    pub default: [f64; 4],
}

impl Direction {
    pub(crate) const fn new(ty: FloatType, len: usize, settings: &Settings) -> Result<Self, Violation> {
        tri!(settings.only(&["unit", "bits", "default"], "a `unit` vector takes only `bits` and `default`"));
        if len < 2 {
            return Err(Violation::at("unit", "`unit` is for vectors of 2, 3 or 4 floats"));
        }
        let bits = tri!(settings.bits_in(2, 32, "a `unit` vector needs `bits`, from 2 to 32"));
        Ok(Self {
            ty,
            len,
            bits,
            default: tri!(unit_default(settings.default.as_ref(), ty, len, [1.0, 0.0, 0.0, 0.0])),
        })
    }

    /// The steps on each side of zero.
    #[inline]
    pub(crate) const fn half(&self) -> u32 {
        (1 << (self.bits - 1)) - 1
    }

    /// A bound on the distance between a unit vector and what is kept of it.
    pub fn max_error(&self) -> f64 {
        let error = match self.len {
            2 => 4.0 / (1u64 << self.bits) as f64,
            3 => 2.2 / f64::from(self.half()),
            _ => 3.5 / f64::from(self.half()),
        };
        error.min(2.0)
    }

    /// The codes of the direction of `vector`, whose unused components are 0.
    #[inline]
    #[doc(hidden)]
    pub fn quantize(&self, vector: [f64; 4]) -> Quantized<[u32; 4]> {
        match rescale(vector) {
            Ok(vector) => Quantized::sound(self.project(vector)),
            Err(fault) => Quantized::faulty([0; 4], fault),
        }
    }

    #[inline]
    fn project(&self, vector: [f64; 4]) -> [u32; 4] {
        let sum: f64 = vector.iter().map(|component| component.abs()).sum();
        let [x, y, z, w] = vector.map(|component| component / sum);
        let code = |value| signed_code(value, self.half());
        match self.len {
            2 => {
                let quarters = if y < 0.0 { 3.0 + x } else { 1.0 - x };
                [round(quarters * self.quarter()) as u32 & (u32::MAX >> (32 - self.bits)), 0, 0, 0]
            }
            3 => {
                let (x, y) = if z < 0.0 { fold(x, y) } else { (x, y) };
                [code(x), code(y), 0, 0]
            }
            _ => {
                let [x, y, z] = self.within_surface([x, y, z]);
                [x, y, z, u32::from(w < 0.0)]
            }
        }
    }

    /// Three roundings can add up to a step beyond the surface. The one that went farthest is then taken back, so that
    /// what is kept quantizes to itself.
    fn within_surface(&self, point: [f64; 3]) -> [u32; 3] {
        let half = self.half();
        let mut codes = point.map(|value| signed_code(value, half));
        if codes.iter().map(|code| u64::from(code.abs_diff(half))).sum::<u64>() > half.into() {
            let excess = |axis: usize| signed_value(codes[axis], half).abs() - point[axis].abs();
            let axis = (0..3).fold(0, |farthest, axis| if excess(axis) > excess(farthest) { axis } else { farthest });
            codes[axis] = if codes[axis] > half { codes[axis] - 1 } else { codes[axis] + 1 };
        }
        codes
    }

    /// The unit vector of `codes`.
    #[inline]
    #[doc(hidden)]
    pub fn dequantize(&self, codes: [u32; 4]) -> [f64; 4] {
        let value = |axis: usize| signed_value(codes[axis], self.half());
        let vector = match self.len {
            2 => {
                let quarters = f64::from(codes[0]) / self.quarter();
                let x = (quarters - 2.0).abs() - 1.0;
                [x, (1.0 - x.abs()).copysign(2.0 - quarters), 0.0, 0.0]
            }
            3 => {
                let (x, y) = (value(0), value(1));
                let z = 1.0 - x.abs() - y.abs();
                let (x, y) = if z < 0.0 { fold(x, y) } else { (x, y) };
                [x, y, z, 0.0]
            }
            _ => {
                let (x, y, z) = (value(0), value(1), value(2));
                let w = (1.0 - x.abs() - y.abs() - z.abs()).max(0.0);
                [x, y, z, if codes[3] == 0 { w } else { -w }]
            }
        };
        // Adding zero turns -0.0 into 0.0.
        normalize(vector).map(|component| component + 0.0)
    }

    /// The codes along one side of the diamond.
    #[inline]
    fn quarter(&self) -> f64 {
        f64::from(1u32 << (self.bits - 2))
    }
}

/// Reflects a point in the nearest side of the diamond.
#[inline]
fn fold(x: f64, y: f64) -> (f64, f64) {
    ((1.0 - y.abs()).copysign(x + 0.0), (1.0 - x.abs()).copysign(y + 0.0))
}
