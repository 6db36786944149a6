//! Finds the infinities that a client may not send.
//!
//! A NaN or a number outside its range has no code, so checking the bounds of the codes keeps those out. An exact float
//! does have codes for both infinities, because the server may send them, and the bytes of a `serde` field can hold any
//! float. What a client sends therefore needs this second check.

use bitstream_io::{BitReader, LittleEndian};
use netschema_layout::{FieldDescriptor, Layout};

use super::{LaneReader, ValueError, ValueErrorKind, standalone};
use crate::value::form::{SequenceLayout, needs_finite_check};

/// Checks a client's arguments or reply for an infinity that it may not send. Bytes that are not a value of `layout`
/// pass, because whatever decodes them refuses them with a better error.
pub(crate) fn check_finite(layout: &Layout, bytes: &[u8]) -> Result<(), ValueError> {
    if !needs_finite_check(layout) {
        return Ok(());
    }
    standalone::read(layout, &mut BitReader::endian(bytes, LittleEndian), |lanes| check(layout, lanes))
        .unwrap_or(Ok(()))
}

/// Takes a value of `layout`, and fails at its first infinity in a field without `infinite`.
pub(crate) fn check(layout: &Layout, lanes: &mut LaneReader<'_>) -> Result<(), ValueError> {
    match *layout {
        Layout::Leaf(ref leaf) if !leaf.axes().is_empty() => {
            for float in leaf.axes() {
                let code = lanes.code(float.last());
                if float.has_server_only_codes() && (code == 0 || code >= float.last()) {
                    return Err(ValueErrorKind::Infinite.into());
                }
            }
        }
        // Bytes that are not MessagePack read as the type's default.
        #[cfg(feature = "serde")]
        Layout::Bytes { content: netschema_layout::Content::MessagePack { infinite }, .. } => {
            super::encoding::SpecialFloats::of(&lanes.bytes()).unwrap_or_default().check(infinite)?;
        }
        Layout::Option { inner, .. } => match lanes.lane() {
            0 => lanes.skip(inner),
            _ => check(inner, lanes)?,
        },
        Layout::Array { element, len, is_inline: true } => {
            (0..len as usize).try_for_each(|index| check(element, lanes).map_err(|error| error.in_element(index)))?;
        }
        Layout::Struct(descriptor) => check_fields(descriptor.name, descriptor.fields(), lanes)?,
        Layout::Enum { descriptor, variants, .. } => {
            let tag = lanes.enter_variant(variants);
            check_fields(descriptor.name, variants[tag].fields, lanes)
                .map_err(|error| error.in_field(descriptor.name, variants[tag].name))?;
            lanes.skip_unused(&variants[tag + 1..]);
        }
        _ => match SequenceLayout::of(layout).filter(|_| needs_finite_check(layout)) {
            None => lanes.skip(layout),
            Some(sequence) => lanes.collection(|lanes, count| {
                (0..count).try_for_each(|index| {
                    sequence
                        .element_layouts()
                        .try_for_each(|layout| check(layout, lanes))
                        .map_err(|error| error.in_element(index))
                })
            })?,
        },
    }
    Ok(())
}

fn check_fields(
    type_name: &'static str,
    fields: &[FieldDescriptor],
    lanes: &mut LaneReader<'_>,
) -> Result<(), ValueError> {
    fields.iter().try_for_each(|field| check(&field.layout, lanes).map_err(|e| e.in_field(type_name, field.name)))
}
