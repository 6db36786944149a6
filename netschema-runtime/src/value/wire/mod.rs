//! Writes rows as deltas against their baselines. `docs/wire-values.md` describes the format.
//!
//! This is the hottest code of a server. It uses only integer arithmetic, so both ends always make the same
//! predictions.

mod baseline;
mod change;
mod diff;
mod full;
mod list;
mod motion;
mod number;
mod prefix;
mod residual;
mod row;
mod subset;
#[cfg(test)]
mod tests;
mod unrolled;

pub(crate) use baseline::Baseline;
pub(crate) use row::{read_escape, read_row, write_escape, write_row, write_row_itemized};
