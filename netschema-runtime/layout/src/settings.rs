//! The attributes that say how a value is encoded, as constants, before they are checked against its type.

use crate::text::same;
use crate::{Literal, Number};

/// The ends of a `range`, both included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The least value.
    pub min: Number,
    /// The greatest value.
    pub max: Number,
}

/// A value's encoding attributes. Each member is the attribute of the same name.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the language reference describes each")]
pub struct Settings<'a> {
    /// Empty if not given, else one for the whole value or one for each axis.
    pub range: &'a [Bounds],
    pub step: Option<Number>,
    pub bits: Option<Number>,
    pub max: Option<Number>,
    pub default: Option<Literal<'a>>,
    pub kind: Option<&'a str>,
    pub angle: bool,
    pub unit: bool,
    pub quat: bool,
    pub varint: bool,
    pub clamp: bool,
    pub infinite: bool,
    pub each: bool,
    pub key: bool,
    /// How many of a tuple's elements it takes to reach the last one that has attributes.
    pub elements: usize,
    /// A field's `default`, if it is a short list of numbers. Only a vector takes it from here. For every other type it
    /// is left to [`FieldDescriptor::with_default`](crate::FieldDescriptor::with_default).
    pub vector_default: Option<Literal<'a>>,
}

impl Settings<'_> {
    /// No attributes.
    pub const NONE: Self = Self {
        range: &[],
        step: None,
        bits: None,
        max: None,
        default: None,
        kind: None,
        angle: false,
        unit: false,
        quat: false,
        varint: false,
        clamp: false,
        infinite: false,
        each: false,
        key: false,
        elements: 0,
        vector_default: None,
    };

    /// Fails with `message` at the first attribute that is not one of `allowed`.
    pub(crate) const fn only(&self, allowed: &[&str], message: &'static str) -> Result<(), Violation> {
        let given = [
            ("range", !self.range.is_empty()),
            ("step", self.step.is_some()),
            ("bits", self.bits.is_some()),
            ("max", self.max.is_some()),
            ("default", self.default.is_some()),
            ("kind", self.kind.is_some()),
            ("angle", self.angle),
            ("unit", self.unit),
            ("quat", self.quat),
            ("varint", self.varint),
            ("clamp", self.clamp),
            ("infinite", self.infinite),
            ("each", self.each),
            ("key", self.key),
            ("elements", self.elements > 0),
        ];
        each!(&(name, is_given) in given => {
            if is_given && position(allowed, name).is_none() {
                return Err(Violation::at(name, message));
            }
        });
        Ok(())
    }

    /// The value of `bits`, which must be given and in `min..=max`.
    pub(crate) const fn bits_in(&self, min: u32, max: u32, message: &'static str) -> Result<u32, Violation> {
        let Some(bits) = self.bits else { return Err(Violation::at("bits", message)) };
        match bits.whole_in(min as i128, max as i128) {
            Some(bits) => Ok(bits as u32),
            None => Err(Violation::at("bits", message)),
        }
    }
}

/// A broken rule about values. The schema compiler reports it as a diagnostic, and a derive as a failed constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Violation {
    /// The attribute at fault, which may be a missing one; `None` if the type is at fault.
    pub attribute: Option<&'static str>,
    /// What is wrong.
    pub problem: &'static str,
    /// What to do about it, unless the problem says so already.
    pub help: Option<&'static str>,
    /// The problem and the help in one text, for where they cannot be shown apart.
    pub message: &'static str,
}

impl Violation {
    /// Whether the attribute at fault has this name.
    pub const fn blames(&self, name: &str) -> bool {
        matches!(self.attribute, Some(attribute) if same(attribute, name))
    }

    pub(crate) const fn at(attribute: &'static str, message: &'static str) -> Self {
        Self { attribute: Some(attribute), problem: message, help: None, message }
    }

    pub(crate) const fn of_type(message: &'static str) -> Self {
        Self { attribute: None, problem: message, help: None, message }
    }
}

pub(crate) const fn position(names: &[&str], name: &str) -> Option<usize> {
    let mut index = 0;
    while index < names.len() {
        if same(names[index], name) {
            return Some(index);
        }
        index += 1;
    }
    None
}
