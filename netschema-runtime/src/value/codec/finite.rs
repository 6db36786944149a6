//! Finds the infinities that a client may not send.
//!
//! An exact float has codes for both infinities, because the server may send them. The bounds of the codes therefore do
//! not keep them out of what clients send, as they do a NaN or a number outside its range. The bytes of a `serde`
//! field can hold a NaN too.

use netschema_layout::{Content, FieldDescriptor, Float, Layout, Leaf};

use super::{LaneReader, Part, Run, ValueError, ValueErrorKind, each_part};

/// Whether any value of `layout` can fail [`check`].
pub(crate) fn applies_to(layout: &Layout) -> bool {
    let mut applies = false;
    each_part(layout, &mut |part| {
        applies |= match part {
            Part::Leaf(leaf) => floats(leaf).iter().any(Float::has_server_only_codes),
            Part::Tag { .. } => false,
            Part::Run(run) => matches!(run.content, Some(Content::MessagePack { .. })) || run.columns().any(applies_to),
        };
    });
    applies
}

/// Takes a value of `layout`, and fails at its first infinity in a field without `infinite`.
pub(crate) fn check(layout: &Layout, lanes: &mut LaneReader<'_>) -> Result<(), ValueError> {
    match *layout {
        Layout::Leaf(ref leaf) if !floats(leaf).is_empty() => {
            for float in floats(leaf) {
                let code = lanes.code(float.last());
                if float.has_server_only_codes() && (code == 0 || code >= float.last()) {
                    return Err(ValueErrorKind::Infinite.into());
                }
            }
        }
        // Bytes that are not MessagePack read as the type's default.
        #[cfg(feature = "serde")]
        Layout::Bytes { content: Content::MessagePack { infinite }, .. } => {
            super::encoding::Floats::of(&lanes.bytes()).unwrap_or_default().check(infinite)?;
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
        _ => match Run::of(layout).filter(|_| applies_to(layout)) {
            None => lanes.skip(layout),
            Some(run) => lanes.collection(|lanes, count| {
                (0..count).try_for_each(|index| {
                    run.columns().try_for_each(|column| check(column, lanes)).map_err(|error| error.in_element(index))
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

fn floats(leaf: &Leaf) -> &[Float] {
    match leaf {
        Leaf::Float(float) => std::slice::from_ref(float),
        Leaf::Vector(vector) => vector.axes(),
        _ => &[],
    }
}
