//! The frame of every file: a signature, a version, and then chunks that each have a checksum.

use std::io::{self, Read, Write};
use std::ops::RangeFrom;

use super::error::FileError;

/// The first bytes of every file. As in PNG, a transfer that treats the file as text changes them.
pub const SIGNATURE: [u8; 8] = *b"\x89NSF\r\n\x1a\n";

const VERSION: u16 = 1;

/// The most bytes in one chunk.
pub const MAX_CHUNK_BYTES: usize = 1 << 30;

/// The bytes of a chunk's tag, length and checksum.
pub const CHUNK_OVERHEAD: usize = 9;

/// Among a save's objects and a recording's frames, a reader skips chunks with these tags. They are for a later release.
pub const OPTIONAL_TAGS: RangeFrom<u8> = 128..;

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// Only the description of a protocol.
    Description = 1,
    /// A description, and then a world.
    Save = 2,
    /// A description, and then a world tick by tick.
    Recording = 3,
}

/// Writes a file.
#[derive(Debug)]
pub struct ChunkWriter<W> {
    writer: W,
    position: u64,
}

impl<W: Write> ChunkWriter<W> {
    /// Writes the start of a file.
    pub fn new(mut writer: W, kind: FileKind) -> io::Result<Self> {
        let start = [&SIGNATURE[..], &VERSION.to_le_bytes(), &[kind as u8]].concat();
        writer.write_all(&start)?;
        Ok(Self { writer, position: start.len() as u64 })
    }

    /// How many bytes have been written.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Writes a chunk of at most [`MAX_CHUNK_BYTES`].
    pub fn chunk(&mut self, tag: u8, bytes: &[u8]) -> io::Result<()> {
        debug_assert!(bytes.len() <= MAX_CHUNK_BYTES);
        let [a, b, c, d] = (bytes.len() as u32).to_le_bytes();
        let head = [tag, a, b, c, d];
        self.position += (CHUNK_OVERHEAD + bytes.len()) as u64;
        [&head[..], bytes, &checksum(head, bytes)].into_iter().try_for_each(|part| self.writer.write_all(part))
    }

    /// Flushes the writer, so that a buffered one does not hide an error.
    pub fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// Reads a file, and no more of its reader than the chunks that are asked for.
#[derive(Debug)]
pub struct ChunkReader<R> {
    reader: R,
    bytes: Vec<u8>,
}

impl<R: Read> ChunkReader<R> {
    /// Reads the start of a file, which must be of one of these kinds. `expected` is what an error calls such a file.
    pub fn new(mut reader: R, kinds: &[FileKind], expected: &'static str) -> Result<Self, FileError> {
        let mut bytes = Vec::new();
        reader.by_ref().take(SIGNATURE.len() as u64).read_to_end(&mut bytes)?;
        if !SIGNATURE.starts_with(&bytes) {
            return Err(FileError::WrongKind(expected));
        }
        let [low, high, kind] = read_array(&mut reader)?;
        match u16::from_le_bytes([low, high]) {
            0 => Err(FileError::Corrupted("its version is 0")),
            VERSION if kinds.iter().any(|&allowed| allowed as u8 == kind) => Ok(Self { reader, bytes }),
            VERSION => Err(FileError::WrongKind(expected)),
            later => Err(FileError::Version(later)),
        }
    }

    /// The reader, so that it can be moved to another chunk.
    pub fn get_mut(&mut self) -> &mut R {
        &mut self.reader
    }

    /// The tag and the bytes of the next chunk, which may have at most `max_bytes`.
    pub fn chunk(&mut self, max_bytes: usize) -> Result<(u8, &[u8]), FileError> {
        let head @ [tag, len @ ..] = read_array::<5>(&mut self.reader)?;
        let len = u32::from_le_bytes(len);
        if len as usize > max_bytes {
            return Err(FileError::Corrupted("a chunk is longer than its kind can be"));
        }
        // Memory grows with the bytes that arrive, and not with the length that is claimed.
        self.bytes.clear();
        self.reader.by_ref().take(len.into()).read_to_end(&mut self.bytes)?;
        if read_array(&mut self.reader)? == checksum(head, &self.bytes) {
            Ok((tag, &self.bytes))
        } else {
            Err(FileError::Corrupted("a chunk's checksum is wrong"))
        }
    }
}

fn read_array<const N: usize>(reader: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    reader.read_exact(&mut bytes).map(|()| bytes)
}

fn checksum(head: [u8; 5], bytes: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&head);
    hasher.update(bytes);
    hasher.finalize().to_le_bytes()
}
