//! The description of a type: how its values are laid out on the wire, and the rules that derive that from its
//! attributes.
//!
//! A [`Layout`] can hold a [`TypeDescriptor`], whose fields have layouts in turn, so the two are defined together.

use crate::limits::{MAX_COUNT, MAX_INLINE_ARRAY_LANES};
use crate::text::same;
use crate::{
    Audience, Authority, CodeRange, Flag, Flags, Float, FloatType, Int, IntType, Leaf, Level, Literal, Replication,
    Settings, Size, Vector, Violation,
};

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

    /// Checks a `bool`.
    #[doc(hidden)]
    pub const fn bool(settings: &Settings<'a>) -> Checked<'a> {
        tri!(settings.only(&["default"], "a `bool` takes only `default`"));
        Self::leaf(Leaf::Bool { default: false }, settings)
    }

    const fn leaf(leaf: Leaf<'a>, settings: &Settings) -> Checked<'a> {
        Ok(Self::Leaf(if let Some(default) = &settings.default { tri!(leaf.with_default(default)) } else { leaf }))
    }

    /// Checks an integer.
    #[doc(hidden)]
    pub const fn int(ty: IntType, settings: &Settings<'a>) -> Checked<'a> {
        Ok(Self::Leaf(Leaf::Int(tri!(Int::new(ty, settings)))))
    }

    /// Checks an integer that is never zero.
    #[doc(hidden)]
    pub const fn non_zero(ty: IntType, settings: &Settings<'a>) -> Checked<'a> {
        Ok(Self::Leaf(Leaf::Int(tri!(Int::non_zero(ty, settings)))))
    }

    /// Checks an integer of 128 bits, which is sent as its low and its high half.
    #[doc(hidden)]
    pub const fn halves(settings: &Settings<'a>) -> Checked<'a> {
        tri!(settings.only(&[], "an integer of 128 bits is always sent whole, and takes no encoding attribute"));
        Self::array(const { &Layout::int(IntType::U64, &Settings::NONE) }, 2, None, settings)
    }

    /// Checks a character.
    #[doc(hidden)]
    pub const fn char(settings: &Settings<'a>) -> Checked<'a> {
        Ok(Self::Leaf(Leaf::Int(tri!(Int::char(settings)))))
    }

    /// Checks a float.
    #[doc(hidden)]
    pub const fn float(ty: FloatType, settings: &Settings<'a>) -> Checked<'a> {
        Ok(Self::Leaf(Leaf::Float(tri!(Float::new(ty, settings)))))
    }

    /// Checks a reference.
    #[doc(hidden)]
    pub const fn reference(settings: &Settings<'a>) -> Checked<'a> {
        tri!(
            settings.only(&["kind"], "a reference takes no encoding attribute but the `kind` of object that it names")
        );
        Ok(Self::Leaf(Leaf::Ref { kind: settings.kind }))
    }

    /// Checks a client or a tick.
    #[doc(hidden)]
    pub const fn id(leaf: Leaf<'a>, settings: &Settings<'a>) -> Checked<'a> {
        tri!(settings.only(&[], "a client or a tick takes no encoding attribute"));
        Ok(Self::Leaf(leaf))
    }

    /// Checks a string or a token.
    #[doc(hidden)]
    pub const fn text(content: Content, settings: &Settings<'a>) -> Checked<'a> {
        tri!(settings.only(&["max", "default"], "a string or a token takes only `max` and `default`"));
        let max = tri!(max(settings, "a string or a token needs `max`, its greatest length in bytes"));
        match settings.default {
            None => Ok(Self::Bytes { content, max, default: "" }),
            Some(Literal::Text(default)) if default.len() <= max as usize => Ok(Self::Bytes { content, max, default }),
            Some(_) => Err(Violation::at("default", "the default must be a string of at most `max` bytes")),
        }
    }

    /// Checks a value with `serde`.
    #[doc(hidden)]
    pub const fn serde(settings: &Settings<'a>) -> Checked<'a> {
        tri!(settings.only(&["max", "infinite"], "`serde` takes only `max` and `infinite`"));
        let max = tri!(max(settings, "`serde` needs `max`, the most bytes that the value takes as MessagePack"));
        Ok(Self::Bytes { content: Content::MessagePack { infinite: settings.infinite }, max, default: "" })
    }

    /// Checks a value with `with`, whose serializer writes at most `max_bits`.
    #[doc(hidden)]
    pub const fn custom(max_bits: u32, version: u32, settings: &Settings<'a>) -> Checked<'a> {
        tri!(settings.only(&[], "`with` decides the whole encoding, so it takes no other encoding attribute"));
        Self::Bytes { content: Content::Custom { version }, max: max_bits.div_ceil(8), default: "" }.checked()
    }

    /// Checks an option. A `default` of its own makes the default `Some`.
    #[doc(hidden)]
    pub const fn option(inner: &'a Checked<'a>, settings: &Settings<'a>) -> Checked<'a> {
        let is_some = settings.default.is_some() || settings.vector_default.is_some();
        Self::Option { inner: tri!(part(inner)), is_some }.checked()
    }

    /// Checks an array. `float` is the type of its elements, if they are floats.
    #[doc(hidden)]
    pub const fn array(
        element: &'a Checked<'a>,
        len: u64,
        float: Option<FloatType>,
        settings: &Settings<'a>,
    ) -> Checked<'a> {
        let is_vector = matches!(len, 1..=4);
        if let (Some(ty), true, false) = (float, is_vector, settings.each && !settings.quat) {
            return Ok(Self::Leaf(tri!(Leaf::floats(ty, len as usize, settings))));
        }
        let element = tri!(part(element));
        if let (Self::Leaf(Leaf::Float(axis @ Float { is_duration: false, .. })), true) = (element, is_vector) {
            return Ok(Self::Leaf(Leaf::Vector(Vector::uniform(*axis, len as usize))));
        }
        Self::plain_array(element, len)
    }

    /// Checks an array that is not a vector.
    pub(crate) const fn plain_array(element: &'a Self, len: u64) -> Checked<'a> {
        if len > MAX_COUNT as u64 {
            return Err(Violation::of_type("an array may have at most 4,194,304 elements"));
        }
        let is_inline = len <= MAX_INLINE_ARRAY_LANES && len * element.size().lanes <= MAX_INLINE_ARRAY_LANES;
        Self::Array { element, len: len as u32, is_inline }.checked()
    }

    /// Checks a list.
    #[doc(hidden)]
    pub const fn list(element: &'a Checked<'a>, settings: &Settings<'a>) -> Checked<'a> {
        tri!(settings.only(&["max", "each"], "a list takes only `max` and `each(…)`, which describes its elements"));
        let max = tri!(max(settings, "a list needs `max`, its greatest length"));
        Self::List { element: tri!(part(element)), max }.checked()
    }

    /// Checks a map.
    #[doc(hidden)]
    pub const fn map(key: &'a Checked<'a>, value: &'a Checked<'a>, settings: &Settings<'a>) -> Checked<'a> {
        tri!(settings.only(&["max", "key", "each"], "a map takes only `max`, `key(…)` and `each(…)`"));
        let max = tri!(max(settings, "a map needs `max`, its greatest number of entries"));
        Self::Map { key: tri!(part(key)), value: tri!(part(value)), max }.checked()
    }

    /// Checks a set.
    #[doc(hidden)]
    pub const fn set(element: &'a Checked<'a>, settings: &Settings<'a>) -> Checked<'a> {
        const UNIT: &TypeDescriptor = &match TypeDescriptor::tuple(&[]) {
            Ok(unit) => unit,
            Err(_) => unreachable!(),
        };
        tri!(settings.only(&["max", "each"], "a set takes only `max` and `each(…)`, which describes its elements"));
        let max = tri!(max(settings, "a set needs `max`, its greatest number of elements"));
        Self::Map { key: tri!(part(element)), value: &Layout::Struct(UNIT), max }.checked()
    }

    /// Checks a type of Rust's own whose `len` parts get their attributes by position: a tuple or a `Result`.
    #[doc(hidden)]
    pub const fn positional(
        descriptor: &'a Result<TypeDescriptor<'a>, Violation>,
        len: usize,
        settings: &Settings<'a>,
    ) -> Checked<'a> {
        tri!(settings.only(&["elements"], "this type takes no encoding attribute of its own; give it to an element"));
        match descriptor {
            _ if settings.elements > len => Err(Violation::at("elements", "the type has no element at this position")),
            Ok(descriptor) => Ok(descriptor.layout()),
            Err(violation) => Err(*violation),
        }
    }

    /// Checks a struct, an enum or a set of flags that is used inside another type.
    #[doc(hidden)]
    pub const fn nested(descriptor: &'a TypeDescriptor<'a>, settings: &Settings<'a>) -> Checked<'a> {
        if descriptor.is_only_a_state {
            return Err(Violation::of_type(
                "this type cannot be nested: it uses `audience`, `level`, `authority`, `rate`, `singleton`, \
                 `conditional`, `once`, `notify` or `pulse`, which belong to a whole state or input",
            ));
        }
        if let Self::Leaf(flags) = descriptor.layout() {
            tri!(settings.only(&["default"], "a set of flags takes only `default`"));
            return Self::leaf(flags, settings);
        }
        let Body::Enum { variants, .. } = descriptor.body else {
            if settings.default.is_some() {
                return Err(STRUCT_DEFAULT);
            }
            tri!(settings.only(&[], "a struct is encoded as its own fields say, and takes no encoding attribute"));
            return Ok(descriptor.layout());
        };
        tri!(settings.only(&["default"], "an enum takes only `default`"));
        match settings.default {
            None => return Ok(descriptor.layout()),
            Some(Literal::Variant(name)) => {
                let mut default = 0;
                each!(variant in variants => {
                    if same(variant.name, name) {
                        return Ok(Self::Enum { descriptor, variants, default });
                    }
                    default += 1;
                });
            }
            Some(_) => {}
        }
        Err(Violation::at("default", "the default must name one of the enum's variants"))
    }

    pub(crate) const fn checked(self) -> Checked<'a> {
        tri!(self.size().checked());
        Ok(self)
    }
}

pub(crate) const STRUCT_DEFAULT: Violation = violation!(
    Some("default"),
    "the default of a struct gives its fields, and belongs on a field of that type",
    help = "write it like `{ x: 1, y: 2 }`, or like `Health(5)` if the fields have no names"
);

/// Borrows the layout of an element, or passes on the rule that it breaks.
const fn part<'a>(checked: &'a Checked<'a>) -> Result<&'a Layout<'a>, Violation> {
    match checked {
        Ok(layout) => Ok(layout),
        Err(violation) => Err(*violation),
    }
}

const fn max(settings: &Settings, if_missing: &'static str) -> Result<u32, Violation> {
    let Some(max) = settings.max else { return Err(Violation::at("max", if_missing)) };
    match max.whole_in(1, MAX_COUNT as i128) {
        Some(max) => Ok(max as u32),
        None => Err(Violation::at("max", "`max` must be a whole number from 1 to 4,194,304")),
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
