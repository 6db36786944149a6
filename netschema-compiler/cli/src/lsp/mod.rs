//! `netschema lsp`: a language server that runs the compiler's own parser and checker on an editor's buffers.
//!
//! One thread handles one message at a time. `workspace` keeps the buffers and an `analysis` of each schema that has
//! been asked about, `names` finds what each name in a schema refers to, and `features` answers the requests.

mod analysis;
mod features;
mod lines;
mod names;
mod server;
#[cfg(test)]
mod tests;
mod transport;
mod workspace;

pub(crate) use self::server::{Exit, serve};
