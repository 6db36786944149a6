//! Writes rows as deltas against their baselines. `docs/wire-values.md` describes the format.
//!
//! This is the hottest code of a server. Its arithmetic is exactly defined on every platform, so both ends always make
//! the same predictions.

mod baseline;
mod change;
mod diff;
mod full;
mod list;
mod motion;
mod number;
mod pending;
mod prefix;
mod residual;
mod rotation;
mod row;
mod subset;
#[cfg(test)]
mod tests;
mod unrolled;

pub(crate) use baseline::Baseline;
pub(crate) use row::{RowCoder, read_escape, read_row, write_escape, write_row};
