//! Finds the chunks of a recording: by its index if it was finished, and otherwise by reading up to the cut.

use std::io::{BufReader, Read, Seek, SeekFrom};

use netschema_layout::Arena;
use netschema_layout::file::{
    CHUNK_OVERHEAD, ChunkReader, FileError, FileKind, Input, MAX_CHUNK_BYTES, OPTIONAL_TAGS, read_description,
    read_description_bytes,
};

use super::format::{Tag, read_header, read_tick};
use super::frame::Header;
use super::index::{Index, Keyframe};
use crate::protocol::loaded;
use crate::value::layout::ProtocolTables;

const FOOTER_BYTES: u64 = (CHUNK_OVERHEAD + size_of::<u64>()) as u64;

pub(super) trait Seekable: Read + Seek + Send {}

impl<T: Read + Seek + Send> Seekable for T {}

/// A file whose chunks can be read in any order.
pub(super) struct RandomAccess {
    chunks: ChunkReader<BufReader<Box<dyn Seekable>>>,
    /// Where the reader is, if that is known. A seek empties its buffer, so it is avoided between neighbours.
    cursor: Option<u64>,
}

impl RandomAccess {
    /// The tag and the contents of the chunk at `offset`, which then moves to the next chunk.
    pub(super) fn read(&mut self, offset: &mut u64) -> Result<(u8, Input<'_>), FileError> {
        if self.cursor.take() != Some(*offset) {
            self.chunks.get_mut().seek(SeekFrom::Start(*offset))?;
        }
        let (tag, bytes) = self.chunks.chunk(MAX_CHUNK_BYTES)?;
        *offset += (CHUNK_OVERHEAD + bytes.len()) as u64;
        self.cursor = Some(*offset);
        Ok((tag, Input(bytes)))
    }

    fn len(&mut self) -> Result<u64, FileError> {
        self.cursor = None;
        Ok(self.chunks.get_mut().seek(SeekFrom::End(0))?)
    }

    /// The offset of the index and its contents, if the file ends with a footer that leads there.
    fn index(&mut self) -> Result<Option<(u64, Index)>, FileError> {
        let len = self.len()?;
        let Ok((Tag::FOOTER, Input(bytes))) = self.read(&mut len.saturating_sub(FOOTER_BYTES)) else { return Ok(None) };
        let Some(end) = bytes.try_into().map(u64::from_le_bytes).ok().filter(|&end| end < len) else { return Ok(None) };
        let Ok((Tag::INDEX, input)) = self.read(&mut end.clone()) else { return Ok(None) };
        Ok(Some((end, Index::read(input, end)?)))
    }
}

/// A recording, as far as it has been written.
pub(super) struct Chunks {
    pub file: RandomAccess,
    pub tables: &'static ProtocolTables,
    pub header: Header,
    pub index: Index,
    /// The offset at which the frames end.
    pub end: u64,
    pub is_finished: bool,
    /// The length of the file when it was last scanned.
    scanned_len: u64,
}

impl Chunks {
    pub(super) fn open(mut source: Box<dyn Seekable>) -> Result<Self, FileError> {
        if source.seek(SeekFrom::End(0))? == 0 {
            return Err(FileError::WrongKind("a recording"));
        }
        source.rewind()?;
        let mut chunks = ChunkReader::new(BufReader::new(source), &[FileKind::Recording], "a recording")?;
        let (description, arena) = (read_description_bytes(&mut chunks)?.to_vec(), Arena::default());
        read_description(&description, &arena)?;

        let mut end = chunks.get_mut().stream_position()?;
        let mut file = RandomAccess { chunks, cursor: Some(end) };
        let (Tag::HEADER, input) = file.read(&mut end)? else { return Err(FileError::Corrupted("it has no header")) };
        let (header, offset) = (read_header(input)?, end);
        let (Tag::KEYFRAME, mut input) = file.read(&mut end)? else {
            return Err(FileError::Corrupted("it does not start with a keyframe"));
        };
        let scanned = (end, Index::new(Keyframe { tick: read_tick(&mut input)?, offset }));

        let indexed = file.index()?;
        let (is_finished, (end, index)) = (indexed.is_some(), indexed.unwrap_or(scanned));
        // Tables are kept for good, so only those of a file that has opened get that far.
        let tables = loaded::intern(&description, &arena)?;
        let mut chunks = Self { file, tables, header, index, end, is_finished, scanned_len: 0 };
        chunks.scan().map(|()| chunks)
    }

    /// Indexes what an unfinished file has gained since the last scan, up to the first chunk that is not whole.
    pub(super) fn scan(&mut self) -> Result<(), FileError> {
        if self.is_finished {
            return Ok(());
        }
        let len = self.file.len()?;
        if std::mem::replace(&mut self.scanned_len, len) == len {
            return Ok(());
        }
        loop {
            let mut next = self.end;
            let (tag, mut input) = match self.file.read(&mut next) {
                Ok(chunk) => chunk,
                Err(error @ FileError::Io(_)) => return Err(error),
                Err(_) => return Ok(()),
            };
            match (tag, read_tick(&mut input)) {
                (Tag::KEYFRAME, Ok(tick)) if tick > self.index.last_tick.max(self.index.last().tick) => {
                    self.index.push(Keyframe { tick, offset: self.end });
                }
                (Tag::FRAME, Ok(tick)) if tick >= self.index.last_tick => self.index.last_tick = tick,
                _ if OPTIONAL_TAGS.contains(&tag) => {}
                _ => {
                    self.is_finished = tag == Tag::INDEX;
                    return Ok(());
                }
            }
            self.end = next;
        }
    }
}
