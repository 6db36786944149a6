//! The arithmetic of attributes, for schemas and derives alike. It is exact on integers, and never wraps or truncates.

use crate::{Number, Violation};

/// An operator between two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "their names say it all")]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
}

const OVERFLOW: Violation = Violation::of_type("the result is too large");

impl Number {
    /// `self operator right`.
    #[doc(hidden)]
    pub const fn apply(self, operator: Operator, right: Self) -> Result<Self, Violation> {
        if matches!(operator, Operator::Divide | Operator::Remainder) && right.to_f64() == 0.0 {
            return Err(Violation::of_type("this divides by zero"));
        }
        match (self, right) {
            (Self::Int(left), Self::Int(right)) => on_ints(left, operator, right),
            _ => on_floats(self.to_f64(), operator, right.to_f64()),
        }
    }

    /// The number as an attribute holds it, where `2.0` is the whole number 2.
    #[doc(hidden)]
    pub const fn canonical(self) -> Self {
        match self {
            Self::Float(float) => Self::from_casts(float as i128, float),
            Self::Int(_) => self,
        }
    }
}

const fn on_ints(left: i128, operator: Operator, right: i128) -> Result<Number, Violation> {
    let exact = match operator {
        Operator::Add => left.checked_add(right),
        Operator::Subtract => left.checked_sub(right),
        Operator::Multiply => left.checked_mul(right),
        // Whoever writes `step = 1 / 64` does not mean zero.
        Operator::Divide if matches!(left.checked_rem(right), Some(rest) if rest != 0) => {
            return Ok(Number::Float(left as f64 / right as f64));
        }
        Operator::Divide => left.checked_div(right),
        Operator::Remainder => left.checked_rem(right),
        Operator::ShiftLeft | Operator::ShiftRight if right < 0 || right > u32::MAX as i128 => {
            return Err(Violation::of_type("a shift is by 0 to 126 places"));
        }
        Operator::ShiftLeft => match 2_i128.checked_pow(right as u32) {
            Some(factor) => left.checked_mul(factor),
            None => None,
        },
        // As in Rust, the bits that are shifted out are dropped.
        Operator::ShiftRight => Some(left >> if right < 127 { right } else { 127 }),
        Operator::And => Some(left & right),
        Operator::Or => Some(left | right),
    };
    if let Some(exact) = exact { Ok(Number::Int(exact)) } else { Err(OVERFLOW) }
}

const fn on_floats(left: f64, operator: Operator, right: f64) -> Result<Number, Violation> {
    let result = match operator {
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply => left * right,
        Operator::Divide => left / right,
        Operator::Remainder => left % right,
        Operator::ShiftLeft | Operator::ShiftRight => return Err(Violation::of_type("only integers can be shifted")),
        Operator::And | Operator::Or => return Err(Violation::of_type("`&` and `|` take only integers")),
    };
    // A derive may write `-f32::INFINITY`.
    let is_overflow = !result.is_finite() && left.is_finite() && right.is_finite();
    if is_overflow { Err(OVERFLOW) } else { Ok(Number::Float(result)) }
}
