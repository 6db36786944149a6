//! The outline of a file, and the search for items by name.

use std::collections::BTreeMap;

use gen_lsp_types as lsp;

use super::navigation::FileOffset;
use crate::lsp::analysis::{Analysis, Place};
use crate::lsp::names::Symbol;
use crate::lsp::workspace::{Cursor, Workspace};

pub(in crate::lsp) fn document_symbols(
    workspace: &mut Workspace,
    params: lsp::DocumentSymbolParams,
) -> Option<lsp::DocumentSymbolResponse> {
    let Cursor { analysis, place } = workspace.selection(&params.text_document.uri, lsp::Range::default())?;
    let items = analysis.items().map(Symbol::Item).filter(|item| item.place().file == place.file);
    Some(lsp::DocumentSymbolResponse::DocumentSymbolList(items.map(|item| outline(&analysis, item)).collect()))
}

/// The items whose names have the letters of the query, in order and in either case.
pub(in crate::lsp) fn workspace_symbols(
    workspace: &mut Workspace,
    params: lsp::WorkspaceSymbolParams,
) -> Option<lsp::WorkspaceSymbolResponse> {
    let matches = |item: &Symbol| {
        let mut letters = item.name().text.chars();
        params.query.chars().all(|wanted| letters.any(|letter| letter.eq_ignore_ascii_case(&wanted)))
    };
    let mut found = BTreeMap::new();
    for analysis in workspace.schemas(|_| true) {
        for item in analysis.items().map(Symbol::Item).filter(matches) {
            let Some(location) = analysis.location(item.place()) else { continue };
            let (name, kind) = (item.name().text.clone(), item.kind());
            let base_symbol_information = lsp::BaseSymbolInformation { name, kind, tags: None, container_name: None };
            #[expect(deprecated, reason = "the struct cannot be made without the field")]
            let symbol = lsp::SymbolInformation { location, base_symbol_information, deprecated: None };
            found.insert(FileOffset::of(&analysis, item.place()), symbol);
        }
    }
    Some(lsp::WorkspaceSymbolResponse::SymbolInformationList(found.into_values().collect()))
}

#[expect(deprecated, reason = "the struct cannot be made without the field")]
fn outline(analysis: &Analysis, symbol: Symbol) -> lsp::DocumentSymbol {
    let text = analysis.text(symbol.place().file);
    let detail = match symbol {
        Symbol::Item(_) => text[symbol.extent().range()].split(|letter: char| !letter.is_alphabetic()).next(),
        Symbol::Variant(..) => None,
        Symbol::Field(.., field) => Some(&text[Place::of(field.ty.span).range()]),
    };
    lsp::DocumentSymbol {
        name: symbol.name().text.clone(),
        detail: detail.map(str::to_owned),
        kind: symbol.kind(),
        range: analysis.range(symbol.extent()),
        selection_range: analysis.range(symbol.place()),
        children: Some(symbol.children().into_iter().map(|child| outline(analysis, child)).collect()),
        tags: None,
        deprecated: None,
    }
}
