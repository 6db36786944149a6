//! Why a save was not loaded.

use netschema_layout::file::FileError;

use crate::NetId;

/// Why a save was not loaded. The server is as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The file is unreadable, truncated, corrupted or not a save.
    #[error("cannot load the save: {0}")]
    File(#[from] FileError),
    /// The build that wrote the save differs from this one in a way that cannot be converted.
    #[error("cannot load the save: `{field}` is incompatible, because {cause}")]
    #[non_exhaustive]
    Incompatible {
        /// The state, and the place within it.
        field: String,
        /// How the builds differ there.
        cause: &'static str,
    },
    /// This build cannot hold a saved value.
    #[error("cannot load the save: `{field}` of {} does not fit this build's field", holder(*id))]
    #[non_exhaustive]
    DoesNotFit {
        /// The object's id in the save, or [`NetId::NONE`] for a singleton.
        id: NetId,
        /// The state, and the place within it.
        field: String,
    },
    /// The save has rooms or masks, and the server lacks the interest handler of this name. Its objects would be shown
    /// to every client.
    #[error("cannot load the save: it needs the interest handler `{0}`; add that before you load")]
    MissingHandler(&'static str),
    /// The server has too few free slots for the save's objects.
    #[error("cannot load the save: there is no room for its objects")]
    TooManyObjects,
}

fn holder(id: NetId) -> String {
    id.some().map_or_else(|| "the world".to_owned(), |id| id.to_string())
}
