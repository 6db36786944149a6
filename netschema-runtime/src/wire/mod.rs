//! How state is written as bits.
