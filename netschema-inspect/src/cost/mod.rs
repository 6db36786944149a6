//! Finds what a recording's fields and calls cost on the wire, by encoding them again with the wire's own coder.
//!
//! The figures are for one client that is sent every update of the recording, and whose acknowledgements take three ticks.
//! Ids, headers and retransmissions are not counted.

mod field;
mod meter;
mod stream;
mod trial;

pub(crate) use field::Field;
pub(crate) use meter::{Cost, Expense, Meter, Observer};
pub(crate) use trial::{Change, Trial, numbers};
