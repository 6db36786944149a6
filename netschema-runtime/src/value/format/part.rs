//! The parts of the layouts that live as long as the program, which are the only ones that the runtime replicates.

use netschema_layout::lanes::{self, each_part};

use crate::value::layout::{Content, Float, Layout};

pub(crate) type Part<'a> = lanes::Part<'a, 'static>;
pub(crate) type SequenceLayout = lanes::SequenceLayout<'static>;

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
