//! The files that hold protocols and worlds. `docs/file-format.md` specifies them.
//!
//! Every later release must open these files, so nothing here shares a coding with the wire, which may be tuned.

mod bytes;
mod container;
mod description;
mod error;
mod value;

pub use bytes::{Input, Output};
pub use container::{ChunkReader, ChunkWriter, FileKind, MAX_CHUNK_BYTES, SIGNATURE};
pub use description::{
    RELEVANCES, describe, description_file, read_description, read_description_chunk, write_description_chunk,
};
pub use error::FileError;
pub use value::{Budget, read_value, write_value};
