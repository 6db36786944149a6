//! The `.netschema` front end: from files to a checked model.

mod codes;
mod diagnostics;
mod environment;
mod format;
mod imports;
mod limits;
mod lower;
mod parse;
mod render;
pub mod source;
mod syntax;

use std::io;
use std::path::{Path, PathBuf};

use annotate_snippets::Renderer;
use netschema_layout::ProtocolTables;

pub use self::diagnostics::Diagnostics;
pub use self::environment::{Environment, File, identity};
pub use self::imports::imports_of;
use self::source::Sources;
use crate::check::{Arena, check};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{ItemKind, Schema};

/// The files that were read, and all that is wrong with them.
#[derive(Debug, Default)]
pub struct Report {
    pub sources: Sources,
    pub diagnostics: Diagnostics,
    /// The paths that were tried in vain before an import was found. A new file at one would shadow that import.
    pub shadows: Vec<PathBuf>,
}

/// A schema without errors.
pub struct Valid<'m> {
    pub schema: Schema,
    /// What the generated code will hold; `None` if a type is known only to rustc.
    pub tables: Option<ProtocolTables<'m>>,
}

impl Report {
    /// Reads a root file, or reports why it cannot be read.
    pub fn read(&mut self, path: &Path, environment: &Environment) -> Option<File> {
        environment.read(path).map_err(|error| self.unreadable(path, &error)).ok()
    }

    /// Checks the schema whose root file is `root`.
    pub fn analyze<'m>(&mut self, root: &File, environment: &Environment, arena: &'m Arena) -> Option<Valid<'m>> {
        let loaded = imports::load(root, environment, &mut self.sources, &mut self.diagnostics);
        self.shadows = loaded.shadows;
        let items = loaded.is_complete.then_some(loaded.items)?;
        let schema = lower::lower(&items, &environment.extern_types, &mut self.diagnostics)?;
        let checked = check(&schema, arena);
        checked.diagnostics.into_iter().for_each(|diagnostic| self.diagnostics.push(diagnostic));
        if self.has_errors() {
            return None;
        }
        self.expect_protocol(&schema, items.is_empty());
        Some(Valid { schema, tables: checked.tables })
    }

    /// The text of `file` in the standard layout, unless it has a syntax error.
    pub fn format(&mut self, file: &File) -> Option<String> {
        let id = self.sources.add(&file.path, &file.bytes).map_err(|error| self.diagnostics.push(*error)).ok()?;
        parse::parse(&self.sources[id], &mut self.diagnostics);
        let text = (!self.has_errors()).then(|| format::format(&self.sources[id].text))?;
        Some(source::restore_conventions(&text, &file.bytes))
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.errors() > 0
    }

    /// The diagnostics as text, which is empty if there are none.
    pub fn render(&self, renderer: &Renderer) -> String {
        render::render(&self.diagnostics, &self.sources, renderer)
    }

    pub fn unreadable(&mut self, path: &Path, error: &io::Error) {
        let message = match error.kind() {
            io::ErrorKind::NotFound => format!("cannot find the file `{}`", path.display()),
            _ => format!("cannot read `{}`: {error}", path.display()),
        };
        let span = self.sources.add_empty(path).span(0..0);
        self.diagnostics.push(Diagnostic::new(Code::UNREADABLE_FILE, span, message));
    }

    /// A file of shared types needs no protocol, but one with objects is all but surely a root file.
    fn expect_protocol(&mut self, schema: &Schema, is_empty: bool) {
        let find = |is: fn(&ItemKind) -> bool| schema.items.iter().find(|item| is(&item.kind));
        let (span, message) = match (find(|kind| matches!(kind, ItemKind::Object(_))), self.sources.iter().next()) {
            _ if find(|kind| matches!(kind, ItemKind::Protocol(_))).is_some() => return,
            (Some(object), _) => (object.name.span, "the schema has objects but no protocol"),
            (None, Some(root)) if is_empty => (root.span(0..0), "the schema declares nothing"),
            _ => return,
        };
        let warning = Diagnostic::new(Code::NO_PROTOCOL, span, message);
        self.diagnostics.push(warning.help("a root file names its protocol: `protocol MyGame;`"));
    }
}
