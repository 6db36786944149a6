//! From a name to its declaration, and to its uses.

use std::collections::BTreeMap;
use std::path::PathBuf;

use gen_lsp_types::{self as lsp, Location};
use netschema_compiler::schema::identity;

use crate::lsp::analysis::{Analysis, Place};
use crate::lsp::names::{Symbol, occurrence_at, occurrences};
use crate::lsp::workspace::{Cursor, Workspace};

/// A place in a file, whichever schema the file is read for.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct FileOffset {
    /// The file's identity.
    pub file: PathBuf,
    pub start: usize,
    pub end: usize,
}

impl FileOffset {
    pub(super) fn of(analysis: &Analysis, place: Place) -> Self {
        Self { file: analysis.identity(place.file).to_owned(), start: place.start, end: place.end }
    }
}

pub(in crate::lsp) fn definition(
    workspace: &mut Workspace,
    params: lsp::DefinitionParams,
) -> Option<lsp::DefinitionResponse> {
    let Cursor { analysis, place } = workspace.cursor(&params.text_document_position_params)?;
    let import = analysis.report.loaded.imports.iter().find(|(span, _)| Place::of(*span).touches(place));
    let location = match import {
        Some((_, path)) => Location { uri: workspace.uri(&identity(path))?, range: lsp::Range::default() },
        None => analysis.location(occurrence_at(&analysis, place)?.symbol.place())?,
    };
    Some(lsp::DefinitionResponse::Definition(lsp::Definition::Location(location)))
}

pub(in crate::lsp) fn references(workspace: &mut Workspace, params: lsp::ReferenceParams) -> Option<Vec<Location>> {
    let Cursor { analysis, place } = workspace.cursor(&params.text_document_position_params)?;
    let symbol = occurrence_at(&analysis, place)?.symbol;
    let mut found = everywhere(workspace, &analysis, symbol);
    if !params.context.include_declaration {
        found.remove(&FileOffset::of(&analysis, symbol.place()));
    }
    Some(found.into_values().collect())
}

/// The declaration and the uses of a symbol of `analysis`, in all the schemas that have its file.
pub(super) fn everywhere(
    workspace: &mut Workspace,
    analysis: &Analysis,
    symbol: Symbol,
) -> BTreeMap<FileOffset, Location> {
    let declaration = FileOffset::of(analysis, symbol.place());
    let mut found = BTreeMap::new();
    for analysis in workspace.schemas(|file| file == declaration.file) {
        let Some(file) = analysis.file(&declaration.file) else { continue };
        let uses =
            occurrences(&analysis).into_iter().filter(|it| it.symbol.place() == Place { file, ..symbol.place() });
        found.extend(uses.filter_map(|it| Some((FileOffset::of(&analysis, it.place), analysis.location(it.place)?))));
    }
    found
}
