//! Floats in a range.

use super::math::{ROUNDABLE, round};
use super::{FaultKind, Quantized};
use crate::{FloatType, Violation};

/// The two ends of a range, and evenly spaced points between them.
///
/// The points are the multiples of the step if the range holds zero, and else are counted from its start. Where an end
/// is not itself such a point, the last gap is shorter than a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    /// The least value.
    pub min: f64,
    /// The greatest value.
    pub max: f64,
    /// Steps in one unit.
    pub scale: f64,
    /// The greatest code.
    pub last: u64,
    origin: f64,
    origin_code: u64,
    /// Values up to this one are nearest to `min`.
    low: f64,
    /// Values from this one on are nearest to `max`.
    high: f64,
}

impl Grid {
    pub(crate) const fn with_scale(ty: FloatType, min: f64, max: f64, scale: f64) -> Result<Self, Violation> {
        let origin = if min <= 0.0 && max >= 0.0 { 0.0 } else { min };
        let (below, above) = (steps(ty, origin, min, scale), steps(ty, origin, max, scale));
        let most = match ty {
            FloatType::F32 => u32::MAX as f64,
            FloatType::F64 => ROUNDABLE / 2.0,
        };
        if !scale.is_normal() || below + above > most {
            return Err(violation!(
                Some("step"),
                "the range has more steps than the type can tell apart",
                help = "use a larger step or a smaller range"
            ));
        }
        let (origin_code, last) = (below as u64, (below + above) as u64);
        let grid = Self { min, max, scale, last, origin, origin_code, low: min, high: max };
        Ok(Self { low: min.midpoint(grid.dequantize(1)), high: max.midpoint(grid.dequantize(last - 1)), ..grid })
    }

    /// The finest grid whose codes fit in `bits`.
    pub(super) const fn with_bits(ty: FloatType, min: f64, max: f64, bits: u32) -> Result<Self, Violation> {
        let steps = ((1u64 << bits) - 1) as f64;
        if min >= 0.0 || max <= 0.0 {
            return Self::with_scale(ty, min, max, steps / (max - min));
        }
        if bits == 1 {
            return Err(violation!(
                Some("bits"),
                "one bit cannot hold zero and both ends of the range",
                help = "use 2 or more"
            ));
        }
        // Zero must be a point, so each side gets a whole number of the steps.
        let share = steps * (-min / (max - min));
        let (fewer, more) = (share.floor().clamp(1.0, steps - 1.0), share.ceil().clamp(1.0, steps - 1.0));
        let scale = (fewer / -min).min((steps - fewer) / max).max((more / -min).min((steps - more) / max));
        Self::with_scale(ty, min, max, scale)
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) const fn quantize(&self, value: f64, clamp: bool) -> Quantized<u64> {
        if value > self.low && value < self.high {
            Quantized::sound(self.origin_code.wrapping_add_signed(round((value - self.origin) * self.scale)))
        } else {
            self.quantize_end(value, clamp)
        }
    }

    #[cold]
    const fn quantize_end(&self, value: f64, clamp: bool) -> Quantized<u64> {
        let code = if value <= self.low { 0 } else { self.last };
        if value.is_nan() {
            Quantized::faulty(code, FaultKind::NotANumber)
        } else if (self.min - value).max(value - self.max) * self.scale > 0.5 {
            Quantized::beyond(code, clamp)
        } else {
            Quantized::sound(code)
        }
    }

    #[inline]
    pub(super) const fn dequantize(&self, code: u64) -> f64 {
        if code == 0 {
            self.min
        } else if code >= self.last {
            self.max
        } else {
            self.origin + (code as i64 - self.origin_code as i64) as f64 / self.scale
        }
    }
}

/// The steps from `origin` to `end`. A partial step counts as one, unless it is only the parameters' rounding error.
const fn steps(ty: FloatType, origin: f64, end: f64, scale: f64) -> f64 {
    if origin == end {
        return 0.0;
    }
    let rounding = (origin.abs() + end.abs()) * scale * ty.epsilon().max(2.0 * f64::EPSILON);
    ((end - origin).abs() * scale - rounding.min(0.5)).ceil().max(1.0)
}
