//! Quantized values: how a game's types become arrays of integers, and how those are written as bits.
//!
//! These terms are used throughout the runtime:
//!
//! - A **lane** is one `u32` of a quantized value. It holds one number, half of a 64-bit number, or the handle of a
//!   variable-size value. A type always has the same number of lanes, so all that is above this module can store,
//!   compare and send values without knowing their Rust types.
//! - A **row** is the lanes of one version of a state, or of all the states of an object.
//! - A **group** is one to four adjacent lanes that tend to change together, such as a vector. It is the unit of delta
//!   coding and of visibility.
//! - A **sequence** is a variable-size value: a list, a map, a string or a long array. Its **blob** is the array of
//!   words that holds it, outside the row.
//!
//! `format` flattens a type's layout into groups, `codec` converts between Rust values and lanes, and `wire` writes a row
//! as a delta against earlier rows.

pub(crate) mod codec;
pub(crate) mod format;
pub(crate) mod heap;
pub mod layout;
pub mod reflect;
pub(crate) mod refs;
pub(crate) mod rules;
pub(crate) mod snapshot;
pub(crate) mod view;
pub(crate) mod wire;
