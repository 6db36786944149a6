//! One schema as the compiler read it, with its spans in the editor's terms.

use std::ops::Range;
use std::path::{Path, PathBuf};

use gen_lsp_types::{self as lsp, Location, Position, Uri};
use netschema_compiler::check::Arena;
use netschema_compiler::model::{FileId, Schema, Span};
use netschema_compiler::schema::syntax::Item;
use netschema_compiler::schema::{Environment, Report, identity};

use super::lines::Lines;

/// A root file with its imports. It never changes: an edit makes a new one.
pub(super) struct Analysis {
    pub report: Report,
    /// The model, which may have errors. `None` if too little could be read to make one.
    pub schema: Option<Schema>,
    /// By `FileId`.
    files: Vec<SourceFile>,
}

struct SourceFile {
    identity: PathBuf,
    uri: Option<Uri>,
    lines: Lines,
}

/// The bytes of a file that a span covers. Unlike a span, it can be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub file: FileId,
    pub start: usize,
    pub end: usize,
}

impl Place {
    pub(super) fn of(span: Span) -> Self {
        match span {
            Span::Source { file, start, end } => Self { file, start, end },
            Span::Rust(_) => unreachable!("a schema file has no spans of Rust"),
        }
    }

    pub(super) fn range(self) -> Range<usize> {
        self.start..self.end
    }

    /// Whether they overlap or meet. A cursor at the end of a name is on that name.
    pub(super) fn touches(self, other: Self) -> bool {
        self.file == other.file && self.start <= other.end && other.start <= self.end
    }
}

impl Analysis {
    /// `uri_of` gives the editor's name for the file with an identity.
    pub(super) fn new(root: &Path, environment: &Environment, uri_of: impl Fn(&Path) -> Option<Uri>) -> Self {
        let mut report = Report::default();
        let schema = report.read(root, environment).and_then(|root| report.lower(&root, environment));
        if let Some(schema) = &schema {
            report.check(schema, &Arena::default());
        }
        let files = report.sources.iter().map(|source| {
            let identity = identity(&source.path);
            let buffer = environment.buffers.get(&identity).map_or("", String::as_str);
            let marks = buffer.chars().take_while(|&letter| letter == '\u{FEFF}').count();
            SourceFile { uri: uri_of(&identity), lines: Lines::new(&source.text, marks), identity }
        });
        Self { files: files.collect(), report, schema }
    }

    /// The items of all its files. One with syntax errors has the members that could be parsed.
    pub(super) fn items(&self) -> impl Iterator<Item = &Item> {
        self.report.loaded.items.iter().map(|item| item.recovered.as_deref().unwrap_or(item))
    }

    pub(super) fn root(&self) -> &Path {
        &self.report.sources[FileId(0)].path
    }

    pub(super) fn file(&self, identity: &Path) -> Option<FileId> {
        self.files.iter().position(|file| file.identity == identity).map(|index| FileId(index as u32))
    }

    pub(super) fn identity(&self, file: FileId) -> &Path {
        &self.source_file(file).identity
    }

    pub(super) fn text(&self, file: FileId) -> &str {
        &self.report.sources[file].text
    }

    pub(super) fn place(&self, file: FileId, start: Position, end: Position) -> Place {
        let [start, end] = [start, end].map(|position| self.source_file(file).lines.offset(self.text(file), position));
        Place { file, start, end }
    }

    pub(super) fn range(&self, place: Place) -> lsp::Range {
        let lines = &self.source_file(place.file).lines;
        lsp::Range { start: lines.position(place.start), end: lines.position(place.end) }
    }

    pub(super) fn location(&self, place: Place) -> Option<Location> {
        Some(Location { uri: self.source_file(place.file).uri.clone()?, range: self.range(place) })
    }

    fn source_file(&self, file: FileId) -> &SourceFile {
        &self.files[file.0 as usize]
    }
}
