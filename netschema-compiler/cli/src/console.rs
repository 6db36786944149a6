//! What the program prints, and the status with which it exits.

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use annotate_snippets::Renderer;
use netschema_compiler::schema::{Report, identity};

use crate::json;

/// The program exits with the worst status that it has met.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    Success,
    /// The program found what it was asked to look for: a mistake, a difference or an unformatted file.
    Finding,
    /// The program could not do its job.
    Failure,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

/// How diagnostics are shown.
#[derive(Clone, Copy)]
pub(crate) enum Format {
    /// With source lines, on standard error.
    Text,
    /// On standard output.
    Json,
}

pub(crate) struct Console {
    format: Format,
    status: Status,
    /// The file, offset and message of each diagnostic so far. Several schemas may import one faulty file.
    shown: HashSet<(PathBuf, usize, String)>,
}

impl Console {
    pub(crate) fn new(format: Format) -> Self {
        Self { format, status: Status::Success, shown: HashSet::new() }
    }

    pub(crate) fn status(&self) -> Status {
        self.status
    }

    pub(crate) fn raise(&mut self, status: Status) {
        self.status = self.status.max(status);
    }

    /// Shows the diagnostics of `report` that are new, and raises the status to `on_error` if it has an error.
    pub(crate) fn show(&mut self, report: &mut Report, on_error: Status) {
        if report.has_errors() {
            self.raise(on_error);
        }
        report.diagnostics.retain(|diagnostic| {
            report.sources.locate(diagnostic.span).is_none_or(|(source, range)| {
                self.shown.insert((identity(&source.path), range.start, diagnostic.message.clone()))
            })
        });
        match self.format {
            Format::Json => self.print(&json::lines(report)),
            Format::Text => {
                let text = report.render(&renderer());
                if !text.is_empty() {
                    _ = writeln!(io::stderr(), "{text}\n");
                }
            }
        }
    }

    pub(crate) fn print(&mut self, text: &str) {
        match io::stdout().write_all(text.as_bytes()) {
            // A reader such as `head` has all that it wants.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => self.fail(format!("cannot print: {error}")),
            _ => {}
        }
    }

    pub(crate) fn warn(&self, message: impl Display) {
        _ = writeln!(io::stderr(), "warning: {message}");
    }

    pub(crate) fn fail(&mut self, message: impl Display) {
        self.raise(Status::Failure);
        _ = writeln!(io::stderr(), "error: {message}");
    }
}

fn renderer() -> Renderer {
    let is_colored = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    if is_colored { Renderer::styled() } else { Renderer::plain() }
}
