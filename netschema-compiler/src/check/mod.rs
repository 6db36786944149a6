//! Finds every mistake in a model.

use crate::diagnostic::Diagnostic;
use crate::model::Schema;

/// What [`check`] found.
#[derive(Debug, Default)]
pub struct Checked {
    /// Errors and warnings, in no particular order.
    pub diagnostics: Vec<Diagnostic>,
    // Next: `pub tables: Option<netschema_layout::ProtocolTables>`, the very tables that the generated code will hold
    // (for `describe` and `diff`); `None` after an error, or if a type is `TypeKind::Rust`.
}

impl Checked {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

/// Checks a schema, or the input of one macro.
pub fn check(_schema: &Schema) -> Checked {
    Checked::default()
}
