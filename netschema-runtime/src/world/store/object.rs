//! One object's recent versions, which both ends keep as baselines.

use std::ops::Range;
use std::sync::Arc;

use super::ring::Ring;
use super::shape::Shape;
use super::spawn_tag::SpawnTag;
use super::write_epoch::WriteEpoch;
use super::write_time::WriteTime;
use crate::base::prefetch::prefetch;
use crate::protocol::StateId;
use crate::protocol::tables::Tables;
use crate::value::codec::LaneReader;
use crate::value::heap::{Handle, Heap, Row};
use crate::value::reflect::{self, Value};
use crate::value::view::{Roles, View};
use crate::{ClientId, NetId, Tick};

/// What an object has besides its states. It seldom changes, so successive versions share it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ObjectHeader {
    pub owner: ClientId,
    pub parent: NetId,
    /// Counts the object's teleports, and wraps. A count survives the loss of a packet, which a flag would not.
    pub jumps: u8,
    /// Only the owner is sent this.
    pub spawn_tag: SpawnTag,
}

/// An object as it was from one tick until its next version.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Version<'a> {
    pub tick: Tick,
    pub shape: &'a Arc<Shape>,
    pub header: ObjectHeader,
    /// The view in which a client received it. A server has all of it.
    pub view: View,
    pub row: Row<'a>,
}

impl<'a> Version<'a> {
    pub(super) const LARGE_BYTES: usize = 1024;

    /// Whether it has so much state that an update may not fit a packet.
    pub(crate) fn is_large(&self) -> bool {
        let blobs = self.shape.handles.iter().filter_map(|&lane| self.row.heap.get(Handle(self.row.lanes[lane])));
        size_of_val(self.row.lanes) + blobs.map(|blob| size_of_val(&**blob)).sum::<usize>() > Self::LARGE_BYTES
    }

    /// Whether it is of the kind that has this name.
    pub(crate) fn is_kind(&self, name: &str, tables: &Tables) -> bool {
        self.shape.archetype.kind.is_some_and(|kind| tables.kind(kind).name == name)
    }

    /// The lanes of one of its states.
    #[inline]
    pub(crate) fn row_of(&self, state: StateId) -> Option<Row<'a>> {
        Some(Row { lanes: &self.row.lanes[self.shape.member(state)?.lanes.clone()], heap: self.row.heap })
    }

    /// The lanes of one of its states as the game wrote them, including the `conditional` fields that are switched off
    /// and the changes that a `rate` holds back. Only the server has these lanes.
    #[inline]
    pub(crate) fn written_row(&self, state: StateId) -> Option<Row<'a>> {
        let member = self.shape.member(state)?;
        Some(Row { lanes: &self.row.lanes[member.written..][..member.lanes.len()], heap: self.row.heap })
    }

    /// Whether a client with these roles is in the audience of a state's field.
    pub(crate) fn shows(&self, state: StateId, field: u16, roles: Roles, tables: &Tables) -> bool {
        let Some(member) = self.shape.member(state) else { return false };
        let condition = tables.state(state).conditions.iter().position(|&conditional| conditional == field);
        roles.intersects(tables.reach(state, field).audience)
            && condition.is_none_or(|index| self.row.lanes[member.switch(index)] == 1)
    }

    /// The write epoch of one of its states, if `client` may write that state.
    pub(crate) fn write_epoch_for(&self, state: StateId, client: ClientId) -> Option<WriteEpoch> {
        let epoch = WriteEpoch::read(&self.row.lanes[self.shape.member(state)?.write_epoch?..]);
        // A client that is not sent the write epoch reads 0.
        (self.header.owner == client && epoch.0 != 0).then_some(epoch)
    }

    /// When watchers are to show the owner's last write to one of its states, in ticks.
    pub(crate) fn write_time(&self, state: StateId) -> Option<f64> {
        let lanes = &self.row.lanes[self.shape.member(state)?.write_times.clone()];
        lanes.iter().filter_map(|&lane| Some(WriteTime::from_lane(lane)?.near(self.tick))).reduce(f64::max)
    }

    /// One of its states, ready to dequantize.
    #[inline]
    pub(crate) fn read(&self, state: StateId, tables: &'a Tables) -> Option<LaneReader<'a>> {
        Some(LaneReader::new(self.row_of(state)?, &tables.state(state).format))
    }

    /// Each of its states, by name, from the lanes that `row_of` picks.
    pub(crate) fn inspect(
        &self,
        tables: &Tables,
        row_of: fn(&Self, StateId) -> Option<Row<'a>>,
    ) -> Vec<(&'static str, Value)> {
        let value = |state: StateId| {
            Some(reflect::read(
                tables.protocol,
                state.0.into(),
                &mut LaneReader::new(row_of(self, state)?, &tables.state(state).format),
            ))
        };
        self.shape
            .members
            .iter()
            .filter_map(|member| Some((tables.state(member.state).name, value(member.state)?)))
            .collect()
    }
}

/// Successive versions with the same shape and header, of which the same lanes were sent.
#[derive(Clone, Debug)]
struct Segment {
    shape: Arc<Shape>,
    header: ObjectHeader,
    view: View,
    rows: Ring,
}

/// An object's history, which always has at least one version.
#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub id: NetId,
    /// Its map key.
    pub key: Option<u64>,
    pub heap: Heap,
    current: Segment,
    /// The earlier segments, oldest first. Most objects have none.
    past: Vec<Segment>,
    /// The tick of its first version, even if that version has been forgotten.
    born: Tick,
    /// A range that includes the recent ticks whose versions were overwritten.
    overwritten: Range<Tick>,
}

impl Object {
    fn new(id: NetId, key: Option<u64>, first: Version<'_>) -> Self {
        let segment = Segment {
            shape: Arc::clone(first.shape),
            header: first.header,
            view: first.view,
            rows: Ring::new(first.tick, first.row.lanes),
        };
        let (heap, overwritten) = (first.row.heap.clone(), Tick(0)..Tick(0));
        Self { id, key, heap, current: segment, past: Vec::new(), born: first.tick, overwritten }
    }

    /// An object whose states hold their defaults.
    pub(crate) fn blank(id: NetId, key: Option<u64>, tick: Tick, shape: &Arc<Shape>) -> Self {
        let row = Row { lanes: &shape.defaults, heap: &Heap::default() };
        Self::new(id, key, Version { tick, shape, header: ObjectHeader::default(), view: View::WHOLE, row })
    }

    #[inline]
    fn version<'a>(&'a self, segment: &'a Segment, age: usize) -> Version<'a> {
        let row = Row { lanes: segment.rows.lanes(age), heap: &self.heap };
        Version { tick: segment.rows.tick(age), shape: &segment.shape, header: segment.header, view: segment.view, row }
    }

    #[inline]
    pub(crate) fn newest(&self) -> Version<'_> {
        self.version(&self.current, 0)
    }

    /// The version that held at `tick`, unless it is forgotten.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn as_of(&self, tick: Tick) -> Option<Version<'_>> {
        match self.current.rows.age_as_of(tick) {
            Some(age) => Some(self.version(&self.current, age)),
            None => {
                self.past.iter().rev().find_map(|segment| Some(self.version(segment, segment.rows.age_as_of(tick)?)))
            }
        }
    }

    /// The shape, the header and the lanes of the newest version and of those that held at each of `ticks`, if only
    /// their lanes differ. This is the usual case, and is much faster than [`as_of`](Self::as_of).
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn newest_and_as_of(&self, ticks: [Tick; 2]) -> Option<(&Shape, ObjectHeader, [&[u32]; 3])> {
        let Segment { shape, header, rows, .. } = &self.current;
        Some((shape, *header, rows.newest_and_as_of(ticks)?))
    }

    /// [Prefetches](crate::base::prefetch) the object, its newest version, and the two versions that are `ticks` older.
    #[inline]
    pub(crate) fn prefetch(&self, ticks: [u64; 2]) {
        prefetch(self);
        self.current.rows.prefetch(ticks);
    }

    /// Like [`prefetch`](Self::prefetch), for an object that is itself in the cache or on its way there.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn prefetch_versions(&self, ticks: [u64; 2]) {
        self.current.rows.prefetch(ticks);
    }

    /// The oldest version that is later than `tick`.
    pub(crate) fn first_after(&self, tick: Tick) -> Option<Version<'_>> {
        let Segment { rows, .. } =
            self.past.iter().chain([&self.current]).find(|segment| segment.rows.tick(0) > tick)?;
        self.as_of(rows.tick(rows.age_as_of(tick).unwrap_or(rows.len()) - 1))
    }

    /// [`as_of`](Self::as_of) and [`first_after`](Self::first_after), usually with one search.
    #[inline]
    pub(crate) fn around(&self, tick: Tick) -> Option<(Version<'_>, Option<Version<'_>>)> {
        let version = |age| self.version(&self.current, age);
        match self.current.rows.age_as_of(tick) {
            Some(age) => Some((version(age), age.checked_sub(1).map(version))),
            None => Some((self.as_of(tick)?, self.first_after(tick))),
        }
    }

    pub(crate) fn born(&self) -> Tick {
        self.born
    }

    /// The ticks for which [`as_of`](Self::as_of) may give too old a version, because the right one was sent to no one
    /// and was overwritten.
    pub(crate) fn overwritten(&self) -> &Range<Tick> {
        &self.overwritten
    }

    pub(crate) fn versions(&self) -> usize {
        self.past.iter().map(|segment| segment.rows.len()).sum::<usize>() + self.current.rows.len()
    }

    /// The memory that it takes, apart from its shapes.
    pub(crate) fn bytes(&self) -> usize {
        let rows: usize = self.past.iter().chain([&self.current]).map(|segment| segment.rows.bytes()).sum();
        size_of::<Self>() + size_of_val(&*self.past) + rows + self.heap.bytes()
    }

    /// Whether another version would need more memory, unless old ones are forgotten.
    #[inline]
    pub(crate) fn is_crowded(&self) -> bool {
        self.current.rows.is_full() || !self.past.is_empty()
    }

    /// The lanes of the version for `tick`, which starts as a copy of the newest.
    #[inline]
    pub(crate) fn amend(&mut self, tick: Tick) -> &mut [u32] {
        if self.current.rows.tick(0) != tick {
            self.current.rows.push(tick);
        }
        self.current.rows.newest_mut()
    }

    /// Reuses the newest version for `tick`, and says whether it could. The only version of a segment cannot be reused,
    /// because no older one could stand in for it. No tick before `needed_from` will be asked for.
    #[inline]
    pub(crate) fn restamp(&mut self, tick: Tick, needed_from: Tick) -> bool {
        let (has_previous, newest) = (self.current.rows.len() > 1, self.current.rows.tick(0));
        if has_previous && newest != tick {
            let start = if self.overwritten.end <= needed_from { newest } else { self.overwritten.start };
            self.overwritten = start..tick;
            self.current.rows.restamp(tick);
        }
        has_previous
    }

    /// Stores a whole version for `tick`. Without a `shape`, it keeps the shape of the newest version.
    #[inline]
    pub(crate) fn put(
        &mut self,
        tick: Tick,
        shape: Option<&Arc<Shape>>,
        header: ObjectHeader,
        view: View,
        lanes: &[u32],
    ) {
        let shape = shape.unwrap_or(&self.current.shape);
        if Arc::ptr_eq(shape, &self.current.shape)
            && header == self.current.header
            && shape.is_alike_in(view, self.current.view)
        {
            self.current.view = view;
            self.amend(tick).copy_from_slice(lanes);
            return;
        }
        let segment = Segment { shape: Arc::clone(shape), header, view, rows: Ring::new(tick, lanes) };
        let ended = std::mem::replace(&mut self.current, segment);
        // A segment that began in this tick never held, so it is dropped. An older one may have a row for this tick
        // too, but `as_of` finds the new segment first.
        if ended.rows.tick(ended.rows.len() - 1) != tick {
            self.past.push(ended);
        }
    }

    /// Forgets the versions that were replaced by `tick`.
    #[inline]
    pub(crate) fn forget_before(&mut self, tick: Tick) {
        if let Some(age) = self.current.rows.age_as_of(tick) {
            self.current.rows.truncate(age + 1);
            self.past.clear();
        } else if let Some((segment, age)) =
            self.past.iter().enumerate().rev().find_map(|(i, segment)| Some((i, segment.rows.age_as_of(tick)?)))
        {
            self.past[segment].rows.truncate(age + 1);
            self.past.drain(..segment);
        }
    }

    /// Forgets the oldest version, unless it is the only one.
    pub(crate) fn forget_oldest(&mut self) {
        match self.past.first_mut() {
            Some(segment) if segment.rows.len() == 1 => drop(self.past.remove(0)),
            Some(segment) => segment.rows.truncate(segment.rows.len() - 1),
            None => self.current.rows.truncate(self.current.rows.len() - 1),
        }
    }

    /// Frees the blobs that no version holds, and forgets versions until the rest fit `limit_bytes` or two are left.
    pub(crate) fn trim_heap(&mut self, limit_bytes: usize) {
        loop {
            self.heap.retain(self.past.iter().chain([&self.current]).flat_map(|segment| {
                let rows = (0..segment.rows.len()).map(|age| segment.rows.lanes(age));
                rows.flat_map(|lanes| segment.shape.handles.iter().map(|&lane| Handle(lanes[lane])))
            }));
            if self.heap.bytes() <= limit_bytes || self.versions() <= 2 {
                return;
            }
            self.forget_oldest();
        }
    }

    /// Gives back the memory of forgotten versions.
    pub(crate) fn shrink_to_fit(&mut self) {
        self.current.rows.shrink_to_fit();
        self.past.shrink_to_fit();
        self.trim_heap(usize::MAX);
    }

    /// A copy with only the version that held at `tick`.
    pub(crate) fn snapshot(&self, tick: Tick) -> Option<Self> {
        let mut copy = Self::new(self.id, self.key, self.as_of(tick)?);
        copy.trim_heap(usize::MAX);
        Some(copy)
    }
}
