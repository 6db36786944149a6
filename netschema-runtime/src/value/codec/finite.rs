//! Finds the infinities that a client may not send.
//!
//! A NaN or a number outside its range has no code, so checking the bounds of the codes keeps those out. An exact float
//! does have codes for both infinities, because the server may send them, and the bytes of a `serde` field can hold any
//! float. What a client sends therefore needs this second check.

use smallvec::SmallVec;

use super::packing::ByteSource;
use super::program::Program;
use super::rule::{self, Rule};
use super::standalone::with_buffer;
use super::{LaneReader, ValueError, ValueErrorKind, serialize};
use crate::value::format::{Part, SequenceLayout, each_part, needs_finite_check};
use crate::value::layout::{Layout, TypeDescriptor};

/// In a sequence of at least this many elements, it pays to find the lanes of an element's floats beforehand.
const MANY_ELEMENTS: usize = 8;

/// Checks a client's reply for an infinity that it may not send. Bytes that are not a value of `layout` pass, because
/// whatever decodes them refuses them with a better error.
pub(crate) fn check_finite(layout: &'static Layout, bytes: &[u8]) -> Result<(), ValueError> {
    check_bytes(&Program::of(layout), bytes)
}

/// Like [`check_finite`], for the arguments of a client's call.
pub(crate) fn check_finite_arguments(arguments: &'static TypeDescriptor, bytes: &[u8]) -> Result<(), ValueError> {
    check_bytes(&Program::of_type(arguments), bytes)
}

fn check_bytes(program: &Program, bytes: &[u8]) -> Result<(), ValueError> {
    if !program.needs_finite_check {
        return Ok(());
    }
    with_buffer(|buffer| match serialize::read(&program.ops, &mut ByteSource::new(bytes), buffer) {
        Ok(()) => check(&program.layout, &mut LaneReader::inline(buffer.lanes())),
        Err(_) => Ok(()),
    })
}

/// Whether a code of an exact float is one of its infinities.
fn is_at_end(code: u64, last: u64) -> bool {
    code == 0 || code >= last
}

/// Takes the first elements of a sequence as long as they surely pass, and returns how many. It only scans the lanes of
/// floats, so it needs elements of a fixed size, and it stops at an infinity even in a variant that is not in use.
fn skip_finite(sequence: &SequenceLayout, count: usize, lanes: &mut LaneReader<'_>) -> usize {
    if count < MANY_ELEMENTS || sequence.content.is_some() {
        return 0;
    }
    let (mut floats, mut width, mut is_fixed) = (SmallVec::<[(usize, u64); 16]>::new(), 0, true);
    for layout in sequence.element_layouts() {
        each_part(layout, &mut |part| match part {
            Part::Leaf(leaf) if !leaf.axes().is_empty() => {
                for float in leaf.axes() {
                    floats.extend(float.has_server_only_codes().then(|| (width, float.last())));
                    width += 1 + usize::from(float.last() > u32::MAX.into());
                }
            }
            Part::Sequence(_) => is_fixed = false,
            _ => width += part.inline_len(&[]),
        });
    }
    if !is_fixed || width == 0 {
        return 0;
    }
    let passes = |element: &&[u32]| {
        floats.iter().all(|&(lane, last)| !is_at_end(LaneReader::inline(&element[lane..]).code(last), last))
    };
    let passed = lanes.clone().take(count * width).chunks_exact(width).take_while(passes).count();
    lanes.take(passed * width);
    passed
}

/// Takes a value of `layout`, and fails at its first infinity in a field without `infinite`.
pub(crate) fn check(layout: &Layout, lanes: &mut LaneReader<'_>) -> Result<(), ValueError> {
    rule::apply(&Finite, layout, lanes)
}

struct Finite;

impl Rule for Finite {
    fn applies_to(&self, layout: &Layout) -> bool {
        needs_finite_check(layout)
    }

    fn check(&self, layout: &Layout, lanes: &mut LaneReader<'_>) -> Result<(), ValueError> {
        match *layout {
            Layout::Leaf(ref leaf) if !leaf.axes().is_empty() => {
                for float in leaf.axes() {
                    let code = lanes.code(float.last());
                    if float.has_server_only_codes() && is_at_end(code, float.last()) {
                        return Err(ValueErrorKind::Infinite.into());
                    }
                }
            }
            // Bytes that are not MessagePack read as the type's default.
            #[cfg(feature = "serde")]
            Layout::Bytes { content: netschema_layout::Content::MessagePack { infinite }, .. } => {
                super::encoding::SpecialFloats::of(&lanes.bytes()).unwrap_or_default().check(infinite)?;
            }
            _ => lanes.skip(layout),
        }
        Ok(())
    }

    fn skip_passing(&self, sequence: &SequenceLayout, count: usize, lanes: &mut LaneReader<'_>) -> usize {
        skip_finite(sequence, count, lanes)
    }
}
