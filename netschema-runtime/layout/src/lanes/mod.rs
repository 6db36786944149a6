//! A value as a flat array of words. The order of its lanes is decided here and nowhere else.
//!
//! An option or an enum is a tag lane followed by the lanes of every variant side by side, and the lanes of a variant
//! that is not in use hold the defaults of their leaves. Any lanes within their bounds therefore dequantize to some value.
//!
//! A sequence that is *inline* is its length in words, then its number of elements, then the elements.

mod default;
mod part;

#[cfg(feature = "compat")]
pub(crate) use default::{push_blob, push_codes, push_fields};
pub use default::{push_default, push_unused};
pub use part::{Part, SequenceLayout, codes_of, each_part, elements, inline_len, take};
