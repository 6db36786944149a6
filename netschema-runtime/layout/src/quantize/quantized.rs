//! The result of quantizing.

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
    pub(super) const fn sound(code: T) -> Self {
        Self { code, fault: None }
    }

    pub(super) const fn faulty(code: T, fault: FaultKind) -> Self {
        Self { code, fault: Some(fault) }
    }

    /// The end of a range, for a number that lies beyond it.
    pub(super) const fn beyond(end: T, clamp: bool) -> Self {
        Self { code: end, fault: if clamp { None } else { Some(FaultKind::OutOfRange) } }
    }
}

pub(super) const fn not_finite(is_nan: bool) -> FaultKind {
    if is_nan { FaultKind::NotANumber } else { FaultKind::Infinite }
}
