//! Attributes as they were written: unknown, repeated and misplaced ones included.

use std::borrow::Cow;

use netschema_layout::{Number, Operator};
use proc_macro2::TokenStream;

use super::{Case, Name, Span, Type};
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
    /// `(a, b, …)`: a range for each axis, or the elements of a default.
    List(Vec<Value>),
    /// The default of a struct, or of a variant that has fields.
    Record {
        /// The name before the bracket.
        name: Option<Name>,
        /// A positional field is named by its index.
        fields: Vec<(Name, Value)>,
    },
    /// A default of several flags. In a derive, the parts may also be integers.
    Union(Vec<Value>),
    /// Bare names joined by `|`, or one alone. `default = Variant` is one word. In a part of a default, the
    /// variant's type may come before it.
    Words(Vec<Name>),
    Type(Type),
    /// The contents of `each(…)` or `key(…)`. Those of `elements(…)` are named by position, and are nested in turn.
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

impl Value {
    /// Whether it is a number, or an expression that may be one.
    pub(crate) fn is_number(&self) -> bool {
        matches!(self, Self::Rust(_) | Self::Arithmetic { .. })
            || matches!(self, Self::Number(number) if number.to_f64().is_finite())
    }
}

impl Attributes {
    /// What [`Self::split_default`] calls a default that may be a vector's. It is a member of the settings.
    pub(crate) const VECTOR_DEFAULT: &str = "vector_default";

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

    /// The names in `was`, as descriptors spell them.
    pub(crate) fn former_names(&self, case: Case) -> impl Iterator<Item = String> {
        self.words(Key::Was).iter().map(move |name| name.converted(case))
    }

    pub(crate) fn word(&self, key: Key) -> Option<&str> {
        self.words(key).first().map(|word| word.text.as_str())
    }

    pub fn ty(&self, key: Key) -> Option<&Type> {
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

    /// The attributes of a tuple's element.
    pub(crate) fn element(&self, index: usize) -> &Self {
        let attribute = self.nested(Key::Elements).0.iter().find(|it| it.name.text.parse() == Ok(index));
        if let Some(Attribute { value: Value::Nested(nested), .. }) = attribute { nested } else { Self::NONE }
    }

    /// Whether a field raises events, as a whole or for its elements.
    pub(crate) fn notifies(&self) -> bool {
        self.has(Key::Notify) || self.has(Key::NotifyElements)
    }

    /// How many of a tuple's elements it takes to reach the last one that has attributes.
    pub(crate) fn element_count(&self) -> usize {
        let positions = self.nested(Key::Elements).0.iter().filter_map(|it| it.name.text.parse::<u8>().ok());
        positions.max().map_or(0, |last| usize::from(last) + 1)
    }

    /// Separates a field's `default` from its other attributes, if that default has parts.
    ///
    /// Such a default belongs to the field, since the type's elements could make nothing of it. But only the type knows
    /// whether a short list of numbers is a vector, so that also stays, as [`Self::VECTOR_DEFAULT`].
    pub(crate) fn split_default(&self) -> (Cow<'_, Self>, Option<&Value>) {
        let Some(default @ Attribute { value: Value::List(_) | Value::Record { .. }, .. }) = self.get(Key::Default)
        else {
            return (Cow::Borrowed(self), None);
        };
        let mut rest = Vec::from_iter(self.0.iter().filter(|other| other.name.text != default.name.text).cloned());
        if matches!(&default.value, Value::List(all) if matches!(all.len(), 1..=4) && all.iter().all(Value::is_number))
        {
            rest.push(Attribute { name: Name::new(Self::VECTOR_DEFAULT, default.name.span), ..default.clone() });
        }
        (Cow::Owned(Self(rest)), Some(&default.value))
    }

    pub(crate) fn vector_default(&self) -> Option<&Attribute> {
        self.0.iter().find(|attribute| attribute.name.text == Self::VECTOR_DEFAULT)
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
