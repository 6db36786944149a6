//! Turns captured frames into a file. It runs on a recording's own thread.

use std::io::{self, Write};
use std::mem;
use std::sync::Arc;

use netschema_layout::Arena;
use netschema_layout::file::{
    ChunkWriter, FileError, FileKind, MAX_CHUNK_BYTES, Output, read_description, write_description_chunk,
};
use rustc_hash::FxHashSet;

use super::capture::Capture;
use super::format::{ENDS, Tag, UpdateCoder, write_call, write_header};
use super::frame::{Header, RecordedCall, Source};
use super::index::{Index, Keyframe};
use super::scene::{RecordedObject, Scene};
use crate::protocol::tables::Tables;
use crate::{EndReason, NetId, Tick};

/// A keyframe is due when this many seconds have passed since the last, and the file has grown by this many times that
/// keyframe's size. A seek then reads little, and a large world at rest is not written again and again.
const KEYFRAME_SECONDS: u64 = 5;
const KEYFRAME_GROWTH: u64 = 3;

pub(super) struct Writer<W> {
    file: ChunkWriter<W>,
    tables: Arc<Tables>,
    header: Header,
    scene: Scene,
    index: Index,
    /// The earliest tick and offset of the next keyframe.
    next_keyframe: Keyframe,
    /// The chunk in hand, and its updates, which are counted only as they are written.
    out: Output,
    updates: Output,
}

impl<W: Write> Writer<W> {
    /// Writes the start of a recording whose first frame will be of `tick`.
    pub(super) fn new(writer: W, tables: Arc<Tables>, header: Header, tick: Tick) -> io::Result<Self> {
        // A recording that cannot be opened is worse than an error now.
        read_description(tables.description(), &Arena::default()).map_err(unreadable)?;
        let (mut file, mut out) = (ChunkWriter::new(writer, FileKind::Recording)?, Output::default());
        write_description_chunk(&mut file, tables.description())?;
        write_header(&mut out, &header);
        file.chunk(Tag::HEADER, &mem::take(&mut out.0))?;

        let first = Keyframe { tick, offset: file.position() };
        let (scene, index, updates) = (Scene::default(), Index::new(first), Output::default());
        let mut writer = Self { file, tables, header, scene, index, next_keyframe: first, out, updates };
        writer.write_keyframe(first).map(|()| writer)
    }

    pub(super) fn write(&mut self, capture: &mut Capture) -> io::Result<()> {
        let (tick, offset) = (capture.tick.max(self.index.last_tick), self.file.position());
        if tick > self.index.last_tick && tick >= self.next_keyframe.tick && offset >= self.next_keyframe.offset {
            self.index.push(Keyframe { tick, offset });
            self.write_keyframe(Keyframe { tick, offset })?;
        }
        self.index.last_tick = tick;

        // A frame's ends come after its updates, so the slots that those need are freed by a frame of their own.
        let ends = self.missed_ends(capture);
        if !ends.is_empty() {
            let mut missed = Capture::default();
            (missed.ends, missed.is_synced) = (ends, capture.is_synced);
            self.encode_frame(tick, &mut missed).map_err(unreadable)?;
            self.put_chunk(Tag::FRAME)?;
        }
        self.encode_frame(tick, capture).map_err(unreadable)?;
        self.put_chunk(Tag::FRAME)
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        let offset = self.file.position();
        self.index.write(&mut self.out);
        self.put_chunk(Tag::INDEX)?;
        self.file.chunk(Tag::FOOTER, &offset.to_le_bytes())?;
        self.flush()
    }

    fn put_chunk(&mut self, tag: u8) -> io::Result<()> {
        if self.out.0.len() > MAX_CHUNK_BYTES {
            return Err(unreadable(FileError::TooLarge("one frame takes more than 1 GiB")));
        }
        self.file.chunk(tag, &self.out.0).map(|()| self.out.0.clear())
    }

    fn write_keyframe(&mut self, Keyframe { tick, offset }: Keyframe) -> io::Result<()> {
        let (objects, mut coder) = (self.scene.sorted(), UpdateCoder::new(tick));
        self.out.number(tick.0);
        self.out.count(objects.len());
        objects.into_iter().try_for_each(|it| coder.write(&mut self.out, None, it, false)).map_err(unreadable)?;
        self.put_chunk(Tag::KEYFRAME)?;
        self.next_keyframe = Keyframe {
            tick: Tick(tick.0 + KEYFRAME_SECONDS * u64::from(self.header.tick_rate)),
            offset: offset + KEYFRAME_GROWTH * (self.file.position() - offset),
        };
        Ok(())
    }

    /// The objects of the scene that ended without the writer being told, as they do in a gap.
    fn missed_ends(&self, capture: &Capture) -> Vec<(NetId, EndReason)> {
        let reason = if self.header.source == Source::Server { EndReason::Destroyed } else { EndReason::OutOfView };
        let replaced = capture.objects.iter().filter_map(|new| {
            self.scene.at(new.id.slot).filter(|old| (old.id, old.kind) != (new.id, capture.kind_of(new)))
        });
        let mut missed = Vec::from_iter(replaced);
        if capture.is_whole {
            let slots = FxHashSet::from_iter(capture.objects.iter().map(|object| object.id.slot));
            missed.extend(self.scene.sorted().into_iter().filter(|old| !slots.contains(&old.id.slot)));
        }
        missed.into_iter().map(|object| (object.id, reason)).collect()
    }

    fn encode_frame(&mut self, tick: Tick, capture: &mut Capture) -> Result<(), FileError> {
        let mut coder = UpdateCoder::new(tick);
        let count = self.encode_updates(capture, &mut coder)?;
        let out = &mut self.out;
        out.number(tick.0);
        out.number(capture.follows_gap);
        out.number(capture.is_synced);
        out.number(capture.packet_bytes);
        out.number(capture.clients);
        out.count(count);
        out.0.append(&mut self.updates.0);

        let calls =
            Vec::from_iter(capture.calls.iter().filter_map(|call| RecordedCall::of(call, self.tables.protocol)));
        out.count(calls.len());
        calls.iter().try_for_each(|call| write_call(out, call, &mut coder.budget))?;

        capture.ends.retain(|&(id, _)| self.scene.get(id).is_some() && self.scene.remove(id.slot).is_some());
        out.list(&capture.ends, |out, &(id, reason)| {
            out.number(id.slot.0);
            out.choice(&ENDS, if reason == EndReason::Cached { EndReason::OutOfView } else { reason });
        });
        Ok(())
    }

    /// Returns how many updates there are. A change to a hidden field makes none, so that its time is hidden too.
    fn encode_updates(&mut self, capture: &mut Capture, coder: &mut UpdateCoder) -> Result<usize, FileError> {
        let (mut new, mut count) = (RecordedObject::blank(NetId::NONE, None, None), 0);
        for index in 0..capture.objects.len() {
            capture.take_object(index, &self.tables, &mut new);
            let (sighting, old) = (capture.objects[index].sighting, self.scene.get(new.id));
            if old.is_some_and(|old| old.agrees_with(&new) && (old.tick == new.tick || !sighting.is_received)) {
                continue;
            }
            let has_rested = sighting.has_rested && old.is_some_and(|old| new.tick.since(old.tick) > 1);
            coder.write(&mut self.updates, old, &new, has_rested)?;
            if old.is_none() {
                self.scene.insert(RecordedObject::blank(new.id, new.kind, new.key))?;
            }
            self.scene.edit(new.id.slot, |old| {
                mem::swap(old, &mut new);
                Ok(())
            })?;
            count += 1;
        }
        Ok(count)
    }
}

fn unreadable(error: FileError) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("cannot go on with the recording: {error}"))
}
