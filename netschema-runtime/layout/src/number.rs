//! The numbers that attributes hold.

/// A number in an attribute.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// A whole number.
    Int(i128),
    /// Any other number.
    Float(f64),
}

impl Number {
    /// A constant of unknown type, from its casts to both `i128` and `f64`.
    #[doc(hidden)]
    pub const fn from_casts(int: i128, float: f64) -> Self {
        if int as f64 == float { Self::Int(int) } else { Self::Float(float) }
    }

    /// The nearest `f64`.
    pub const fn to_f64(self) -> f64 {
        match self {
            Self::Int(int) => int as f64,
            Self::Float(float) => float,
        }
    }

    /// The number, if it is a whole one in `min..=max`.
    pub const fn whole_in(self, min: i128, max: i128) -> Option<i128> {
        match self {
            Self::Int(int) if min <= int && int <= max => Some(int),
            _ => None,
        }
    }
}

/// The greatest end of a duration's range. It is within the 584 years that 64 bits of nanoseconds hold.
pub(crate) const MAX_SECONDS: f64 = 1e10;

/// The nanoseconds in `seconds`, if they are a whole number apart from the rounding of a float.
pub(crate) const fn nanoseconds(seconds: Number) -> Option<u64> {
    let exact = seconds.to_f64() * 1e9;
    let is_whole = (exact - exact.round()).abs() <= exact * 4.0 * f64::EPSILON;
    if is_whole && exact >= 0.0 && exact <= MAX_SECONDS * 1e9 { Some(exact.round() as u64) } else { None }
}
