//! Reads a recording frame by frame, and seeks in it.

use std::fmt;
use std::io::{Read, Seek};
use std::ops::RangeInclusive;
use std::sync::Arc;

use netschema_layout::file::{FileError, Input, OPTIONAL_TAGS};
use rustc_hash::FxHashMap;

use super::chunks::Chunks;
use super::format::{ENDS, Tag, UpdateCoder, read_call, read_tick};
use super::frame::{Frame, Header, Source};
use super::index::Keyframe;
use super::scene::{RecordedObject, Scene};
use crate::base::ids::Slot;
use crate::protocol::tables::Tables;
use crate::value::layout::ProtocolTables;
use crate::value::snapshot::Snapshot;
use crate::{NetId, Tick};

/// Stands for the tick of a scene that an error has left half updated. No frame can follow it, so only a seek goes on.
const BROKEN: Tick = Tick(u64::MAX);

/// Reads the recording of any game, with no generated code. It holds the world of one tick, however long the file is.
pub struct Reader {
    chunks: Chunks,
    tables: Arc<Tables>,
    scene: Scene,
    /// The tick of the last frame or keyframe that has been applied to the scene.
    tick: Tick,
    /// Whether the last frame that was read is [synced](Frame::is_synced).
    is_synced: bool,
    /// The objects that ended in the last frame.
    ended: FxHashMap<NetId, RecordedObject>,
    /// The offset of the next chunk to read.
    offset: u64,
    /// The tick of the next frame, if that frame has been read ahead into `next_frame`.
    next_tick: Option<Tick>,
    next_frame: Vec<u8>,
}

impl Reader {
    /// Opens a recording, and stands before its first frame. A recording that was cut short opens up to the cut, and is read
    /// through once to find that.
    ///
    /// # Errors
    ///
    /// It is no recording, it is from a later release, or its start is damaged.
    pub fn open(source: impl Read + Seek + Send + 'static) -> Result<Self, FileError> {
        let chunks = Chunks::open(Box::new(source))?;
        let mut reader = Self {
            tables: Arc::new(Tables::new(chunks.tables)),
            scene: Scene::default(),
            tick: BROKEN,
            is_synced: false,
            ended: FxHashMap::default(),
            offset: 0,
            next_tick: None,
            next_frame: Vec::new(),
            chunks,
        };
        reader.load(reader.chunks.index.first()).map(|()| reader)
    }

    /// The protocol of the game that was recorded.
    pub fn tables(&self) -> &'static ProtocolTables {
        self.chunks.tables
    }

    pub(crate) fn runtime_tables(&self) -> &Arc<Tables> {
        &self.tables
    }

    pub(crate) fn is_synced(&self) -> bool {
        self.is_synced
    }

    pub(crate) fn header(&self) -> Header {
        self.chunks.header
    }

    /// Who made the recording.
    pub fn source(&self) -> Source {
        self.header().source
    }

    /// The server's ticks a second.
    pub fn tick_rate(&self) -> u32 {
        self.header().tick_rate
    }

    /// Its first and its last tick.
    pub fn ticks(&self) -> RangeInclusive<Tick> {
        self.chunks.index.first().tick..=self.chunks.index.last_tick
    }

    /// Whether it was written to its end. Otherwise it was cut short, or is still being written.
    pub fn is_finished(&self) -> bool {
        self.chunks.is_finished
    }

    /// Takes in what an unfinished recording has gained since it was opened or last refreshed.
    pub fn refresh(&mut self) -> Result<(), FileError> {
        self.chunks.scan()
    }

    /// Goes to the end of a tick, by way of the nearest keyframe. Before the first tick, the world is empty.
    pub fn seek(&mut self, tick: Tick) -> Result<(), FileError> {
        let keyframe = self.chunks.index.before(tick);
        if self.tick > tick || self.offset <= keyframe.offset {
            self.load(keyframe)?;
        }
        while self.next_frame(tick)?.is_some() {}
        self.ended.clear();
        Ok(())
    }

    /// The tick of the next frame, if there is one.
    pub fn next_tick(&mut self) -> Result<Option<Tick>, FileError> {
        while self.next_tick.is_none() && self.offset < self.chunks.end {
            let mut next = self.offset;
            match self.chunks.file.read(&mut next)? {
                (Tag::KEYFRAME, _) => {}
                (Tag::FRAME, mut input) => {
                    self.next_tick = Some(read_tick(&mut input)?);
                    input.0.clone_into(&mut self.next_frame);
                }
                (tag, _) if OPTIONAL_TAGS.contains(&tag) => {}
                _ => return Err(FileError::Corrupted("a chunk of another kind is among its frames")),
            }
            self.offset = next;
        }
        Ok(self.next_tick)
    }

    /// Applies the next frame and returns it, unless there is none up to the tick `last`.
    pub fn next_frame(&mut self, last: Tick) -> Result<Option<Frame>, FileError> {
        let Some(tick) = self.next_tick()?.filter(|&tick| tick <= last) else { return Ok(None) };
        if tick < std::mem::replace(&mut self.tick, BROKEN) || tick > self.chunks.index.last_tick {
            return Err(FileError::Corrupted("its frames are out of order"));
        }
        self.next_tick = None;
        let frame = self.apply_frame(tick)?;
        (self.tick, self.is_synced) = (tick, frame.is_synced);
        Ok(Some(frame))
    }

    /// The objects as of the last frame or seek, by ascending id. Each singleton is the only state of an object of its own.
    pub fn objects(&self) -> Vec<&RecordedObject> {
        self.scene.sorted()
    }

    /// One of the [objects](Self::objects), or an object that ended in the last frame.
    pub fn object(&self, id: NetId) -> Option<&RecordedObject> {
        self.scene.get(id).or_else(|| self.ended.get(&id))
    }

    /// Whether an object only holds a singleton, and so is no object to the game.
    pub fn is_singleton(&self, id: NetId) -> bool {
        self.tables.is_holder(id.slot)
    }

    /// Where one of this recording's objects is, if it has a `position` field. An axis that the field lacks is 0.
    pub fn position(&self, object: &RecordedObject) -> Option<[f32; 3]> {
        object.states.iter().find_map(|state| {
            let table = self.tables.state(state.id);
            Some(table.locator.as_ref()?.read(Snapshot::of_inline(&state.words, &table.format).row().lanes))
        })
    }

    fn load(&mut self, Keyframe { tick, mut offset }: Keyframe) -> Result<(), FileError> {
        (self.scene, self.tick, self.next_tick) = (Scene::default(), BROKEN, None);
        let (tag, mut input) = self.chunks.file.read(&mut offset)?;
        if tag != Tag::KEYFRAME || read_tick(&mut input)? != tick {
            return Err(FileError::Corrupted("its index does not lead to a keyframe"));
        }
        let mut coder = UpdateCoder::new(tick);
        input.list(usize::MAX, |input| coder.read(input, &mut self.scene, self.tables.protocol).map(|_| ()))?;
        input.finish()?;
        (self.tick, self.offset) = (tick, offset);
        Ok(())
    }

    fn apply_frame(&mut self, tick: Tick) -> Result<Frame, FileError> {
        let (input, mut coder, tables) = (&mut Input(&self.next_frame), UpdateCoder::new(tick), self.tables.protocol);
        self.ended.clear();
        let frame = Frame {
            tick,
            follows_gap: input.flag()?,
            is_synced: input.flag()?,
            packet_bytes: input.up_to(u32::MAX.into())?,
            clients: input.number()?,
            updates: input.list(Slot::LIMIT as usize, |input| coder.read(input, &mut self.scene, tables))?,
            calls: input.list(usize::MAX, |input| read_call(input, tables, &mut coder.budget))?,
            ends: input.list(usize::MAX, |input| {
                let object = self.scene.remove(Slot(input.number()?));
                let object = object.ok_or(FileError::Corrupted("an end has no object"))?;
                let id = object.id;
                self.ended.insert(id, object);
                input.choice(&ENDS).map(|reason| (id, reason))
            })?,
        };
        input.finish().map(|()| frame)
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut reader = f.debug_struct("Reader");
        reader.field("protocol", &self.tables().name).field("source", &self.source()).field("ticks", &self.ticks());
        reader.finish_non_exhaustive()
    }
}
