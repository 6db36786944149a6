//! Applies a rule to each part of a quantized value, and says where the rule is broken.

use super::{LaneReader, ValueError};
use crate::value::format::SequenceLayout;
use crate::value::layout::{FieldDescriptor, Layout};

/// A rule about values that the bounds of their codes cannot express.
pub(super) trait Rule {
    /// Whether a value of `layout` could break the rule. A collection that could not is skipped as a whole.
    fn applies_to(&self, layout: &Layout) -> bool;

    /// Takes a leaf or a string of bytes, and checks it.
    fn check(&self, layout: &Layout, lanes: &mut LaneReader<'_>) -> Result<(), ValueError>;

    /// Takes the first of a sequence's `count` elements for as long as they surely pass, and returns how many it took.
    fn skip_passing(&self, _sequence: &SequenceLayout, _count: usize, _lanes: &mut LaneReader<'_>) -> usize {
        0
    }
}

/// Takes a value of `layout`, and fails at the first part that breaks `rule`. Variants that are not in use are skipped.
pub(super) fn apply(rule: &impl Rule, layout: &Layout, lanes: &mut LaneReader<'_>) -> Result<(), ValueError> {
    match *layout {
        Layout::Leaf(_) | Layout::Bytes { .. } => rule.check(layout, lanes)?,
        Layout::Option { inner, .. } => match lanes.lane() {
            0 => lanes.skip(inner),
            _ => apply(rule, inner, lanes)?,
        },
        Layout::Array { element, len, is_inline: true } => {
            for index in 0..len as usize {
                apply(rule, element, lanes).map_err(|error| error.in_element(index))?;
            }
        }
        Layout::Struct(descriptor) => apply_to_fields(rule, descriptor.name, descriptor.fields(), lanes)?,
        Layout::Enum { descriptor, variants, .. } => {
            let tag = lanes.enter_variant(variants);
            apply_to_fields(rule, descriptor.name, variants[tag].fields, lanes)
                .map_err(|error| error.in_field(descriptor.name, variants[tag].name))?;
            lanes.skip_unused(&variants[tag + 1..]);
        }
        _ => match SequenceLayout::of(layout).filter(|_| rule.applies_to(layout)) {
            None => lanes.skip(layout),
            Some(sequence) => lanes.collection(|lanes, count| {
                (rule.skip_passing(&sequence, count, lanes)..count).try_for_each(|index| {
                    sequence
                        .element_layouts()
                        .try_for_each(|layout| apply(rule, layout, lanes))
                        .map_err(|error| error.in_element(index))
                })
            })?,
        },
    }
    Ok(())
}

fn apply_to_fields(
    rule: &impl Rule,
    type_name: &'static str,
    fields: &[FieldDescriptor],
    lanes: &mut LaneReader<'_>,
) -> Result<(), ValueError> {
    for field in fields {
        apply(rule, &field.layout, lanes).map_err(|error| error.in_field(type_name, field.name))?;
    }
    Ok(())
}
