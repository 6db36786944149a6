//! The description of a type: how its values are laid out on the wire.
//!
//! A [`Layout`] can hold a [`TypeDescriptor`], whose fields have layouts in turn, so the two are defined together.

use crate::{Audience, Authority, CodeRange, Flag, Flags, Leaf, Level, Literal, Replication, Size, Violation};

/// A layout, or the rule that its attributes break.
pub type Checked<'a> = Result<Layout<'a>, Violation>;

/// A type together with its encoding attributes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "layouts are constants, which cannot box")]
pub enum Layout<'a> {
    /// A number, a vector or an id.
    Leaf(Leaf<'a>),
    /// A string of bytes.
    Bytes {
        /// What the bytes mean.
        content: Content,
        /// The most bytes that there may be.
        max: u32,
        /// The wire default.
        default: &'a str,
    },
    /// A value or nothing.
    Option {
        /// The value.
        inner: &'a Layout<'a>,
        /// Whether the wire default is `Some` of the value's default. Otherwise it is `None`.
        is_some: bool,
    },
    /// A fixed number of values.
    Array {
        /// Each value.
        element: &'a Layout<'a>,
        /// The number of values.
        len: u32,
        /// Whether the values are few enough to be stored like the fields of a struct. Otherwise they are stored like a
        /// list.
        is_inline: bool,
    },
    /// Any number of values, up to a limit.
    List {
        /// Each value.
        element: &'a Layout<'a>,
        /// The most elements that there may be.
        max: u32,
    },
    /// Keys with their values, sorted by the quantized keys. A [set](Self::set_element) is a map whose values are `()`.
    Map {
        /// Each key.
        key: &'a Layout<'a>,
        /// Each value.
        value: &'a Layout<'a>,
        /// The most entries that there may be.
        max: u32,
    },
    /// A struct, or a [tuple](TypeDescriptor::is_tuple).
    Struct(&'a TypeDescriptor<'a>),
    /// An enum.
    Enum {
        /// Its type.
        descriptor: &'a TypeDescriptor<'a>,
        /// Its type's variants.
        variants: &'a [Variant<'a>],
        /// The index of the variant that is the wire default here.
        default: u32,
    },
}

/// What a string of bytes means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// UTF-8.
    String,
    /// UTF-8 that is sent to a client once, and then as an id.
    Token,
    /// What a user's serializer wrote.
    Custom {
        /// The version of its format.
        version: u32,
    },
    /// A serde type.
    MessagePack {
        /// Whether a client may send an infinity in it.
        infinite: bool,
    },
}

impl<'a> Layout<'a> {
    /// How large a value can be.
    pub const fn size(&self) -> Size {
        match *self {
            Self::Leaf(ref leaf) => leaf.size(),
            Self::Bytes { max, .. } => CodeRange::label(255).size().sequence(0, max),
            Self::Option { inner, .. } => CodeRange::label(1).size().and(inner.size().nested()),
            Self::Array { element, len, is_inline: true } => element.size().nested().times(len as u64),
            Self::Array { element, len, is_inline: false } => element.size().nested().sequence(len, len),
            Self::List { element, max } => element.size().nested().sequence(0, max),
            Self::Map { key, value, max } => key.size().and(value.size()).nested().sequence(0, max),
            Self::Struct(descriptor) | Self::Enum { descriptor, .. } => descriptor.size,
        }
    }

    /// The layout of its elements, if it is a set.
    pub const fn set_element(&self) -> Option<&'a Self> {
        match *self {
            Self::Map { key, value: Self::Struct(unit), .. } if unit.is_tuple() && unit.fields().is_empty() => {
                Some(key)
            }
            _ => None,
        }
    }

    /// Whether it holds a reference that has a kind, at any depth.
    #[doc(hidden)]
    pub const fn has_typed_ref(&self) -> bool {
        match self {
            Self::Leaf(leaf) => matches!(leaf, Leaf::Ref { kind: Some(_) }),
            Self::Bytes { .. } => false,
            Self::Option { inner: element, .. } | Self::Array { element, .. } | Self::List { element, .. } => {
                element.has_typed_ref()
            }
            Self::Map { key, value, .. } => key.has_typed_ref() || value.has_typed_ref(),
            Self::Struct(descriptor) | Self::Enum { descriptor, .. } => descriptor.has_typed_ref,
        }
    }
}

/// A struct, an enum or a set of flags: a state, an input, the arguments of a call, or a value inside one of those.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TypeDescriptor<'a> {
    /// Its name in Rust, without any generic arguments. It is empty for a tuple.
    pub name: &'a str,
    /// What it holds.
    pub body: Body<'a>,
    /// The clients that are sent it, if it is a state.
    pub audience: &'a [Audience<'a>],
    /// The farthest level that it reaches, if it is a state.
    pub level: Level,
    /// Who writes it, if it is a state.
    pub authority: Authority,
    /// The most changes a second that clients are sent, if it is a state.
    pub rate: Option<f32>,
    /// Whether it is a state of the world as a whole, and not of an object.
    pub singleton: bool,
    /// The names that it had in earlier builds.
    pub was: &'a [&'a str],
    /// Whether a build that lacks it is incompatible.
    pub required: bool,
    /// How large a value can be.
    pub size: Size,
    /// How many positions it has, counting those of the structs that it holds. Separate axes count as one together.
    pub positions: u32,
    /// Whether it has an attribute that would mean nothing inside another type.
    pub(crate) is_only_a_state: bool,
    /// Whether it holds a reference that has a kind, at any depth.
    #[doc(hidden)]
    pub has_typed_ref: bool,
}

/// What a type holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Body<'a> {
    /// Fields, in the order of their names, or of a tuple's positions.
    Struct(&'a [FieldDescriptor<'a>]),
    /// One of several sets of fields.
    Enum {
        /// The variants, in the order of their names. There is at least one.
        variants: &'a [Variant<'a>],
        /// The index of the wire default.
        default: u32,
    },
    /// Any set of these flags, which are in the order of their names. There is at least one.
    Flags(&'a [Flag<'a>]),
}

/// A variant of an enum.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Variant<'a> {
    /// Its name in Rust.
    pub name: &'a str,
    /// Its fields, in the order of their names or of a tuple's positions.
    pub fields: &'a [FieldDescriptor<'a>],
    /// What it casts to in Rust, if its enum gives any variant a value. This is not sent.
    pub discriminant: Option<i128>,
    /// The names that it had in earlier builds.
    pub was: &'a [&'a str],
    /// Whether it is read in place of the variants that only other builds have.
    pub unknown: bool,
}

impl<'a> Variant<'a> {
    /// A variant without attributes.
    #[doc(hidden)]
    pub const fn new(name: &'a str, fields: &'a [FieldDescriptor<'a>], discriminant: Option<i128>) -> Self {
        Self { name, fields, discriminant, was: &[], unknown: false }
    }
}

/// A field that is sent.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FieldDescriptor<'a> {
    /// Its name in Rust, or its position in a tuple.
    pub name: &'a str,
    /// How it is encoded.
    pub layout: Layout<'a>,
    /// Its wire default, where that overrides the defaults within its layout. A leaf holds its own.
    pub default: Option<&'a Literal<'a>>,
    /// Its other attributes.
    pub replication: Replication<'a>,
}

/// The attributes of a whole state. An input or an RPC takes only `was` and `required`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StateSettings<'a> {
    /// Its `audience`; empty if not given.
    pub audience: &'a [Audience<'a>],
    /// Its `level`.
    pub level: Option<Level>,
    /// Its `authority`.
    pub authority: Option<Authority>,
    /// Its `rate`.
    pub rate: Option<f32>,
    /// Whether it is a `singleton`.
    pub singleton: bool,
    /// Its `was`.
    pub was: &'a [&'a str],
    /// Whether it is `required`.
    pub required: bool,
}

impl StateSettings<'_> {
    /// No attributes.
    pub const NONE: Self =
        Self { audience: &[], level: None, authority: None, rate: None, singleton: false, was: &[], required: false };
}

impl<'a> TypeDescriptor<'a> {
    /// Whether it is a tuple such as `(u8, bool)` or `()`. A tuple struct is not.
    pub const fn is_tuple(&self) -> bool {
        self.name.is_empty()
    }

    /// Its fields; none unless it is a struct.
    pub const fn fields(&self) -> &'a [FieldDescriptor<'a>] {
        match self.body {
            Body::Struct(fields) => fields,
            Body::Enum { .. } | Body::Flags(_) => &[],
        }
    }

    /// The layout of a whole value.
    pub const fn layout(&'a self) -> Layout<'a> {
        match self.body {
            Body::Struct(_) => Layout::Struct(self),
            Body::Enum { variants, default } => Layout::Enum { descriptor: self, variants, default },
            Body::Flags(flags) => Layout::Leaf(Leaf::Flags(Flags { name: self.name, flags, default: 0 })),
        }
    }

    /// Who is sent one of this state's fields: the field's own audience, or else the state's.
    pub const fn audience_of(&self, field: &FieldDescriptor<'a>) -> &'a [Audience<'a>] {
        if field.replication.audience.is_empty() { self.audience } else { field.replication.audience }
    }

    /// The farthest level that one of this state's fields reaches: the field's own level, or else the state's.
    pub const fn level_of(&self, field: &FieldDescriptor) -> Level {
        if let Some(level) = field.replication.level { level } else { self.level }
    }

    /// The most changes a second of one of this state's fields: the field's own rate, or else the state's.
    pub const fn rate_of(&self, field: &FieldDescriptor) -> Option<f32> {
        if field.replication.rate.is_some() { field.replication.rate } else { self.rate }
    }
}

impl Body<'_> {
    pub(crate) const fn size(&self) -> Size {
        const fn of_fields(fields: &[FieldDescriptor]) -> Size {
            let mut size = Size::ZERO;
            each!(field in fields => {
                size = size.and(field.layout.size().nested());
            });
            size
        }
        match *self {
            Self::Struct(fields) => of_fields(fields),
            Self::Flags(flags) => Leaf::Flags(Flags { name: "", flags, default: 0 }).size(),
            Self::Enum { variants, .. } => {
                let mut size = Size { parts: variants.len() as u64, ..Size::ZERO };
                each!(variant in variants => {
                    size = size.or(of_fields(variant.fields));
                });
                CodeRange::label(variants.len() as u64 - 1).size().and(size)
            }
        }
    }
}
