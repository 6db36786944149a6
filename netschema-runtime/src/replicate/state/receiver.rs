//! Applies runs to a [`Replica`].

use std::sync::Arc;

use super::MAX_AGE;
use super::code::{Escape, Footholds, Footing, Identity, Projector};
use super::gaps::Gaps;
use super::replica::{Replica, Resident, Revision, Touched};
use super::run::{End, Header, Terms};
use crate::base::bits::{BitReader, Malformed};
use crate::base::ids::Slot;
use crate::protocol::tables::Tables;
use crate::protocol::{KindId, StateId};
use crate::value::heap::Blob;
use crate::value::view::{Roles, View};
use crate::value::wire::read_row;
use crate::world::store::{Archetype, Member, Object, ObjectHeader, Shape, Version, WriteEpoch};
use crate::{ClientId, NetId, Tick};

/// More than a correct sender ever needs kept: its baselines are at most [`MAX_AGE`] old, or twice that if pinned. It is a
/// power of two, as a history is looked at only when it is about to double.
const MAX_VERSIONS: usize = 4096;

/// Four times what a sender keeps of an object's variable-size values.
pub(super) const MAX_HEAP_BYTES: usize = 256 << 20;

const NO_BASELINE: Malformed = Malformed("an update against a version that was never received");

/// What an update did, besides changing values.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Change {
    /// `returned` if it was in the cache.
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
    /// It was dropped from the cache.
    Evicted,
}

/// Memory for applying updates.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    projector: Projector,
    lanes: Vec<u32>,
    blobs: Vec<(u32, Blob)>,
    ends: Vec<(Slot, End, Tick)>,
}

/// A decoded update, whose lanes and blobs are in the [`Scratch`].
struct Decoded {
    /// If it is not that of the object's newest version.
    shape: Option<Arc<Shape>>,
    header: ObjectHeader,
}

impl Replica {
    /// Applies a reliable message of runs.
    pub(crate) fn read_message(
        &mut self,
        bytes: &[u8],
        report: &mut impl FnMut(NetId, Tick, Change),
    ) -> Result<(), Malformed> {
        let mut input = BitReader::new(bytes);
        let tick = Tick(input.get(64)?);
        while input.get_bool()? {
            if Header::read(&mut input.clone(), tick)?.end.is_some() {
                return Err(Malformed("an end in a reliable message"));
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
        let (Header { terms, end }, mut gaps) = (Header::read(input, tick)?, Gaps::default());
        while let Some(slots) = gaps.read(input)? {
            for slot in slots {
                match terms {
                    Some(terms @ Terms { base: Some(_), .. }) => self.update(input, slot, terms, tick, report)?,
                    Some(terms) => self.replace(input, slot, terms, tick, report)?,
                    None => {}
                }
                if let Some(end) = end.filter(|_| self.objects.get(slot.0).is_some()) {
                    self.scratch.ends.push((slot, end, tick));
                }
            }
        }
        Ok(())
    }

    /// Applies an object that was sent whole.
    fn replace(
        &mut self,
        input: &mut BitReader<'_>,
        slot: Slot,
        terms: Terms,
        tick: Tick,
        report: &mut impl FnMut(NetId, Tick, Change),
    ) -> Result<(), Malformed> {
        let Identity { id, kind, key } = Identity::read(input, slot, &self.tables)?;
        match self.objects.get(slot.0) {
            Some(resident) if resident.object.id == id && resident.object.newest().shape.archetype.kind == kind => {
                return self.update(input, slot, terms, tick, report);
            }
            Some(_) => return Err(Malformed("an object in a slot that is in use")),
            None if self.objects.len() >= self.max_objects => {
                return Err(Malformed("more objects than the client's `max_objects`"));
            }
            None => {}
        }
        let plain = self.shapes.of(&Archetype { kind, ..Archetype::default() }, &self.tables);
        let object = Object::blank(id, key, tick, &plain);
        self.objects.get_or_insert_with(slot.0, || Resident {
            object,
            view: terms.view,
            parked: false,
            updated_in: self.pass,
            depth: 0,
        });
        let Decoded { shape, header } =
            self.decode(input, slot, terms, tick).inspect_err(|_| drop(self.objects.remove(slot.0)))?;
        if self.graves.get(&slot) == Some(&id.generation) {
            self.objects.remove(slot.0);
            return Ok(());
        }
        self.graves.remove(&slot);
        let resident = self.objects.get_mut(slot.0).ok_or(NO_BASELINE)?;
        let bytes = size_of::<Object>()
            + self.scratch.commit(&mut resident.object, tick, terms.view, shape.as_ref(), header, &self.tables);
        self.touched.push(Touched { id, before: None, tick, unchanged_at: Tick(0) });
        report(id, tick, Change::Spawned { kind, key, header, returned: false });
        self.charge(bytes)
    }

    /// Applies a new version of an object that is here.
    #[inline]
    fn update(
        &mut self,
        input: &mut BitReader<'_>,
        slot: Slot,
        terms: Terms,
        tick: Tick,
        report: &mut impl FnMut(NetId, Tick, Change),
    ) -> Result<(), Malformed> {
        let Decoded { shape, header } = self.decode(input, slot, terms, tick)?;
        let resident = self.objects.get_mut(slot.0).ok_or(NO_BASELINE)?;
        let (id, old) = (resident.object.id, resident.object.newest());
        if old.tick >= tick {
            // The copy of a call's target comes whole, and may find that a later update has made it needless.
            return if terms.base.is_none() { Ok(()) } else { Err(Malformed("an update that goes back in time")) };
        }
        let new_shape = shape.as_ref().unwrap_or(old.shape);
        if !new_shape.is_whole_in(terms.view) {
            fill_unsent(&mut self.scratch.lanes, new_shape, terms.view, &old);
        }
        let returned = std::mem::take(&mut resident.parked);
        if returned {
            report(
                id,
                tick,
                Change::Spawned { kind: old.shape.archetype.kind, key: resident.object.key, header, returned },
            );
        }
        if new_shape.watched && !returned {
            self.revisions.push(Revision { id, ticks: [old.tick, tick], views: [resident.view, terms.view] });
        }
        if shape.is_some() || header != old.header {
            report_differences(&old, new_shape, header, |change| report(id, tick, change));
        }
        if std::mem::replace(&mut resident.updated_in, self.pass) != self.pass {
            let unchanged_at = terms.base.map_or(Tick(0), |base| base.newer);
            self.touched.push(Touched { id, before: (!returned).then_some(old.tick), tick, unchanged_at });
        }
        resident.view = terms.view;
        if resident.object.is_crowded() || !self.scratch.blobs.is_empty() {
            let needed = terms.base.map_or(Tick(tick.0.saturating_sub(MAX_AGE)), |base| base.older);
            resident.object.forget_before(needed.min(Tick(self.kept_from.0.saturating_sub(resident.depth.into()))));
            if resident.object.versions() >= MAX_VERSIONS {
                resident.object.forget_oldest();
            }
        }
        let bytes = self.scratch.commit(&mut resident.object, tick, terms.view, shape.as_ref(), header, &self.tables);
        self.charge(bytes)
    }

    /// Reads the rest of a code, changing nothing but the scratch.
    #[inline]
    fn decode(
        &mut self,
        input: &mut BitReader<'_>,
        slot: Slot,
        Terms { view, base }: Terms,
        tick: Tick,
    ) -> Result<Decoded, Malformed> {
        let object = &self.objects.get(slot.0).ok_or(NO_BASELINE)?.object;
        let newest = object.newest();
        let kind = newest.shape.archetype.kind;
        let Escape { footing, header } = Escape::read(input, kind, &self.tables)?;
        let footholds = match base.filter(|_| footing != Footing::Neither) {
            None => None,
            Some(base) => {
                let older =
                    if footing == Footing::Both { Some(object.as_of(base.older).ok_or(NO_BASELINE)?) } else { None };
                Some(Footholds { base, newer: object.as_of(base.newer).ok_or(NO_BASELINE)?, older })
            }
        };
        let named;
        let (shape, header) = match (header, &footholds) {
            (None, Some(footholds)) => (footholds.newer.shape, footholds.newer.header),
            (header, _) => {
                let (archetype, header) =
                    header.unwrap_or_else(|| (Archetype { kind, ..Archetype::default() }, ObjectHeader::default()));
                named = self.shapes.of(&archetype, &self.tables);
                (&named, header)
            }
        };
        let Scratch { projector, lanes, blobs, .. } = &mut self.scratch;
        let baseline = projector.baseline(shape, view, tick, footholds);
        lanes.clear();
        lanes.extend_from_slice(baseline.newer.lanes);
        blobs.clear();
        read_row(input, &shape.groups, view, &baseline, lanes, blobs, &|id| self.tokens.text_of(id))?;
        Ok(Decoded { shape: (!Arc::ptr_eq(shape, newest.shape)).then(|| Arc::clone(shape)), header })
    }

    /// Ends the objects whose ends have been read.
    pub(crate) fn apply_ends(&mut self, report: &mut impl FnMut(NetId, Tick, Change)) {
        for (slot, end, tick) in self.scratch.ends.drain(..) {
            let resident = match end {
                End::Parked => self.objects.get_mut(slot.0).filter(|resident| !resident.parked).map(|resident| {
                    let departed = resident.clone();
                    resident.parked = true;
                    departed
                }),
                _ => self.objects.remove(slot.0),
            };
            let Some(resident) = resident else { continue };
            let id = resident.object.id;
            if matches!(end, End::Destroyed | End::TornOff) {
                self.graves.insert(slot, id.generation);
            }
            if resident.parked {
                report(id, tick, Change::Evicted);
            } else {
                self.departed.insert(id, (tick, resident));
                report(id, tick, Change::Ended(end));
            }
        }
    }
}

impl Scratch {
    /// Makes the decoded lanes and blobs the object's version for `tick`, and returns about how much memory that takes.
    #[inline]
    fn commit(
        &mut self,
        object: &mut Object,
        tick: Tick,
        view: View,
        shape: Option<&Arc<Shape>>,
        header: ObjectHeader,
        tables: &Tables,
    ) -> usize {
        let mut bytes = size_of::<Tick>() + size_of_val(&*self.lanes) + shape.map_or(0, |shape| shape.bytes());
        let has_blobs = !self.blobs.is_empty();
        while let Some((lane, blob)) = self.blobs.pop() {
            bytes += size_of_val(&*blob);
            self.lanes[lane as usize] = object.heap.insert(blob).0;
        }
        if view.roles.intersects(Roles::OWNER) {
            let last = object.newest();
            apply_owners_copies(&mut self.lanes, shape.unwrap_or(last.shape), &last, tables);
        }
        object.put(tick, shape, header, &self.lanes);
        if has_blobs {
            object.trim_heap(MAX_HEAP_BYTES);
        }
        bytes
    }
}

/// Gives an owner the server's value of each field that it writes, where it is overruled or the field is switched. The
/// other fields keep what it wrote.
fn apply_owners_copies(lanes: &mut [u32], shape: &Shape, last: &Version<'_>, tables: &Tables) {
    for member in &shape.members {
        let Some(write_epoch) = member.write_epoch else { continue };
        let before = last.shape.member(member.state).filter(|before| {
            before.write_epoch.is_some_and(|old| {
                last.row.lanes[old..][..WriteEpoch::LANES] == lanes[write_epoch..][..WriteEpoch::LANES]
            })
        });
        for (place, copy) in member.owners_copy.iter().enumerate() {
            let condition = tables.state(member.state).conditions.iter().position(|&field| field == copy.field);
            // The copy also changes if the field was switched off and on again between two updates.
            let is_switched = |before: &Member| {
                let last_copy = &last.row.lanes[before.owners_copy[place].lanes()];
                condition.is_some_and(|index| {
                    last.row.lanes[before.switch(index)] != lanes[member.switch(index)]
                        || *last_copy != lanes[copy.lanes()]
                })
            };
            if before.is_none_or(is_switched) {
                copy.apply(lanes);
            }
        }
    }
}

/// Sets the lanes that `view` leaves out. Those that are too far for its level, or that the owner writes, keep their last
/// value. The rest get their default.
fn fill_unsent(lanes: &mut [u32], shape: &Shape, view: View, last: &Version<'_>) {
    for group in shape.groups.iter().filter(|group| !view.includes(group.reach)) {
        lanes[group.lanes()].copy_from_slice(&shape.defaults[group.lanes()]);
    }
    shape.copy_from(lanes, last.shape, last.row.lanes, |reach| {
        view.roles.intersects(reach.audience) && !view.includes(reach)
    });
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
