//! How state is written as bits. `docs/wire-values.md` describes the format of values.

mod bits;

pub(crate) use bits::{BitReader, BitWriter, golomb_len};

/// Bits that no sender would have written, and what was wrong with them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Malformed(pub &'static str);
