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
pub mod syntax;

use std::io;
use std::path::Path;

use annotate_snippets::Renderer;
use netschema_layout::ProtocolTables;

pub use self::diagnostics::Diagnostics;
pub use self::environment::{Environment, File, identity};
pub use self::imports::{Loaded, imports_of};
pub use self::lower::{BUILT_IN_CONSTANTS, built_in_types};
pub use self::parse::{KEYWORDS, Token, TokenKind, first_item_len, tokenize};
use self::source::Sources;
use crate::check::{Arena, check};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{ItemKind, Schema};

/// The files that were read, and all that is wrong with them.
#[derive(Debug, Default)]
pub struct Report {
    pub sources: Sources,
    pub diagnostics: Diagnostics,
    pub loaded: Loaded,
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

    /// The model of the schema whose root file is `root`, unchecked. `None` if too little is known to check it.
    pub fn lower(&mut self, root: &File, environment: &Environment) -> Option<Schema> {
        self.loaded = imports::load(root, environment, &mut self.sources, &mut self.diagnostics);
        let items = self.loaded.is_complete.then_some(&self.loaded.items)?;
        lower::lower(items, &environment.extern_types, &mut self.diagnostics)
    }

    /// Reports the mistakes in the result of [`Report::lower`], and returns its tables if they can be known.
    pub fn check<'m>(&mut self, schema: &Schema, arena: &'m Arena) -> Option<ProtocolTables<'m>> {
        let checked = check(schema, arena);
        checked.diagnostics.into_iter().for_each(|diagnostic| self.diagnostics.push(diagnostic));
        if !self.has_errors() {
            self.expect_protocol(schema, self.loaded.items.is_empty());
        }
        checked.tables
    }

    /// Lowers and checks the schema whose root file is `root`.
    pub fn analyze<'m>(&mut self, root: &File, environment: &Environment, arena: &'m Arena) -> Option<Valid<'m>> {
        let schema = self.lower(root, environment)?;
        let tables = self.check(&schema, arena);
        (!self.has_errors()).then_some(Valid { schema, tables })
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
