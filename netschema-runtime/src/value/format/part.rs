//! Walks a layout as a flat series of parts, in the order of its lanes.

use crate::value::layout::{Content, Float, Int, IntType, Layout, Leaf};
use crate::value::rules::Settings;

/// A part of a layout whose lanes are not divided further.
pub(crate) enum Part<'a> {
    Leaf(&'a Leaf),
    /// The lane that says whether an option is `Some`, or which variant an enum is.
    Tag {
        max: u32,
        default: u32,
    },
    Sequence(SequenceLayout),
}

/// A list, a map, a string or a long array, described in one way for the code that treats them all alike.
pub(crate) struct SequenceLayout {
    /// The layout of a map's keys.
    pub key: Option<&'static Layout>,
    pub element: &'static Layout,
    /// The fewest elements. The default has this many, unless it is text.
    pub min: u32,
    pub max: u32,
    /// What the elements mean, if they are the bytes of a string or of a serialized value.
    pub content: Option<Content>,
    pub default_text: &'static str,
}

const BYTE: &Layout = &match Int::new(IntType::U8, &Settings::NONE) {
    Ok(byte) => Layout::Leaf(Leaf::Int(byte)),
    Err(_) => unreachable!(),
};

impl SequenceLayout {
    /// The sequence that `layout` describes, or `None` if its values have a fixed size in the row.
    pub(crate) fn of(layout: &Layout) -> Option<Self> {
        let list = |element, max| Self { key: None, element, min: 0, max, content: None, default_text: "" };
        Some(match *layout {
            Layout::Bytes { content, max, default } => {
                Self { content: Some(content), default_text: default, ..list(BYTE, max) }
            }
            Layout::Array { element, len, is_inline: false } => Self { min: len, ..list(element, len) },
            Layout::List { element, max } => list(element, max),
            Layout::Map { key, value, max } => Self { key: Some(key), ..list(value, max) },
            _ => return None,
        })
    }

    /// The layouts that make up one element: the key, if there is one, and the value.
    pub(crate) fn element_layouts(&self) -> impl Iterator<Item = &'static Layout> + use<> {
        self.key.into_iter().chain([self.element])
    }
}

/// Calls `visit` with each part of `layout`, those of every variant included.
pub(crate) fn each_part(layout: &Layout, visit: &mut impl FnMut(Part<'_>)) {
    match *layout {
        Layout::Leaf(ref leaf) => visit(Part::Leaf(leaf)),
        Layout::Option { inner, is_some } => {
            visit(Part::Tag { max: 1, default: is_some.into() });
            each_part(inner, visit);
        }
        Layout::Array { element, len, is_inline: true } => (0..len).for_each(|_| each_part(element, visit)),
        Layout::Struct(descriptor) => descriptor.fields().iter().for_each(|field| each_part(&field.layout, visit)),
        Layout::Enum { variants, default, .. } => {
            visit(Part::Tag { max: variants.len() as u32 - 1, default });
            variants.iter().flat_map(|variant| variant.fields).for_each(|field| each_part(&field.layout, visit));
        }
        _ => SequenceLayout::of(layout).into_iter().for_each(|sequence| visit(Part::Sequence(sequence))),
    }
}

impl Part<'_> {
    /// How many of `words` this part takes. `words` starts with the part, and has its sequences inline.
    pub(crate) fn inline_len(&self, words: &[u32]) -> usize {
        match self {
            Self::Leaf(leaf) => leaf.code_ranges().map(|range| 1 + usize::from(range.is_wide())).sum(),
            Self::Tag { .. } => 1,
            Self::Sequence(_) => 1 + words.first().map_or(0, |&len| len as usize),
        }
    }
}

/// How many of `words` a value of `layout` takes. `words` starts with the value, and has its sequences inline.
pub(crate) fn inline_len(layout: &Layout, words: &[u32]) -> usize {
    let mut total = 0;
    each_part(layout, &mut |part| total += part.inline_len(words.get(total..).unwrap_or_default()));
    total
}

/// Whether a value of `layout` can hold a float that a client may not send, although its lanes are within their bounds.
pub(crate) fn needs_finite_check(layout: &Layout) -> bool {
    let mut is_needed = false;
    each_part(layout, &mut |part| {
        is_needed |= match part {
            Part::Leaf(leaf) => leaf.axes().iter().any(Float::has_server_only_codes),
            Part::Tag { .. } => false,
            Part::Sequence(sequence) => {
                matches!(sequence.content, Some(Content::MessagePack { .. }))
                    || sequence.element_layouts().any(needs_finite_check)
            }
        };
    });
    is_needed
}
