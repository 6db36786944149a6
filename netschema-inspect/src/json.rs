//! Values as JSON.

use netschema_runtime::reflect::{Record, Value};
use serde_json::{Value as Json, json};

use crate::names;

pub(crate) fn of(value: &Value) -> Json {
    match value {
        Value::Bool(flag) => json!(flag),
        Value::Int(int) => json!(int),
        Value::Float(float) => number(*float),
        Value::Char(letter) => json!(letter),
        Value::Duration(duration) => number(duration.as_secs_f64()),
        Value::Flags(names) => json!(names),
        Value::Text(text) => json!(text),
        Value::Opaque(bytes) => json!(bytes),
        Value::Ref(id) => json!((!id.is_none()).then(|| names::id(*id))),
        Value::Client(client) => json!(client.to_bits()),
        Value::Tick(tick) => json!(tick.0),
        Value::Option(option) => option.as_deref().map_or(Json::Null, of),
        Value::List(elements) | Value::Set(elements) | Value::Tuple(elements) => elements.iter().map(of).collect(),
        Value::Map(entries) => entries.iter().map(|(key, value)| json!([of(key), of(value)])).collect(),
        Value::Struct(record) => fields(record),
        Value::Variant(record) if record.fields.is_empty() => json!(record.name),
        Value::Variant(record) => json!({ record.name: fields(record) }),
        other => json!(other.to_string()),
    }
}

fn fields(record: &Record) -> Json {
    record.fields.iter().map(|(name, value)| (*name, of(value))).collect()
}

/// A float as a number. JSON has no infinity, so that is a string.
///
/// A value does not say whether it was an `f32`. One that would need all the digits of an `f64` is given those of an `f32`, if
/// it is one. Any other keeps its exact digits.
pub(crate) fn number(float: f64) -> Json {
    let is_short = format!("{float:.14e}").parse() == Ok(float);
    let text = if is_short { format!("{float:?}") } else { Value::Float(float).to_string() };
    text.parse().unwrap_or(Json::String(text))
}
