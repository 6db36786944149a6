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
