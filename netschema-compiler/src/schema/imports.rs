//! Reads and parses a root file and everything that it imports.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::diagnostics::Diagnostics;
use super::source::{self, Sources};
use super::syntax::{Item, ItemKind};
use super::{limits, parse};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::Name;

/// The items of every file, once each and without the imports. `None` if a file is missing or is not text, since any
/// name might then be declared in it.
pub(super) fn load(
    root: &Path,
    bytes: &[u8],
    import_paths: &[PathBuf],
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Option<Vec<Item>> {
    let mut loader = Loader {
        import_paths,
        sources,
        diagnostics,
        open: Vec::new(),
        seen: HashSet::new(),
        items: Vec::new(),
        complete: true,
    };
    loader.file(Location::of(root.to_owned()), bytes);
    loader.complete.then_some(loader.items)
}

struct Loader<'a> {
    import_paths: &'a [PathBuf],
    sources: &'a mut Sources,
    diagnostics: &'a mut Diagnostics,
    /// The files whose imports are being followed, from the root down.
    open: Vec<Location>,
    seen: HashSet<PathBuf>,
    items: Vec<Item>,
    complete: bool,
}

#[derive(Clone)]
struct Location {
    written: PathBuf,
    /// The same for every way to reach the file.
    identity: PathBuf,
}

impl Location {
    fn of(written: PathBuf) -> Self {
        Self { identity: fs::canonicalize(&written).unwrap_or_else(|_| written.clone()), written }
    }
}

impl Loader<'_> {
    fn file(&mut self, location: Location, bytes: &[u8]) {
        self.seen.insert(location.identity.clone());
        let id = match self.sources.add(&location.written, bytes) {
            Ok(id) => id,
            Err(error) => return self.fail(*error),
        };
        let directory = location.written.parent().unwrap_or(Path::new("")).to_owned();
        self.open.push(location);
        for item in parse::parse(&self.sources[id], self.diagnostics) {
            match item.kind {
                _ if self.diagnostics.is_full() => self.complete = false,
                ItemKind::Import => self.import(&item.name, &directory),
                ItemKind::Protocol if self.open.len() > 1 => self.diagnostics.push(
                    Diagnostic::new(Code::MISPLACED_PROTOCOL, item.name.span, "an imported file declares a protocol")
                        .help("only the root file has a `protocol` line; move what is shared into a file without one"),
                ),
                _ => self.items.push(item),
            }
        }
        self.open.pop();
    }

    fn import(&mut self, import: &Name, directory: &Path) {
        let directories = std::iter::once(directory).chain(self.import_paths.iter().map(PathBuf::as_path));
        let candidates: Vec<_> = directories.map(|directory| directory.join(&import.text)).collect();
        let location = Location::of(candidates.iter().find(|path| path.exists()).unwrap_or(&candidates[0]).clone());

        if let Some(first) = self.open.iter().position(|open| open.identity == location.identity) {
            let cycle = self.open[first..].iter().chain([&self.open[first]]).map(|file| &file.written);
            let message = format!("the imports form a cycle: {}", join(cycle, " -> "));
            let error = Diagnostic::new(Code::IMPORT_CYCLE, import.span, message);
            self.diagnostics.push(error.help("remove this import: all the files of a schema share one namespace"));
            return;
        }
        if self.seen.contains(&location.identity) {
            return;
        }
        if self.open.len() > limits::DEPTH {
            let message = format!("imports are nested deeper than the limit of {}", limits::DEPTH);
            self.fail(Diagnostic::new(Code::INPUT_OVER_LIMIT, import.span, message));
        } else {
            match source::read(&location.written) {
                Ok(bytes) => self.file(location, &bytes),
                Err(error) => self.fail(unreadable(import, &candidates, &error)),
            }
        }
    }

    fn fail(&mut self, error: Diagnostic) {
        self.complete = false;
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
