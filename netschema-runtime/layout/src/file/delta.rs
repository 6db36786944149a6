//! A quantized value in a recording, as its difference from the value before.
//!
//! The values here are words with their sequences inline. Writing spends what reading will.

use std::ops::Range;

use super::bytes::{Input, OUT_OF_RANGE, Output};
use super::error::FileError;
use super::value::{Budget, KEYS_OUT_OF_ORDER, cost_of_skipping, read_count, read_value, write_value};
use crate::Layout;
use crate::lanes::{self, SequenceLayout, codes_of, push_blob, push_codes};

/// Writes how `new` differs from `old`.
pub fn write_delta(
    layout: &Layout,
    [mut old, mut new]: [&[u32]; 2],
    out: &mut Output,
    budget: &mut Budget,
) -> Result<(), FileError> {
    match *layout {
        Layout::Leaf(ref leaf) => {
            let codes = codes_of(leaf, old).into_iter().zip(codes_of(leaf, new));
            codes.take(leaf.width()).for_each(|(old, new)| out.difference(old, new));
            Ok(())
        }
        Layout::Struct(descriptor) => {
            budget.spend(cost_of_skipping(layout, old.len()))?;
            let mask = out.mask(descriptor.fields().len());
            for (index, field) in descriptor.fields().iter().enumerate() {
                let values = [lanes::take(&field.layout, &mut old), lanes::take(&field.layout, &mut new)];
                if values[0] != values[1] {
                    out.set_bit(mask, index);
                    write_delta(&field.layout, values, out, budget)?;
                }
            }
            Ok(())
        }
        _ => match collection(layout) {
            Some(sequence) => write_edits(&sequence, [old, new], out, budget),
            None => write_value(layout, &mut new, out, budget),
        },
    }
}

/// Reads what [`write_delta`] wrote, and appends the new value. It accepts only what quantizing could have made.
pub fn read_delta(
    layout: &Layout,
    mut old: &[u32],
    input: &mut Input,
    words: &mut Vec<u32>,
    budget: &mut Budget,
) -> Result<(), FileError> {
    match *layout {
        Layout::Leaf(ref leaf) => {
            let mut codes = codes_of(leaf, old);
            for (code, range) in codes.iter_mut().zip(leaf.code_ranges()) {
                *code = Some(input.difference(*code)?).filter(|&code| code <= range.max).ok_or(OUT_OF_RANGE)?;
            }
            push_codes(words, leaf, codes);
            Ok(())
        }
        Layout::Struct(descriptor) => {
            budget.spend(cost_of_skipping(layout, old.len()))?;
            let has_changed = input.mask(descriptor.fields().len())?;
            for (index, field) in descriptor.fields().iter().enumerate() {
                let old = lanes::take(&field.layout, &mut old);
                if has_changed(index) {
                    read_delta(&field.layout, old, input, words, budget)?;
                } else {
                    words.extend_from_slice(old);
                }
            }
            Ok(())
        }
        _ => match collection(layout) {
            Some(sequence) => read_edits(&sequence, old, input, words, budget),
            None => read_value(layout, input, words, budget),
        },
    }
}

/// The sequence of a list, a map or a long array. A string is written whole.
fn collection<'m>(layout: &Layout<'m>) -> Option<SequenceLayout<'m>> {
    SequenceLayout::of(layout).filter(|sequence| sequence.content.is_none())
}

/// The words of each element. A map's element is a key and its value.
fn split<'w>(sequence: &SequenceLayout, words: &'w [u32], budget: &mut Budget) -> Result<Vec<&'w [u32]>, FileError> {
    let (count, mut rest) = lanes::elements(words);
    let cost_of_each = sequence.element_layouts().map(|layout| cost_of_skipping(layout, 1)).sum::<usize>();
    budget.spend(count.saturating_mul(cost_of_each).max(words.len()))?;
    let take = |_| {
        let start = rest;
        let len = sequence.element_layouts().map(|layout| lanes::take(layout, &mut rest).len()).sum();
        &start[..len]
    };
    Ok((0..count).map(take).collect())
}

/// The old elements to replace, each stretch with the new elements that take its place.
fn edits(old: &[&[u32]], new: &[&[u32]]) -> Vec<[Range<usize>; 2]> {
    if old.len() != new.len() {
        let front = old.iter().zip(new).take_while(|(old, new)| old == new).count();
        let back = old[front..].iter().rev().zip(new[front..].iter().rev()).take_while(|(old, new)| old == new).count();
        return vec![[front..old.len() - back, front..new.len() - back]];
    }
    let mut stretches: Vec<Range<usize>> = Vec::new();
    for index in (0..old.len()).filter(|&index| old[index] != new[index]) {
        match stretches.last_mut() {
            Some(last) if last.end == index => last.end += 1,
            _ => stretches.push(index..index + 1),
        }
    }
    stretches.into_iter().map(|stretch| [stretch.clone(), stretch]).collect()
}

fn write_edits(
    sequence: &SequenceLayout,
    [old, new]: [&[u32]; 2],
    out: &mut Output,
    budget: &mut Budget,
) -> Result<(), FileError> {
    let (old, new) = (split(sequence, old, budget)?, split(sequence, new, budget)?);
    let (edits, mut done) = (edits(&old, &new), 0);
    out.count(new.len());
    out.count(edits.len());
    for [removed, added] in edits {
        [removed.start - done, removed.len(), added.len()].into_iter().for_each(|count| out.count(count));
        done = removed.end;
        for mut element in new[added].iter().copied() {
            sequence.element_layouts().try_for_each(|layout| write_value(layout, &mut element, out, budget))?;
        }
    }
    Ok(())
}

fn read_edits(
    sequence: &SequenceLayout,
    old: &[u32],
    input: &mut Input,
    words: &mut Vec<u32>,
    budget: &mut Budget,
) -> Result<(), FileError> {
    let (old, count, start) = (split(sequence, old, budget)?, read_count(sequence, input)?, words.len());
    let (mut rest, mut made) = (&old[..], 0);
    push_blob(words, count, |words| {
        for _ in 0..input.up_to(count as usize + 1)? {
            let kept = rest.split_off(..input.number()?).ok_or(OUT_OF_RANGE)?;
            rest.split_off(..input.number()?).ok_or(OUT_OF_RANGE)?;
            let added = input.up_to((count as usize).saturating_sub(made))?;
            words.extend(kept.iter().copied().flatten());
            for layout in (0..added).flat_map(|_| sequence.element_layouts()) {
                read_value(layout, input, words, budget)?;
            }
            made += kept.len() + added;
        }
        words.extend(rest.iter().copied().flatten());
        if made + rest.len() == count as usize { Ok(()) } else { Err(OUT_OF_RANGE) }
    })?;
    let new = split(sequence, &words[start..], budget)?;
    let keys = sequence.key.into_iter().flat_map(|key| new.iter().map(move |entry| lanes::take(key, &mut &entry[..])));
    if keys.is_sorted_by(|a, b| a < b) { Ok(()) } else { Err(KEYS_OUT_OF_ORDER) }
}
