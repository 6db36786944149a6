//! Finds the schema files in a folder, and rewrites them.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

/// The `.netschema` files among the first `most_entries` entries of `walk`, by name.
pub(crate) fn schemas(walk: WalkDir, most_entries: usize) -> impl Iterator<Item = Result<PathBuf, walkdir::Error>> {
    let entries = walk.sort_by_file_name().into_iter().filter_entry(|entry| !is_skipped(entry)).take(most_entries);
    let paths = entries.map(|entry| entry.map(DirEntry::into_path));
    paths.filter(|path| path.as_ref().map_or(true, |path| is_schema(path) && !path.is_dir()))
}

pub(crate) fn is_schema(path: &Path) -> bool {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_ends_after_so_many_entries() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["a.netschema", "b.txt", "c.netschema"] {
            fs::write(folder.path().join(name), "").unwrap();
        }
        // The folder itself is the first entry.
        let found = |most_entries| schemas(WalkDir::new(folder.path()), most_entries).count();
        assert_eq!((found(3), found(4)), (1, 2));
    }
}
