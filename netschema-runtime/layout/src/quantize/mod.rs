//! Numbers to integers and back.
//!
//! Only operations that IEEE 754 defines exactly are used, so every platform gets the same integers.

mod direction;
mod float;
mod grid;
mod int;
mod rotation;

pub use direction::Direction;
pub use float::{Float, Precision};
pub use grid::Grid;
pub use int::Int;
pub use rotation::Rotation;

use crate::{FloatType, Literal, Settings, Violation};

/// Why a number does not fit its field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FaultKind {
    /// It is more than half a step outside its range, and the field has no `clamp`.
    OutOfRange,
    /// It is a NaN.
    NotANumber,
    /// It is infinite, and the field keeps only finite values.
    Infinite,
    /// It is a direction or a rotation of length 0.
    ZeroLength,
}

/// A quantized value, and what was wrong with the original.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quantized<T> {
    /// The integers. For a number outside its range they are those of the nearest end, and after any other fault they
    /// have no meaning.
    pub code: T,
    /// What was wrong, if anything.
    pub fault: Option<FaultKind>,
}

impl<T> Quantized<T> {
    #[inline]
    const fn sound(code: T) -> Self {
        Self { code, fault: None }
    }

    const fn faulty(code: T, fault: FaultKind) -> Self {
        Self { code, fault: Some(fault) }
    }

    /// The end of a range, for a number that lies beyond it.
    const fn beyond(end: T, clamp: bool) -> Self {
        Self { code: end, fault: if clamp { None } else { Some(FaultKind::OutOfRange) } }
    }
}

const fn not_finite(is_nan: bool) -> FaultKind {
    if is_nan { FaultKind::NotANumber } else { FaultKind::Infinite }
}

/// [`round`] is right for numbers of smaller magnitude than this.
const ROUNDABLE: f64 = (1u64 << 51) as f64;

/// The nearest integer, ties to even, without a call to libm: the sum has no bits left for a fraction.
#[inline]
const fn round(value: f64) -> i64 {
    const SHIFT: f64 = 3.0 * ROUNDABLE;
    (value + SHIFT).to_bits() as i64 - SHIFT.to_bits() as i64
}

/// The code of `value`, in `-1.0..=1.0`, on a scale with `half` steps on each side of zero.
#[inline]
fn signed_code(value: f64, half: u32) -> u32 {
    let half = i64::from(half);
    (round(value * half as f64).clamp(-half, half) + half) as u32
}

/// The inverse of [`signed_code`].
#[inline]
fn signed_value(code: u32, half: u32) -> f64 {
    (f64::from(code) - f64::from(half)) / f64::from(half)
}

/// What keeps `vector` from being scaled to length 1, and otherwise the vector scaled so that its largest component is
/// ±1, which keeps sums of squares from overflowing.
#[inline]
fn rescale(vector: [f64; 4]) -> Result<[f64; 4], FaultKind> {
    if !vector.iter().all(|component| component.is_finite()) {
        return Err(not_finite(vector.iter().any(|component| component.is_nan())));
    }
    match vector.iter().fold(0.0, |largest, component| component.abs().max(largest)) {
        0.0 => Err(FaultKind::ZeroLength),
        largest => Ok(vector.map(|component| component / largest)),
    }
}

#[inline]
fn normalize(vector: [f64; 4]) -> [f64; 4] {
    let length = vector.iter().map(|component| component * component).sum::<f64>().sqrt();
    vector.map(|component| component / length)
}

/// The `default` of a direction or a rotation with `len` components.
pub(crate) const fn unit_default(
    settings: &Settings,
    ty: FloatType,
    len: usize,
    otherwise: [f64; 4],
) -> Result<[f64; 4], Violation> {
    let wrong = Violation::at("default", "the default needs a number for each component, and a length of 1");
    let components = match settings.default {
        None => return Ok(otherwise),
        Some(Literal::Vector(components)) if components.len() == len => components,
        Some(_) => return Err(wrong),
    };
    let (mut default, mut squares, mut axis) = ([0.0; 4], 0.0, 0);
    while axis < len {
        default[axis] = ty.round(components[axis].to_f64());
        squares += default[axis] * default[axis];
        axis += 1;
    }
    if (squares - 1.0).abs() < 0.05 { Ok(default) } else { Err(wrong) }
}
