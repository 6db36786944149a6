//! Renames a symbol in every file, unless that would break a schema or change what another name means.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use gen_lsp_types as lsp;
use netschema_compiler::diagnostic::Diagnostic;
use netschema_compiler::model::{Case, Name};
use netschema_compiler::schema::syntax::ItemKind;
use netschema_compiler::schema::{TokenKind, tokenize};

use super::navigation::everywhere;
use crate::lsp::analysis::Analysis;
use crate::lsp::names::{occurrence_at, occurrences};
use crate::lsp::workspace::{Cursor, Workspace};

pub(in crate::lsp) fn prepare_rename(
    workspace: &mut Workspace,
    params: lsp::PrepareRenameParams,
) -> Option<lsp::PrepareRenameResult> {
    let Cursor { analysis, place } = workspace.cursor(&params.text_document_position_params)?;
    Some(lsp::PrepareRenameResult::Range(analysis.range(occurrence_at(&analysis, place)?.place)))
}

/// The error is the reason for refusing, which the editor shows.
pub(in crate::lsp) fn rename(
    workspace: &mut Workspace,
    params: lsp::RenameParams,
) -> Result<lsp::WorkspaceEdit, String> {
    const NOTHING: &str = "there is no name of the schema's own here";
    let Cursor { analysis, place } = workspace.cursor(&params.text_document_position_params).ok_or(NOTHING)?;
    let symbol = occurrence_at(&analysis, place).ok_or(NOTHING)?.symbol;
    let (old, new) = (&symbol.name().text, &params.new_name);
    if !matches!(tokenize(new)[..], [token] if token.kind == TokenKind::Word && token.text == new) {
        return Err(format!("`{new}` is not a name: use letters, digits and `_`"));
    }
    let found = everywhere(workspace, &analysis, symbol);
    let edited = BTreeSet::from_iter(found.keys().map(|at| &*at.file));

    // Each schema that has an edited file is analyzed as it would be afterwards.
    for before in workspace.schemas(|file| edited.contains(file)) {
        let mut environment = workspace.environment().clone();
        for (identity, file) in edited.iter().filter_map(|&identity| Some((identity, before.file(identity)?))) {
            let mut text = before.text(file).to_owned();
            for at in found.keys().rev().filter(|at| at.file == identity) {
                // The file may have changed on disk between the analyses of two schemas.
                let spelled = |text: &str| Name::new(text, symbol.name().span).converted(Case::Pascal);
                if text.get(at.start..at.end).map(spelled) != Some(spelled(old)) {
                    return Err(format!("`{}` has changed on disk: open it, and try again", identity.display()));
                }
                text.replace_range(at.start..at.end, new);
            }
            environment.buffers.insert(identity.to_owned(), text);
        }
        compare(&before, &Analysis::new(before.root(), &environment, |_| None))
            .map_err(|reason| format!("cannot rename `{old}` to `{new}`: {reason}"))?;
    }

    let mut changes: HashMap<_, Vec<_>> = HashMap::new();
    for location in found.into_values() {
        changes.entry(location.uri).or_default().push(lsp::TextEdit { range: location.range, new_text: new.clone() });
    }
    Ok(lsp::WorkspaceEdit { changes: Some(changes), ..Default::default() })
}

/// Fails unless `after` means what `before` does.
fn compare(before: &Analysis, after: &Analysis) -> Result<(), String> {
    let loaded = &before.report.loaded;
    if !loaded.is_complete || loaded.items.iter().any(|item| matches!(item.kind, ItemKind::Broken)) {
        return Err("a syntax error or a missing import may hide a use of it, so fix that first".to_owned());
    }
    let mut known: Vec<_> = errors(before).map(|error| error.code).collect();
    for error in errors(after) {
        known.swap_remove(known.iter().position(|&code| code == error.code).ok_or_else(|| error.message.clone())?);
    }
    if bindings(before) == bindings(after) { Ok(()) } else { Err("that would change what a name refers to".to_owned()) }
}

fn errors(analysis: &Analysis) -> impl Iterator<Item = &Diagnostic> {
    analysis.report.diagnostics.shown().0.into_iter().filter(|diagnostic| diagnostic.is_error())
}

/// For each occurrence of a symbol, the index of the symbol's first occurrence. A sound renaming changes none.
fn bindings(analysis: &Analysis) -> Vec<usize> {
    let mut first = BTreeMap::new();
    let occurrences = occurrences(analysis).into_iter().enumerate();
    occurrences.map(|(index, occurrence)| *first.entry(occurrence.symbol.place()).or_insert(index)).collect()
}
