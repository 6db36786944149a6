//! Replaces the references within a quantized value.

use netschema_layout::lanes::take;

use crate::NetId;
use crate::value::format::{Part, each_part};
use crate::value::layout::{Layout, Leaf};

/// Whether a value of `layout` can hold a reference.
pub(crate) fn has_refs(layout: &Layout) -> bool {
    let mut found = false;
    each_part(layout, &mut |part| match part {
        Part::Leaf(leaf) => found |= matches!(leaf, Leaf::Ref { .. }),
        Part::Tag { .. } => {}
        Part::Sequence(sequence) => found |= sequence.element_layouts().any(has_refs),
    });
    found
}

/// Replaces each reference in the value at the start of `words`, whose sequences are inline, and returns the value's
/// length. `replace` must keep different ids different, since they may be the keys of a map.
pub(crate) fn replace_refs(layout: &Layout, words: &mut [u32], replace: &mut dyn FnMut(NetId) -> NetId) -> usize {
    let mut at = 0;
    each_part(layout, &mut |part| {
        let len = part.inline_len(&words[at..]);
        match (part, &mut words[at..at + len]) {
            (Part::Leaf(Leaf::Ref { .. }), [low, high]) => {
                let id = NetId::from_bits(u64::from(*high) << 32 | u64::from(*low));
                let bits = id.some().map_or(id, &mut *replace).to_bits();
                (*low, *high) = (bits as u32, (bits >> 32) as u32);
            }
            (Part::Sequence(sequence), [_, count, elements @ ..]) if sequence.element_layouts().any(has_refs) => {
                let layouts = (0..*count).flat_map(|_| sequence.element_layouts());
                layouts.fold(0, |at, layout| at + replace_refs(layout, &mut elements[at..], replace));
                sequence.key.inspect(|key| sort_entries(key, sequence.element, *count, elements));
            }
            _ => {}
        }
        at += len;
    });
    at
}

fn sort_entries(key: &Layout, value: &Layout, count: u32, words: &mut [u32]) {
    let unsorted = words.to_vec();
    let mut rest = &unsorted[..];
    let mut entries = Vec::from_iter((0..count).map(|_| [take(key, &mut rest), take(value, &mut rest)]));
    entries.sort_unstable();
    words.copy_from_slice(&entries.as_flattened().concat());
}
