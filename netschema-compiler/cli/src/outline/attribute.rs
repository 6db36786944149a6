//! An item's attribute, which prints as a schema spells it.

use std::fmt;

use serde_json::Value;

pub(crate) struct Attribute {
    pub name: &'static str,
    /// A number, a string, or `true` for an attribute that takes no value.
    pub value: Value,
}

impl Attribute {
    pub(super) fn flag(name: &'static str) -> Self {
        Self { name, value: true.into() }
    }

    pub(super) fn word(name: &'static str, word: impl Into<String>) -> Self {
        Self { name, value: word.into().into() }
    }

    pub(super) fn number(name: &'static str, number: impl fmt::Display) -> Self {
        // Widening an `f32` would add digits that the schema did not have.
        Self { name, value: number.to_string().parse().unwrap_or_default() }
    }
}

impl fmt::Display for Attribute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.value {
            Value::Bool(_) => f.write_str(self.name),
            Value::String(word) => write!(f, "{} = {word}", self.name),
            number => write!(f, "{} = {number}", self.name),
        }
    }
}
