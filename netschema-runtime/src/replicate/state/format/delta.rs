//! The delta of one object: its identity if it is sent whole, an escape if more than its fields changed, and its row.

use std::sync::Arc;

use super::run::{BaselinePair, EncodingKey, MAX_BASELINE_AGE};
use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::base::ids::Slot;
use crate::protocol::tables::Tables;
use crate::protocol::{KindId, StateId};
use crate::value::format::Group;
use crate::value::heap::{Blob, Row};
use crate::value::view::{Roles, View};
use crate::value::wire::{Baseline, RowCoder, read_escape, read_row, write_escape};
use crate::world::store::{Archetype, Object, ObjectHeader, Shape, Shapes, SpawnTag, Version};
use crate::world::work;
use crate::{ClientId, NetId, Tick};

const BAD_HEADER: Malformed = Malformed("an object with an unknown kind, state, owner or parent");

/// Which of its run's two baselines a delta uses. The sender may have had to forget one or both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum BaselineMode {
    Both,
    Newer,
    Neither,
}

impl BaselineMode {
    /// An object's count of teleports shares one number with the mode, so that it takes no bits while it is 0.
    const COUNT: u64 = 3;
}

/// What never changes about an object.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Identity {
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

    pub(crate) fn read(input: &mut BitReader<'_>, slot: Slot, tables: &Tables) -> Result<Self, Malformed> {
        let generation = get_u32(input, 0)?.checked_add(1).ok_or(BAD_HEADER)?;
        let kind = match input.get_golomb(1)?.checked_sub(1) {
            Some(kind) if kind >= tables.kind_count() as u64 => return Err(BAD_HEADER),
            kind => kind.map(|kind| KindId(kind as u16)),
        };
        let key = if input.get_bool()? { Some(input.get_golomb(12)?) } else { None };
        Ok(Self { id: NetId { slot, generation }, kind, key })
    }
}

/// The part of a delta that is usually left out.
#[derive(Debug)]
struct Escape {
    mode: BaselineMode,
    /// The object's extra states and header, if they are not the baseline's.
    header: Option<(Archetype, ObjectHeader)>,
}

impl Escape {
    const NONE: Self = Self { mode: BaselineMode::Both, header: None };

    fn read(input: &mut BitReader<'_>, kind: Option<KindId>, view: View, tables: &Tables) -> Result<Self, Malformed> {
        let code = input.get_golomb(0)?;
        let jumps = u8::try_from(code / BaselineMode::COUNT).map_err(|_| BAD_HEADER)?;
        let mode =
            [BaselineMode::Both, BaselineMode::Newer, BaselineMode::Neither][(code % BaselineMode::COUNT) as usize];
        let header = if input.get_bool()? { Some(read_header(input, kind, jumps, view, tables)?) } else { None };
        Ok(Self { mode, header })
    }
}

fn write_header(out: &mut BitWriter, now: &Version<'_>, view: View, tables: &Tables) {
    let ObjectHeader { owner, parent, spawn_tag, .. } = now.header;
    out.put_golomb(owner.0.into(), 0);
    write_id(out, parent);
    if view.roles.intersects(Roles::OWNER) {
        out.put_bool(!spawn_tag.is_none());
        if !spawn_tag.is_none() {
            out.put(spawn_tag.0.into(), u16::BITS);
        }
    }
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
    view: View,
    tables: &Tables,
) -> Result<(Archetype, ObjectHeader), Malformed> {
    let (owner, parent) = (ClientId(get_u32(input, 0)?), read_id(input)?);
    let has_tag = view.roles.intersects(Roles::OWNER) && input.get_bool()?;
    let spawn_tag = if has_tag { SpawnTag(input.get(u16::BITS)? as u16) } else { SpawnTag::default() };
    let header = ObjectHeader { owner, parent, jumps, spawn_tag };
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

/// The versions that a [`BaselinePair`] names.
#[derive(Clone, Copy)]
struct BaselineVersions<'a> {
    base: BaselinePair,
    newer: Version<'a>,
    older: Option<Version<'a>>,
}

#[inline]
fn ticks_between(earlier: Tick, later: Tick) -> u32 {
    later.since(earlier).min(MAX_BASELINE_AGE) as u32
}

/// A shortcut for the usual delta, in which the object's shape and header and the client's view are those of both
/// baselines. Such a delta is only a row. The shortcut holds all that follows from the key, for any number of objects.
#[derive(Clone, Copy)]
pub(crate) struct FieldsOnly {
    coder: RowCoder,
    /// The ticks of the newer and the older baseline.
    ticks: [Tick; 2],
    ahead: u32,
    span: u32,
}

impl FieldsOnly {
    /// `None` if no delta with this key is only a row.
    #[inline]
    pub(crate) fn new(EncodingKey { view, base }: EncodingKey, tick: Tick) -> Option<Self> {
        let base = base.filter(|base| base.view == view)?;
        let (ahead, span) = (ticks_between(base.newer, tick), ticks_between(base.older, base.newer));
        Some(Self { coder: RowCoder::new(view, ahead, span), ticks: [base.newer, base.older], ahead, span })
    }

    /// Writes the same bits as [`DeltaWriter::write`], or nothing if the shortcut does not apply. Returns whether it did.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn write(
        &self,
        out: &mut BitWriter,
        object: &Object,
        tokens: &mut impl FnMut(&[u32]) -> Option<u32>,
    ) -> bool {
        let Some((shape, _, [now, newer, older])) = object.newest_and_as_of(self.ticks) else { return false };
        work::step();
        let now = Row { lanes: now, heap: &object.heap };
        self.coder.write(out, &shape.groups, now, &self.baseline(object, newer, older), tokens, &mut |_, _| {});
        true
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn baseline<'a>(&self, object: &'a Object, newer: &'a [u32], older: &'a [u32]) -> Baseline<'a> {
        Baseline { newer: Row { lanes: newer, heap: &object.heap }, older, ahead: self.ahead, span: self.span }
    }
}

/// Lays baselines out in the shape of the row that is encoded against them, when that differs from their own.
#[derive(Debug, Default)]
struct Projector {
    newer: Vec<u32>,
    older: Vec<u32>,
}

impl Projector {
    /// What a row of `shape` at `tick` is predicted from. Lanes that the receiver lacked hold their defaults.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn baseline<'a>(
        &'a mut self,
        shape: &'a Arc<Shape>,
        view: View,
        tick: Tick,
        versions: Option<BaselineVersions<'a>>,
    ) -> Baseline<'a> {
        let Some(BaselineVersions { base, newer, older }) = versions else {
            return Baseline::of_defaults(&shape.defaults);
        };
        let ahead = ticks_between(base.newer, tick);
        let span = if older.is_some() { ticks_between(base.older, base.newer) } else { 0 };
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
pub(crate) struct Subject<'a> {
    pub object: &'a Object,
    /// Where its baselines are found, which is the object itself or a snapshot of it.
    pub history: &'a Object,
    pub key: EncodingKey,
    pub tick: Tick,
}

#[derive(Debug, Default)]
pub(crate) struct DeltaWriter {
    projector: Projector,
}

impl DeltaWriter {
    /// Writes a delta. A token for which `tokens` gives no id is written in full, and `spent` is told each field's bits.
    #[inline(never)]
    pub(crate) fn write(
        &mut self,
        out: &mut BitWriter,
        &Subject { object, history, key: EncodingKey { view, base }, tick }: &Subject<'_>,
        tables: &Tables,
        tokens: &mut impl FnMut(&[u32]) -> Option<u32>,
        spent: &mut impl FnMut(&Group, usize),
    ) {
        work::step();
        let now = object.newest();
        let versions = base.and_then(|base| {
            Some(BaselineVersions { base, newer: history.as_of(base.newer)?, older: history.as_of(base.older) })
        });
        let extras = || now.shape.archetype.extras_for(view.roles, tables);
        let (mode, header_differs) = match versions {
            Some(BaselineVersions { base, newer, older }) => {
                let same_states = (Arc::ptr_eq(now.shape, newer.shape) && view.roles == base.view.roles)
                    || extras().eq(newer.shape.archetype.extras_for(base.view.roles, tables));
                (
                    if older.is_some() { BaselineMode::Both } else { BaselineMode::Newer },
                    now.header != newer.header || !same_states,
                )
            }
            None if base.is_some() => (BaselineMode::Neither, true),
            None => {
                Identity { id: object.id, kind: now.shape.archetype.kind, key: object.key }.write(out);
                (BaselineMode::Both, now.header != ObjectHeader::default() || extras().next().is_some())
            }
        };
        if mode != BaselineMode::Both || header_differs {
            write_escape(out);
            let jumps = if header_differs { now.header.jumps } else { 0 };
            out.put_golomb(u64::from(jumps) * BaselineMode::COUNT + mode as u64, 0);
            out.put_bool(header_differs);
            if header_differs {
                write_header(out, &now, view, tables);
            }
        }
        let baseline = self.projector.baseline(now.shape, view, tick, versions);
        let coder = RowCoder::new(view, baseline.ahead, baseline.span);
        coder.write(out, &now.shape.groups, now.row, &baseline, tokens, spent);
    }
}

/// A version that was read, and is not yet part of its object.
#[derive(Debug)]
pub(crate) struct Decoded<'a> {
    /// `None` if it is the shape of the object's newest version.
    pub shape: Option<Arc<Shape>>,
    pub header: ObjectHeader,
    pub lanes: &'a mut [u32],
    /// The variable-size values that differ from the baseline's, each with the lane that is to hold its handle.
    pub blobs: &'a mut Vec<(u32, Blob)>,
}

#[derive(Debug, Default)]
pub(crate) struct DeltaReader {
    shapes: Shapes,
    projector: Projector,
    lanes: Vec<u32>,
    blobs: Vec<(u32, Blob)>,
}

impl DeltaReader {
    pub(crate) const NO_BASELINE: Malformed = Malformed("an update against a version that was never received");

    /// The shape of an object that has only the states of its kind.
    pub(crate) fn plain_shape(&mut self, kind: Option<KindId>, tables: &Tables) -> Arc<Shape> {
        self.shapes.of(&Archetype { kind, ..Archetype::default() }, tables)
    }

    #[cfg(feature = "record")]
    pub(crate) fn shape(&mut self, archetype: &Archetype, tables: &Tables) -> Arc<Shape> {
        self.shapes.of(archetype, tables)
    }

    /// The memory that the shapes take. A sender chooses how many there are.
    pub(crate) fn bytes(&self) -> usize {
        self.shapes.bytes()
    }

    /// Reads a delta from after its [`Identity`], if it has one.
    #[inline]
    pub(crate) fn read(
        &mut self,
        input: &mut BitReader<'_>,
        object: &Object,
        (key, tick): (EncodingKey, Tick),
        tables: &Tables,
        token_text: &impl Fn(u32) -> Option<Blob>,
    ) -> Result<Decoded<'_>, Malformed> {
        let has_escape = read_escape(input)?;
        if !has_escape
            && let Some(shortcut) = FieldsOnly::new(key, tick)
            && let Some((shape, header, [_, newer, older])) = object.newest_and_as_of(shortcut.ticks)
        {
            let Self { lanes, blobs, .. } = self;
            lanes.clear();
            lanes.extend_from_slice(newer);
            blobs.clear();
            let baseline = shortcut.baseline(object, newer, older);
            shortcut.coder.read(input, &shape.groups, &baseline, lanes, blobs, token_text)?;
            return Ok(Decoded { shape: None, header, lanes, blobs });
        }
        self.read_any(input, has_escape, object, (key, tick), tables, token_text)
    }

    /// Reads any delta, from after the zeros that announce its escape.
    #[inline(never)]
    fn read_any(
        &mut self,
        input: &mut BitReader<'_>,
        has_escape: bool,
        object: &Object,
        (EncodingKey { view, base }, tick): (EncodingKey, Tick),
        tables: &Tables,
        token_text: &impl Fn(u32) -> Option<Blob>,
    ) -> Result<Decoded<'_>, Malformed> {
        let newest = object.newest();
        let kind = newest.shape.archetype.kind;
        let Escape { mode, header } = if has_escape { Escape::read(input, kind, view, tables)? } else { Escape::NONE };
        let as_of = |tick| object.as_of(tick).ok_or(Self::NO_BASELINE);
        let versions = match base.filter(|_| mode != BaselineMode::Neither) {
            None => None,
            Some(base) => {
                let older = if mode == BaselineMode::Both { Some(as_of(base.older)?) } else { None };
                Some(BaselineVersions { base, newer: as_of(base.newer)?, older })
            }
        };
        let named;
        let (shape, header) = match (header, &versions) {
            (None, Some(versions)) => (versions.newer.shape, versions.newer.header),
            (None, None) => {
                named = self.plain_shape(kind, tables);
                (&named, ObjectHeader::default())
            }
            (Some((archetype, header)), _) => {
                named = self.shapes.of(&archetype, tables);
                (&named, header)
            }
        };
        let Self { projector, lanes, blobs, .. } = self;
        let baseline = projector.baseline(shape, view, tick, versions);
        lanes.clear();
        lanes.extend_from_slice(baseline.newer.lanes);
        blobs.clear();
        read_row(input, &shape.groups, view, &baseline, lanes, blobs, token_text)?;
        Ok(Decoded { shape: (!Arc::ptr_eq(shape, newest.shape)).then(|| Arc::clone(shape)), header, lanes, blobs })
    }
}
