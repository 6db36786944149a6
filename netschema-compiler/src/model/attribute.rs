//! Attributes as they were written: unknown, repeated and misplaced ones included.

use netschema_layout::{Number, Operator};
use proc_macro2::TokenStream;

use super::{Name, Span, Type};
use crate::vocabulary::Key;

/// The attributes of one item, field or variant, or those inside an `each(…)` or `key(…)`.
///
/// A front end expands an alias by moving its attributes to where they apply: among the field's own if the field's type
/// is the alias or an option of it, and else into `each(…)` or `key(…)`. A request's `reply(…)` describes its reply.
#[derive(Clone, Debug, Default)]
pub struct Attributes(pub Vec<Attribute>);

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: Name,
    pub value: Value,
    /// The name and the value together.
    pub span: Span,
}

/// An attribute's value. [`Key::takes`] says which a key expects, and so how to read a bare name.
#[derive(Clone, Debug)]
pub enum Value {
    /// No value.
    Flag,
    Bool(bool),
    Number(Number),
    Text(String),
    /// `a..=b`.
    Range(Box<Value>, Box<Value>),
    /// `(a, b, …)`: a range for each axis, or the components of a default.
    List(Vec<Value>),
    /// Bare names joined by `|`, or one alone. `default = Variant` is one word.
    Words(Vec<Name>),
    Type(Type),
    /// The contents of `each(…)` or `key(…)`.
    Nested(Attributes),
    /// A constant expression that only rustc can evaluate.
    Rust(TokenStream),
    /// Arithmetic with a [`Rust`](Self::Rust) operand somewhere in it, and the way it was written.
    Arithmetic {
        operands: Box<[Value; 2]>,
        operator: Operator,
        written: TokenStream,
    },
    /// A value that the front end has reported an error for, so that the checker adds none.
    Error,
}

impl Attributes {
    /// No attributes.
    pub(crate) const NONE: &Self = &Self(Vec::new());

    pub fn get(&self, key: Key) -> Option<&Attribute> {
        self.0.iter().find(|attribute| attribute.name.text == key.name())
    }

    pub fn has(&self, key: Key) -> bool {
        self.get(key).is_some()
    }

    pub fn value(&self, key: Key) -> Option<&Value> {
        self.get(key).map(|attribute| &attribute.value)
    }

    pub(crate) fn words(&self, key: Key) -> &[Name] {
        match self.value(key) {
            Some(Value::Words(words)) => words,
            _ => &[],
        }
    }

    pub(crate) fn word(&self, key: Key) -> Option<&str> {
        self.words(key).first().map(|word| word.text.as_str())
    }

    pub(crate) fn ty(&self, key: Key) -> Option<&Type> {
        match self.value(key) {
            Some(Value::Type(ty)) => Some(ty),
            _ => None,
        }
    }

    pub(crate) fn nested(&self, key: Key) -> &Self {
        match self.value(key) {
            Some(Value::Nested(nested)) => nested,
            _ => Self::NONE,
        }
    }

    /// Whether `each(…)` is the only encoding attribute, and so describes what an option or an array holds.
    pub(crate) fn is_only_each(&self) -> bool {
        self.has(Key::Each) && Key::ALL.iter().all(|&key| key == Key::Each || !key.is_setting() || !self.has(key))
    }

    /// The attributes of what an option or an array holds.
    pub(crate) fn wrapped(&self) -> &Self {
        if self.is_only_each() { self.nested(Key::Each) } else { self }
    }
}
