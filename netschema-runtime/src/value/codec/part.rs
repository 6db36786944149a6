//! A layout as a flat series of parts, in the order of its lanes.

use netschema_layout::{Content, Int, IntType, Layout, Leaf, Settings};

pub(crate) enum Part<'a> {
    Leaf(&'a Leaf),
    /// The lane that says whether an option is `Some`, or which variant an enum is.
    Tag {
        max: u32,
        default: u32,
    },
    Run(Run),
}

/// A variable-size value of any kind.
pub(crate) struct Run {
    pub key: Option<&'static Layout>,
    pub element: &'static Layout,
    /// The fewest elements, which the default has unless it is text.
    pub min: u32,
    pub max: u32,
    /// What the elements mean, if they are the bytes of one thing.
    pub content: Option<Content>,
    pub default_text: &'static str,
}

const BYTE: &Layout = &match Int::new(IntType::U8, &Settings::NONE) {
    Ok(byte) => Layout::Leaf(Leaf::Int(byte)),
    Err(_) => unreachable!(),
};

impl Run {
    /// `None` unless `layout` is held apart from the lanes around it.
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

    /// The layouts that make up one element.
    pub(crate) fn columns(&self) -> impl Iterator<Item = &'static Layout> + use<> {
        self.key.into_iter().chain([self.element])
    }

    pub(crate) fn is_token(&self) -> bool {
        self.content == Some(Content::Token)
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
        _ => Run::of(layout).into_iter().for_each(|run| visit(Part::Run(run))),
    }
}

impl Part<'_> {
    /// How many of `words` it takes, where variable-size values are in line.
    pub(crate) fn extent(&self, words: &[u32]) -> usize {
        match self {
            Self::Leaf(leaf) => leaf.digits().map(|digit| 1 + usize::from(digit.is_wide())).sum(),
            Self::Tag { .. } => 1,
            Self::Run(_) => 1 + words.first().map_or(0, |&len| len as usize),
        }
    }
}

/// How many of `words` a value of `layout` takes, where variable-size values are in line.
pub(crate) fn extent(layout: &Layout, words: &[u32]) -> usize {
    let mut total = 0;
    each_part(layout, &mut |part| total += part.extent(words.get(total..).unwrap_or_default()));
    total
}
