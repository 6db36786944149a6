//! The form in which the model holds the results of arithmetic.

use crate::model::Value;

/// `value` as the model holds it, where `2.0` is the whole number 2.
pub(super) fn canonical(value: Value) -> Value {
    match value {
        Value::Number(number) => Value::Number(number.canonical()),
        Value::Range(min, max) => Value::Range(canonical(*min).into(), canonical(*max).into()),
        Value::List(values) => Value::List(values.into_iter().map(canonical).collect()),
        value => value,
    }
}
