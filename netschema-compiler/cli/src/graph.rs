//! Which files import which, and so which are root files.
//!
//! All the files of a schema share one namespace, so an imported file may use names that it neither declares nor imports.
//! It can be checked only as a part of a root file's schema.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use netschema_compiler::schema::{Environment, identity, imports_of};

#[derive(Default)]
pub(crate) struct ImportGraph {
    /// The files that were added, as their paths were written, each with its identity.
    added: BTreeMap<PathBuf, PathBuf>,
    /// By identity, what each of those files imports, and what its imports import.
    imports: BTreeMap<PathBuf, BTreeSet<PathBuf>>,
}

impl ImportGraph {
    /// Adds a file, or reads it again after a change. A file that cannot be read imports nothing.
    pub(crate) fn add(&mut self, path: &Path, environment: &Environment) {
        self.added.insert(path.to_owned(), identity(path));
        let mut pending = vec![path.to_owned()];
        while let Some(path) = pending.pop() {
            let imports = environment.read(&path).map(|file| imports_of(&file, environment)).unwrap_or_default();
            self.imports.insert(identity(&path), imports.iter().map(|import| identity(import)).collect());
            for import in imports {
                if let Entry::Vacant(unread) = self.imports.entry(identity(&import)) {
                    unread.insert_entry(BTreeSet::new());
                    pending.push(import);
                }
            }
        }
    }

    /// The added files that no other imports, and one file of each cycle that those do not reach. Each comes with the
    /// identities of all the files of its schema.
    pub(crate) fn roots(&self) -> BTreeMap<&Path, BTreeSet<&Path>> {
        let imported: BTreeSet<_> = self.imports.values().flatten().collect();
        let (others, unimported): (Vec<_>, Vec<_>) = self.added.iter().partition(|(_, file)| imported.contains(file));
        let mut roots = BTreeMap::from_iter(unimported.into_iter().map(|(path, file)| (&**path, self.reach(file))));
        for (path, file) in others {
            if !roots.values().any(|files| files.contains(&**file)) {
                roots.insert(path, self.reach(file));
            }
        }
        roots
    }

    fn reach<'a>(&'a self, root: &'a Path) -> BTreeSet<&'a Path> {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![root]);
        while let Some(file) = pending.pop() {
            if reached.insert(file) {
                pending.extend(self.imports.get(file).into_iter().flatten().map(PathBuf::as_path));
            }
        }
        reached
    }
}
