//! Writes the state stream: one frame a tick, the same for every edge.
//!
//! ```text
//! frame = handlers rules ends { 1 block mask object... } 0
//! part  = { 1 ( 0 | 1 object rules ) } 0
//! ```
//!
//! A frame's objects come last and by ascending slot. An edge that is joining cannot decode those that it has yet to
//! load, so it stops reading at the first of them. A part of a snapshot has one entry for each slot.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::record::Part;
use super::rule::ObjectRule;
use super::shadow::Shadow;
use crate::base::bits::BitWriter;
use crate::base::mask::Block;
use crate::interest::{HandlerSpec, Interest, Merge};
use crate::value::wire::{Bytes, Field, packed};
use crate::world::store::Store;
use crate::{NetId, Tick};

/// What a visit to a slot for a snapshot counts as, in bytes.
const SLOT_BYTES: usize = 16;

/// How an object ended: `true` if it was torn off.
pub(super) type End = (NetId, bool);

#[derive(Debug, Default)]
pub(in crate::server) struct Publisher {
    /// By slot.
    shadows: Vec<Option<Shadow>>,
    handlers: Vec<(HandlerSpec, Merge)>,
    /// How many of those the stream has described.
    described: usize,
    /// This tick's rules, in the order made.
    journal: Vec<(NetId, ObjectRule)>,
    /// The rules in force.
    rules: FxHashMap<NetId, Vec<ObjectRule>>,
    /// The latest frames, to repair gaps.
    history: VecDeque<(Tick, Bytes)>,
    history_bytes: usize,
    bits: BitWriter,
}

impl Publisher {
    pub(super) fn note(&mut self, id: NetId, rule: ObjectRule) {
        let rules = self.rules.entry(id).or_default();
        rules.retain(|old| !rule.replaces(old));
        rules.push(rule.clone());
        self.journal.push((id, rule));
    }

    pub(super) fn learn_handlers(&mut self, interest: &mut Interest) {
        self.handlers.extend(interest.handler_specs(self.handlers.len()));
    }

    pub(super) fn is_idle(&self) -> bool {
        self.journal.is_empty()
    }

    /// The frame of the store's tick, and whether anything happens in it.
    pub(super) fn frame(&mut self, store: &Store, interest: &Interest) -> (Bytes, bool) {
        let (out, specs) = (&mut self.bits, self.handlers[self.described..].to_vec());
        out.clear();
        specs.put(out);
        self.described = self.handlers.len();
        self.journal.put(out);
        let is_torn_off = |id: NetId| store.torn_off_in(id.slot.block()).intersects(id.slot.mask());
        let ends: Vec<End> = store.despawned().iter().map(|&id| (id, is_torn_off(id))).collect();
        ends.put(out);
        for (block, changes) in store.changes.iter() {
            // An object whose spawn has failed was never there.
            let objects = changes.all().filter(|place| interest.is_present(block.slot(place)));
            out.put_bool(true);
            block.put(out);
            out.put(objects.0, 64);
            self.shadows.resize_with(self.shadows.len().max((block.index() + 1) * Block::SLOTS), || None);
            for object in block.slots(objects).filter_map(|slot| store.at(slot)) {
                Shadow::write(&mut self.shadows[object.id.slot.index()], out, object, store.tick());
            }
        }
        out.put_bool(false);
        for (id, _) in &ends {
            self.shadows[id.slot.index()] = None;
            self.rules.remove(id);
        }
        let is_quiet = specs.is_empty() && store.changes.is_empty() && self.journal.is_empty() && ends.is_empty();
        self.journal.clear();
        let mut bytes = Vec::new();
        out.write_to(&mut bytes);
        (bytes.into(), !is_quiet)
    }

    /// A frame with every handler and nothing else, for an edge to start from.
    pub(super) fn first_frame(&self) -> Bytes {
        let frame = packed(|out| {
            self.handlers.put(out);
            Vec::<(NetId, ObjectRule)>::new().put(out);
            Vec::<End>::new().put(out);
            out.put_bool(false);
        });
        frame.into()
    }

    /// The slots from `first_slot` on, as of the last frame, until the part `is_full` by the bytes that were read and
    /// written for it. Also gives the slot after its last, and the bytes that were read.
    pub(super) fn snapshot_part(
        &self,
        first_slot: usize,
        is_full: impl Fn(usize, usize) -> bool,
    ) -> (Part, usize, usize) {
        let (mut next_slot, mut read) = (first_slot, 0);
        let slots = packed(|out| {
            for shadow in &self.shadows[first_slot..] {
                out.put_bool(true);
                out.put_bool(shadow.is_some());
                if let Some(shadow) = shadow {
                    shadow.write_whole(out);
                    let rules = self.rules.get(&shadow.id);
                    rules.unwrap_or(&Vec::new()).put(out);
                    read += shadow.bytes() + rules.map_or(0, |rules| size_of_val(&rules[..]));
                }
                (next_slot, read) = (next_slot + 1, read + SLOT_BYTES);
                if is_full(read, out.len() / 8) {
                    break;
                }
            }
            out.put_bool(false);
        });
        (Part { slots: slots.into(), is_last: next_slot == self.shadows.len() }, next_slot, read)
    }

    /// Keeps a frame, and forgets the oldest that are beyond the bounds.
    pub(super) fn remember(&mut self, tick: Tick, frame: Bytes, max_frames: usize, max_bytes: usize) {
        self.history_bytes += frame.len();
        self.history.push_back((tick, frame));
        while self.history.len() > max_frames || self.history_bytes > max_bytes {
            self.history_bytes -= self.history.pop_front().map_or(0, |(_, frame)| frame.len());
        }
    }

    pub(super) fn recall(&self, tick: Tick) -> Option<Bytes> {
        let index = self.history.binary_search_by_key(&tick, |&(tick, _)| tick).ok()?;
        Some(Bytes::clone(&self.history[index].1))
    }
}
