//! The model, checker and generator behind both of netschema's front ends.

// These are public for `netschema-derive`, which is released in step with this crate.
#[doc(hidden)]
pub mod check;
#[doc(hidden)]
pub mod diagnostic;
#[doc(hidden)]
pub mod generate;
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod vocabulary;

#[cfg(feature = "schema")]
mod build;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "schema")]
mod schema;

#[cfg(feature = "schema")]
pub use build::{Builder, Error, Generated, compile};
