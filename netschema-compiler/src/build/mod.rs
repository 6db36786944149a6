//! Compiles schemas from a build script.

mod builder;
mod error;
pub mod output;
mod selectors;
mod watch;

use std::path::Path;

pub use builder::{Builder, Generated};
pub use error::Error;

/// Compiles the schema whose root file is `path`, for `netschema_runtime::include_schema!` to include by the file's
/// stem. [`Builder`] has the options.
///
/// ```no_run
/// // build.rs
/// fn main() -> Result<(), netschema_compiler::Error> {
///     netschema_compiler::compile("arena.netschema")
/// }
/// ```
///
/// # Errors
///
/// If the schema has mistakes, or if the code cannot be written.
pub fn compile(path: impl AsRef<Path>) -> Result<(), Error> {
    Builder::new().compile([path])
}
