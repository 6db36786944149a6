//! The `.netschema` front end: from files to a checked model.

mod codes;
mod diagnostics;
#[cfg(feature = "cli")]
mod format;
mod imports;
mod limits;
mod lower;
mod parse;
mod render;
pub(crate) mod source;
mod syntax;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use annotate_snippets::Renderer;
use netschema_layout::ProtocolTables;
use proc_macro2::TokenStream;

use self::diagnostics::Diagnostics;
use self::source::Sources;
use crate::check::check;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{ItemKind, Schema};

/// What a schema can reach beyond its own folder.
#[derive(Clone, Copy)]
pub(crate) struct Environment<'a> {
    /// Where an import is looked for if it is not beside the importing file.
    pub import_paths: &'a [PathBuf],
    /// Rust types that a field may name.
    pub extern_types: &'a BTreeMap<String, TokenStream>,
}

/// The files that were read, and all that is wrong with them.
#[derive(Debug, Default)]
pub(crate) struct Report {
    pub sources: Sources,
    pub diagnostics: Diagnostics,
}

/// A schema without errors.
pub(crate) struct Valid {
    pub schema: Schema,
    /// What the generated code will hold; `None` if a type is known only to rustc.
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the program describes and compares schemas"))]
    pub tables: Option<ProtocolTables>,
}

impl Report {
    /// Reads and checks the schema whose root file is `path`.
    pub(crate) fn analyze(&mut self, path: &Path, environment: Environment) -> Option<Valid> {
        let bytes = self.read(path)?;
        let items = imports::load(path, &bytes, environment.import_paths, &mut self.sources, &mut self.diagnostics)?;
        let schema = lower::lower(&items, environment.extern_types, &mut self.diagnostics)?;
        let checked = check(&schema);
        checked.diagnostics.into_iter().for_each(|diagnostic| self.diagnostics.push(diagnostic));
        if self.has_errors() {
            return None;
        }
        self.expect_protocol(&schema, items.is_empty());
        Some(Valid { schema, tables: checked.tables })
    }

    /// The contents of the file at `path`, and what they are once laid out.
    #[cfg(feature = "cli")]
    pub(crate) fn format(&mut self, path: &Path) -> Option<(Vec<u8>, String)> {
        let bytes = self.read(path)?;
        let id = self.sources.add(path, &bytes).map_err(|error| self.diagnostics.push(*error)).ok()?;
        parse::parse(&self.sources[id], &mut self.diagnostics);
        let text = (!self.has_errors()).then(|| format::format(&self.sources[id].text))?;
        let text = source::restore_conventions(&text, &bytes);
        Some((bytes, text))
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.diagnostics.errors() > 0
    }

    /// The diagnostics as text, which is empty if there are none.
    pub(crate) fn render(&self, renderer: &Renderer) -> String {
        render::render(&self.diagnostics, &self.sources, renderer)
    }

    fn read(&mut self, path: &Path) -> Option<Vec<u8>> {
        source::read(path).map_err(|error| self.unreadable(path, &error)).ok()
    }

    fn unreadable(&mut self, path: &Path, error: &io::Error) {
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
