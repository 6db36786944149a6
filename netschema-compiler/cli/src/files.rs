//! Finds the schema files in a folder, and rewrites them.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

/// The `.netschema` files in `folder` and below, by name. Links to folders are not followed.
pub(crate) fn schemas_in(folder: &Path) -> impl Iterator<Item = Result<PathBuf, walkdir::Error>> + use<> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    let paths = entries.filter_entry(|entry| !is_skipped(entry)).map(|entry| entry.map(DirEntry::into_path));
    paths.filter(|path| path.as_ref().map_or(true, |path| is_schema(path) && !path.is_dir()))
}

fn is_schema(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "netschema")
}

/// Whether it is hidden, or is a folder that a tool fills. Cargo marks its `target` folders with `CACHEDIR.TAG`.
fn is_skipped(entry: &DirEntry) -> bool {
    let is_cache = || entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists();
    entry.depth() > 0 && (entry.is_hidden() || entry.file_name() == "node_modules" || is_cache())
}

/// Gives a file new contents in one step, so that a full disk cannot leave half a schema.
pub(crate) fn replace(path: &Path, contents: &str) -> io::Result<()> {
    let target = fs::canonicalize(path)?;
    let permissions = fs::metadata(&target)?.permissions();
    if permissions.readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let mut draft = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
    draft.write_all(contents.as_bytes())?;
    draft.as_file().set_permissions(permissions)?;
    draft.persist(target)?;
    Ok(())
}
