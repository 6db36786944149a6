//! Why a file could not be read.

use std::io;

/// Why a save, a recording or a description could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// The reader failed.
    #[error("it could not be read: {0}")]
    Io(io::Error),
    /// The file does not start as such a file does. The text says what was expected.
    #[error("it is not {0}")]
    WrongKind(&'static str),
    /// A later release wrote the file, in this version of the format.
    #[error("its format has the version {0}, which needs a later release of netschema")]
    Version(u16),
    /// The file ends early.
    #[error("it is truncated")]
    Truncated,
    /// The file has something that no correct writer makes. The text says what.
    #[error("it is corrupted: {0}")]
    Corrupted(&'static str),
    /// The file is over a limit. The text says which.
    #[error("it is too large: {0}")]
    TooLarge(&'static str),
}

impl From<io::Error> for FileError {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::UnexpectedEof { Self::Truncated } else { Self::Io(error) }
    }
}
