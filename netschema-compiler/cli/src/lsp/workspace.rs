//! The editor's folders and buffers, and the analyses that are still true of them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gen_lsp_types::{self as lsp, TextDocumentContentChangeEvent as Change, Uri};
use netschema_compiler::schema::{Environment, identity};
use walkdir::WalkDir;

use super::analysis::{Analysis, Place};
use crate::files;
use crate::graph::ImportGraph;

/// The files and folders that are looked through for root files, in one of the editor's folders.
const SCANNED_ENTRIES: usize = 100_000;

pub(super) struct Workspace {
    /// Its buffers are the texts of `documents`.
    environment: Environment,
    folders: BTreeSet<PathBuf>,
    documents: BTreeMap<Uri, Document>,
    /// `None` if the disk may have changed since it was made.
    graph: Option<ImportGraph>,
    /// By the path of the root file.
    analyses: BTreeMap<PathBuf, Rc<Analysis>>,
}

/// A file that is open in the editor.
struct Document {
    identity: PathBuf,
    version: i32,
    text: String,
}

/// A place in one of the schemas that its file is a part of.
pub(super) struct Cursor {
    pub analysis: Rc<Analysis>,
    pub place: Place,
}

impl Workspace {
    pub(super) fn new(environment: Environment) -> Self {
        Self {
            environment,
            folders: BTreeSet::new(),
            documents: BTreeMap::new(),
            graph: None,
            analyses: BTreeMap::new(),
        }
    }

    pub(super) fn change_folders(&mut self, added: &[Uri], removed: &[Uri]) {
        self.folders.retain(|folder| !removed.iter().any(|uri| path_of(uri) == *folder));
        self.folders.extend(added.iter().map(path_of));
        self.rescan();
    }

    pub(super) fn open(&mut self, params: lsp::DidOpenTextDocumentParams) {
        let lsp::TextDocumentItem { uri, version, text, .. } = params.text_document;
        self.documents.insert(uri.clone(), Document { identity: identity_of(&uri), version, text });
        self.rescan();
    }

    /// The server asks for whole texts, so that one lost message cannot garble all later ones.
    pub(super) fn change(&mut self, mut params: lsp::DidChangeTextDocumentParams) {
        let uri = params.text_document.text_document_identifier.uri;
        let Some(document) = self.documents.get_mut(&uri) else { return };
        let Some(Change::TextDocumentContentChangeWholeDocument(whole)) = params.content_changes.pop() else { return };
        (document.version, document.text) = (params.text_document.version, whole.text);
        self.environment.buffers.insert(document.identity.clone(), document.text.clone());
        self.analyses.retain(|_, analysis| analysis.file(&document.identity).is_none());
        if let Some(graph) = &mut self.graph {
            graph.add(&path_of(&uri), &self.environment);
        }
    }

    pub(super) fn close(&mut self, params: &lsp::DidCloseTextDocumentParams) {
        self.documents.remove(&params.text_document.uri);
        self.rescan();
    }

    /// Forgets all that was read from the disk.
    pub(super) fn rescan(&mut self) {
        self.documents.iter_mut().for_each(|(uri, document)| document.identity = identity_of(uri));
        self.environment.buffers = self.documents.values().map(|it| (it.identity.clone(), it.text.clone())).collect();
        self.graph = None;
        self.analyses.clear();
    }

    pub(super) fn environment(&self) -> &Environment {
        &self.environment
    }

    pub(super) fn open_files(&self) -> impl Iterator<Item = (&Uri, &Path)> {
        self.documents.iter().map(|(uri, document)| (uri, &*document.identity))
    }

    pub(super) fn version(&self, uri: &Uri) -> Option<i32> {
        self.documents.get(uri).map(|document| document.version)
    }

    /// The editor's own spelling if the file is open, since it would take another for another file.
    pub(super) fn uri(&self, identity: &Path) -> Option<Uri> {
        let open = self.open_files().find(|(_, open)| *open == identity);
        open.map(|(uri, _)| uri.clone()).or_else(|| Uri::from_file_path(identity).ok())
    }

    /// The schemas that have a file whose identity is `wanted`.
    pub(super) fn schemas(&mut self, wanted: impl Fn(&Path) -> bool) -> Vec<Rc<Analysis>> {
        let graph = self.graph.take().unwrap_or_else(|| self.scan());
        let roots = graph.roots();
        self.analyses.retain(|root, _| roots.contains_key(&**root));
        let roots = roots.into_iter().filter(|(_, files)| files.iter().any(|file| wanted(file)));
        let analyses = roots.map(|(root, _)| self.analysis(root)).collect();
        self.graph = Some(graph);
        analyses
    }

    /// What `range` covers, in the first schema that has its file.
    pub(super) fn selection(&mut self, uri: &Uri, range: lsp::Range) -> Option<Cursor> {
        let identity = identity_of(uri);
        self.schemas(|file| file == identity).into_iter().find_map(|analysis| {
            let place = analysis.place(analysis.file(&identity)?, range.start, range.end);
            Some(Cursor { analysis, place })
        })
    }

    pub(super) fn cursor(&mut self, at: &lsp::TextDocumentPositionParams) -> Option<Cursor> {
        self.selection(&at.text_document.uri, lsp::Range { start: at.position, end: at.position })
    }

    fn analysis(&mut self, root: &Path) -> Rc<Analysis> {
        if !self.analyses.contains_key(root) {
            let analysis = Analysis::new(root, &self.environment, |identity| self.uri(identity));
            self.analyses.insert(root.to_owned(), Rc::new(analysis));
        }
        Rc::clone(&self.analyses[root])
    }

    /// Finds the schema files in the editor's folders, and beside any open file that is outside them.
    fn scan(&self) -> ImportGraph {
        let open: Vec<_> = self.documents.keys().map(path_of).collect();
        let outside =
            open.iter().filter(|path| path.is_absolute() && !self.folders.iter().any(|it| path.starts_with(it)));
        let beside = BTreeSet::from_iter(outside.filter_map(|path| path.parent()));
        let walks = self.folders.iter().map(WalkDir::new).chain(beside.iter().map(|it| WalkDir::new(it).max_depth(1)));
        let found = walks.flat_map(|walk| files::schemas(walk, SCANNED_ENTRIES)).flatten();

        let mut graph = ImportGraph::default();
        BTreeSet::from_iter(found.chain(open.clone())).iter().for_each(|path| graph.add(path, &self.environment));
        graph
    }
}

pub(super) fn identity_of(uri: &Uri) -> PathBuf {
    identity(&path_of(uri))
}

/// A buffer that is no file, such as `untitled:Untitled-1`, is treated as an unsaved file in the current folder.
fn path_of(uri: &Uri) -> PathBuf {
    let file = (uri.scheme() == "file").then(|| uri.to_file_path().ok()).flatten();
    file.unwrap_or_else(|| uri.as_str().replace('/', "%2F").into())
}
