//! An object as the state stream last had it, which the origin and every edge keep alike.
//!
//! The stream is whole and in order by the time that it is read, so the baselines are simply an object's last two updates.

use std::borrow::Cow;
use std::sync::Arc;

use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::base::ids::Slot;
use crate::protocol::{KindId, StateId};
use crate::value::form::Group;
use crate::value::heap::{Handle, Heap, Row};
use crate::value::view::{Reach, View};
use crate::value::wire::{BAD_FIELD, Baseline, Field, fields, read_row, write_row};
use crate::world::store::{Archetype, Object, ObjectHeader, Shape, Store, Version};
use crate::{NetId, Tick};

fields!(struct ObjectHeader { owner, parent, jumps });

#[derive(Debug)]
pub(super) struct Shadow {
    pub id: NetId,
    pub key: Option<u64>,
    shape: Arc<Shape>,
    header: ObjectHeader,
    /// Of `newer`, or 0 while that is only the shape's defaults.
    tick: Tick,
    /// The ticks from `older` to `newer`, or 0 if no velocity is known.
    span: u32,
    newer: Vec<u32>,
    older: Vec<u32>,
    heap: Heap,
}

/// A shape's groups, with those that no client is sent put within reach.
fn groups_of(shape: &Shape) -> Cow<'_, [Group]> {
    if shape.groups.iter().any(|group| group.reach == Reach::NO_ONE) {
        shape.groups.iter().map(|group| Group { reach: Reach::EVERYONE, ..group.clone() }).collect()
    } else {
        Cow::Borrowed(&shape.groups)
    }
}

fn write_shape(out: &mut BitWriter, Shape { archetype, .. }: &Shape) {
    (archetype.kind.map(|kind| kind.0), archetype.extras.iter().map(|state| state.0).collect::<Vec<_>>()).put(out);
}

fn read_shape(input: &mut BitReader<'_>, store: &mut Store) -> Result<Arc<Shape>, Malformed> {
    let ((kind, extras), tables) = (<(Option<u16>, Vec<u16>)>::get(input)?, &store.tables);
    if kind.is_some_and(|kind| usize::from(kind) >= tables.kind_count())
        || extras.iter().any(|&state| usize::from(state) >= tables.state_count())
    {
        return Err(BAD_FIELD);
    }
    let mut archetype = Archetype { kind: kind.map(KindId), ..Archetype::default() };
    extras.into_iter().for_each(|state| archetype.add(StateId(state), tables));
    Ok(store.shape_of(&archetype))
}

impl Shadow {
    fn blank(id: NetId, key: Option<u64>, shape: Arc<Shape>, header: ObjectHeader) -> Self {
        let (newer, older) = (shape.defaults.clone(), shape.defaults.clone());
        Self { id, key, shape, header, tick: Tick(0), span: 0, newer, older, heap: Heap::default() }
    }

    pub(super) fn version(&self) -> Version<'_> {
        let row = Row { lanes: &self.newer, heap: &self.heap };
        Version { tick: self.tick, shape: &self.shape, header: self.header, row }
    }

    /// The memory that [`write_whole`](Self::write_whole) reads.
    pub(super) fn bytes(&self) -> usize {
        let blobs = self.shape.handles.iter().filter_map(|&lane| self.heap.get(Handle(self.newer[lane])));
        size_of::<Self>() + 2 * size_of_val(&self.newer[..]) + blobs.map(|blob| size_of_val(&blob[..])).sum::<usize>()
    }

    fn baseline(&self, tick: Tick) -> Baseline<'_> {
        let ahead = if self.tick == Tick(0) { 0 } else { tick.since(self.tick).clamp(1, Baseline::MAX_TICKS) as u32 };
        Baseline { newer: self.version().row, older: &self.older, ahead, span: self.span }
    }

    /// Makes the newer version the older, and starts that of `tick` as a copy of it.
    fn step(&mut self, tick: Tick) {
        (self.span, self.tick) = (self.baseline(tick).ahead, tick);
        self.older.copy_from_slice(&self.newer);
    }

    fn write_header(&self, out: &mut BitWriter) {
        (self.id.generation, (self.key, self.header)).put(out);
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

    /// Writes an object as it is in `tick`, and leaves it in `shadow`. One with other states starts anew.
    #[inline]
    pub(super) fn write(shadow: &mut Option<Self>, out: &mut BitWriter, object: &Object, tick: Tick) {
        let now = object.newest();
        shadow.take_if(|shadow| !Arc::ptr_eq(&shadow.shape, now.shape));
        out.put_bool(shadow.is_none());
        let shadow = match shadow {
            Some(shadow) => {
                (shadow.header != now.header).then_some(now.header).put(out);
                shadow.header = now.header;
                shadow
            }
            None => {
                let shadow = shadow.insert(Self::blank(object.id, object.key, Arc::clone(now.shape), now.header));
                shadow.write_header(out);
                out.put_bool(false);
                shadow
            }
        };
        shadow.write_row(out, now.row, tick);
    }

    /// Writes both versions, so that a reader which has never had the object can follow the stream from here.
    pub(super) fn write_whole(&self, out: &mut BitWriter) {
        let mut copy = Self::blank(self.id, self.key, Arc::clone(&self.shape), self.header);
        out.put_bool(true);
        self.write_header(out);
        Some((self.tick, self.span)).put(out);
        let mut older = self.older.clone();
        self.shape.handles.iter().for_each(|&lane| older[lane] = Handle::DEFAULT.0);
        copy.write_row(out, Row { lanes: &older, heap: &self.heap }, Tick(1));
        copy.write_row(out, self.version().row, Tick(2));
    }

    /// Reads what [`write`](Self::write) or [`write_whole`](Self::write_whole) wrote for the object in a slot.
    #[inline]
    pub(super) fn read<'a>(
        shadow: &'a mut Option<Self>,
        input: &mut BitReader<'_>,
        slot: Slot,
        store: &mut Store,
        scratch: &mut Vec<u32>,
    ) -> Result<&'a Self, Malformed> {
        if !input.get_bool()? {
            let shadow = shadow.as_mut().ok_or(Malformed("an update of an object that is not there"))?;
            shadow.header = Option::get(input)?.unwrap_or(shadow.header);
            return shadow.read_row(input, store.tick(), scratch).map(|()| &*shadow);
        }
        let (generation, (key, header)) = Field::get(input)?;
        let shadow = shadow.insert(Self::blank(NetId { slot, generation }, key, read_shape(input, store)?, header));
        match Option::<(Tick, u32)>::get(input)? {
            None => shadow.read_row(input, store.tick(), scratch)?,
            Some((tick, span)) => {
                shadow.read_row(input, Tick(1), scratch)?;
                shadow.read_row(input, Tick(2), scratch)?;
                (shadow.tick, shadow.span) = (tick, span.min(Baseline::MAX_TICKS as u32));
            }
        }
        Ok(shadow)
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
