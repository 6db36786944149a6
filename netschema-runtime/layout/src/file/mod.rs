//! The files that hold protocols and worlds. `docs/file-format.md` specifies them.
//!
//! Every later release must open these files, so nothing here shares a coding with the wire, which may be tuned.

mod bytes;
mod container;
mod delta;
mod description;
mod error;
mod value;

pub use bytes::{Input, Output};
pub use container::{CHUNK_OVERHEAD, ChunkReader, ChunkWriter, FileKind, MAX_CHUNK_BYTES, OPTIONAL_TAGS, SIGNATURE};
pub use delta::{read_delta, write_delta};
pub use description::{
    RELEVANCES, describe, description_file, read_description, read_description_bytes, read_description_chunk,
    write_description_chunk,
};
pub use error::FileError;
pub use value::{Budget, MAX_WORLD_WORDS, WORLD_TOO_LARGE, read_value, write_value};
