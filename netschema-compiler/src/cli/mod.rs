//! The `netschema` program: its arguments, and what each command prints.

mod describe;
mod diff;
mod json;
mod outline;

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use annotate_snippets::Renderer;
use clap::{Parser, Subcommand};
use netschema_layout::ProtocolTables;

use crate::build::output::rust_source;
use crate::generate::Options;
use crate::schema::{Environment, Report, Valid};

/// Checks, compiles, describes, compares and formats .netschema files.
#[derive(Parser)]
#[command(name = "netschema", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Where to look for an import that is not beside the importing file
    #[arg(short = 'I', long = "import-path", value_name = "DIR", global = true)]
    import_paths: Vec<PathBuf>,
    /// A Rust type that the schema uses without declaring it
    #[arg(long = "extern", value_name = "NAME=TYPE", global = true, value_parser = extern_type)]
    extern_types: Vec<(String, String)>,
}

#[derive(Subcommand)]
enum Command {
    /// Report every mistake in each schema
    Check {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Print each diagnostic as one line of JSON, on standard output
        #[arg(long)]
        json: bool,
    },
    /// Print the Rust for a schema
    Generate { file: PathBuf },
    /// Print each field's bits, worst error and audience, and each RPC's guarantees
    Describe { file: PathBuf },
    /// Name what changes the wire between two schemas, and exit with 1 if anything does
    Diff { old: PathBuf, new: PathBuf },
    /// Lay out files in the standard style, keeping their comments
    Fmt {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Change nothing; name the files that would change, and exit with 1 if there are any
        #[arg(long)]
        check: bool,
    },
}

fn extern_type(argument: &str) -> Result<(String, String), String> {
    let (name, ty) = argument.split_once('=').ok_or("expected NAME=TYPE, such as Color=crate::Color")?;
    syn::parse_str::<syn::Type>(ty).map_err(|error| format!("`{ty}` is not a Rust type: {error}"))?;
    Ok((name.to_owned(), ty.to_owned()))
}

/// Runs the program on the process's arguments.
pub fn main() -> ExitCode {
    let Arguments { command, import_paths, extern_types } = Arguments::parse();
    let extern_types = extern_types.into_iter().filter_map(|(name, ty)| Some((name, ty.parse().ok()?)));
    let extern_types = BTreeMap::from_iter(extern_types);
    let is_colored = io::stderr().is_terminal() && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let mut program = Program {
        environment: Environment { import_paths: &import_paths, extern_types: &extern_types },
        renderer: if is_colored { Renderer::styled() } else { Renderer::plain() },
        failed: false,
    };
    program.run(command);
    if program.failed { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

struct Program<'a> {
    environment: Environment<'a>,
    renderer: Renderer,
    failed: bool,
}

impl Program<'_> {
    fn run(&mut self, command: Command) -> Option<()> {
        match command {
            Command::Check { files, json: false } => files.iter().for_each(|file| drop(self.analyze(file))),
            Command::Check { files, json: true } => files.iter().for_each(|file| {
                let mut report = Report::default();
                self.failed |= report.analyze(file, self.environment).is_none();
                self.print(&json::lines(&report));
            }),
            Command::Generate { file } => {
                let options = Options { extern_types: self.environment.extern_types.clone(), ..Options::default() };
                let schema = self.analyze(&file)?.schema;
                self.print(&rust_source(&schema, &options, &file));
            }
            Command::Describe { file } => {
                let tables = self.tables(&file)?;
                self.print(&describe::describe(&tables));
            }
            Command::Diff { old, new } => {
                let (old, new) = self.tables(&old).zip(self.tables(&new))?;
                self.failed |= old.fingerprint() != new.fingerprint();
                self.print(&diff::diff(&old, &new));
            }
            Command::Fmt { files, check } => files.iter().for_each(|file| self.format(file, check)),
        }
        Some(())
    }

    fn analyze(&mut self, file: &Path) -> Option<Valid> {
        let mut report = Report::default();
        let valid = report.analyze(file, self.environment);
        self.show(&report);
        valid
    }

    fn tables(&mut self, file: &Path) -> Option<ProtocolTables> {
        let tables = self.analyze(file)?.tables;
        if tables.is_none() {
            self.fail(format!("the wire of `{}` depends on extern types, which only rustc can see", file.display()));
        }
        tables
    }

    fn format(&mut self, file: &Path, only_check: bool) {
        let mut report = Report::default();
        let formatted = report.format(file);
        self.show(&report);
        let Some((_, text)) = formatted.filter(|(original, text)| original != text.as_bytes()) else { return };
        if only_check {
            self.failed = true;
            self.print(&format!("{} is not formatted\n", file.display()));
        } else if let Err(error) = replace(file, &text) {
            self.fail(format!("cannot write `{}`: {error}", file.display()));
        }
    }

    fn show(&mut self, report: &Report) {
        self.failed |= report.has_errors();
        let text = report.render(&self.renderer);
        if !text.is_empty() {
            _ = writeln!(io::stderr(), "{text}\n");
        }
    }

    fn print(&mut self, text: &str) {
        match io::stdout().write_all(text.as_bytes()) {
            // A reader such as `head` has all that it wants.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => self.fail(format!("cannot print: {error}")),
            _ => {}
        }
    }

    fn fail(&mut self, message: String) {
        self.failed = true;
        _ = writeln!(io::stderr(), "error: {message}");
    }
}

/// Gives a file new contents in one step, so that a full disk cannot leave half a schema.
fn replace(path: &Path, contents: &str) -> io::Result<()> {
    let target = fs::canonicalize(path)?;
    let permissions = fs::metadata(&target)?.permissions();
    if permissions.readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let mut draft = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
    draft.write_all(contents.as_bytes())?;
    draft.as_file().set_permissions(permissions)?;
    draft.persist(target)?;
    Ok(())
}
