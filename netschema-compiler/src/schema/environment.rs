//! What a schema can reach beyond its root file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use proc_macro2::TokenStream;

use super::source;

#[derive(Clone, Debug, Default)]
pub struct Environment {
    /// Where an import is looked for if it is not beside the importing file.
    pub import_paths: Vec<PathBuf>,
    /// Rust types that a field may name.
    pub extern_types: BTreeMap<String, TokenStream>,
    /// The text of an editor's buffers by [`identity`], which is read in place of the files.
    pub buffers: BTreeMap<PathBuf, String>,
}

/// The contents of a schema file.
#[derive(Debug)]
pub struct File {
    /// As the user would write it.
    pub path: PathBuf,
    /// Where its imports are looked for first.
    pub directory: PathBuf,
    pub bytes: Vec<u8>,
}

impl Environment {
    pub fn read(&self, path: &Path) -> io::Result<File> {
        let bytes = match self.buffers.get(&identity(path)) {
            Some(text) => text.clone().into_bytes(),
            None => source::read_file(path)?,
        };
        Ok(File { path: path.to_owned(), directory: directory_of(path).to_owned(), bytes })
    }

    pub(super) fn has(&self, path: &Path) -> bool {
        path.exists() || self.buffers.contains_key(&identity(path))
    }

    /// The paths that `import` could mean in `importer`, in the order in which they are tried.
    pub(super) fn candidates(&self, import: &str, importer: &File) -> Vec<PathBuf> {
        let target = importer.path.is_symlink().then(|| identity(&importer.path));
        let directories = std::iter::once(&importer.directory).chain(&self.import_paths).map(PathBuf::as_path);
        directories.chain(target.as_deref().map(directory_of)).map(|directory| directory.join(import)).collect()
    }
}

/// A path that is the same for every way to reach a file, even if the file has not been saved yet.
pub fn identity(path: &Path) -> PathBuf {
    let canonical = |path: &Path| fs::canonicalize(Path::new(".").join(path)).ok();
    let unsaved = || Some(canonical(directory_of(path))?.join(path.file_name()?));
    canonical(path).or_else(unsaved).unwrap_or_else(|| path.to_owned())
}

fn directory_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}
