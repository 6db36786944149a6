//! The values of `default` attributes.

use std::fmt;

use crate::Number;
use crate::text::same;

/// The value of a `default` attribute, or a part of it. The type that it is for decides what it means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal<'a> {
    /// `true` or `false`.
    Bool(bool),
    /// A number, a duration in seconds, or a character's code point.
    Number(Number),
    /// A string.
    Text(&'a str),
    /// The name of an enum's variant, or of a flag.
    Variant(&'a str),
    /// Several flags.
    Union(&'a [Literal<'a>]),
    /// The elements of a vector, an array, a list or a tuple.
    List(&'a [Literal<'a>]),
    /// A struct, or a variant that has fields.
    Record {
        /// The variant's name. It has no meaning for a struct.
        name: &'a str,
        /// The fields that are given, by name or position. The others keep their own defaults.
        fields: &'a [(&'a str, Literal<'a>)],
    },
}

impl<'a> Literal<'a> {
    /// The value of `a | b | …`, where only rustc knows whether those are integers or flags.
    #[doc(hidden)]
    pub const fn any_of(parts: &'a [Self]) -> Self {
        let mut bits = 0;
        each!(part in parts => {
            let Self::Number(Number::Int(int)) = part else { return Self::Union(parts) };
            bits |= *int;
        });
        Self::Number(Number::Int(bits))
    }

    /// What it gives for the field at `index` of a struct, a variant or a tuple, which is called `name`.
    #[doc(hidden)]
    pub const fn field(&self, index: usize, name: &str) -> Option<&'a Self> {
        match *self {
            Self::List(elements) if index < elements.len() => return Some(&elements[index]),
            Self::Record { fields, .. } => {
                each!((given, value) in fields => {
                    if same(given, name) {
                        return Some(value);
                    }
                });
            }
            _ => {}
        }
        None
    }
}

/// Prints it as a schema spells it.
impl fmt::Display for Literal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let join = |parts: &[Self], separator| Vec::from_iter(parts.iter().map(Self::to_string)).join(separator);
        match *self {
            Self::Bool(flag) => write!(f, "{flag}"),
            Self::Number(Number::Int(int)) => write!(f, "{int}"),
            Self::Number(Number::Float(float)) => write!(f, "{float}"),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Variant(name) => f.write_str(name),
            Self::Union(parts) => f.write_str(&join(parts, " | ")),
            Self::List(elements) => write!(f, "[{}]", join(elements, ", ")),
            Self::Record { name, fields } => {
                let fields = Vec::from_iter(fields.iter().map(|(name, value)| format!("{name}: {value}")));
                f.write_str(format!("{name} {{ {} }}", fields.join(", ")).trim_start())
            }
        }
    }
}
