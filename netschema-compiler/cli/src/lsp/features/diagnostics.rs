//! The compiler's diagnostics, and the fixes that their suggestions make.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use gen_lsp_types::{self as lsp, DiagnosticSeverity, Uri};
use netschema_compiler::diagnostic::Diagnostic;

use crate::lsp::analysis::{Analysis, Place};
use crate::lsp::workspace::{Workspace, identity_of};

/// The diagnostics of every schema that has an open file. Each open file has an entry, even if that is empty.
pub(in crate::lsp) fn diagnostics(workspace: &mut Workspace) -> BTreeMap<Uri, Vec<lsp::Diagnostic>> {
    let mut by_file = BTreeMap::from_iter(workspace.open_files().map(|(uri, _)| (uri.clone(), Vec::new())));
    let open = BTreeSet::from_iter(workspace.open_files().map(|(_, identity)| identity.to_owned()));
    for analysis in workspace.schemas(|file: &Path| open.contains(file)) {
        for diagnostic in analysis.report.diagnostics.shown().0 {
            let Some(location) = analysis.location(Place::of(diagnostic.span)) else { continue };
            let (known, converted) = (by_file.entry(location.uri).or_default(), convert(&analysis, diagnostic));
            // Several schemas may import the file.
            if !known.contains(&converted) {
                known.push(converted);
            }
        }
    }
    by_file
}

pub(in crate::lsp) fn quick_fixes(
    workspace: &mut Workspace,
    params: lsp::CodeActionParams,
) -> Option<Vec<lsp::CodeActionResponse>> {
    let kind = lsp::CodeActionKind::QuickFix;
    if params.context.only.is_some_and(|only| !only.contains(&kind) && !only.contains(&lsp::CodeActionKind::Empty)) {
        return None;
    }
    let (uri, mut fixes) = (params.text_document.uri, Vec::new());
    let identity = identity_of(&uri);
    for analysis in workspace.schemas(|file| file == identity) {
        let Some(file) = analysis.file(&identity) else { continue };
        let selection = analysis.place(file, params.range.start, params.range.end);
        for diagnostic in analysis.report.diagnostics.shown().0 {
            let place = Place::of(diagnostic.span);
            let Some(suggestion) = diagnostic.suggestion.as_ref().filter(|_| place.touches(selection)) else {
                continue;
            };
            let edit = lsp::TextEdit { range: analysis.range(place), new_text: suggestion.clone() };
            let fix = lsp::CodeActionResponse::CodeAction(lsp::CodeAction {
                title: format!("Change to `{suggestion}`"),
                kind: Some(kind.clone()),
                diagnostics: Some(vec![convert(&analysis, diagnostic)]),
                is_preferred: Some(true),
                edit: Some(lsp::WorkspaceEdit {
                    changes: Some([(uri.clone(), vec![edit])].into()),
                    ..Default::default()
                }),
                ..Default::default()
            });
            if !fixes.contains(&fix) {
                fixes.push(fix);
            }
        }
    }
    Some(fixes)
}

fn convert(analysis: &Analysis, diagnostic: &Diagnostic) -> lsp::Diagnostic {
    let suggestion = diagnostic.suggestion.as_ref().map(|text| format!("did you mean `{text}`?"));
    let lines = [Some(diagnostic.message.clone()), suggestion, diagnostic.help.clone()];
    let related = diagnostic.labels.iter().filter_map(|label| {
        let location = analysis.location(Place::of(label.span))?;
        Some(lsp::DiagnosticRelatedInformation { location, message: label.message.clone() })
    });
    lsp::Diagnostic {
        range: analysis.range(Place::of(diagnostic.span)),
        severity: Some(if diagnostic.is_error() { DiagnosticSeverity::Error } else { DiagnosticSeverity::Warning }),
        code: Some(lsp::Code::String(diagnostic.code.to_string())),
        source: Some("netschema".to_owned()),
        message: lsp::Message::String(Vec::from_iter(lines.into_iter().flatten()).join("\n")),
        related_information: Some(related.collect()),
        ..Default::default()
    }
}
