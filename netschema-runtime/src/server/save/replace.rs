//! Replaces a file so that a crash cannot leave half of it.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

/// Replaces a file's contents, or creates the file. After a crash or a power cut, the file has either all its old
/// contents or all the new.
///
/// The bytes go to a temporary file in the same folder, which is flushed to the disk and then renamed. An existing file
/// keeps its permissions, and a symbolic link keeps pointing to it. On Unix, only its owner can read a new file.
///
/// # Errors
///
/// The folder cannot be written, or the disk is full. The old contents then stay.
pub fn replace_file(path: impl AsRef<Path>, bytes: &[u8]) -> io::Result<()> {
    let path = fs::canonicalize(&path).or_else(|_| std::path::absolute(&path))?;
    let folder = path.parent().unwrap_or(&path);
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    if let Ok(old) = fs::metadata(&path) {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file().sync_all()?;
    file.persist(&path)?;
    // The new name is durable only once its folder is flushed. Windows cannot open a folder as a file.
    if cfg!(unix) { fs::File::open(folder)?.sync_all() } else { Ok(()) }
}
