//! One object's recent versions, which both ends keep as baselines.

use std::ops::Range;
use std::sync::Arc;

use super::ring::Ring;
use super::shape::Shape;
use crate::base::prefetch::prefetch;
use crate::protocol::StateId;
use crate::protocol::tables::Tables;
use crate::value::codec::LaneReader;
use crate::value::heap::{Handle, Heap, Row};
use crate::value::reflect::{self, Value};
use crate::value::view::Roles;
use crate::{ClientId, NetId, Tick};

/// What an object has besides its states, and seldom changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ObjectHeader {
    pub owner: ClientId,
    pub parent: NetId,
    /// Counts its teleports, and wraps.
    pub jumps: u8,
}

/// An object as it was from one tick until its next version.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Version<'a> {
    pub tick: Tick,
    pub shape: &'a Arc<Shape>,
    pub header: ObjectHeader,
    pub row: Row<'a>,
}

impl<'a> Version<'a> {
    /// The lanes of one of its states.
    #[inline]
    pub(crate) fn row_of(&self, state: StateId) -> Option<Row<'a>> {
        Some(Row { lanes: &self.row.lanes[self.shape.member(state)?.lanes.clone()], heap: self.row.heap })
    }

    /// The lanes of one of its states as they were written, whatever is switched off. Only the writer has those.
    #[inline]
    pub(crate) fn written_row(&self, state: StateId) -> Option<Row<'a>> {
        let member = self.shape.member(state)?;
        Some(Row { lanes: &self.row.lanes[member.truth..][..member.lanes.len()], heap: self.row.heap })
    }

    /// Whether a client with these roles is in the audience of a state's field.
    pub(crate) fn shows(&self, state: StateId, field: u16, roles: Roles, tables: &Tables) -> bool {
        let Some(member) = self.shape.member(state) else { return false };
        let condition = tables.state(state).conditions.iter().position(|&conditional| conditional == field);
        roles.intersects(tables.reach(state, field).audience)
            && condition.is_none_or(|index| self.row.lanes[member.switch(index)] == 1)
    }

    /// One of its states, ready to dequantize.
    #[inline]
    pub(crate) fn read(&self, state: StateId, tables: &'a Tables) -> Option<LaneReader<'a>> {
        Some(LaneReader::new(self.row_of(state)?, &tables.state(state).form))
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
                &mut LaneReader::new(row_of(self, state)?, &tables.state(state).form),
            ))
        };
        self.shape
            .members
            .iter()
            .filter_map(|member| Some((tables.state(member.state).name, value(member.state)?)))
            .collect()
    }
}

/// Successive versions with the same shape and ties.
#[derive(Clone, Debug)]
struct Era {
    shape: Arc<Shape>,
    header: ObjectHeader,
    rows: Ring,
}

/// An object's history, which always has at least one version.
#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub id: NetId,
    /// What a map calls it.
    pub key: Option<u64>,
    pub heap: Heap,
    era: Era,
    /// Oldest first.
    past: Vec<Era>,
    /// The tick of its first version, which may be forgotten.
    born: Tick,
    /// Covers the recent ticks whose versions were written over.
    overwritten: Range<Tick>,
}

impl Object {
    fn new(id: NetId, key: Option<u64>, first: Version<'_>) -> Self {
        let era =
            Era { shape: Arc::clone(first.shape), header: first.header, rows: Ring::new(first.tick, first.row.lanes) };
        let (heap, overwritten) = (first.row.heap.clone(), Tick(0)..Tick(0));
        Self { id, key, heap, era, past: Vec::new(), born: first.tick, overwritten }
    }

    /// An object whose states hold their defaults.
    pub(crate) fn blank(id: NetId, key: Option<u64>, tick: Tick, shape: &Arc<Shape>) -> Self {
        let row = Row { lanes: &shape.defaults, heap: &Heap::default() };
        Self::new(id, key, Version { tick, shape, header: ObjectHeader::default(), row })
    }

    #[inline]
    fn version<'a>(&'a self, era: &'a Era, age: usize) -> Version<'a> {
        let row = Row { lanes: era.rows.lanes(age), heap: &self.heap };
        Version { tick: era.rows.tick(age), shape: &era.shape, header: era.header, row }
    }

    #[inline]
    pub(crate) fn newest(&self) -> Version<'_> {
        self.version(&self.era, 0)
    }

    /// The version that held at `tick`, unless it is forgotten.
    #[inline(always)]
    pub(crate) fn as_of(&self, tick: Tick) -> Option<Version<'_>> {
        match self.era.rows.age_as_of(tick) {
            Some(age) => Some(self.version(&self.era, age)),
            None => self.past.iter().rev().find_map(|era| Some(self.version(era, era.rows.age_as_of(tick)?))),
        }
    }

    /// [Prefetches](crate::base::prefetch) it, its newest version, and those of so many ticks before it.
    #[inline]
    pub(crate) fn prefetch(&self, ticks: [u64; 2]) {
        prefetch(self);
        self.era.rows.prefetch(ticks);
    }

    /// The oldest version that is later than `tick`.
    pub(crate) fn first_after(&self, tick: Tick) -> Option<Version<'_>> {
        let Era { rows, .. } = self.past.iter().chain([&self.era]).find(|era| era.rows.tick(0) > tick)?;
        self.as_of(rows.tick(rows.age_as_of(tick).unwrap_or(rows.len()) - 1))
    }

    pub(crate) fn born(&self) -> Tick {
        self.born
    }

    /// The ticks for which [`as_of`](Self::as_of) may give an older version than the one that held, because that one was
    /// sent to no one.
    pub(crate) fn overwritten(&self) -> &Range<Tick> {
        &self.overwritten
    }

    pub(crate) fn versions(&self) -> usize {
        self.past.iter().map(|era| era.rows.len()).sum::<usize>() + self.era.rows.len()
    }

    /// The memory that it takes, apart from its shapes.
    pub(crate) fn bytes(&self) -> usize {
        let rows: usize = self.past.iter().chain([&self.era]).map(|era| era.rows.bytes()).sum();
        size_of::<Self>() + size_of_val(&*self.past) + rows + self.heap.bytes()
    }

    /// Whether another version would need more memory, unless old ones are forgotten.
    #[inline]
    pub(crate) fn is_crowded(&self) -> bool {
        self.era.rows.is_full() || !self.past.is_empty()
    }

    /// The lanes of the version for `tick`, which starts as a copy of the newest.
    #[inline]
    pub(crate) fn amend(&mut self, tick: Tick) -> &mut [u32] {
        if self.era.rows.tick(0) != tick {
            self.era.rows.push(tick);
        }
        self.era.rows.newest_mut()
    }

    /// Makes the newest version that of `tick`, if there is one before it in its era. No tick before `needed_from` will be
    /// asked for.
    #[inline]
    pub(crate) fn restamp(&mut self, tick: Tick, needed_from: Tick) -> bool {
        let (has_previous, newest) = (self.era.rows.len() > 1, self.era.rows.tick(0));
        if has_previous && newest != tick {
            let start = if self.overwritten.end <= needed_from { newest } else { self.overwritten.start };
            self.overwritten = start..tick;
            self.era.rows.restamp(tick);
        }
        has_previous
    }

    /// Makes this the version for `tick`. Without a `shape`, it has that of the newest.
    #[inline]
    pub(crate) fn put(&mut self, tick: Tick, shape: Option<&Arc<Shape>>, header: ObjectHeader, lanes: &[u32]) {
        let shape = shape.unwrap_or(&self.era.shape);
        if Arc::ptr_eq(shape, &self.era.shape) && header == self.era.header {
            self.amend(tick).copy_from_slice(lanes);
            return;
        }
        let era = Era { shape: Arc::clone(shape), header, rows: Ring::new(tick, lanes) };
        let ended = std::mem::replace(&mut self.era, era);
        // If the ended era has a row for this tick too, `as_of` never gets to it.
        if ended.rows.tick(ended.rows.len() - 1) != tick {
            self.past.push(ended);
        }
    }

    /// Forgets the versions that were replaced by `tick`.
    #[inline]
    pub(crate) fn forget_before(&mut self, tick: Tick) {
        if let Some(age) = self.era.rows.age_as_of(tick) {
            self.era.rows.truncate(age + 1);
            self.past.clear();
        } else if let Some((era, age)) =
            self.past.iter().enumerate().rev().find_map(|(i, era)| Some((i, era.rows.age_as_of(tick)?)))
        {
            self.past[era].rows.truncate(age + 1);
            self.past.drain(..era);
        }
    }

    /// Forgets the oldest version, unless it is the only one.
    pub(crate) fn forget_oldest(&mut self) {
        match self.past.first_mut() {
            Some(era) if era.rows.len() == 1 => drop(self.past.remove(0)),
            Some(era) => era.rows.truncate(era.rows.len() - 1),
            None => self.era.rows.truncate(self.era.rows.len() - 1),
        }
    }

    /// Frees the blobs that no version holds, and forgets versions until the rest fit `limit_bytes` or two are left.
    pub(crate) fn trim_heap(&mut self, limit_bytes: usize) {
        loop {
            self.heap.retain(self.past.iter().chain([&self.era]).flat_map(|era| {
                let rows = (0..era.rows.len()).map(|age| era.rows.lanes(age));
                rows.flat_map(|lanes| era.shape.handles.iter().map(|&lane| Handle(lanes[lane])))
            }));
            if self.heap.bytes() <= limit_bytes || self.versions() <= 2 {
                return;
            }
            self.forget_oldest();
        }
    }

    /// Gives back the memory of forgotten versions.
    pub(crate) fn shrink_to_fit(&mut self) {
        self.era.rows.shrink_to_fit();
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
