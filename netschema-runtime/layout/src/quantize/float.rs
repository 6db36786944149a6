//! Floats.

use std::f64::consts::TAU;

use super::math::{ROUNDABLE, round};
use super::quantized::not_finite;
use super::{FaultKind, Grid, Quantized};
use crate::{Bounds, FloatType, Literal, Number, Settings, Violation};

/// A float. Its codes are in the order of its values, and none stands for a NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Float {
    /// Its Rust type.
    pub ty: FloatType,
    /// The values that it keeps.
    pub precision: Precision,
    /// The code of the wire default.
    pub default: u64,
    /// Whether a value outside the range becomes the nearest end. Otherwise it is an error.
    pub clamp: bool,
    /// Whether a client may send an infinity. Only an exact float can hold one.
    pub infinite: bool,
    /// Whether it is a duration, in seconds.
    pub is_duration: bool,
}

/// The values that a float keeps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Precision {
    /// Every value, infinities and both zeros included.
    Exact,
    /// The values on a grid: `range` with `step` or `bits`.
    Ranged(Grid),
    /// The multiples of a step. Far from zero, where the type is about as coarse as the step, every finite value is
    /// kept.
    Unbounded {
        /// Steps in one unit.
        scale: f64,
    },
    /// Equal parts of a full circle, read back in `0..2π`.
    Angle {
        /// The width of a code.
        bits: u32,
    },
}

impl Float {
    /// Checks the attributes of a float.
    #[doc(hidden)]
    pub const fn new(ty: FloatType, settings: &Settings) -> Result<Self, Violation> {
        let allowed = ["range", "step", "bits", "angle", "clamp", "infinite", "default"];
        let message = "a float takes only `range`, `step`, `bits`, `angle`, `clamp`, `infinite` and `default`";
        tri!(settings.only(&allowed, message));
        let (precision, Settings { clamp, infinite, .. }) = (tri!(Precision::new(ty, settings)), *settings);
        if clamp && !matches!(precision, Precision::Ranged(_)) {
            return Err(violation!(
                Some("clamp"),
                "`clamp` has no effect without a `range`",
                help = "add one, or remove `clamp`"
            ));
        }
        if infinite && !matches!(precision, Precision::Exact) {
            let message = "only an exact float can be `infinite`, so it takes no `range`, `step`, `bits` or `angle`";
            return Err(Violation::at("infinite", message));
        }
        let float = Self { ty, precision, default: 0, clamp, infinite, is_duration: false };
        match &settings.default {
            None => Ok(Self { default: float.quantize(0.0).code, ..float }),
            Some(default) => float.with_default(default),
        }
    }

    pub(crate) const fn with_default(self, literal: &Literal) -> Result<Self, Violation> {
        let Literal::Number(number) = *literal else {
            return Err(Violation::at("default", "the default of a float must be a number"));
        };
        let default = parameter(self.ty, number);
        let is_outside = matches!(self.precision, Precision::Ranged(grid) if default < grid.min || default > grid.max);
        match self.quantize(default) {
            // A client must be able to send the default back.
            Quantized { code, fault: None } if !is_outside => {
                Ok(Self { default: code, infinite: self.infinite || default.is_infinite(), ..self })
            }
            _ => Err(Violation::at("default", "the default is outside the range")),
        }
    }

    /// Whether it has codes for infinities that a client may not send. They are its least and its greatest code.
    #[inline]
    #[doc(hidden)]
    pub const fn has_server_only_codes(&self) -> bool {
        matches!(self.precision, Precision::Exact) && !self.infinite
    }

    /// The greatest code.
    #[inline]
    pub const fn last(&self) -> u64 {
        match &self.precision {
            Precision::Exact => 2 * self.ty.ordinal(f64::INFINITY) + 1,
            Precision::Ranged(grid) => grid.last,
            Precision::Unbounded { scale } => 2 * Unbounded::new(self.ty, *scale).zero,
            Precision::Angle { bits } => (1 << *bits) - 1,
        }
    }

    /// The gap between the values that it keeps; 0 if it keeps all. The error is at most half of this, apart from the
    /// rounding of the result to the float's own type.
    pub const fn step(&self) -> f64 {
        match self.precision {
            Precision::Exact => 0.0,
            Precision::Ranged(Grid { scale, .. }) | Precision::Unbounded { scale } => 1.0 / scale,
            Precision::Angle { bits } => TAU / (1u64 << bits) as f64,
        }
    }

    /// The code of the kept value nearest to `value`.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    #[doc(hidden)]
    pub const fn quantize(&self, value: f64) -> Quantized<u64> {
        match &self.precision {
            Precision::Ranged(grid) => grid.quantize(value, self.clamp),
            Precision::Angle { bits } => quantize_angle(value, *bits),
            _ if value.is_nan() => Quantized::faulty(0, FaultKind::NotANumber),
            Precision::Unbounded { scale } => Unbounded::new(self.ty, *scale).quantize(value),
            Precision::Exact => {
                let (infinity, magnitude) = (self.ty.ordinal(f64::INFINITY), self.ty.ordinal(value.abs()));
                Quantized::sound(if value.is_sign_negative() { infinity - magnitude } else { infinity + 1 + magnitude })
            }
        }
    }

    /// The value of `code`, which is at most [`Float::last`].
    #[inline]
    #[doc(hidden)]
    pub const fn dequantize(&self, code: u64) -> f64 {
        self.ty.round(match &self.precision {
            Precision::Ranged(grid) => grid.dequantize(code),
            Precision::Angle { .. } => code as f64 * self.step(),
            Precision::Unbounded { scale } => Unbounded::new(self.ty, *scale).dequantize(code),
            Precision::Exact => {
                let infinity = self.ty.ordinal(f64::INFINITY);
                if code <= infinity { -self.ty.nth(infinity - code) } else { self.ty.nth(code - infinity - 1) }
            }
        })
    }
}

impl Precision {
    const fn new(ty: FloatType, settings: &Settings) -> Result<Self, Violation> {
        if settings.angle {
            let message = "an angle covers a whole turn, so it takes `bits` and no `range` or `step`";
            tri!(settings.only(&["angle", "bits", "clamp", "infinite", "default"], message));
            return Ok(Self::Angle { bits: tri!(settings.bits_in(1, 32, "an angle needs `bits`, from 1 to 32")) });
        }
        let grid = match (settings.range, settings.step, settings.bits) {
            ([], None, None) => return Ok(Self::Exact),
            ([], Some(step), None) => return Ok(Self::Unbounded { scale: tri!(scale(ty, step)) }),
            ([range], Some(step), None) => {
                let (min, max) = tri!(ends(ty, range));
                Grid::with_scale(ty, min, max, tri!(scale(ty, step)))
            }
            ([range], None, Some(_)) => {
                let (min, max) = tri!(ends(ty, range));
                let most = if matches!(ty, FloatType::F32) { 32 } else { 48 };
                let message = "`bits` must be from 1 to 32 for an `f32`, and to 48 for an `f64`";
                Grid::with_bits(ty, min, max, tri!(settings.bits_in(1, most, message)))
            }
            ([_, _, ..], ..) => Err(Violation::at("range", "only a vector takes a range for each axis")),
            ([_], None, None) => {
                Err(violation!(Some("range"), "a float's `range` needs a precision", help = "add `step` or `bits`"))
            }
            ([], None, Some(_)) => Err(Violation::at("bits", "a float's `bits` need a `range` to divide, or `angle`")),
            (_, Some(_), Some(_)) => {
                Err(violation!(Some("bits"), "`step` and `bits` both set the precision", help = "keep one"))
            }
        };
        Ok(Self::Ranged(tri!(grid)))
    }
}

/// A parameter as the float's own type holds it, so that it does not matter how it was spelled. `-0.0` becomes `0.0`.
const fn parameter(ty: FloatType, number: Number) -> f64 {
    ty.round(number.to_f64()) + 0.0
}

const fn ends(ty: FloatType, range: &Bounds) -> Result<(f64, f64), Violation> {
    let (min, max) = (parameter(ty, range.min), parameter(ty, range.max));
    if !(max - min).is_finite() {
        Err(violation!(
            Some("range"),
            "the range must be finite",
            help = "for a float without bounds, give `step` alone"
        ))
    } else if min > max {
        Err(violation!(Some("range"), "the range is reversed", help = "swap its ends"))
    } else if min == max {
        Err(Violation::at("range", "the ends of the range are equal, as the type holds them"))
    } else {
        Ok((min, max))
    }
}

const fn scale(ty: FloatType, step: Number) -> Result<f64, Violation> {
    let step = parameter(ty, step);
    if !(step >= 1e-30 && step <= 1e30) {
        return Err(Violation::at("step", "the step must be greater than zero: from 1e-30 to 1e30"));
    }
    // No float is exactly 0.01. Treating such a step as exactly a hundredth puts every whole number, and 7.5, on the
    // grid.
    let (scale, whole) = (1.0 / step, (1.0 / step).round());
    Ok(if (scale - whole).abs() <= whole * ty.epsilon() { whole } else { scale })
}

#[cfg_attr(not(target_family = "wasm"), inline(always))]
const fn quantize_angle(radians: f64, bits: u32) -> Quantized<u64> {
    let (scale, mask) = ((1u64 << bits) as f64 / TAU, (1 << bits) - 1);
    if (radians * scale).abs() < ROUNDABLE {
        Quantized::sound(round(radians * scale) as u64 & mask)
    } else if radians.is_finite() {
        Quantized::sound(round(radians % TAU * scale) as u64 & mask)
    } else {
        Quantized::faulty(0, not_finite(radians.is_nan()))
    }
}

/// The arithmetic of [`Precision::Unbounded`]: codes count steps up to `edge`, and the type's own values beyond it.
struct Unbounded {
    ty: FloatType,
    scale: f64,
    edge: f64,
    edge_steps: u64,
    /// The code of zero, and the distance from it to the codes of the largest finite values.
    zero: u64,
}

impl Unbounded {
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    const fn new(ty: FloatType, scale: f64) -> Self {
        let edge_steps: u64 = if matches!(ty, FloatType::F32) { 1 << 23 } else { 1 << 50 };
        let edge = ty.round(edge_steps as f64 / scale);
        Self { ty, scale, edge, edge_steps, zero: edge_steps + (ty.ordinal(f64::INFINITY) - 1 - ty.ordinal(edge)) }
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    const fn quantize(&self, value: f64) -> Quantized<u64> {
        let Quantized { code: distance, fault } = if value.abs() < self.edge {
            Quantized::sound(round(value.abs() * self.scale) as u64)
        } else if value.is_finite() {
            Quantized::sound(self.edge_steps + (self.ty.ordinal(value.abs()) - self.ty.ordinal(self.edge)))
        } else {
            Quantized::faulty(self.zero, FaultKind::Infinite)
        };
        Quantized { code: if value < 0.0 { self.zero - distance } else { self.zero + distance }, fault }
    }

    #[inline]
    const fn dequantize(&self, code: u64) -> f64 {
        let magnitude = match code.abs_diff(self.zero) {
            distance if distance < self.edge_steps => distance as f64 / self.scale,
            distance => self.ty.nth(self.ty.ordinal(self.edge) + (distance - self.edge_steps)),
        };
        if code < self.zero { -magnitude } else { magnitude }
    }
}
