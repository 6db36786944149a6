//! Encodes one object on the state stream, against baselines that the origin and every edge keep alike.
//!
//! An edge reads the stream whole and in order. So nothing is acknowledged here, and the baselines are simply the
//! object's last two updates.

use std::borrow::Cow;
use std::sync::Arc;

use super::encoding::{BAD_VALUE, get_number, put_number};
use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::base::ids::Slot;
use crate::protocol::{KindId, StateId};
use crate::value::format::Group;
use crate::value::heap::{Handle, Heap, Row};
use crate::value::view::{Reach, View};
use crate::value::wire::{Baseline, read_row, write_row};
use crate::world::store::{Archetype, Object, ObjectHeader, Shape, SpawnTag, Store, Version, import};
use crate::{ClientId, NetId, Tick};

/// An object as the state stream last had it.
#[derive(Debug)]
pub(in crate::edge) struct StreamedObject {
    id: NetId,
    key: Option<u64>,
    shape: Arc<Shape>,
    header: ObjectHeader,
    /// The tick of `newer`, or 0 while that holds only the shape's defaults.
    tick: Tick,
    /// The ticks from `older` to `newer`, or 0 if no velocity is known.
    span: u32,
    newer: Vec<u32>,
    older: Vec<u32>,
    heap: Heap,
}

/// A shape's groups, changed so that even those which no client is sent are encoded. An edge's handlers may read them.
fn groups_of(shape: &Shape) -> Cow<'_, [Group]> {
    if shape.groups.iter().any(|group| group.reach == Reach::NO_ONE) {
        shape.groups.iter().map(|group| Group { reach: Reach::EVERYONE, ..group.clone() }).collect()
    } else {
        Cow::Borrowed(&shape.groups)
    }
}

fn put_option(out: &mut BitWriter, number: Option<impl Into<u64>>) {
    out.put_bool(number.is_some());
    number.into_iter().for_each(|number| put_number(out, number));
}

fn get_option<T: TryFrom<u64>>(input: &mut BitReader<'_>) -> Result<Option<T>, Malformed> {
    input.get_bool()?.then(|| get_number(input)).transpose()
}

fn write_header(out: &mut BitWriter, ObjectHeader { owner, parent, jumps, spawn_tag }: ObjectHeader) {
    for number in [owner.0, parent.slot.0, parent.generation, jumps.into(), spawn_tag.0.into()] {
        put_number(out, number);
    }
}

fn read_header(input: &mut BitReader<'_>) -> Result<ObjectHeader, Malformed> {
    let owner = ClientId(get_number(input)?);
    let parent = NetId { slot: Slot(get_number(input)?), generation: get_number(input)? };
    Ok(ObjectHeader { owner, parent, jumps: get_number(input)?, spawn_tag: SpawnTag(get_number(input)?) })
}

fn write_shape(out: &mut BitWriter, Shape { archetype, .. }: &Shape) {
    put_option(out, archetype.kind.map(|kind| kind.0));
    put_number(out, archetype.extras.len() as u64);
    archetype.extras.iter().for_each(|state| put_number(out, state.0));
}

fn read_shape(input: &mut BitReader<'_>, store: &mut Store) -> Result<Arc<Shape>, Malformed> {
    let below = |count: usize, id: u16| if usize::from(id) < count { Ok(id) } else { Err(BAD_VALUE) };
    let tables = &store.tables;
    let kind = get_option(input)?.map(|kind| below(tables.kind_count(), kind)).transpose()?;
    let mut archetype = Archetype { kind: kind.map(KindId), ..Archetype::default() };
    for _ in 0..get_number::<usize>(input)? {
        archetype.add(StateId(below(tables.state_count(), get_number(input)?)?), tables);
    }
    Ok(import::shape_of(store, &archetype))
}

impl StreamedObject {
    fn blank(id: NetId, key: Option<u64>, shape: Arc<Shape>, header: ObjectHeader) -> Self {
        let (newer, older) = (shape.defaults.clone(), shape.defaults.clone());
        Self { id, key, shape, header, tick: Tick(0), span: 0, newer, older, heap: Heap::default() }
    }

    pub(in crate::edge) fn id(&self) -> NetId {
        self.id
    }

    pub(in crate::edge) fn key(&self) -> Option<u64> {
        self.key
    }

    pub(in crate::edge) fn version(&self) -> Version<'_> {
        let row = Row { lanes: &self.newer, heap: &self.heap };
        Version { tick: self.tick, shape: &self.shape, header: self.header, view: View::WHOLE, row }
    }

    /// The memory that [`write_whole`](Self::write_whole) reads.
    pub(in crate::edge) fn bytes(&self) -> usize {
        let blobs = self.shape.handles.iter().filter_map(|&lane| self.heap.get(Handle(self.newer[lane])));
        size_of::<Self>() + 2 * size_of_val(&self.newer[..]) + blobs.map(|blob| size_of_val(&blob[..])).sum::<usize>()
    }

    fn baseline(&self, tick: Tick) -> Baseline<'_> {
        let ahead = if self.tick == Tick(0) { 0 } else { tick.since(self.tick).clamp(1, Baseline::MAX_TICKS) as u32 };
        Baseline { newer: self.version().row, older: &self.older, ahead, span: self.span }
    }

    /// Copies the newer version to the older, so that the version of `tick` can be written over it.
    fn step(&mut self, tick: Tick) {
        (self.span, self.tick) = (self.baseline(tick).ahead, tick);
        self.older.copy_from_slice(&self.newer);
    }

    /// Writes what a reader needs besides the rows, if it does not have the object.
    fn write_identity(&self, out: &mut BitWriter) {
        put_number(out, self.id.generation);
        put_option(out, self.key);
        write_header(out, self.header);
        write_shape(out, &self.shape);
    }

    fn write_row(&mut self, out: &mut BitWriter, row: Row<'_>, tick: Tick) {
        write_row(out, &groups_of(&self.shape), View::WHOLE, row, &self.baseline(tick), &mut |_| None);
        self.step(tick);
        self.newer.copy_from_slice(row.lanes);
        if !self.shape.handles.is_empty() {
            self.heap.clone_from(row.heap);
        }
    }

    /// Writes an object as it is in `tick`, and keeps it in `streamed`. An object whose set of states has changed is
    /// written as if it were new.
    #[inline]
    pub(in crate::edge) fn write(streamed: &mut Option<Self>, out: &mut BitWriter, object: &Object, tick: Tick) {
        let now = object.newest();
        streamed.take_if(|streamed| !Arc::ptr_eq(&streamed.shape, now.shape));
        out.put_bool(streamed.is_none());
        let streamed = match streamed {
            Some(streamed) => {
                out.put_bool(streamed.header != now.header);
                if streamed.header != now.header {
                    write_header(out, now.header);
                }
                streamed.header = now.header;
                streamed
            }
            None => {
                let streamed = streamed.insert(Self::blank(object.id, object.key, Arc::clone(now.shape), now.header));
                streamed.write_identity(out);
                out.put_bool(false);
                streamed
            }
        };
        streamed.write_row(out, now.row, tick);
    }

    /// Writes both versions, so that a reader which has never had the object can follow the stream from here.
    pub(in crate::edge) fn write_whole(&self, out: &mut BitWriter) {
        let mut copy = Self::blank(self.id, self.key, Arc::clone(&self.shape), self.header);
        out.put_bool(true);
        self.write_identity(out);
        out.put_bool(true);
        put_number(out, self.tick.0);
        put_number(out, self.span);
        // Lists are not extrapolated, so their older values are not kept.
        let mut older = self.older.clone();
        self.shape.handles.iter().for_each(|&lane| older[lane] = Handle::DEFAULT.0);
        copy.write_row(out, Row { lanes: &older, heap: &self.heap }, Tick(1));
        copy.write_row(out, self.version().row, Tick(2));
    }

    /// Reads what [`write`](Self::write) or [`write_whole`](Self::write_whole) wrote for the object in a slot.
    #[inline]
    pub(in crate::edge) fn read<'a>(
        streamed: &'a mut Option<Self>,
        input: &mut BitReader<'_>,
        slot: Slot,
        store: &mut Store,
        scratch: &mut Vec<u32>,
    ) -> Result<&'a Self, Malformed> {
        if !input.get_bool()? {
            let streamed = streamed.as_mut().ok_or(Malformed("an update of an object that is not there"))?;
            if input.get_bool()? {
                streamed.header = read_header(input)?;
            }
            return streamed.read_row(input, store.tick(), scratch).map(|()| &*streamed);
        }
        let (generation, key, header) = (get_number(input)?, get_option(input)?, read_header(input)?);
        let streamed = streamed.insert(Self::blank(NetId { slot, generation }, key, read_shape(input, store)?, header));
        let is_from_snapshot = input.get_bool()?;
        if is_from_snapshot {
            let (tick, span): (Tick, u32) = (Tick(get_number(input)?), get_number(input)?);
            streamed.read_row(input, Tick(1), scratch)?;
            streamed.read_row(input, Tick(2), scratch)?;
            (streamed.tick, streamed.span) = (tick, span.min(Baseline::MAX_TICKS as u32));
        } else {
            streamed.read_row(input, store.tick(), scratch)?;
        }
        Ok(streamed)
    }

    fn read_row(&mut self, input: &mut BitReader<'_>, tick: Tick, lanes: &mut Vec<u32>) -> Result<(), Malformed> {
        let mut blobs = Vec::new();
        lanes.clone_from(&self.newer);
        read_row(input, &groups_of(&self.shape), View::WHOLE, &self.baseline(tick), lanes, &mut blobs, &|_| None)?;
        self.step(tick);
        self.newer.copy_from_slice(lanes);
        if !blobs.is_empty() {
            blobs.into_iter().for_each(|(lane, blob)| self.newer[lane as usize] = self.heap.insert(blob).0);
            self.heap.retain(self.shape.handles.iter().map(|&lane| Handle(self.newer[lane])));
        }
        Ok(())
    }
}
