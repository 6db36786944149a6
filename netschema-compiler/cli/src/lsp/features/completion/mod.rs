//! Offers what can be written at the cursor. The editor filters the offers by what has been typed.

mod context;

use std::fs;
use std::path::PathBuf;

use gen_lsp_types::{self as lsp, CompletionItem, CompletionItemKind as Kind, SymbolKind};
use netschema_compiler::model::TypeKind;
use netschema_compiler::schema::syntax::{ItemKind, Role};
use netschema_compiler::schema::{BUILT_IN_CONSTANTS, KEYWORDS, built_in_types};
use netschema_compiler::vocabulary::{BUILT_IN_AUDIENCES, BUILT_IN_RECIPIENTS, Key, Takes};

use self::context::{Wanted, wanted};
use crate::files::is_schema;
use crate::lsp::analysis::{Analysis, Place};
use crate::lsp::names::{Scope, Symbol};
use crate::lsp::workspace::{Cursor, Workspace};

pub(in crate::lsp) fn completion(
    workspace: &mut Workspace,
    params: lsp::CompletionParams,
) -> Option<lsp::CompletionResponse> {
    let Cursor { analysis, place } = workspace.cursor(&params.text_document_position_params)?;
    let mut offers = Offers {
        analysis: &analysis,
        cursor: place,
        import_paths: &workspace.environment().import_paths,
        list: Vec::new(),
    };
    if let Some(wanted) = wanted(analysis.text(place.file), place.start) {
        offers.add(&wanted);
        if matches!(wanted, Wanted::Type | Wanted::Argument) {
            offers.words(Kind::Struct, workspace.environment().extern_types.keys().map(String::as_str));
        }
    }
    Some(lsp::CompletionResponse::CompletionItemList(offers.list))
}

struct Offers<'a> {
    analysis: &'a Analysis,
    cursor: Place,
    import_paths: &'a [PathBuf],
    list: Vec<CompletionItem>,
}

impl Offers<'_> {
    fn add(&mut self, wanted: &Wanted) {
        match *wanted {
            Wanted::Keyword => self.words(Kind::Keyword, KEYWORDS),
            Wanted::Import(written) => self.files(written),
            Wanted::Type => self.types(),
            Wanted::Argument => {
                self.types();
                self.constants();
            }
            Wanted::State => self.items(|kind| matches!(kind, ItemKind::Record(Role::State, _))),
            Wanted::Target => self.items(|kind| matches!(kind, ItemKind::Record(Role::Object | Role::State, _))),
            Wanted::Base => self.items(|kind| matches!(kind, ItemKind::Record(_, fields) if !fields.positional)),
            Wanted::Attribute(place) => {
                let is_written = |key: &&Key| !key.is_rust_only() && !matches!(key, Key::Returns | Key::Kind);
                let keys = Key::ALL.iter().filter(is_written).filter(|key| key.places().contains(&place));
                self.words(Kind::Property, keys.map(|key| key.name()));
            }
            Wanted::Value { key, ty } => self.values(key, ty),
            Wanted::Member(owner) if matches!(TypeKind::simple(owner), Some(TypeKind::Int(_))) => {
                self.words(Kind::Constant, ["MIN", "MAX"])
            }
            Wanted::Member(owner) => self.variants(owner),
        }
    }

    fn values(&mut self, key: Option<Key>, ty: &str) {
        match key.map(|key| (key, key.takes())) {
            Some((key @ (Key::Audience | Key::To), _)) => {
                let built_in = if key == Key::To { &BUILT_IN_RECIPIENTS[..] } else { &BUILT_IN_AUDIENCES };
                self.words(Kind::EnumMember, built_in.iter().copied());
                self.items(|kind| matches!(kind, ItemKind::Audience));
            }
            Some((Key::On | Key::Kind, _)) => self.add(&Wanted::Target),
            Some((Key::Default, _)) if ty == "bool" => self.words(Kind::Keyword, ["true", "false"]),
            Some((Key::Default, _)) => {
                self.variants(ty);
                self.constants();
            }
            Some((_, Takes::Choice(choices))) => self.words(Kind::EnumMember, choices.iter().copied()),
            None | Some((_, Takes::Number | Takes::Range)) => self.constants(),
            Some(_) => {}
        }
    }

    fn types(&mut self) {
        self.items(|kind| {
            matches!(
                kind,
                ItemKind::Alias(_)
                    | ItemKind::Enum(_)
                    | ItemKind::Flags(_)
                    | ItemKind::Record(Role::Struct | Role::State, _)
            )
        });
        self.words(Kind::Keyword, built_in_types());
    }

    fn constants(&mut self) {
        self.items(|kind| matches!(kind, ItemKind::Const { .. }));
        self.words(Kind::Constant, BUILT_IN_CONSTANTS.map(|(name, _)| name));
    }

    fn variants(&mut self, owner: &str) {
        let scope = Scope::of(self.analysis);
        self.list.extend(scope.variants(scope.shape_named(owner)).map(offer));
    }

    fn items(&mut self, is_wanted: fn(&ItemKind) -> bool) {
        self.list.extend(self.analysis.items().filter(|item| is_wanted(&item.kind)).map(Symbol::Item).map(offer));
    }

    fn words<'w>(&mut self, kind: Kind, words: impl IntoIterator<Item = &'w str>) {
        let offer = |word: &str| CompletionItem { label: word.to_owned(), kind: Some(kind), ..Default::default() };
        self.list.extend(words.into_iter().map(offer));
    }

    /// The schemas and folders that can follow the last `/` of `written`.
    fn files(&mut self, written: &str) {
        let (folder, partial) = written.split_at(written.rfind('/').map_or(0, |slash| slash + 1));
        let range = self.analysis.range(Place { start: self.cursor.start - partial.len(), ..self.cursor });
        let own = self.analysis.identity(self.cursor.file);
        let directories = own.parent().into_iter().chain(self.import_paths.iter().map(PathBuf::as_path));
        let entries = directories.filter_map(|directory| fs::read_dir(directory.join(folder)).ok()).flatten().flatten();
        for (path, name) in entries.filter_map(|entry| Some((entry.path(), entry.file_name().into_string().ok()?))) {
            let (label, kind) = match path.is_dir() {
                true if !name.starts_with('.') => (name + "/", Kind::Folder),
                false if is_schema(&path) && path != own => (name, Kind::File),
                _ => continue,
            };
            // An editor's idea of a word ends at the `.` of a file's name.
            let edit = lsp::CompletionItemTextEdit::TextEdit(lsp::TextEdit { range, new_text: label.clone() });
            self.list.push(CompletionItem { label, kind: Some(kind), text_edit: Some(edit), ..Default::default() });
        }
    }
}

fn offer(symbol: Symbol) -> CompletionItem {
    let kind = match symbol.kind() {
        SymbolKind::Constant => Kind::Constant,
        SymbolKind::Enum => Kind::Enum,
        SymbolKind::EnumMember | SymbolKind::Namespace => Kind::EnumMember,
        SymbolKind::Class => Kind::Class,
        _ => Kind::Struct,
    };
    let docs = Some(symbol.docs()).filter(|docs| !docs.is_empty());
    let markdown =
        |value| lsp::Documentation::MarkupContent(lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value });
    CompletionItem {
        label: symbol.name().text.clone(),
        kind: Some(kind),
        documentation: docs.map(markdown),
        ..Default::default()
    }
}
