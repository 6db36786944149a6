//! The quantized copy of a world, as a client keeps it.

mod read;
mod resume;
#[cfg(feature = "record")]
pub(super) mod whole;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::object::ReplicaObject;
use super::slot_lists::SlotLists;
use super::unconfirmed::Unconfirmed;
use crate::base::bits::Malformed;
use crate::base::ids::Slot;
use crate::base::sparse::SparseMap;
use crate::protocol::tables::Tables;
use crate::protocol::{KindId, StateId};
use crate::replicate::state::format::{Decoded, DeltaReader, End};
use crate::replicate::token::TokenReceiver;
use crate::value::codec::kinds::Kinds;
use crate::value::heap::Row;
use crate::value::view::{Roles, View};
use crate::world::store::{Member, ObjectHeader, Shape, Version};
use crate::{ClientId, Level, NetId, Tick};

/// What an update did, besides changing values.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Change {
    /// The object has `returned` if it came out of the cache.
    Spawned {
        kind: Option<KindId>,
        key: Option<u64>,
        header: ObjectHeader,
        returned: bool,
    },
    StateAdded(StateId),
    StateRemoved(StateId),
    Owner(ClientId),
    Parent(NetId),
    Ended(End),
    /// The object was dropped from the cache.
    Evicted,
}

/// A set of states that may also have some others. With it, a search for changes skips most objects without loading them.
#[derive(Clone, Copy, Debug)]
struct StateFilter(u64);

impl StateFilter {
    const NONE: Self = Self(0);
    const ALL: Self = Self(u64::MAX);

    fn bit(state: StateId) -> u64 {
        1 << (u32::from(state.0) % u64::BITS)
    }

    /// The states in which `new` may differ from the object's newest version, `old`.
    #[inline]
    fn between(old: &Version<'_>, new: &Decoded<'_>, view: View) -> Self {
        // These change the lanes only when the version is committed.
        if new.shape.is_some() || !new.blobs.is_empty() || view.roles.intersects(Roles::OWNER) {
            return Self::ALL;
        }
        let differs = |member: &&Member| member.lanes.clone().any(|lane| old.row.lanes[lane] != new.lanes[lane]);
        Self(old.shape.members.iter().filter(differs).fold(0, |all, member| all | Self::bit(member.state)))
    }
}

/// An update of an object in the current frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Touched {
    pub id: NetId,
    /// The tick of the object's previous update, if it was in view.
    pub before: Option<Tick>,
    pub tick: Tick,
    /// The update's newer baseline.
    pub unchanged_at: Tick,
    pub level: Level,
    /// Whether the object has a different parent from this update on, or has arrived with one.
    pub is_reparented: bool,
    /// The states that may have changed in this frame, if it is the object's first update in the frame.
    changed: StateFilter,
}

/// An update of an object that was in view, and whose shape is [watched](Shape::watched).
#[derive(Clone, Copy, Debug)]
pub(crate) struct Revision {
    pub id: NetId,
    /// The tick and the view of the version before the update, and those of the update.
    pub ticks: [Tick; 2],
    pub views: [View; 2],
}

/// The receiving half of the state stream.
#[derive(Debug)]
pub(crate) struct Replica {
    pub tables: Arc<Tables>,
    pub tokens: TokenReceiver,
    /// Whoever applies a packet empties this afterwards.
    pub revisions: Vec<Revision>,
    pub max_objects: usize,
    pub max_bytes: usize,
    objects: SparseMap<ReplicaObject>,
    /// What has been decoded since the memory was last counted.
    uncounted_bytes: usize,
    /// The generation that last died in each vacant slot. A retransmitted end brings its object whole, and must not
    /// bring it back to life.
    tombstones: FxHashMap<Slot, u32>,
    /// The ends that have been read and not yet applied.
    ends: Vec<(Slot, End, Tick)>,
    /// Ended objects that can still be read, with the tick of their end.
    departed: FxHashMap<NetId, (Tick, ReplicaObject)>,
    /// The oldest tick whose versions are kept for drawing, even if no baseline needs them.
    kept_from: Tick,
    frame: u64,
    touched: Vec<Touched>,
    reader: DeltaReader,
    slot_lists: SlotLists,
    unconfirmed: Unconfirmed,
}

impl Replica {
    pub(crate) fn new(tables: Arc<Tables>, max_objects: usize, max_bytes: usize) -> Self {
        Self {
            tables,
            tokens: TokenReceiver::default(),
            revisions: Vec::new(),
            max_objects,
            max_bytes,
            objects: SparseMap::default(),
            uncounted_bytes: 0,
            tombstones: FxHashMap::default(),
            ends: Vec::new(),
            departed: FxHashMap::default(),
            kept_from: Tick(u64::MAX),
            frame: 1,
            touched: Vec::new(),
            reader: DeltaReader::default(),
            slot_lists: SlotLists::default(),
            unconfirmed: Unconfirmed::default(),
        }
    }

    /// An object in view.
    #[inline]
    pub(crate) fn in_view(&self, id: NetId) -> Option<&ReplicaObject> {
        self.objects.get(id.slot.0).filter(|copy| copy.object.id == id && !copy.is_cached)
    }

    /// An object in view, or one that has ended and is not yet [released](Self::release).
    #[inline]
    pub(crate) fn get(&self, id: NetId) -> Option<&ReplicaObject> {
        self.in_view(id).or_else(|| Some(&self.departed.get(&id)?.1))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &ReplicaObject> {
        self.objects.values().filter(|copy| !copy.is_cached)
    }

    /// Puts an owner's write into the newest version of its object, in place of the echo that the server does not send.
    /// The value then outlasts the write, when the object or the connection ends.
    pub(crate) fn keep_own_write(&mut self, id: NetId, state: StateId, value: Row<'_>) {
        if let Some(copy) = self.objects.get_mut(id.slot.0) {
            copy.keep_own_write(state, value, &self.tables);
        }
    }

    /// Forgets an object that ended at `tick`.
    pub(crate) fn release(&mut self, id: NetId, tick: Tick) {
        if self.departed.get(&id).is_some_and(|(ended, _)| *ended == tick) {
            self.departed.remove(&id);
        }
    }

    /// The objects that have ended and are not yet released, with the tick of their end.
    pub(crate) fn departed(&self) -> impl Iterator<Item = &(Tick, ReplicaObject)> {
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
    pub(crate) fn set_extra_history(&mut self, id: NetId, ticks: u32) {
        if let Some(copy) = self.objects.get_mut(id.slot.0).filter(|copy| copy.object.id == id) {
            copy.extra_history = ticks;
        }
    }

    /// Starts a frame of the client, with an empty list of what has changed.
    pub(crate) fn begin_frame(&mut self) {
        self.frame += 1;
        self.touched.clear();
    }

    /// The objects in view whose `state` arrived or changed in this frame.
    pub(crate) fn changed(&self, state: StateId) -> impl Iterator<Item = &ReplicaObject> {
        let groups = &self.tables.state(state).format.groups;
        self.touched.iter().filter(move |touched| touched.changed.0 & StateFilter::bit(state) != 0).filter_map(
            move |touched| {
                let copy = self.in_view(touched.id)?;
                let now = copy.object.newest().row_of(state)?;
                let before = touched.before.and_then(|tick| copy.object.as_of(tick)?.row_of(state));
                before.is_none_or(|before| !groups.iter().all(|group| now.agrees_with(&before, group))).then_some(copy)
            },
        )
    }

    /// Whether one object's `state` arrived, changed or was removed in this frame.
    pub(crate) fn has_changed(&self, id: NetId, state: StateId) -> bool {
        let Some(copy) = self.in_view(id).filter(|copy| copy.first_update.0 == self.frame) else { return false };
        let before = self.touched[copy.first_update.1].before;
        // A version that has been forgotten may have had the state.
        let Some(before) = before.map_or(Some(None), |tick| Some(copy.object.as_of(tick)?.row_of(state))) else {
            return true;
        };
        match (before, copy.object.newest().row_of(state)) {
            (Some(before), Some(now)) => {
                !self.tables.state(state).format.groups.iter().all(|group| now.agrees_with(&before, group))
            }
            (before, now) => before.is_some() != now.is_some(),
        }
    }

    /// Ends the objects whose ends have been read.
    pub(crate) fn apply_ends(&mut self, report: &mut impl FnMut(NetId, Tick, Change)) {
        for index in 0..self.ends.len() {
            let (slot, end, tick) = self.ends[index];
            self.apply_end(slot, end, tick, report);
        }
        self.ends.clear();
    }

    fn apply_end(&mut self, slot: Slot, end: End, tick: Tick, report: &mut impl FnMut(NetId, Tick, Change)) {
        let copy = match end {
            End::Cached => self.objects.get_mut(slot.0).filter(|copy| !copy.is_cached).map(|copy| {
                let departed = copy.clone();
                copy.is_cached = true;
                departed
            }),
            _ => self.objects.remove(slot.0),
        };
        let Some(copy) = copy else { return };
        let id = copy.object.id;
        self.unconfirmed.remove(slot);
        if end.is_final() {
            self.tombstones.insert(slot, id.generation);
        }
        if copy.is_cached {
            report(id, tick, Change::Evicted);
        } else {
            self.departed.insert(id, (tick, copy));
            report(id, tick, Change::Ended(end));
        }
    }

    /// Takes note of a new version, and fails if it is found that the objects take too much memory.
    #[inline]
    fn charge(&mut self, bytes: usize) -> Result<(), Malformed> {
        self.uncounted_bytes += bytes;
        // Counting visits every object, so it waits until an eighth of the limit could have been added.
        if self.uncounted_bytes > self.max_bytes / 8 { self.count_memory() } else { Ok(()) }
    }

    #[cold]
    fn count_memory(&mut self) -> Result<(), Malformed> {
        self.uncounted_bytes = 0;
        // The objects of an earlier connection were within the limit too, and may all be about to end.
        let confirmed = self.objects.values().filter(|copy| !self.unconfirmed.contains(copy.object.id.slot));
        let copies = confirmed.chain(self.departed.values().map(|(_, copy)| copy));
        let bytes = self.reader.bytes() + copies.map(|copy| copy.object.bytes()).sum::<usize>();
        if bytes <= self.max_bytes { Ok(()) } else { Err(Malformed("more state than the client's `max_state_bytes`")) }
    }
}

/// A client knows the kinds only of the objects that it has. The server checks the other references.
impl Kinds for Replica {
    fn may_be(&self, id: NetId, kind: &str) -> bool {
        self.get(id).is_none_or(|copy| copy.object.newest().is_kind(kind, &self.tables))
    }
}

#[cold]
fn report_differences(old: &Version<'_>, shape: &Shape, header: ObjectHeader, mut report: impl FnMut(Change)) {
    let (before, after) = (&old.shape.archetype.extras, &shape.archetype.extras);
    before.iter().filter(|state| !after.contains(state)).for_each(|&state| report(Change::StateRemoved(state)));
    after.iter().filter(|state| !before.contains(state)).for_each(|&state| report(Change::StateAdded(state)));
    if header.owner != old.header.owner {
        report(Change::Owner(header.owner));
    }
    if header.parent != old.header.parent {
        report(Change::Parent(header.parent));
    }
}
