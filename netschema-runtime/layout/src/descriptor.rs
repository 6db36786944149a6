//! Builds the descriptors of fields and types, and checks that their replication attributes suit their layouts.

use crate::layout::{Body, Checked, FieldDescriptor, Layout, StateSettings, TypeDescriptor};
use crate::limits::MAX_TUPLE_ELEMENTS;
use crate::position::{check_position, marked_positions};
use crate::{Audience, Authority, IntKind, Leaf, Level, Replication, Violation};

/// Clients blend each update with the one before. A value that is held back for many ticks and then changes in one
/// would therefore stand still and jump.
const RATE_WITH_INTERPOLATION: Violation = violation!(
    Some("rate"),
    "a value with `interpolate` cannot have a `rate` of its own, because it would move in jumps",
    help = "give the `rate` to the whole object, which clients allow for when they interpolate"
);

impl<'a> FieldDescriptor<'a> {
    /// Checks a field.
    #[doc(hidden)]
    pub const fn new(name: &'a str, layout: Checked<'a>, replication: Replication<'a>) -> Result<Self, Violation> {
        let field = Self { name, layout: tri!(layout), default: None, replication };
        if replication.position {
            tri!(check_position(&field));
        }
        if replication.interpolate && !is_continuous(&field.layout) {
            let message =
                "only numbers, vectors and rotations, and options, arrays and structs of them, can `interpolate`";
            return Err(Violation::at("interpolate", message));
        }
        if replication.rate.is_some() && any_interpolates(std::slice::from_ref(&field)) {
            return Err(RATE_WITH_INTERPOLATION);
        }
        Ok(field)
    }
}

impl<'a> TypeDescriptor<'a> {
    /// Checks a type.
    #[doc(hidden)]
    pub const fn new(name: &'a str, body: Body<'a>, settings: StateSettings<'a>) -> Result<Self, Violation> {
        let StateSettings { audience, level, authority, rate, singleton, was, required } = settings;
        let has_reach = !audience.is_empty() || level.is_some();
        let mut descriptor = Self {
            name,
            body,
            audience: if audience.is_empty() { &[Audience::All] } else { audience },
            level: if let Some(level) = level { level } else { Level::Background },
            authority: if let Some(authority) = authority { authority } else { Authority::Server },
            rate,
            singleton,
            was,
            required,
            size: tri!(body.size().checked()),
            positions: 0,
            is_only_a_state: has_reach || authority.is_some() || rate.is_some() || singleton,
            has_typed_ref: body.has_typed_ref(),
        };
        descriptor.positions = tri!(marked_positions(descriptor.fields()));
        each!(field in descriptor.fields() => {
            descriptor.is_only_a_state |= field.replication.belongs_to_a_state();
            if let (Layout::Struct(inner), false) = (&field.layout, field.replication.position) {
                descriptor.positions += inner.positions;
            }
        });
        if rate.is_some() && body.interpolates() {
            return Err(RATE_WITH_INTERPOLATION);
        }
        if singleton && descriptor.positions > 0 {
            return Err(Violation::at(
                "singleton",
                "a singleton is seen from everywhere, so it cannot hold a `position`",
            ));
        }
        Ok(descriptor)
    }

    /// Checks a tuple, whose fields are named by their positions.
    #[doc(hidden)]
    pub const fn tuple(fields: &'a [FieldDescriptor<'a>]) -> Result<Self, Violation> {
        if fields.len() > MAX_TUPLE_ELEMENTS {
            return Err(violation!(None, "a tuple may have at most 12 elements", help = "declare a struct"));
        }
        Self::new("", Body::Struct(fields), StateSettings::NONE)
    }

    /// Whether it is a state that has a `rate`, or that has a field with one.
    #[doc(hidden)]
    pub const fn has_rate(&self) -> bool {
        each!(field in self.fields() => {
            if field.replication.rate.is_some() {
                return true;
            }
        });
        self.rate.is_some()
    }
}

impl Layout<'_> {
    /// Whether it holds a field with `interpolate`, at any depth.
    #[doc(hidden)]
    pub const fn interpolates(&self) -> bool {
        match self {
            Self::Leaf(_) | Self::Bytes { .. } => false,
            Self::Option { inner, .. }
            | Self::Array { element: inner, .. }
            | Self::List { element: inner, .. }
            | Self::Map { value: inner, .. } => inner.interpolates(),
            Self::Struct(descriptor) | Self::Enum { descriptor, .. } => descriptor.body.interpolates(),
        }
    }
}

impl Body<'_> {
    const fn interpolates(&self) -> bool {
        match *self {
            Self::Struct(fields) => any_interpolates(fields),
            Self::Flags(_) => false,
            Self::Enum { variants, .. } => {
                each!(variant in variants => {
                    if any_interpolates(variant.fields) {
                        return true;
                    }
                });
                false
            }
        }
    }

    const fn has_typed_ref(&self) -> bool {
        match *self {
            Self::Struct(fields) => any_has_typed_ref(fields),
            Self::Flags(_) => false,
            Self::Enum { variants, .. } => {
                each!(variant in variants => {
                    if any_has_typed_ref(variant.fields) {
                        return true;
                    }
                });
                false
            }
        }
    }
}

const fn any_interpolates(fields: &[FieldDescriptor]) -> bool {
    each!(field in fields => {
        if field.replication.interpolate || field.layout.interpolates() {
            return true;
        }
    });
    false
}

const fn any_has_typed_ref(fields: &[FieldDescriptor]) -> bool {
    each!(field in fields => {
        if field.layout.has_typed_ref() {
            return true;
        }
    });
    false
}

/// Whether there are values between any two values of `layout`, so that it can be interpolated.
const fn is_continuous(layout: &Layout) -> bool {
    match layout {
        Layout::Leaf(Leaf::Int(int)) => !matches!(int.kind, IntKind::Char),
        Layout::Leaf(leaf) => {
            !matches!(leaf, Leaf::Bool { .. } | Leaf::Flags(_) | Leaf::Ref { .. } | Leaf::Client | Leaf::Tick)
        }
        Layout::Option { inner, .. } | Layout::Array { element: inner, .. } => is_continuous(inner),
        Layout::Struct(descriptor) => {
            each!(field in descriptor.fields() => {
                if !is_continuous(&field.layout) {
                    return false;
                }
            });
            true
        }
        Layout::Bytes { .. } | Layout::List { .. } | Layout::Map { .. } | Layout::Enum { .. } => false,
    }
}
