//! Walks a layout as a flat series of parts, in the order of its lanes.

use crate::{Content, Int, IntType, Layout, Leaf, Settings};

/// A part of a layout whose lanes are not divided further.
pub enum Part<'a, 'm> {
    /// A number, a vector or an id.
    Leaf(&'a Leaf<'m>),
    /// The lane that says whether an option is `Some`, or which variant an enum is.
    Tag {
        /// The greatest tag.
        max: u32,
        /// The tag of the wire default.
        default: u32,
    },
    /// A value of variable size.
    Sequence(SequenceLayout<'m>),
}

/// A list, a map, a string or a long array, described in one way for the code that treats them all alike.
pub struct SequenceLayout<'m> {
    /// The layout of a map's keys.
    pub key: Option<&'m Layout<'m>>,
    /// The layout of its elements, or of a map's values.
    pub element: &'m Layout<'m>,
    /// The fewest elements. The default has this many, unless it is text.
    pub min: u32,
    /// The most elements.
    pub max: u32,
    /// What the elements mean, if they are the bytes of a string or of a serialized value.
    pub content: Option<Content>,
    /// The wire default, if it is text.
    pub default_text: &'m str,
}

const BYTE: &Layout = &match Int::new(IntType::U8, &Settings::NONE) {
    Ok(byte) => Layout::Leaf(Leaf::Int(byte)),
    Err(_) => unreachable!(),
};

impl<'m> SequenceLayout<'m> {
    /// The sequence that `layout` describes, or `None` if its values have a fixed size in the row.
    #[inline]
    pub fn of(layout: &Layout<'m>) -> Option<Self> {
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
    pub fn element_layouts(&self) -> impl Iterator<Item = &'m Layout<'m>> + use<'m> {
        self.key.into_iter().chain([self.element])
    }
}

/// Calls `visit` with each part of `layout`, those of every variant included.
pub fn each_part<'m>(layout: &Layout<'m>, visit: &mut impl FnMut(Part<'_, 'm>)) {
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

impl Part<'_, '_> {
    /// How many of `words` this part takes. `words` starts with the part, and has its sequences inline.
    #[inline]
    pub fn inline_len(&self, words: &[u32]) -> usize {
        match self {
            Self::Leaf(leaf) => leaf.code_ranges().map(|range| 1 + usize::from(range.is_wide())).sum(),
            Self::Tag { .. } => 1,
            Self::Sequence(_) => 1 + words.first().map_or(0, |&len| len as usize),
        }
    }
}

/// How many of `words` a value of `layout` takes. `words` starts with the value, and has its sequences inline.
pub fn inline_len(layout: &Layout, words: &[u32]) -> usize {
    let mut total = 0;
    each_part(layout, &mut |part| total += part.inline_len(words.get(total..).unwrap_or_default()));
    total
}

/// Takes a value of `layout` from the start of `words`, which have their sequences inline.
pub fn take<'w>(layout: &Layout, words: &mut &'w [u32]) -> &'w [u32] {
    words.split_off(..inline_len(layout, words).min(words.len())).unwrap_or_default()
}

/// The number of elements in an inline sequence, and their words.
pub fn elements(sequence: &[u32]) -> (usize, &[u32]) {
    if let [_, count, elements @ ..] = sequence { (*count as usize, elements) } else { (0, &[]) }
}

/// The codes of a leaf, given its lanes. Those past [`Leaf::width`] are 0.
pub fn codes_of(leaf: &Leaf, lanes: &[u32]) -> [u64; 4] {
    let (mut codes, mut lanes) = ([0; 4], lanes.iter().copied().map(u64::from));
    for (code, range) in codes.iter_mut().zip(leaf.code_ranges()) {
        *code = lanes.next().unwrap_or(0) | if range.is_wide() { lanes.next().unwrap_or(0) << 32 } else { 0 };
    }
    codes
}
