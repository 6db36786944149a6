//! The answer to each kind of request.

mod completion;
mod diagnostics;
mod formatting;
mod hover;
mod navigation;
mod rename;
mod symbols;

pub(super) use self::completion::completion;
pub(super) use self::diagnostics::{diagnostics, quick_fixes};
pub(super) use self::formatting::formatting;
pub(super) use self::hover::hover;
pub(super) use self::navigation::{definition, references};
pub(super) use self::rename::{prepare_rename, rename};
pub(super) use self::symbols::{document_symbols, workspace_symbols};
