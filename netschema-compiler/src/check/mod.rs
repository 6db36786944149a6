//! Finds every mistake in a model.
//!
//! The rules about values are `netschema-layout`'s, and checking them builds the descriptors that the generated code
//! will hold. Where a type or a value is Rust's, there is nothing to build, and rustc applies the same rules later.

mod attributes;
mod defaults;
mod doubts;
mod enums;
mod items;
mod names;
mod renames;
mod rpc;
mod state;
mod tables;
mod types;
mod values;

use std::collections::BTreeSet;

pub use netschema_layout::Arena;
use netschema_layout::{Layout, ProtocolTables, TypeDescriptor, Violation};

use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Attributes, Graph, ItemKind, Schema, Span};
use crate::vocabulary::Key;

/// What [`check`] found.
#[derive(Debug, Default)]
pub struct Checked<'m> {
    /// Errors and warnings, in no particular order.
    pub diagnostics: Vec<Diagnostic>,
    /// The tables that the generated code will hold; `None` after an error, or if a type is
    /// [`TypeKind::Rust`](crate::model::TypeKind::Rust). Without a protocol they have every item, and no name.
    pub tables: Option<ProtocolTables<'m>>,
    /// By item, the descriptor of each type that has no error, even if other items have.
    pub descriptors: Vec<Option<&'m TypeDescriptor<'m>>>,
    /// By item, the layout of each request's reply that has no error.
    pub replies: Vec<Option<&'m Layout<'m>>>,
}

impl Checked<'_> {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

/// Checks a schema, or the input of one macro.
pub fn check<'m>(schema: &Schema, arena: &'m Arena) -> Checked<'m> {
    let graph = Graph::of(schema);
    let audiences = schema.items.iter().filter(|item| matches!(item.kind, ItemKind::Audience));
    let mut checker = Checker {
        graph: &graph,
        arena,
        audiences: audiences.map(|item| item.name.text.as_str()).collect(),
        descriptors: vec![None; schema.items.len()],
        replies: vec![None; schema.items.len()],
        diagnostics: Vec::new(),
        errors: 0,
    };
    checker.item_names();
    checker.renames();
    checker.cycles();
    for &index in &graph.order {
        checker.item(index);
    }
    for (index, item) in schema.items.iter().enumerate() {
        checker.reply(index, item);
    }
    checker.doubts();
    let tables = if checker.errors == 0 { checker.tables() } else { None };
    let Checker { diagnostics, descriptors, replies, .. } = checker;
    Checked { diagnostics, tables, descriptors, replies }
}

/// It borrows the model for `'a`, and the memory of its descriptors for `'m`.
struct Checker<'a, 'm> {
    graph: &'a Graph<'a>,
    arena: &'m Arena,
    audiences: BTreeSet<&'a str>,
    /// By item, once it has been checked, if it is a type without errors.
    descriptors: Vec<Option<&'m TypeDescriptor<'m>>>,
    /// By item, the layout of a request's reply.
    replies: Vec<Option<&'m Layout<'m>>>,
    diagnostics: Vec<Diagnostic>,
    errors: usize,
}

impl Checker<'_, '_> {
    fn report(&mut self, diagnostic: Diagnostic) {
        self.errors += usize::from(diagnostic.is_error());
        self.diagnostics.push(diagnostic);
    }

    /// Runs `checks`, and tells whether they found no error.
    fn passes(&mut self, checks: impl FnOnce(&mut Self)) -> bool {
        let before = self.errors;
        checks(self);
        self.errors == before
    }
}

/// A broken rule, at the attribute that it names if that was written, and else at `otherwise`.
fn violated(violation: Violation, attributes: &Attributes, otherwise: Span) -> Diagnostic {
    let written = violation.attribute.and_then(Key::parse).and_then(|key| attributes.get(key));
    let written = written.or(attributes.vector_default().filter(|_| violation.blames(Key::Default.name())));
    let code = if violation.attribute.is_some() { Code::INVALID_ENCODING } else { Code::OVER_LIMIT };
    let span = written.map_or(otherwise, |attribute| attribute.span);
    Diagnostic { help: violation.help.map(str::to_owned), ..Diagnostic::new(code, span, violation.problem) }
}
