//! Flattens a type's layout into groups of lanes.
//!
//! A [`Layout`](netschema_layout::Layout) is a tree. [`each_part`] walks it in the order of its lanes, and
//! [`RowFormat`] is the table that one such walk builds for the store and the delta coder. An object's row is a
//! `RowFormat` too, which the store puts together from those of its states.
//!
//! Any lanes within their bounds dequantize to some value. A receiver therefore needs to check only those bounds, and
//! the infinities that a client may not send.

mod part;
mod row_format;

pub(crate) use netschema_layout::Motion;
pub(crate) use netschema_layout::lanes::{each_part, inline_len, push_default};
pub(crate) use part::{Part, SequenceLayout, needs_finite_check};
pub(crate) use row_format::{Group, GroupKind, Numbers, RowFormat, Sequence};
