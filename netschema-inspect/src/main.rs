//! Shows what is in a recording, and where its bytes go.

mod advice;
mod cost;
mod diff;
mod json;
mod list;
mod names;
mod output;
mod report;
mod summary;
mod walk;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Parser};
use netschema_runtime::NetId;

use output::Output;
use walk::{Span, Walk};

/// Shows what is in a .netrec file, and where its bytes go. It needs no schema.
#[derive(Parser)]
#[command(name = "netschema-inspect", version)]
enum Command {
    /// Says what a recording holds, and what its bytes were spent on
    Summary(Listing),
    /// Lists every object at one tick
    World {
        file: PathBuf,
        /// The tick [default: the last]
        #[arg(long)]
        tick: Option<u64>,
        /// Print JSON Lines
        #[arg(long)]
        json: bool,
    },
    /// Lists the changes of one object
    History {
        #[command(flatten)]
        listing: Listing,
        /// The object, as in 12v1
        #[arg(value_parser = names::parse_id)]
        object: NetId,
    },
    /// Lists the calls and the replies
    Calls {
        #[command(flatten)]
        listing: Listing,
        /// Only the calls of this RPC
        #[arg(long)]
        rpc: Option<String>,
    },
    /// Lists how two recordings differ, at the first tick in which they do
    Diff {
        a: PathBuf,
        b: PathBuf,
        /// Compare this tick instead
        #[arg(long)]
        tick: Option<u64>,
        /// Print JSON Lines
        #[arg(long)]
        json: bool,
    },
    /// Says how each field was used, and what other attributes would have saved
    Advice(Listing),
    /// Writes one page with charts of the bytes and a map of the objects
    Report {
        file: PathBuf,
        /// The page to write
        #[arg(short, long, value_name = "PAGE")]
        output: PathBuf,
        #[command(flatten)]
        span: Span,
    },
}

#[derive(Args)]
struct Listing {
    file: PathBuf,
    #[command(flatten)]
    span: Span,
    /// Print JSON Lines
    #[arg(long)]
    json: bool,
}

impl Listing {
    fn open(&self) -> Result<(Walk, Output)> {
        Ok((Walk::open(&self.file, self.span)?, Output::new(self.json)))
    }
}

fn main() -> ExitCode {
    let Err(error) = run(Command::parse()) else { return ExitCode::SUCCESS };
    // A program such as `head` has read all that it wants.
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    eprintln!("error: {}", output::plain(&format!("{error:#}")));
    ExitCode::FAILURE
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Summary(listing) => listing.open().and_then(|(walk, out)| summary::print(walk, out)),
        Command::World { file, tick, json } => list::world(&file, tick, Output::new(json)),
        Command::History { listing, object } => listing.open().and_then(|(walk, out)| list::history(walk, object, out)),
        Command::Calls { listing, rpc } => {
            listing.open().and_then(|(walk, out)| list::calls(walk, rpc.as_deref(), out))
        }
        Command::Diff { a, b, tick, json } => diff::print([&a, &b], tick, Output::new(json)),
        Command::Advice(Listing { file, span, json }) => advice::print(&file, span, Output::new(json)),
        Command::Report { file, output, span } => report::write(&file, span, &output),
    }
}
