//! The arithmetic that several quantizers share.

use super::quantized::{FaultKind, not_finite};
use crate::{FloatType, Literal, Violation};

/// [`round`] is right for numbers of smaller magnitude than this.
pub(super) const ROUNDABLE: f64 = (1u64 << 51) as f64;

/// The nearest integer, with ties to even. Adding a large number leaves no bits for a fraction, which saves a call to
/// libm.
#[inline]
pub(super) const fn round(value: f64) -> i64 {
    const SHIFT: f64 = 3.0 * ROUNDABLE;
    (value + SHIFT).to_bits() as i64 - SHIFT.to_bits() as i64
}

/// The code of `value`, in `-1.0..=1.0`, on a scale with `half` steps on each side of zero.
#[inline]
pub(super) fn signed_code(value: f64, half: u32) -> u32 {
    let half = i64::from(half);
    (round(value * half as f64).clamp(-half, half) + half) as u32
}

/// The inverse of [`signed_code`].
#[inline]
pub(super) fn signed_value(code: u32, half: u32) -> f64 {
    (f64::from(code) - f64::from(half)) / f64::from(half)
}

/// Scales `vector` so that its largest component is ±1, which keeps sums of squares from overflowing. It fails if the
/// vector cannot be scaled to length 1.
#[inline]
pub(super) fn rescale(vector: [f64; 4]) -> Result<[f64; 4], FaultKind> {
    if !vector.iter().all(|component| component.is_finite()) {
        return Err(not_finite(vector.iter().any(|component| component.is_nan())));
    }
    match vector.iter().fold(0.0, |largest, component| component.abs().max(largest)) {
        0.0 => Err(FaultKind::ZeroLength),
        largest => Ok(vector.map(|component| component / largest)),
    }
}

#[inline]
pub(super) fn normalize(vector: [f64; 4]) -> [f64; 4] {
    let length = vector.iter().map(|component| component * component).sum::<f64>().sqrt();
    vector.map(|component| component / length)
}

/// The `default` of a direction or a rotation with `len` components.
pub(crate) const fn unit_default(
    literal: Option<&Literal>,
    ty: FloatType,
    len: usize,
    otherwise: [f64; 4],
) -> Result<[f64; 4], Violation> {
    let wrong = Violation::at("default", "the default needs a number for each component, and a length of 1");
    let components = match literal {
        None => return Ok(otherwise),
        Some(Literal::List(components)) if components.len() == len => components,
        Some(_) => return Err(wrong),
    };
    let (mut default, mut squares, mut axis) = ([0.0; 4], 0.0, 0);
    while axis < len {
        let Literal::Number(component) = components[axis] else { return Err(wrong) };
        default[axis] = ty.round(component.to_f64());
        squares += default[axis] * default[axis];
        axis += 1;
    }
    if (squares - 1.0).abs() < 0.05 { Ok(default) } else { Err(wrong) }
}
