//! Converts between a game's Rust values and quantized lanes, and writes whole values as bits.
//!
//! Generated code does only two things: it appends a value's lanes to a [`QuantizeBuffer`], and takes a value from a
//! [`LaneReader`]. Everything else here works on the lanes and follows the type's layout, so that it is written once
//! and not generated for each type.

mod blend;
mod buffer;
pub(crate) mod class;
pub(crate) mod encoding;
mod error;
pub(crate) mod finite;
pub(crate) mod kinds;
mod large_array;
mod packing;
mod program;
mod reader;
mod replicated;
mod rule;
mod serialize;
pub(crate) mod standalone;
#[cfg(all(test, feature = "derive"))]
mod tests;
mod token;
mod unrounded;

#[cfg(feature = "__bindings")]
pub use blend::shift_words;
pub(crate) use blend::{blend, shift};
pub use buffer::QuantizeBuffer;
pub use error::{DecodeError, DecodeErrorKind, ValueError, ValueErrorKind};
pub(crate) use finite::{check_finite, check_finite_arguments};
pub use large_array::LargeArray;
pub use reader::LaneReader;
pub use replicated::{Codec, Replicated};
pub(crate) use replicated::{agree, layout, quantize_into, words_of};
pub(crate) use standalone::check;
pub use token::Token;
pub(crate) use unrounded::UnroundedFloats;
