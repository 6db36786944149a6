//! A quantized value in a file: each code that is in use, as a number.

use super::bytes::{Input, Output};
use super::error::FileError;
use crate::lanes::{self, SequenceLayout, push_blob, push_codes, push_unused};
use crate::{Content, FieldDescriptor, Layout, Variant};

const MAX_WORLD_BYTES: usize = 1 << 30;

/// The most words of memory that the world of a file may take.
pub const MAX_WORLD_WORDS: usize = MAX_WORLD_BYTES / size_of::<u32>();

/// The error for a world of more than [`MAX_WORLD_WORDS`].
pub const WORLD_TOO_LARGE: FileError = FileError::TooLarge("its world would take more than 1 GiB");

pub(super) const KEYS_OUT_OF_ORDER: FileError = FileError::Corrupted("the keys of a map are repeated or out of order");

/// Bounds the time and the memory that the values of one file take. A few bytes can stand for a value with a great many
/// lanes that are not in use, so the size of the file does not bound them.
#[derive(Debug)]
pub struct Budget(usize);

impl Default for Budget {
    fn default() -> Self {
        Self(MAX_WORLD_WORDS)
    }
}

impl Budget {
    /// Accounts for so many words or parts.
    #[inline]
    pub fn spend(&mut self, amount: usize) -> Result<(), FileError> {
        self.0 = self.0.checked_sub(amount).ok_or(WORLD_TOO_LARGE)?;
        Ok(())
    }
}

/// Takes a value of `layout` from `words`, which have their sequences inline, and writes it. It spends what
/// [`read_value`] will.
pub fn write_value(
    layout: &Layout,
    words: &mut &[u32],
    out: &mut Output,
    budget: &mut Budget,
) -> Result<(), FileError> {
    budget.spend(1)?;
    let tag = |words: &mut &[u32], out: &mut Output| {
        let tag = words.split_off_first().copied().unwrap_or(0);
        out.number(tag);
        tag as usize
    };
    match *layout {
        Layout::Leaf(ref leaf) => {
            for range in leaf.code_ranges() {
                let lanes = words.split_off(..1 + usize::from(range.is_wide())).unwrap_or_default();
                out.number(lanes.iter().rfold(0, |code, &lane| code << 32 | u64::from(lane)));
            }
        }
        Layout::Option { inner, .. } => match tag(words, out) {
            0 => budget.spend(cost_of_skipping(inner, lanes::take(inner, words).len()))?,
            _ => write_value(inner, words, out, budget)?,
        },
        Layout::Array { element, len, is_inline: true } => {
            (0..len).try_for_each(|_| write_value(element, words, out, budget))?;
        }
        Layout::Struct(descriptor) => {
            descriptor.fields().iter().try_for_each(|field| write_value(&field.layout, words, out, budget))?;
        }
        Layout::Enum { variants, .. } => {
            let in_use = tag(words, out);
            budget.spend(variants.len() / VARIANTS_PER_WORD)?;
            for (tag, FieldDescriptor { layout, .. }) in fields_by_tag(variants) {
                if tag == in_use {
                    write_value(layout, words, out, budget)?;
                } else {
                    budget.spend(cost_of_skipping(layout, lanes::take(layout, words).len()))?;
                }
            }
        }
        _ => {
            let Some(sequence) = SequenceLayout::of(layout) else { return Ok(()) };
            let (count, mut elements) = lanes::elements(lanes::take(layout, words));
            out.count(count);
            if sequence.content.is_some() {
                out.0.extend(elements.iter().map(|&byte| byte as u8));
                return budget.spend(count);
            }
            for _ in 0..count {
                sequence.element_layouts().try_for_each(|layout| write_value(layout, &mut elements, out, budget))?;
            }
        }
    }
    Ok(())
}

/// Reads what [`write_value`] wrote, and appends its words. It accepts only what quantizing could have made.
pub fn read_value(
    layout: &Layout,
    input: &mut Input,
    words: &mut Vec<u32>,
    budget: &mut Budget,
) -> Result<(), FileError> {
    budget.spend(1)?;
    let unused = |layout: &Layout, words: &mut Vec<u32>, budget: &mut Budget| {
        let start = words.len();
        push_unused(words, layout);
        budget.spend(cost_of_skipping(layout, words.len() - start))
    };
    match *layout {
        Layout::Leaf(ref leaf) => {
            let mut codes = [0; 4];
            for (code, range) in codes.iter_mut().zip(leaf.code_ranges()) {
                *code = input.up_to(range.max)?;
            }
            push_codes(words, leaf, codes);
            Ok(())
        }
        Layout::Option { inner, .. } => {
            let is_some = input.flag()?;
            words.push(is_some.into());
            if is_some { read_value(inner, input, words, budget) } else { unused(inner, words, budget) }
        }
        Layout::Array { element, len, is_inline: true } => {
            (0..len).try_for_each(|_| read_value(element, input, words, budget))
        }
        Layout::Struct(descriptor) => {
            descriptor.fields().iter().try_for_each(|field| read_value(&field.layout, input, words, budget))
        }
        Layout::Enum { variants, .. } => {
            let in_use = input.index(variants.len())?;
            words.push(in_use as u32);
            budget.spend(variants.len() / VARIANTS_PER_WORD)?;
            fields_by_tag(variants).try_for_each(|(tag, FieldDescriptor { layout, .. })| {
                if tag == in_use { read_value(layout, input, words, budget) } else { unused(layout, words, budget) }
            })
        }
        _ => SequenceLayout::of(layout).map_or(Ok(()), |sequence| read_sequence(&sequence, input, words, budget)),
    }
}

fn read_sequence(
    sequence: &SequenceLayout,
    input: &mut Input,
    words: &mut Vec<u32>,
    budget: &mut Budget,
) -> Result<(), FileError> {
    let count = read_count(sequence, input)?;
    push_blob(words, count, |words| {
        if let Some(content) = sequence.content {
            let bytes = input.0.split_off(..count as usize).ok_or(FileError::Corrupted("a string ends early"))?;
            if matches!(content, Content::String | Content::Token) && str::from_utf8(bytes).is_err() {
                return Err(FileError::Corrupted("a string is not UTF-8"));
            }
            words.extend(bytes.iter().copied().map(u32::from));
            return budget.spend(bytes.len());
        }
        let mut last_key = None;
        for _ in 0..count {
            if let Some(key) = sequence.key {
                let start = words.len();
                read_value(key, input, words, budget)?;
                if last_key.replace(start..words.len()).is_some_and(|last| words[last] >= words[start..]) {
                    return Err(KEYS_OUT_OF_ORDER);
                }
            }
            read_value(sequence.element, input, words, budget)?;
        }
        Ok(())
    })
}

pub(super) fn read_count(sequence: &SequenceLayout, input: &mut Input) -> Result<u32, FileError> {
    let count = input.up_to(sequence.max)?;
    if count < sequence.min { Err(FileError::Corrupted("an array is too short")) } else { Ok(count) }
}

/// Passing over a variant without fields is cheap, but an enum can have tens of thousands.
const VARIANTS_PER_WORD: usize = 16;

/// What it costs to pass over a value of so many words.
pub(super) fn cost_of_skipping(layout: &Layout, words: usize) -> usize {
    words.max(layout.size().parts as usize / VARIANTS_PER_WORD)
}

fn fields_by_tag<'m>(variants: &'m [Variant<'m>]) -> impl Iterator<Item = (usize, &'m FieldDescriptor<'m>)> {
    variants.iter().enumerate().flat_map(|(tag, variant)| variant.fields.iter().map(move |field| (tag, field)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Leaf;

    #[test]
    fn unused_lanes_count_towards_a_worlds_budget() {
        let array = Layout::plain_array(&Layout::Leaf(Leaf::Tick), 8).unwrap();
        let option = Layout::Option { inner: &array, is_some: false };
        let read = |words| read_value(&option, &mut Input(&[0]), &mut Vec::new(), &mut Budget(words));
        assert!(read(17).is_ok() && matches!(read(16), Err(FileError::TooLarge(_))));
    }
}
