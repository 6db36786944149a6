//! The command line's grammar, which is also its help.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use crate::backend::Language;

const AFTER_HELP: &str = "\
A PATH is a file, a folder, a pipe, or `-` for standard input.

Exit status: 0 if all is well, 1 for a finding, and 2 if the program could not do its job.";

/// Checks, compiles, describes, compares and formats .netschema files.
#[derive(Parser)]
#[command(name = "netschema", version, after_help = AFTER_HELP)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Where to look for an import that is not beside the importing file
    #[arg(short = 'I', long = "import-path", value_name = "DIR", global = true)]
    pub import_paths: Vec<PathBuf>,
    /// A Rust type that the schema uses without declaring it
    #[arg(long = "extern", value_name = "NAME=TYPE", global = true, value_parser = extern_type)]
    pub extern_types: Vec<(String, String)>,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Report every mistake in each schema
    Check {
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Print each diagnostic as one line of JSON, on standard output
        #[arg(long)]
        json: bool,
    },
    /// Print or write the code for a schema
    Generate {
        path: PathBuf,
        /// The language. All but Rust get a client only
        #[arg(long, value_enum, default_value_t = Language::Rust)]
        lang: Language,
        /// Write to this file, or to STEM.rs, STEM.ts, STEM.h or STEM.cs in this folder, in place of standard output
        #[arg(short, long, value_name = "OUT")]
        output: Option<PathBuf>,
    },
    /// Print each field's bits, worst error and audience, and each RPC's guarantees
    Describe {
        path: PathBuf,
        /// Print each schema as one line of JSON
        #[arg(long)]
        json: bool,
    },
    /// Name what changes the wire between two schemas, and exit with 1 if anything does
    Diff {
        old: PathBuf,
        new: PathBuf,
        /// Exit with 1 only if the two cannot play together, and say what each end would lose. Either may be a
        /// description or a save
        #[arg(long)]
        compatible: bool,
    },
    /// Write the description of a schema's protocol, to check later builds against
    Export {
        path: PathBuf,
        /// The file to write
        #[arg(short, long, value_name = "OUT")]
        output: PathBuf,
    },
    /// Lay out files in the standard style, keeping their comments
    Fmt {
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Change nothing; name the files that would change, and exit with 1 if there are any
        #[arg(long)]
        check: bool,
    },
    /// Serve an editor with the Language Server Protocol, on standard input and output
    Lsp {
        /// Accepted because many editors pass it; there is no other transport
        #[arg(long)]
        stdio: bool,
    },
}

fn extern_type(argument: &str) -> Result<(String, String), String> {
    let (name, ty) = argument.split_once('=').ok_or("expected NAME=TYPE, such as Color=crate::Color")?;
    syn::parse_str::<syn::Type>(ty).map_err(|error| format!("`{ty}` is not a Rust type: {error}"))?;
    Ok((name.to_owned(), ty.to_owned()))
}
