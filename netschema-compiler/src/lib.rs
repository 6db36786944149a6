//! Turns a `.netschema` file into Rust, from a build script.
//!
//! Call [`compile`], or use a [`Builder`] for options, and include the result with `netschema_runtime::include_schema!`,
//! whose documentation shows a schema. Use one version of both crates.
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `schema` | yes | The parser, and this API |

// These are public for `netschema-derive` and `netschema-cli`, which are released in step with this crate.
#[doc(hidden)]
pub mod check;
#[doc(hidden)]
pub mod diagnostic;
#[doc(hidden)]
pub mod generate;
#[doc(hidden)]
pub mod model;
#[cfg(feature = "schema")]
#[doc(hidden)]
pub mod schema;
#[doc(hidden)]
pub mod vocabulary;

#[cfg(feature = "schema")]
mod build;

#[cfg(feature = "schema")]
#[doc(hidden)]
pub use build::output;
#[cfg(feature = "schema")]
pub use build::{Builder, Error, Generated, compile};
