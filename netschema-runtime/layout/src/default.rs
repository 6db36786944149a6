//! The defaults of fields that have parts: arrays, lists, tuples, structs and variants.
//!
//! A constant cannot copy a type's descriptor to change the defaults inside it. A field therefore keeps its
//! [`Literal`], and whoever needs the default walks the literal and the layout side by side.

use crate::constructors::STRUCT_DEFAULT;
use crate::fingerprint::Hasher;
use crate::text::same;
use crate::{Content, FieldDescriptor, Layout, Leaf, Literal, Variant, Violation};

impl<'a> FieldDescriptor<'a> {
    /// Gives a field a default that has parts.
    #[doc(hidden)]
    pub const fn with_default(field: Result<Self, Violation>, literal: &'a Literal<'a>) -> Result<Self, Violation> {
        let field = tri!(field);
        tri!(digest(Hasher::new(), &field.layout, literal));
        Ok(match field.layout {
            Layout::Leaf(leaf) => Self { layout: Layout::Leaf(tri!(leaf.with_default(literal))), ..field },
            _ => Self { default: Some(literal), ..field },
        })
    }
}

impl Literal<'_> {
    /// The default of each element of an array of `element`, or `None` if this is itself the default of every one.
    ///
    /// `[0, 1, 0]` is one vector in an array of vectors, and three elements in an array of numbers. How deeply the
    /// brackets nest tells which.
    #[doc(hidden)]
    pub const fn elements(&self, element: &Layout) -> Option<&[Self]> {
        match *self {
            Self::List(elements) if self.rank() > rank(element) => Some(elements),
            _ => None,
        }
    }

    /// The tag of the variant that it names.
    #[doc(hidden)]
    pub const fn tag(&self, variants: &[Variant]) -> Option<usize> {
        let (Self::Variant(name) | Self::Record { name, .. }) = *self else { return None };
        let mut tag = 0;
        each!(variant in variants => {
            if same(variant.name, name) {
                return Some(tag);
            }
            tag += 1;
        });
        None
    }

    /// How many brackets open before its first value.
    const fn rank(&self) -> u32 {
        match *self {
            Self::List([first, ..]) => 1 + first.rank(),
            Self::List([]) => 1,
            _ => 0,
        }
    }
}

/// How many brackets open before the first value in a default of `layout` that is written out in full.
const fn rank(layout: &Layout) -> u32 {
    match layout {
        Layout::Leaf(Leaf::Vector(_) | Leaf::Direction(_) | Leaf::Rotation(_)) => 1,
        Layout::Option { inner, .. } => rank(inner),
        Layout::Array { element, .. } | Layout::List { element, .. } => 1 + rank(element),
        Layout::Struct(tuple) if let (true, [first, ..]) = (tuple.is_tuple(), tuple.fields()) => {
            1 + rank(&first.layout)
        }
        _ => 0,
    }
}

impl Hasher {
    /// Takes in a field's default, if it has one that its layout does not hold.
    pub(crate) const fn default_of(self, field: &FieldDescriptor) -> Self {
        match field.default {
            Some(literal) if let Ok(hasher) = digest(self.text("default"), &field.layout, literal) => hasher,
            _ => self,
        }
    }
}

/// Checks that `literal` is a value of `layout`, and hashes that value rather than its spelling.
const fn digest(hasher: Hasher, layout: &Layout, literal: &Literal) -> Result<Hasher, Violation> {
    let problem = match (*layout, *literal) {
        (Layout::Leaf(leaf), _) => return digest_leaf(hasher, &leaf, literal),
        (Layout::Bytes { content: Content::String | Content::Token, max, .. }, Literal::Text(text))
            if text.len() <= max as usize =>
        {
            return Ok(hasher.text(text));
        }
        (Layout::Bytes { content: Content::String | Content::Token, .. }, _) => {
            "the default must be a string of at most `max` bytes"
        }
        (Layout::Bytes { .. }, _) => "a value with `with` or `serde` has the default that its serializer gives",
        (Layout::Option { inner, .. }, _) => return digest(hasher, inner, literal),
        (Layout::Array { element, len, .. }, _) => match literal.elements(element) {
            None => return digest(hasher, element, literal),
            Some(elements) if elements.len() == len as usize => return digest_all(hasher, element, elements),
            Some(_) => "the default of an array needs a value for each element, or one value for all",
        },
        (Layout::List { element, max }, Literal::List(elements)) if elements.len() <= max as usize => {
            return digest_all(hasher, element, elements);
        }
        (Layout::List { .. }, _) => "the default of a list is at most `max` values in brackets",
        (Layout::Map { .. }, _) => "a map or a set is always empty by default",
        (Layout::Struct(tuple), _) if tuple.is_tuple() => match *literal {
            Literal::List(elements) if elements.len() == tuple.fields().len() => {
                return digest_fields(hasher, tuple.fields(), literal);
            }
            _ => "the default of a tuple needs a value for each element",
        },
        (Layout::Struct(descriptor), Literal::Record { .. }) => {
            return digest_fields(hasher, descriptor.fields(), literal);
        }
        (Layout::Struct(_), _) => return Err(STRUCT_DEFAULT),
        (Layout::Enum { variants, .. }, _) => match literal.tag(variants) {
            Some(tag) => return digest_fields(hasher.word(tag as u64), variants[tag].fields, literal),
            None => "the default must name one of the enum's variants",
        },
    };
    Err(Violation::at("default", problem))
}

const fn digest_all(hasher: Hasher, element: &Layout, elements: &[Literal]) -> Result<Hasher, Violation> {
    let mut hasher = hasher.word(elements.len() as u64);
    each!(literal in elements => {
        hasher = tri!(digest(hasher, element, literal));
    });
    Ok(hasher)
}

const fn digest_fields(mut hasher: Hasher, fields: &[FieldDescriptor], literal: &Literal) -> Result<Hasher, Violation> {
    let (mut index, mut found) = (0, 0);
    each!(field in fields => {
        if let Some(value) = literal.field(index, field.name) {
            hasher = tri!(digest(hasher.word(index as u64), &field.layout, value));
            found += 1;
        }
        index += 1;
    });
    if matches!(literal, Literal::Record { fields: given, .. } if given.len() != found) {
        return Err(Violation::at("default", "the default names a field twice, or one that the type does not send"));
    }
    Ok(hasher.word(found as u64))
}

const fn digest_leaf(mut hasher: Hasher, leaf: &Leaf, literal: &Literal) -> Result<Hasher, Violation> {
    let given = tri!(leaf.with_default(literal));
    let mut index = 0;
    each!(axis in given.axes() => {
        // A client must be able to send the default back.
        if axis.infinite && !leaf.axes()[index].infinite {
            return Err(Violation::at("default", "the default is infinite in a place that lacks `infinite`"));
        }
        (hasher, index) = (hasher.word(axis.default), index + 1);
    });
    let components = match given {
        Leaf::Bool { default } => return Ok(hasher.word(default as u64)),
        Leaf::Int(int) => return Ok(hasher.word(int.quantize(int.default).code)),
        Leaf::Flags(flags) => return Ok(hasher.word(flags.default)),
        Leaf::Direction(direction) => direction.default,
        Leaf::Rotation(rotation) => rotation.default,
        _ => return Ok(hasher),
    };
    each!(component in components => {
        hasher = hasher.word(component.to_bits());
    });
    Ok(hasher)
}
