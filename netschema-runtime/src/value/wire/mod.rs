//! How state is written as bits. `docs/wire-values.md` describes the format of values.

mod bounded;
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

pub(crate) use row::{Baseline, read_escape, read_row, write_escape, write_row, write_row_itemized};
