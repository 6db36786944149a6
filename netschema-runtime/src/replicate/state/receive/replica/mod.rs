//! The quantized copy of a world, as a client keeps it.

mod resume;
#[cfg(feature = "record")]
pub(super) mod whole;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::object::{ReplicaObject, fill_unsent};
use super::slot_lists::SlotLists;
use super::unconfirmed::Unconfirmed;
use crate::base::bits::{BitReader, Malformed};
use crate::base::ids::Slot;
use crate::base::prefetch::prefetch;
use crate::base::sparse::SparseMap;
use crate::protocol::tables::Tables;
use crate::protocol::{KindId, StateId};
use crate::replicate::state::format::{
    Decoded, DeltaReader, EncodingKey, End, Gaps, Identity, Layout, MAX_BASELINE_AGE, RunHeader,
};
use crate::replicate::token::TokenReceiver;
use crate::value::codec::kinds::Kinds;
use crate::value::heap::Row;
use crate::value::view::{Roles, View};
use crate::world::store::{Member, Object, ObjectHeader, Shape, Version};
use crate::{ClientId, Level, NetId, Tick};

/// How many objects of a listed run are prefetched together.
const PREFETCH_OBJECTS: usize = 32;

/// How many slots ahead an interleaved run prefetches. It does not know which of those it has.
const PREFETCH_SLOTS: u32 = 6;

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

/// What the updates of one run have in common.
#[derive(Clone, Copy)]
struct Update {
    key: EncodingKey,
    tick: Tick,
    is_speculative: bool,
}

impl Update {
    /// The oldest tick that a later update can name as a baseline.
    fn oldest_needed(self) -> Tick {
        match self.key.base.filter(|_| !self.is_speculative) {
            Some(base) => base.oldest_kept(),
            None => Tick(self.tick.0.saturating_sub(MAX_BASELINE_AGE)),
        }
    }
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

    /// Applies a reliable message of runs.
    pub(crate) fn read_message(
        &mut self,
        bytes: &[u8],
        report: &mut impl FnMut(NetId, Tick, Change),
    ) -> Result<(), Malformed> {
        let mut input = BitReader::new(bytes);
        let tick = Tick(input.get(64)?);
        while input.get_bool()? {
            let header = RunHeader::read(&mut input.clone(), tick)?;
            if header.end.is_some() {
                return Err(Malformed("an end in a reliable message"));
            }
            if header.layout != Layout::Interleaved {
                return Err(Malformed("a listed or speculative run in a reliable message"));
            }
            self.read_run(&mut input, tick, report)?;
        }
        Ok(())
    }

    /// Applies a run's updates. Its ends wait for [`apply_ends`](Self::apply_ends), so that calls can run before them.
    pub(crate) fn read_run(
        &mut self,
        input: &mut BitReader<'_>,
        tick: Tick,
        report: &mut impl FnMut(NetId, Tick, Change),
    ) -> Result<(), Malformed> {
        let RunHeader { key, end, layout } = RunHeader::read(input, tick)?;
        let Some(key) = key else {
            return for_each_slot(input, |_, slot| {
                self.note_end(slot, end, tick);
                Ok(())
            });
        };
        let mut update = Update { key, tick, is_speculative: false };
        // An object's newest version is usually that of the tick before.
        let ages = key.base.map_or([0; 2], |base| [base.newer, base.older].map(|base| tick.since(base) - 1));
        match layout {
            Layout::Interleaved => for_each_slot(input, |input, slot| {
                match key.base {
                    Some(_) => {
                        // In a crowd, the next objects of the run are the next in the replica too.
                        self.objects.get(slot.0 + PREFETCH_SLOTS).inspect(|next| next.object.prefetch_versions(ages));
                        self.update(input, slot, update, report)?;
                    }
                    None => self.replace(input, slot, update, report)?,
                }
                self.note_end(slot, end, tick);
                Ok(())
            }),
            Layout::Listed { reference } => {
                let slots = self.slot_lists.read(input, reference)?;
                for slots in slots.chunks(PREFETCH_OBJECTS) {
                    self.prefetch(slots, ages);
                    slots.iter().try_for_each(|&slot| self.update(input, slot, update, report))?;
                }
                self.slot_lists.keep(tick, slots)
            }
            Layout::Speculative => {
                update.is_speculative = true;
                self.read_speculative(input, update, report)
            }
        }
    }

    /// Prefetches the objects of a listed run, and then their baselines, so that the cache misses overlap.
    fn prefetch(&self, slots: &[Slot], ages: [u64; 2]) {
        let copies = || slots.iter().filter_map(|slot| self.objects.get(slot.0));
        copies().for_each(prefetch);
        copies().for_each(|copy| copy.object.prefetch_versions(ages));
    }

    fn note_end(&mut self, slot: Slot, end: Option<End>, tick: Tick) {
        self.ends.extend(end.filter(|_| self.objects.get(slot.0).is_some()).map(|end| (slot, end, tick)));
    }

    /// Applies a speculative run up to the first object whose baselines were lost. The sender learns of that loss before
    /// it learns that this packet arrived, and then sends all the run's objects again.
    fn read_speculative(
        &mut self,
        input: &mut BitReader<'_>,
        update: Update,
        report: &mut impl FnMut(NetId, Tick, Change),
    ) -> Result<(), Malformed> {
        let len = input.get_golomb(RunHeader::LENGTH_ORDER)?;
        let (mut run, mut gaps) = (input.clone(), Gaps::default());
        input.skip(u32::try_from(len).unwrap_or(u32::MAX))?;
        while let Some(slots) = gaps.read(&mut run)? {
            for slot in slots {
                // A version of an earlier tick would stand in for one that was lost, so the ticks must match exactly.
                let has = |tick| self.objects.get(slot.0)?.object.as_of(tick).filter(|version| version.tick == tick);
                if update.key.base.and_then(|base| has(base.newer).and(has(base.older))).is_none() {
                    return Ok(());
                }
                self.update(&mut run, slot, update, report)?;
            }
            if run.remaining() < input.remaining() {
                return Err(Malformed("a run that is longer than it says"));
            }
        }
        Ok(())
    }

    /// Applies an object that was sent whole.
    fn replace(
        &mut self,
        input: &mut BitReader<'_>,
        slot: Slot,
        update @ Update { key, tick, .. }: Update,
        report: &mut impl FnMut(NetId, Tick, Change),
    ) -> Result<(), Malformed> {
        let Identity { id, kind, key: map_key } = Identity::read(input, slot, &self.tables)?;
        if !self.unconfirmed.is_empty() {
            self.confirm(id, map_key, tick, report);
        }
        match self.objects.get(slot.0) {
            Some(copy) if copy.object.id == id && copy.object.newest().shape.archetype.kind == kind => {
                return self.update(input, slot, update, report);
            }
            Some(_) => return Err(Malformed("an object in a slot that is in use")),
            None if self.objects.len() - self.unconfirmed.len() >= self.max_objects => {
                return Err(Malformed("more objects than the client's `max_objects`"));
            }
            None => {}
        }
        let object = Object::blank(id, map_key, tick, &self.reader.plain_shape(kind, &self.tables));
        let new = self.reader.read(input, &object, (key, tick), &self.tables, &self.tokens.texts())?;
        if self.tombstones.get(&slot) == Some(&id.generation) {
            return Ok(());
        }
        self.tombstones.remove(&slot);
        report(id, tick, Change::Spawned { kind, key: map_key, header: new.header, returned: false });
        let (level, is_reparented) = (key.view.level, !new.header.parent.is_none());
        let mut copy = ReplicaObject {
            object,
            view: key.view,
            is_cached: false,
            first_update: (self.frame, self.touched.len()),
            extra_history: 0,
        };
        let bytes = size_of::<Object>() + copy.commit(new, tick, key.view, &self.tables);
        self.objects.get_or_insert_with(slot.0, || copy);
        self.touched.push(Touched {
            id,
            before: None,
            tick,
            unchanged_at: Tick(0),
            level,
            is_reparented,
            changed: StateFilter::ALL,
        });
        self.charge(bytes)
    }

    /// Applies a new version of an object that is here.
    #[inline]
    fn update(
        &mut self,
        input: &mut BitReader<'_>,
        slot: Slot,
        update @ Update { key, tick, .. }: Update,
        report: &mut impl FnMut(NetId, Tick, Change),
    ) -> Result<(), Malformed> {
        let copy = self.objects.get_mut(slot.0).ok_or(DeltaReader::NO_BASELINE)?;
        let new = self.reader.read(input, &copy.object, (key, tick), &self.tables, &self.tokens.texts())?;
        let (id, old) = (copy.object.id, copy.object.newest());
        if old.tick >= tick {
            // The copy of a call's target comes whole, and a later update may have made it needless.
            return if key.base.is_none() { Ok(()) } else { Err(Malformed("an update that goes back in time")) };
        }
        let shape = new.shape.as_ref().unwrap_or(old.shape);
        if !shape.is_whole_in(key.view) {
            fill_unsent(new.lanes, shape, key.view, &old);
        }
        let returned = std::mem::take(&mut copy.is_cached);
        if returned {
            let (kind, key) = (old.shape.archetype.kind, copy.object.key);
            report(id, tick, Change::Spawned { kind, key, header: new.header, returned });
        } else if shape.watched {
            self.revisions.push(Revision { id, ticks: [old.tick, tick], views: [copy.view, key.view] });
        }
        if new.shape.is_some() || new.header != old.header {
            report_differences(&old, shape, new.header, |change| report(id, tick, change));
        }
        let mut changed = if returned { StateFilter::ALL } else { StateFilter::between(&old, &new, key.view) };
        match copy.first_update {
            (frame, index) if frame == self.frame => {
                self.touched[index].changed.0 |= std::mem::replace(&mut changed, StateFilter::NONE).0
            }
            _ => copy.first_update = (self.frame, self.touched.len()),
        }
        self.touched.push(Touched {
            id,
            before: (!returned).then_some(old.tick),
            tick,
            unchanged_at: key.base.map_or(Tick(0), |base| base.newer),
            level: key.view.level,
            is_reparented: new.header.parent != if returned { NetId::NONE } else { old.header.parent },
            changed,
        });
        if copy.object.is_crowded() || !new.blobs.is_empty() {
            copy.trim_history(update.oldest_needed(), self.kept_from);
        }
        let bytes = copy.commit(new, tick, key.view, &self.tables);
        self.charge(bytes)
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

/// Reads the slots of an interleaved run, and lets `read` take what follows each.
#[inline]
fn for_each_slot(
    input: &mut BitReader<'_>,
    mut read: impl FnMut(&mut BitReader<'_>, Slot) -> Result<(), Malformed>,
) -> Result<(), Malformed> {
    let mut gaps = Gaps::default();
    while let Some(mut slots) = gaps.read(input)? {
        slots.try_for_each(|slot| read(input, slot))?;
    }
    Ok(())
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
