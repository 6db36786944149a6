//! The code of one object: its identity if it is sent whole, an escape if anything but lanes changed, and its row.

use std::sync::Arc;

use super::MAX_AGE;
use super::run::{Base, Terms};
use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::base::ids::Slot;
use crate::protocol::tables::Tables;
use crate::protocol::{KindId, StateId};
use crate::value::form::Group;
use crate::value::heap::Row;
use crate::value::view::View;
use crate::value::wire::{Baseline, read_escape, write_escape, write_row_itemized};
use crate::world::store::{Archetype, Object, ObjectHeader, Shape, Version};
use crate::{ClientId, NetId, Tick};

const BAD_HEADER: Malformed = Malformed("an object with an unknown kind, state, owner or parent");

/// How much of its run's baseline a code uses. The sender may have had to forget it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Footing {
    Both,
    Newer,
    Neither,
}

impl Footing {
    /// A header's count of teleports goes above the footing in one number, so it takes no bits while it is 0.
    const COUNT: u64 = 3;
}

/// What never changes about an object.
#[derive(Clone, Copy, Debug)]
pub(super) struct Identity {
    pub id: NetId,
    pub kind: Option<KindId>,
    pub key: Option<u64>,
}

impl Identity {
    fn write(self, out: &mut BitWriter) {
        out.put_golomb(u64::from(self.id.generation - 1), 0);
        out.put_golomb(self.kind.map_or(0, |kind| u64::from(kind.0) + 1), 1);
        out.put_bool(self.key.is_some());
        if let Some(key) = self.key {
            out.put_golomb(key, 12);
        }
    }

    pub(super) fn read(input: &mut BitReader<'_>, slot: Slot, tables: &Tables) -> Result<Self, Malformed> {
        let generation = get_u32(input, 0)?.checked_add(1).ok_or(BAD_HEADER)?;
        let kind = match input.get_golomb(1)?.checked_sub(1) {
            Some(kind) if kind >= tables.kind_count() as u64 => return Err(BAD_HEADER),
            kind => kind.map(|kind| KindId(kind as u16)),
        };
        let key = if input.get_bool()? { Some(input.get_golomb(12)?) } else { None };
        Ok(Self { id: NetId { slot, generation }, kind, key })
    }
}

/// The part of a code that is usually left out.
#[derive(Debug)]
pub(super) struct Escape {
    pub footing: Footing,
    /// The object's extra states and ties, if they are not the baseline's.
    pub header: Option<(Archetype, ObjectHeader)>,
}

impl Escape {
    #[inline]
    pub(super) fn read(input: &mut BitReader<'_>, kind: Option<KindId>, tables: &Tables) -> Result<Self, Malformed> {
        if !read_escape(input)? {
            return Ok(Self { footing: Footing::Both, header: None });
        }
        let code = input.get_golomb(0)?;
        let jumps = u8::try_from(code / Footing::COUNT).map_err(|_| BAD_HEADER)?;
        let footing = [Footing::Both, Footing::Newer, Footing::Neither][(code % Footing::COUNT) as usize];
        let header = if input.get_bool()? { Some(read_header(input, kind, jumps, tables)?) } else { None };
        Ok(Self { footing, header })
    }
}

fn write_header(out: &mut BitWriter, now: &Version<'_>, view: View, tables: &Tables) {
    let ObjectHeader { owner, parent, .. } = now.header;
    out.put_golomb(owner.0.into(), 0);
    write_id(out, parent);
    let extras = now.shape.archetype.extras_for(view.roles, tables);
    out.put_golomb(extras.clone().count() as u64, 0);
    let mut next = 0;
    for StateId(state) in extras {
        out.put_golomb((state - next).into(), 0);
        next = state + 1;
    }
}

#[cold]
fn read_header(
    input: &mut BitReader<'_>,
    kind: Option<KindId>,
    jumps: u8,
    tables: &Tables,
) -> Result<(Archetype, ObjectHeader), Malformed> {
    let header = ObjectHeader { owner: ClientId(get_u32(input, 0)?), parent: read_id(input)?, jumps };
    let (mut archetype, mut next) = (Archetype { kind, ..Archetype::default() }, 0u64);
    for _ in 0..input.get_golomb(0)? {
        let state = next.saturating_add(input.get_golomb(0)?);
        if state >= tables.state_count() as u64 {
            return Err(BAD_HEADER);
        }
        archetype.add(StateId(state as u16), tables);
        next = state + 1;
    }
    Ok((archetype, header))
}

/// Writes an object's id, or [`NetId::NONE`] in one bit.
pub(crate) fn write_id(out: &mut BitWriter, id: NetId) {
    out.put_golomb(id.generation.into(), 0);
    if !id.is_none() {
        out.put_golomb(id.slot.0.into(), 8);
    }
}

pub(crate) fn read_id(input: &mut BitReader<'_>) -> Result<NetId, Malformed> {
    Ok(match get_u32(input, 0)? {
        0 => NetId::NONE,
        generation => NetId { slot: Slot(get_u32(input, 8)?), generation },
    })
}

fn get_u32(input: &mut BitReader<'_>, order: u32) -> Result<u32, Malformed> {
    u32::try_from(input.get_golomb(order)?).map_err(|_| Malformed("an id of more than 32 bits"))
}

/// The versions that a [`Base`] names.
#[derive(Clone, Copy)]
pub(super) struct Footholds<'a> {
    pub base: Base,
    pub newer: Version<'a>,
    pub older: Option<Version<'a>>,
}

/// Room to lay baselines out in the shape of the row that is coded against them.
#[derive(Debug, Default)]
pub(super) struct Projector {
    newer: Vec<u32>,
    older: Vec<u32>,
}

impl Projector {
    /// What a row of `shape` at `tick` is predicted from. Lanes that the receiver lacked hold their defaults.
    #[inline(always)]
    pub(super) fn baseline<'a>(
        &'a mut self,
        shape: &'a Arc<Shape>,
        view: View,
        tick: Tick,
        footholds: Option<Footholds<'a>>,
    ) -> Baseline<'a> {
        let Some(Footholds { base, newer, older }) = footholds else { return Baseline::of_defaults(&shape.defaults) };
        let ahead = tick.since(base.newer).min(MAX_AGE) as u32;
        let span = if older.is_some() { base.newer.since(base.older).min(MAX_AGE) as u32 } else { 0 };
        let older = older.unwrap_or(newer);
        let same_shape = Arc::ptr_eq(shape, newer.shape) && Arc::ptr_eq(shape, older.shape);
        if same_shape && (base.view.covers(view) || shape.is_whole_in(base.view)) {
            return Baseline { newer: newer.row, older: older.row.lanes, ahead, span };
        }
        self.project(shape, base.view, &newer, &older);
        Baseline { newer: Row { lanes: &self.newer, heap: newer.row.heap }, older: &self.older, ahead, span }
    }

    #[inline(never)]
    fn project(&mut self, shape: &Shape, held: View, newer: &Version<'_>, older: &Version<'_>) {
        self.newer.clone_from(&shape.defaults);
        shape.copy_from(&mut self.newer, newer.shape, newer.row.lanes, |reach| held.includes(reach));
        self.older.clone_from(&self.newer);
        shape.copy_from(&mut self.older, older.shape, older.row.lanes, |reach| held.includes(reach));
    }
}

/// One object to encode.
pub(super) struct Subject<'a> {
    pub object: &'a Object,
    /// Where its baselines are found: itself, or a snapshot.
    pub history: &'a Object,
    pub terms: Terms,
    pub tick: Tick,
}

#[inline]
pub(super) fn write_code(
    out: &mut BitWriter,
    &Subject { object, history, terms: Terms { view, base }, tick }: &Subject<'_>,
    tables: &Tables,
    projector: &mut Projector,
    tokens: &mut impl FnMut(&[u32]) -> Option<u32>,
    spent: &mut impl FnMut(&Group, usize),
) {
    let now = object.newest();
    let footholds = base
        .and_then(|base| Some(Footholds { base, newer: history.as_of(base.newer)?, older: history.as_of(base.older) }));
    let extras = || now.shape.archetype.extras_for(view.roles, tables);
    let (footing, header_differs) = match footholds {
        Some(Footholds { base, newer, older }) => {
            let same_states = (Arc::ptr_eq(now.shape, newer.shape) && view.roles == base.view.roles)
                || extras().eq(newer.shape.archetype.extras_for(base.view.roles, tables));
            (if older.is_some() { Footing::Both } else { Footing::Newer }, now.header != newer.header || !same_states)
        }
        None if base.is_some() => (Footing::Neither, true),
        None => {
            Identity { id: object.id, kind: now.shape.archetype.kind, key: object.key }.write(out);
            (Footing::Both, now.header != ObjectHeader::default() || extras().next().is_some())
        }
    };
    if footing != Footing::Both || header_differs {
        write_escape(out);
        let jumps = if header_differs { now.header.jumps } else { 0 };
        out.put_golomb(u64::from(jumps) * Footing::COUNT + footing as u64, 0);
        out.put_bool(header_differs);
        if header_differs {
            write_header(out, &now, view, tables);
        }
    }
    let baseline = projector.baseline(now.shape, view, tick, footholds);
    write_row_itemized(out, &now.shape.groups, view, now.row, &baseline, tokens, spent);
}
