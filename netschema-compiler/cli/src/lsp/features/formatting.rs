//! `netschema fmt` for a buffer.

use gen_lsp_types as lsp;
use netschema_compiler::schema::Report;

use crate::lsp::lines::Lines;
use crate::lsp::workspace::{Workspace, identity_of};

/// A file with a syntax error is left as it is. That is no failure, since many editors format at every save.
pub(in crate::lsp) fn formatting(
    workspace: &mut Workspace,
    params: lsp::DocumentFormattingParams,
) -> Option<Vec<lsp::TextEdit>> {
    let file = workspace.environment().read(&identity_of(&params.text_document.uri)).ok()?;
    let (new_text, text) = (Report::default().format(&file)?, str::from_utf8(&file.bytes).ok()?);
    let range = lsp::Range { start: lsp::Position::default(), end: Lines::new(text, 0).position(text.len()) };
    Some(Vec::from_iter((new_text != text).then_some(lsp::TextEdit { range, new_text })))
}
