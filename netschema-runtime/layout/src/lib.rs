//! What netschema's compiler and runtime must agree on: descriptors, quantizer arithmetic and fingerprints.

mod replication;

pub use replication::{Callers, Level, OutOfView, Recipients, Routing};
