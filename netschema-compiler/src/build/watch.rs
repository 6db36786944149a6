//! Tells Cargo when to run the build script again.

use std::io;
use std::path::{Path, PathBuf};

/// Reruns the script when `path`, or anything under it, changes.
pub(super) fn changes(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

/// Reruns the script when a file appears at one of `absent`. `scratch` is a folder that this may replace.
///
/// Cargo reruns a script in every build if it is told to watch a missing file, or a folder that holds the build's own
/// output. So it watches a folder of links to the missing files, and ignores each link for as long as it dangles.
#[cfg(unix)]
pub(super) fn creation(absent: &[PathBuf], scratch: &Path) -> io::Result<()> {
    use std::fs;

    if scratch.exists() {
        fs::remove_dir_all(scratch)?;
    }
    fs::create_dir_all(scratch)?;
    for (index, path) in absent.iter().enumerate() {
        std::os::unix::fs::symlink(std::path::absolute(path)?, scratch.join(index.to_string()))?;
    }
    // Cargo would take a folder that is newer than the start of this run for a change.
    fs::File::open(scratch)?.set_modified(std::time::SystemTime::UNIX_EPOCH)?;
    changes(scratch);
    Ok(())
}

/// Reruns the script when anything changes in the folders where a file could appear at one of `absent`.
#[cfg(not(unix))]
pub(super) fn creation(absent: &[PathBuf], _scratch: &Path) -> io::Result<()> {
    for path in absent {
        std::path::absolute(path)?.ancestors().find(|folder| folder.is_dir()).into_iter().for_each(changes);
    }
    Ok(())
}
