//! Arithmetic on constants. It is exact on integers, and never wraps or truncates.

use crate::model::{Number, Value};
use crate::schema::syntax::Operator;

/// `left operator right`. The error is a message.
pub(super) fn apply(left: Number, operator: Operator, right: Number) -> Result<Number, &'static str> {
    const OVERFLOW: &str = "the result is too large";
    if matches!(operator, Operator::Divide | Operator::Remainder) && right.to_f64() == 0.0 {
        return Err("this divides by zero");
    }
    if let (Number::Int(left), Number::Int(right)) = (left, right) {
        let exact = match operator {
            Operator::Add => left.checked_add(right),
            Operator::Subtract => left.checked_sub(right),
            Operator::Multiply => left.checked_mul(right),
            // Whoever writes `step = 1 / 64` does not mean zero.
            Operator::Divide if left.checked_rem(right).ok_or(OVERFLOW)? != 0 => {
                return Ok(Number::Float(left as f64 / right as f64));
            }
            Operator::Divide => left.checked_div(right),
            Operator::Remainder => left.checked_rem(right),
            Operator::ShiftLeft => {
                let places = u32::try_from(right).map_err(|_| "a shift is by 0 to 126 places")?;
                2_i128.checked_pow(places).and_then(|factor| left.checked_mul(factor))
            }
        };
        return exact.map(Number::Int).ok_or(OVERFLOW);
    }
    let (left, right) = (left.to_f64(), right.to_f64());
    let result = match operator {
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply => left * right,
        Operator::Divide => left / right,
        Operator::Remainder => left % right,
        Operator::ShiftLeft => return Err("only integers can be shifted"),
    };
    if result.is_finite() { Ok(Number::Float(result)) } else { Err(OVERFLOW) }
}

/// `value` as the model holds it, where `2.0` is the whole number 2.
pub(super) fn canonical(value: Value) -> Value {
    match value {
        Value::Number(Number::Float(float)) => Value::Number(Number::from_casts(float as i128, float)),
        Value::Range(min, max) => Value::Range(canonical(*min).into(), canonical(*max).into()),
        Value::List(values) => Value::List(values.into_iter().map(canonical).collect()),
        value => value,
    }
}
