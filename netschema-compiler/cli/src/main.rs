//! The `netschema` program.

mod arguments;
mod backend;
mod compatible;
mod console;
mod describe;
mod diff;
mod files;
mod graph;
mod input;
mod json;
mod lsp;
mod outline;
mod program;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    program::run(arguments::Arguments::parse()).into()
}
