//! Flattens a type's layout into lanes. The order of the lanes is decided here and nowhere else.
//!
//! A [`Layout`](netschema_layout::Layout) is a tree. [`each_part`] walks it in the order of its lanes, and
//! [`RowFormat`] is the table that one such walk builds for the store and the delta coder. An object's row is a
//! `RowFormat` too, which the store puts together from those of its states.
//!
//! An option or an enum is a tag lane followed by the lanes of every variant side by side, and the lanes of a variant
//! that is not in use hold the defaults of their leaves. Any lanes within their bounds therefore dequantize to some value. A receiver
//! needs to check only those bounds, and the infinities that a client may not send.

mod default;
mod part;
mod row_format;

pub(crate) use default::push_default;
pub(crate) use netschema_layout::Motion;
pub(crate) use part::{Part, SequenceLayout, each_part, inline_len, needs_finite_check};
pub(crate) use row_format::{Group, GroupKind, Numbers, RowFormat, Sequence};
