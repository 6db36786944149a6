//! A protocol's tables as bytes.
//!
//! A description is untrusted input. The reader builds each descriptor with the rules that the compiler applies, so that
//! loaded tables keep every invariant that generated ones do.

mod choices;
mod leaf;
mod protocol;
mod types;

use std::io::{self, Read, Write};

pub use self::choices::RELEVANCES;
pub use self::protocol::{describe, read_description};
use super::container::{ChunkReader, ChunkWriter, FileKind};
use super::error::FileError;
use crate::limits::MAX_DESCRIPTION_BYTES;
use crate::{Arena, ProtocolTables};

/// The tag of the chunk that every file starts with.
const TAG: u8 = 1;

/// A whole file that holds only a description.
pub fn description_file(tables: &ProtocolTables) -> Vec<u8> {
    let mut bytes = Vec::new();
    ChunkWriter::new(&mut bytes, FileKind::Description)
        .and_then(|mut file| write_description_chunk(&mut file, &describe(tables)))
        .expect("writing to a `Vec` cannot fail");
    bytes
}

/// Writes what [`describe`] returned as a file's first chunk.
pub fn write_description_chunk(file: &mut ChunkWriter<impl Write>, description: &[u8]) -> io::Result<()> {
    file.chunk(TAG, description)
}

/// Reads a file's first chunk.
pub fn read_description_chunk<'m>(
    file: &mut ChunkReader<impl Read>,
    arena: &'m Arena,
) -> Result<ProtocolTables<'m>, FileError> {
    read_description(read_description_bytes(file)?, arena)
}

/// Reads a file's first chunk, and leaves it to [`read_description`].
pub fn read_description_bytes(file: &mut ChunkReader<impl Read>) -> Result<&[u8], FileError> {
    match file.chunk(MAX_DESCRIPTION_BYTES)? {
        (TAG, bytes) => Ok(bytes),
        _ => Err(FileError::Corrupted("it does not start with a description")),
    }
}
