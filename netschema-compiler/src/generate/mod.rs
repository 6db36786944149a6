//! Turns a checked model into Rust.

mod options;

pub use options::Options;
use proc_macro2::TokenStream;

use crate::model::Schema;

/// The items for a schema in which [`check`](crate::check::check) found no error. They parse as a file, and the same
/// input gives the same tokens.
pub fn generate(_schema: &Schema, _options: &Options) -> TokenStream {
    TokenStream::new()
}
