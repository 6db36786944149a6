//! The quantized copy of a world, as a receiver keeps it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::receiver::{MAX_HEAP_BYTES, Scratch};
use crate::base::bits::Malformed;
use crate::base::ids::Slot;
use crate::base::sparse::SparseMap;
use crate::protocol::StateId;
use crate::protocol::tables::Tables;
use crate::replicate::token::TokenReceiver;
use crate::value::form::GroupKind;
use crate::value::heap::{Handle, Row};
use crate::value::view::View;
use crate::world::store::{Object, Shapes};
use crate::{NetId, Tick};

/// An object that has arrived.
#[derive(Clone, Debug)]
pub(crate) struct Resident {
    pub object: Object,
    /// As of its newest version.
    pub view: View,
    /// Out of view, and kept as a baseline.
    pub(super) parked: bool,
    /// The last [`Replica::pass`] in which it was updated.
    pub(super) updated_in: u64,
    /// For how many ticks before [`Replica::keep_from`] its versions are kept.
    pub(super) depth: u32,
}

/// An object that was updated in the current pass.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Touched {
    pub id: NetId,
    /// Its newest tick before the pass, if it was in view.
    pub before: Option<Tick>,
    /// The tick of its first update in the pass, and of the baseline that this came against.
    pub tick: Tick,
    pub unchanged_at: Tick,
}

/// An update of an object that was in view, and whose shape is [watched](crate::world::store::Shape::watched).
#[derive(Clone, Copy, Debug)]
pub(crate) struct Revision {
    pub id: NetId,
    /// Of the version before it, and of its own.
    pub ticks: [Tick; 2],
    pub views: [View; 2],
}

/// The receiving half of the state stream.
#[derive(Debug)]
pub(crate) struct Replica {
    pub tables: Arc<Tables>,
    pub tokens: TokenReceiver,
    /// Whoever applies a packet empties this after it.
    pub revisions: Vec<Revision>,
    pub(super) objects: SparseMap<Resident>,
    pub max_objects: usize,
    pub max_bytes: usize,
    /// What has been decoded since the memory was last counted.
    uncounted_bytes: usize,
    pub(super) shapes: Shapes,
    /// The generation that last died in each vacant slot. An end that is repeated brings the object whole.
    pub(super) graves: FxHashMap<Slot, u32>,
    /// Ended objects that can still be read, with the tick of their end.
    pub(super) departed: FxHashMap<NetId, (Tick, Resident)>,
    /// The oldest tick whose versions are kept even if no baseline needs them.
    pub(super) kept_from: Tick,
    pub(super) pass: u64,
    pub(super) touched: Vec<Touched>,
    pub(super) scratch: Scratch,
}

impl Replica {
    pub(crate) fn new(tables: Arc<Tables>, max_objects: usize, max_bytes: usize) -> Self {
        Self {
            tables,
            tokens: TokenReceiver::default(),
            revisions: Vec::new(),
            objects: SparseMap::default(),
            max_objects,
            max_bytes,
            uncounted_bytes: 0,
            shapes: Shapes::default(),
            graves: FxHashMap::default(),
            departed: FxHashMap::default(),
            kept_from: Tick(u64::MAX),
            pass: 1,
            touched: Vec::new(),
            scratch: Scratch::default(),
        }
    }

    /// An object in view.
    #[inline]
    pub(crate) fn in_view(&self, id: NetId) -> Option<&Resident> {
        self.objects.get(id.slot.0).filter(|resident| resident.object.id == id && !resident.parked)
    }

    /// An object in view, or one that has ended and is not yet [released](Self::release).
    #[inline]
    pub(crate) fn get(&self, id: NetId) -> Option<&Resident> {
        self.in_view(id).or_else(|| Some(&self.departed.get(&id)?.1))
    }

    /// How many objects are in view or in the cache.
    pub(crate) fn len(&self) -> usize {
        self.objects.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Resident> {
        self.objects.values().filter(|resident| !resident.parked)
    }

    /// Puts an owner's write into the newest version of its object, in place of the echo that the server does not send.
    /// The value then outlasts the write, when the object or the connection ends.
    pub(crate) fn keep_own_write(&mut self, id: NetId, state: StateId, value: Row<'_>) {
        let Some(Resident { object, .. }) = self.objects.get_mut(id.slot.0) else { return };
        let (tick, shape) = (object.newest().tick, Arc::clone(object.newest().shape));
        let Some(member) = shape.member(state) else { return };
        let mut heap_changed = false;
        for (group, placed) in self.tables.state(state).form.groups.iter().zip(&shape.groups[member.groups.clone()]) {
            if !placed.reach.spares_owner || object.newest().row.words(placed) == value.words(group) {
                continue;
            }
            if let GroupKind::Sequence(_) = group.kind {
                let blob = value.heap.get(Handle(value.lanes[group.offset as usize]));
                let handle = blob.map_or(Handle::DEFAULT, |blob| object.heap.insert(Arc::clone(blob)));
                object.amend(tick)[placed.offset as usize] = handle.0;
                heap_changed = true;
            } else {
                object.amend(tick)[placed.lanes()].copy_from_slice(value.words(group));
            }
        }
        if heap_changed {
            object.trim_heap(MAX_HEAP_BYTES);
        }
    }

    /// Takes note of a new version, and fails if it is found that the objects take too much memory.
    #[inline]
    pub(super) fn charge(&mut self, bytes: usize) -> Result<(), Malformed> {
        self.uncounted_bytes += bytes;
        // Counting visits every object, so it waits until an eighth of the limit could have been added.
        if self.uncounted_bytes > self.max_bytes / 8 { self.count_memory() } else { Ok(()) }
    }

    #[cold]
    fn count_memory(&mut self) -> Result<(), Malformed> {
        self.uncounted_bytes = 0;
        let residents = self.objects.values().chain(self.departed.values().map(|(_, resident)| resident));
        let bytes = self.shapes.bytes() + residents.map(|resident| resident.object.bytes()).sum::<usize>();
        if bytes <= self.max_bytes { Ok(()) } else { Err(Malformed("more state than the client's `max_state_bytes`")) }
    }

    /// Forgets an object that ended at `tick`.
    pub(crate) fn release(&mut self, id: NetId, tick: Tick) {
        if self.departed.get(&id).is_some_and(|(ended, _)| *ended == tick) {
            self.departed.remove(&id);
        }
    }

    /// The objects that have ended and are not yet released, with the tick of their end.
    pub(crate) fn departed(&self) -> impl Iterator<Item = &(Tick, Resident)> {
        self.departed.values()
    }

    pub(crate) fn touched(&self) -> &[Touched] {
        &self.touched
    }

    /// Keeps the versions that hold from `tick` on.
    pub(crate) fn keep_from(&mut self, tick: Tick) {
        self.kept_from = tick;
    }

    /// Keeps one object's versions for so many ticks longer.
    pub(crate) fn set_depth(&mut self, id: NetId, ticks: u32) {
        if let Some(resident) = self.objects.get_mut(id.slot.0).filter(|resident| resident.object.id == id) {
            resident.depth = ticks;
        }
    }

    /// Starts anew the list of what has changed.
    pub(crate) fn begin_pass(&mut self) {
        self.pass += 1;
        self.touched.clear();
    }

    /// The objects in view whose `state` arrived or changed in this pass.
    pub(crate) fn changed(&self, state: StateId) -> impl Iterator<Item = &Resident> {
        let groups = &self.tables.state(state).form.groups;
        self.touched.iter().filter_map(move |touched| {
            let resident = self.in_view(touched.id)?;
            let now = resident.object.newest().row_of(state)?;
            let before = touched.before.and_then(|tick| resident.object.as_of(tick)?.row_of(state));
            before.is_none_or(|before| !groups.iter().all(|group| now.agrees_with(&before, group))).then_some(resident)
        })
    }
}
