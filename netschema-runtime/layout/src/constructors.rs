//! Derives a layout from a type and its attributes, or names the rule that the attributes break.

use crate::layout::{Body, Checked, Content, Layout, TypeDescriptor};
use crate::limits::{MAX_COUNT, MAX_INLINE_ARRAY_LANES};
use crate::text::same;
use crate::{Float, FloatType, Int, IntType, Leaf, Literal, Settings, Vector, Violation};

impl<'a> Layout<'a> {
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
