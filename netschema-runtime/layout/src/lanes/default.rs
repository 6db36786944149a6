//! Builds the wire default of a layout.
//!
//! The wire default is a value like any other. A field's own `default` therefore applies only where the field is in
//! use. The lanes of an unused variant always hold the defaults of their leaves, as they do in a quantized value.

use super::part::{Part, SequenceLayout, each_part};
use crate::{FieldDescriptor, Layout, Leaf, Literal};

/// Appends the words of `layout`'s default, with its sequences inline. `given` is the default of the field that has the
/// layout, or the part of that default which describes it.
pub fn push_default(words: &mut Vec<u32>, layout: &Layout, given: Option<&Literal>) {
    match *layout {
        Layout::Leaf(leaf) => push_leaf(words, &given.and_then(|given| leaf.with_default(given).ok()).unwrap_or(leaf)),
        Layout::Option { inner, is_some } => {
            let is_some = is_some || given.is_some();
            words.push(is_some.into());
            if is_some { push_default(words, inner, given) } else { push_unused(words, inner) }
        }
        Layout::Array { element, len, is_inline: true } => push_elements(words, element, len, given),
        Layout::Array { element, len, .. } => push_blob(words, len, |words| push_elements(words, element, len, given)),
        Layout::List { element, .. } if let Some(Literal::List(elements)) = given => {
            push_blob(words, elements.len() as u32, |words| {
                elements.iter().for_each(|given| push_default(words, element, Some(given)));
            });
        }
        Layout::Bytes { .. } if let Some(Literal::Text(text)) = given => push_text(words, text),
        Layout::Bytes { .. } | Layout::List { .. } | Layout::Map { .. } => push_unused(words, layout),
        Layout::Struct(descriptor) => push_fields(words, descriptor.fields(), given),
        Layout::Enum { variants, default, .. } => {
            let tag = given.and_then(|given| given.tag(variants)).unwrap_or(default as usize);
            words.push(tag as u32);
            for (index, variant) in variants.iter().enumerate() {
                if index == tag {
                    push_fields(words, variant.fields, given);
                } else {
                    variant.fields.iter().for_each(|field| push_unused(words, &field.layout));
                }
            }
        }
    }
}

/// Appends the defaults of a struct's or a variant's fields.
pub(crate) fn push_fields(words: &mut Vec<u32>, fields: &[FieldDescriptor], given: Option<&Literal>) {
    for (index, field) in fields.iter().enumerate() {
        push_default(words, &field.layout, given.and_then(|given| given.field(index, field.name)).or(field.default));
    }
}

fn push_elements(words: &mut Vec<u32>, element: &Layout, len: u32, given: Option<&Literal>) {
    match given.and_then(|given| given.elements(element)) {
        Some(elements) => elements.iter().for_each(|given| push_default(words, element, Some(given))),
        None => repeat(words, len, |words| push_default(words, element, given)),
    }
}

/// Appends the words of a value that is not in use.
pub fn push_unused(words: &mut Vec<u32>, layout: &Layout) {
    each_part(layout, &mut |part| match part {
        Part::Leaf(leaf) => push_leaf(words, leaf),
        Part::Tag { default, .. } => words.push(default),
        Part::Sequence(SequenceLayout { min: 0, default_text, .. }) => push_text(words, default_text),
        Part::Sequence(SequenceLayout { min, element, .. }) => {
            push_blob(words, min, |words| repeat(words, min, |words| push_unused(words, element)));
        }
    });
}

fn push_leaf(words: &mut Vec<u32>, leaf: &Leaf) {
    push_codes(words, leaf, leaf.default_codes());
}

/// Appends the lanes of a leaf, given its codes.
pub(crate) fn push_codes(words: &mut Vec<u32>, leaf: &Leaf, codes: [u64; 4]) {
    for (range, code) in leaf.code_ranges().zip(codes) {
        words.push(code as u32);
        words.extend(range.is_wide().then_some((code >> 32) as u32));
    }
}

fn push_text(words: &mut Vec<u32>, text: &str) {
    push_blob(words, text.len() as u32, |words| words.extend(text.bytes().map(u32::from)));
}

/// Appends an inline sequence. `elements` must append its `count` elements.
pub(crate) fn push_blob<T>(words: &mut Vec<u32>, count: u32, elements: impl FnOnce(&mut Vec<u32>) -> T) -> T {
    let start = words.len();
    words.extend([0, count]);
    let result = elements(words);
    words[start] = (words.len() - start - 1) as u32;
    result
}

/// Appends `count` copies of what `element` appends.
fn repeat(words: &mut Vec<u32>, count: u32, element: impl FnOnce(&mut Vec<u32>)) {
    if count > 0 {
        let start = words.len();
        element(words);
        let first = start..words.len();
        (1..count).for_each(|_| words.extend_from_within(first.clone()));
    }
}
