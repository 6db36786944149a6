//! The ways in which a position can be declared: as a vector, as a number for each axis, or as a struct of either.

use crate::layout::{FieldDescriptor, Layout, TypeDescriptor};
use crate::{Leaf, Violation};

/// Checks a field that is marked `position`.
pub(crate) const fn check_position(field: &FieldDescriptor) -> Result<(), Violation> {
    match field.layout {
        _ if is_point(&field.layout) || named_axis(field).is_some() => Ok(()),
        _ if is_number(&field.layout) => Err(violation!(
            Some("position"),
            "a number is one axis of a `position`, and its name must say which",
            help = "name it `x`, `y` or `z`, or end its name in `_x`, `_y` or `_z`"
        )),
        Layout::Struct(_) => Err(violation!(
            Some("position"),
            "it is not clear which fields of this struct are the `position`",
            help = "name two or three of its numbers `x`, `y` and `z`, or mark one position inside the struct"
        )),
        _ => Err(Violation::at(
            "position",
            "a `position` is a vector of 2 or 3 floats or integers, a number for each axis, or a struct of those",
        )),
    }
}

/// How many positions the `position` attributes of these fields declare. Separate axes make one position together.
pub(crate) const fn marked_positions(fields: &[FieldDescriptor]) -> Result<u32, Violation> {
    let (mut points, mut axes) = (0, 0u32);
    each!(field in fields => {
        if !field.replication.position {
            continue;
        }
        match named_axis(field) {
            None => points += 1,
            Some(axis) if axes & 1 << axis == 0 => axes |= 1 << axis,
            Some(_) => return Err(Violation::at("position", "two fields are the same axis of the `position`")),
        }
    });
    match axes.count_ones() {
        0 => Ok(points),
        1 => Err(violation!(
            Some("position"),
            "a `position` needs two or three axes, and only one is marked",
            help = "mark the field of each axis, as in `x` and `y`"
        )),
        _ => Ok(points + 1),
    }
}

impl TypeDescriptor<'_> {
    /// The axis that the field at `index` gives, if this struct is used as a position and that field is one number.
    ///
    /// The marks inside the struct decide. If it has none, the names of its fields do.
    #[doc(hidden)]
    pub const fn axis_of(&self, index: usize) -> Option<usize> {
        let (fields, field) = (self.fields(), &self.fields()[index]);
        let (mut has_plain_names, mut is_tuple_of_numbers) = (false, fields.len() <= 3);
        each!(other in fields => {
            has_plain_names |= other.name.len() == 1 && named_axis(other).is_some();
            is_tuple_of_numbers &= matches!(other.name.as_bytes(), [b'0'..=b'2']) && is_number(&other.layout);
        });
        match self.positions {
            0 if is_tuple_of_numbers => Some(index),
            // Beside `x` and `y`, a name such as `velocity_z` is not a part of the position.
            0 if field.name.len() == 1 || !has_plain_names => named_axis(field),
            1.. if field.replication.position => named_axis(field),
            _ => None,
        }
    }
}

const fn is_number(layout: &Layout) -> bool {
    matches!(layout, Layout::Leaf(Leaf::Int(_) | Leaf::Float(_)))
}

/// The axis that the name of a number stands for.
const fn named_axis(field: &FieldDescriptor) -> Option<usize> {
    match field.name.as_bytes() {
        [letter @ b'x'..=b'z'] | [.., b'_', letter @ b'x'..=b'z'] if is_number(&field.layout) => {
            Some((*letter - b'x') as usize)
        }
        _ => None,
    }
}

/// Whether a value of `layout` is a whole position.
const fn is_point(layout: &Layout) -> bool {
    match layout {
        Layout::Leaf(Leaf::Vector(vector)) => matches!(vector.axes().len(), 2 | 3),
        Layout::Array { element: Layout::Leaf(Leaf::Int(_)), len: 2 | 3, .. } => true,
        Layout::Struct(descriptor) => match descriptor.fields() {
            _ if descriptor.positions > 0 => descriptor.positions == 1,
            [only] => is_point(&only.layout),
            _ => has_distinct_axes(descriptor),
        },
        _ => false,
    }
}

const fn has_distinct_axes(descriptor: &TypeDescriptor) -> bool {
    let (mut axes, mut index) = (0u32, 0);
    while index < descriptor.fields().len() {
        match descriptor.axis_of(index) {
            Some(axis) if axes & 1 << axis != 0 => return false,
            Some(axis) => axes |= 1 << axis,
            None => {}
        }
        index += 1;
    }
    axes.count_ones() >= 2
}
