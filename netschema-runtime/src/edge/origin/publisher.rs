//! Writes the state stream, which has one frame for each tick and is the same for every edge.
//!
//! ```text
//! frame          = header { 1 block mask object... } 0
//! slots of a part = { 1 ( 0 | 1 object ) } 0
//! ```
//!
//! A frame's objects come last, and by ascending slot. An edge that is joining cannot decode the objects that it has
//! yet to load, so it stops reading at the first of them. A part of a snapshot has one entry for each slot, even an
//! empty one.

use std::collections::VecDeque;
use std::mem::discriminant;

use rustc_hash::FxHashMap;

use crate::base::bits::BitWriter;
use crate::base::mask::Block;
use crate::edge::wire::{Bytes, Despawn, FrameHeader, SnapshotPart, StreamedObject, encode, put_number, to_bytes};
use crate::interest::{HandlerSpec, Interest, Merge};
use crate::server::seam::ObjectSetting;
use crate::world::store::Store;
use crate::{NetId, Tick};

/// Visiting a slot for a snapshot counts as reading this many bytes, so that empty slots are not free.
const SLOT_BYTES: usize = 16;

/// A part of a snapshot, and what it cost.
pub(super) struct EncodedPart {
    pub part: SnapshotPart,
    pub next_slot: usize,
    pub bytes_read: usize,
    pub bytes_written: usize,
}

#[derive(Debug, Default)]
pub(super) struct Publisher {
    /// Each object as of the last frame, by slot.
    objects: Vec<Option<StreamedObject>>,
    /// The handlers and the settings in force, which an edge that joins later must be given.
    handlers: Vec<(HandlerSpec, Merge)>,
    settings: FxHashMap<NetId, Vec<ObjectSetting>>,
    /// The header of this tick's frame, so far.
    header: FrameHeader,
    /// The latest frames, by ascending tick, to repair gaps.
    history: VecDeque<(Tick, Bytes)>,
    history_bytes: usize,
    bits: BitWriter,
}

impl Publisher {
    pub(super) fn add_setting(&mut self, id: NetId, setting: ObjectSetting) {
        let in_force = self.settings.entry(id).or_default();
        in_force.retain(|old| !sets_the_same(old, &setting));
        in_force.push(setting.clone());
        self.header.settings.push((id, setting));
    }

    pub(super) fn add_new_handlers(&mut self, interest: &mut Interest) {
        let new = interest.handler_specs(self.handlers.len());
        self.handlers.extend(&new);
        self.header.handlers.extend(new);
    }

    pub(super) fn is_idle(&self) -> bool {
        self.header.settings.is_empty()
    }

    /// The frame of the store's tick, and whether anything changes in it.
    pub(super) fn next_frame(&mut self, store: &Store, interest: &Interest) -> (Bytes, bool) {
        let out = &mut self.bits;
        out.clear();
        for (block, changes) in store.changes.iter() {
            // An object whose spawn has failed is marked as changed, but was never there.
            let objects = changes.all().filter(|place| interest.is_present(block.slot(place)));
            out.put_bool(true);
            put_number(out, block.0);
            out.put(objects.0, 64);
            self.objects.resize_with(self.objects.len().max((block.index() + 1) * Block::SLOTS), || None);
            for object in block.slots(objects).filter_map(|slot| store.at(slot)) {
                StreamedObject::write(&mut self.objects[object.id.slot.index()], out, object, store.tick());
            }
        }
        out.put_bool(false);

        let FrameHeader { handlers, settings, despawns } = &mut self.header;
        for &id in store.despawned() {
            despawns.push(Despawn { id, is_torn_off: store.torn_off_in(id.slot.block()).intersects(id.slot.mask()) });
            self.objects[id.slot.index()] = None;
            self.settings.remove(&id);
        }
        let is_quiet = store.changes.is_empty() && handlers.is_empty() && settings.is_empty() && despawns.is_empty();
        let mut frame = encode(&self.header);
        out.write_to(&mut frame);
        self.header.handlers.clear();
        self.header.settings.clear();
        self.header.despawns.clear();
        (frame.into(), !is_quiet)
    }

    /// A frame with every handler and nothing else, for an edge to start from.
    pub(super) fn first_frame(&self) -> Bytes {
        let mut frame = encode(&FrameHeader { handlers: self.handlers.clone(), ..FrameHeader::default() });
        // This is the zero bit that ends the list of blocks.
        frame.push(0);
        frame.into()
    }

    /// Encodes the slots from `first_slot` on, as of the last frame. It stops when `is_full` says so, given the bytes
    /// that have been read and written for this part.
    pub(super) fn snapshot_part(&self, first_slot: usize, is_full: impl Fn(usize, usize) -> bool) -> EncodedPart {
        let (mut out, mut settings) = (BitWriter::default(), Vec::new());
        let (mut next_slot, mut bytes_read, mut settings_bytes) = (first_slot, 0, 0);
        for object in &self.objects[first_slot..] {
            out.put_bool(true);
            out.put_bool(object.is_some());
            if let Some(object) = object {
                object.write_whole(&mut out);
                bytes_read += object.bytes();
                for setting in self.settings.get(&object.id()).into_iter().flatten() {
                    let entry = (object.id(), setting.clone());
                    bytes_read += size_of_val(setting);
                    settings_bytes += encode(&entry).len();
                    settings.push(entry);
                }
            }
            next_slot += 1;
            bytes_read += SLOT_BYTES;
            if is_full(bytes_read, out.len() / 8 + settings_bytes) {
                break;
            }
        }
        out.put_bool(false);
        let part = SnapshotPart { slots: to_bytes(&out), settings, is_last: next_slot == self.objects.len() };
        EncodedPart { bytes_written: part.slots.len() + settings_bytes, part, next_slot, bytes_read }
    }

    /// Keeps a frame for repairs, and drops the oldest frames that are beyond the limits.
    pub(super) fn keep_frame(&mut self, tick: Tick, frame: Bytes, max_frames: usize, max_bytes: usize) {
        self.history_bytes += frame.len();
        self.history.push_back((tick, frame));
        while self.history.len() > max_frames || self.history_bytes > max_bytes {
            self.history_bytes -= self.history.pop_front().map_or(0, |(_, frame)| frame.len());
        }
    }

    pub(super) fn past_frame(&self, tick: Tick) -> Option<Bytes> {
        let index = self.history.binary_search_by_key(&tick, |&(tick, _)| tick).ok()?;
        Some(Bytes::clone(&self.history[index].1))
    }
}

/// Whether two settings set the same thing, so that the later one replaces the earlier.
fn sets_the_same(one: &ObjectSetting, other: &ObjectSetting) -> bool {
    match (one, other) {
        (ObjectSetting::Audience(one, _), ObjectSetting::Audience(other, _)) => one == other,
        (ObjectSetting::Link(one, _), ObjectSetting::Link(other, _)) => one == other,
        (ObjectSetting::Handler(one), ObjectSetting::Handler(other)) => discriminant(one) == discriminant(other),
        _ => discriminant(one) == discriminant(other),
    }
}
