//! Reads runs of objects into a replica.

use super::{Change, Replica, Revision, StateFilter, Touched, report_differences};
use crate::base::bits::{BitReader, Malformed};
use crate::base::ids::Slot;
use crate::base::prefetch::prefetch;
use crate::replicate::state::format::{
    DeltaReader, EncodingKey, End, Gaps, Identity, Layout, MAX_BASELINE_AGE, RunHeader,
};
use crate::replicate::state::receive::object::{ReplicaObject, fill_unsent};
use crate::world::store::Object;
use crate::{NetId, Tick};

/// How many objects of a listed run are prefetched together.
const PREFETCH_OBJECTS: usize = 32;

/// How many slots ahead an interleaved run prefetches. It does not know which of those it has.
const PREFETCH_SLOTS: u32 = 6;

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

    pub(super) fn note_end(&mut self, slot: Slot, end: Option<End>, tick: Tick) {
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
