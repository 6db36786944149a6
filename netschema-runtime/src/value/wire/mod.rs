//! How state is written as bits. `docs/wire-values.md` describes the format of values.

mod bits;
mod bounded;
mod field;
mod lanes;
mod motion;
mod number;
mod picks;
mod prefix;
mod residual;
mod row;
mod sequence;
#[cfg(test)]
mod tests;
mod value;

pub(crate) use bits::{BitReader, BitWriter, golomb_len};
pub(crate) use field::{BAD_FIELD, Bytes, Field, fields, packed};
pub(crate) use row::{Baseline, read_escape, read_row, write_escape, write_row, write_row_itemized};

/// Bits that no sender would have written, and what was wrong with them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Malformed(pub &'static str);
