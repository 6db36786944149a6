//! The bounds on what a protocol may declare.
//!
//! Readers of descriptions enforce them, so lowering one could lock out a stored file.

/// The most bytes that a state, an input, a call's arguments or a reply may take when written whole.
pub const MAX_VALUE_BYTES: u64 = 4 << 20;

/// The most bytes that one value of an input may take, so that it fits the smallest packet.
pub const MAX_INPUT_BYTES: usize = 200;

/// The most elements or bytes in one array, list, map or string.
pub const MAX_COUNT: u32 = 4 << 20;

/// The most 32-bit integers, called lanes, in a quantized value. Each variable-size value counts as one, and every
/// variant of an enum counts.
pub const MAX_LANES: u64 = 16_384;

/// The most 32-bit integers in a quantized value whose collections are all full. This bounds the memory that a value
/// takes.
pub const MAX_WORDS: u64 = 16 << 20;

/// The most fields, variants and element types in one type, with each type that it uses written out in full.
pub const MAX_PARTS: u64 = 65_535;

/// How deeply structs, enums, options and collections may nest.
pub const MAX_DEPTH: u32 = 32;

/// The most states in a protocol, and likewise objects, RPCs and inputs.
pub const MAX_MEMBERS: usize = 4096;

/// The most named audiences in a protocol.
pub const MAX_AUDIENCES: usize = 30;

/// The most bytes in the name of a type, a field, a variant or an audience.
pub const MAX_NAME_BYTES: usize = 255;

/// An array of more lanes than this is stored like a list, so that only the elements that change are sent. It is
/// part of the wire format and of the file formats.
pub const MAX_INLINE_ARRAY_LANES: u64 = 16;

/// The most flags in one set of flags.
pub const MAX_FLAGS: usize = 64;

/// The most elements in a tuple. Rust's own traits stop there too.
pub const MAX_TUPLE_ELEMENTS: usize = 12;

/// The most former names in one `was`.
pub const MAX_FORMER_NAMES: usize = 16;

/// The most bytes in the description of a protocol.
pub const MAX_DESCRIPTION_BYTES: usize = 1 << 20;
