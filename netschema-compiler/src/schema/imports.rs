//! Reads and parses a root file and everything that it imports.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::diagnostics::Diagnostics;
use super::environment::{Environment, File, identity};
use super::source::Sources;
use super::syntax::{Item, ItemKind};
use super::{limits, parse};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Name, Span};

/// A root file with its imports.
#[derive(Debug, Default)]
pub struct Loaded {
    /// The items of every file, once each and without the imports.
    pub items: Vec<Item>,
    /// Where each import that was found is written, and the path of its file.
    pub imports: Vec<(Span, PathBuf)>,
    /// The paths that were tried in vain before an import was found.
    pub shadows: Vec<PathBuf>,
    /// False if a file is missing or is not text. Any name might then be declared in that file.
    pub is_complete: bool,
}

pub(super) fn load(
    root: &File,
    environment: &Environment,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Loaded {
    let mut loader = Loader {
        environment,
        sources,
        diagnostics,
        open: Vec::new(),
        seen: HashSet::new(),
        routes: HashSet::new(),
        missing: Vec::new(),
        loaded: Loaded { is_complete: true, ..Loaded::default() },
    };
    loader.visit(root, identity(&root.path));
    for Missing { import, candidates, .. } in std::mem::take(&mut loader.missing) {
        loader.fail(unreadable(&import, &candidates, &io::ErrorKind::NotFound.into()));
    }
    loader.loaded
}

/// The files that `file` itself imports, without any that cannot be found.
pub fn imports_of(file: &File, environment: &Environment) -> Vec<PathBuf> {
    let mut sources = Sources::default();
    let Ok(id) = sources.add(&file.path, &file.bytes) else { return Vec::new() };
    let items = parse::parse(&sources[id], &mut Diagnostics::default());
    let find = |item: &Item| environment.candidates(&item.name.text, file).into_iter().find(|it| environment.has(it));
    items.iter().filter(|item| matches!(item.kind, ItemKind::Import)).filter_map(find).collect()
}

struct Loader<'a> {
    environment: &'a Environment,
    sources: &'a mut Sources,
    diagnostics: &'a mut Diagnostics,
    /// The files whose imports are being followed, from the root down.
    open: Vec<Open>,
    /// The identity of each file that has been parsed.
    seen: HashSet<PathBuf>,
    /// The identities of each file and of a folder in which it was found. Through links, a file can be in several.
    routes: HashSet<(PathBuf, PathBuf)>,
    missing: Vec<Missing>,
    loaded: Loaded,
}

struct Open {
    written: PathBuf,
    identity: PathBuf,
}

/// An import that has not been found. It may yet be found beside a link to its file, so its error waits for the end.
struct Missing {
    /// The identity of the file that has the import.
    importer: PathBuf,
    import: Name,
    candidates: Vec<PathBuf>,
}

impl Loader<'_> {
    fn visit(&mut self, file: &File, file_identity: PathBuf) {
        self.open.push(Open { written: file.path.clone(), identity: file_identity.clone() });
        if self.seen.insert(file_identity.clone()) {
            self.parse(file);
        } else {
            let missing: Vec<_> = self.missing.extract_if(.., |missing| missing.importer == file_identity).collect();
            missing.into_iter().for_each(|missing| self.import(missing.import, file));
        }
        self.open.pop();
    }

    fn parse(&mut self, file: &File) {
        let id = match self.sources.add(&file.path, &file.bytes) {
            Ok(id) => id,
            Err(error) => return self.fail(*error),
        };
        for item in parse::parse(&self.sources[id], self.diagnostics) {
            match item.kind {
                _ if self.diagnostics.is_full() || self.missing.len() > limits::DIAGNOSTICS => {
                    self.loaded.is_complete = false;
                }
                ItemKind::Import => self.import(item.name, file),
                ItemKind::Protocol if self.open.len() > 1 => self.diagnostics.push(
                    Diagnostic::new(Code::MISPLACED_PROTOCOL, item.name.span, "an imported file declares a protocol")
                        .help("only the root file has a `protocol` line; move what is shared into a file without one"),
                ),
                _ => self.loaded.items.push(item),
            }
        }
    }

    fn import(&mut self, import: Name, importer: &File) {
        let candidates = self.environment.candidates(&import.text, importer);
        let Some(found) = candidates.iter().position(|path| self.environment.has(path)) else {
            return self.missing.push(Missing { importer: identity(&importer.path), import, candidates });
        };
        self.loaded.shadows.extend_from_slice(&candidates[..found]);
        let path = &candidates[found];
        self.loaded.imports.push((import.span, path.clone()));
        let (imported, folder) = (identity(path), identity(path.parent().unwrap_or(path)));

        if let Some(first) = self.open.iter().position(|open| open.identity == imported) {
            let cycle = self.open[first..].iter().chain([&self.open[first]]).map(|file| &file.written);
            let message = format!("the imports form a cycle: {}", join(cycle, " -> "));
            let error = Diagnostic::new(Code::IMPORT_CYCLE, import.span, message);
            self.diagnostics.push(error.help("remove this import: all the files of a schema share one namespace"));
            return;
        }
        if !self.routes.insert((imported.clone(), folder)) {
            return;
        }
        if self.open.len() > limits::DEPTH && !self.seen.contains(&imported) {
            let message = format!("imports are nested deeper than the limit of {}", limits::DEPTH);
            self.fail(Diagnostic::new(Code::INPUT_OVER_LIMIT, import.span, message));
        } else {
            match self.environment.read(path) {
                Ok(file) => self.visit(&file, imported),
                Err(error) => self.fail(unreadable(&import, &candidates, &error)),
            }
        }
    }

    fn fail(&mut self, error: Diagnostic) {
        self.loaded.is_complete = false;
        self.diagnostics.push(error);
    }
}

fn unreadable(import: &Name, candidates: &[PathBuf], error: &io::Error) -> Diagnostic {
    let fail = |message| Diagnostic::new(Code::UNREADABLE_FILE, import.span, message);
    if error.kind() != io::ErrorKind::NotFound {
        return fail(format!("cannot read `{}`: {error}", import.text));
    }
    let (folder, file) = import.text.split_at(import.text.rfind('/').map_or(0, |slash| slash + 1));
    let neighbours = candidates.iter().filter_map(|path| fs::read_dir(Path::new(".").join(path.parent()?)).ok());
    let neighbours: Vec<_> =
        neighbours.flatten().filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
    // The extension that they share would make any two names look alike.
    let stems = neighbours.iter().filter_map(|name| name.strip_suffix(".netschema"));
    let mut error = fail(format!("cannot find the file `{}`", import.text))
        .help(format!("looked for {}", join(candidates, " and ")))
        .suggest(file.split('.').next().unwrap_or(file), stems);
    error.suggestion = error.suggestion.map(|stem| format!("\"{folder}{stem}.netschema\""));
    error
}

fn join<'a>(paths: impl IntoIterator<Item = &'a PathBuf>, separator: &str) -> String {
    paths.into_iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(separator)
}
