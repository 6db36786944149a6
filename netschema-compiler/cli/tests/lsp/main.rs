//! `netschema lsp`, through the protocol on its standard input and output.

mod completion;
mod diagnostics;
mod editor;
mod navigation;
mod protocol;
mod reading;
#[path = "../support/mod.rs"]
mod support;
