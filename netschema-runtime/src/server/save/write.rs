//! Writes a server's world.

use std::io::{self, Write};
use std::iter;

use netschema_layout::Arena;
use netschema_layout::file::{
    Budget, ChunkWriter, FileError, FileKind, MAX_CHUNK_BYTES, Output, read_description, write_description_chunk,
    write_value,
};

use super::record::{self, END, OBJECTS, ON_LEAVE, WORDS_PER_SETTING, WORDS_PER_SLOT, WORLD};
use crate::base::ids::Slot;
use crate::base::mask::SlotSet;
use crate::interest::Region;
use crate::server::core::Core;
use crate::server::parts::Parts;
use crate::server::settings::ObjectSetting;
use crate::world::store::{Object, Relation, restore};
use crate::{NetId, Relevance, StateId};

/// A chunk of objects ends once it has this many bytes, which keeps the buffer in the cache.
const CHUNK_BYTES: usize = 64 << 10;

pub(in crate::server) fn write(
    core: &Core,
    parts: &Parts,
    writer: &mut dyn Write,
    keep: &mut dyn FnMut(NetId) -> bool,
) -> io::Result<()> {
    let store = &core.store;
    // A save that cannot be loaded is worse than an error now.
    read_description(store.tables.description(), &Arena::default()).map_err(unloadable)?;
    let mut file = ChunkWriter::new(writer, FileKind::Save)?;
    write_description_chunk(&mut file, store.tables.description())?;
    let mut saver = Saver { core, parts, saved: choose(core, keep), out: Output::default(), budget: Budget::default() };
    saver.world().map_err(unloadable)?;
    saver.flush(&mut file, WORLD)?;
    let mut count = 0;
    for object in store.iter() {
        if saver.saved.contains(object.id.slot) {
            saver.object(object).map_err(unloadable)?;
            count += 1;
        }
        if saver.out.0.len() >= CHUNK_BYTES {
            saver.flush(&mut file, OBJECTS)?;
        }
    }
    saver.flush(&mut file, OBJECTS)?;
    saver.out.count(count);
    saver.flush(&mut file, END)?;
    file.flush()
}

fn unloadable(error: FileError) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("cannot save the world: {error}"))
}

/// The objects that the game keeps, together with all their ancestors.
fn choose(core: &Core, keep: &mut dyn FnMut(NetId) -> bool) -> SlotSet {
    let (store, mut kept, mut saved) = (&core.store, SlotSet::default(), SlotSet::default());
    store.iter().for_each(|object| kept.set(object.id.slot, keep(object.id)));
    for slot in store.iter().map(|object| object.id.slot) {
        let mut lineage = iter::successors(Some(slot), |&child| store.links.up(child, Relation::Parent));
        saved.set(slot, lineage.all(|slot| kept.contains(slot)));
    }
    saved
}

struct Saver<'a> {
    core: &'a Core,
    parts: &'a Parts,
    saved: SlotSet,
    out: Output,
    budget: Budget,
}

impl Saver<'_> {
    fn flush(&mut self, file: &mut ChunkWriter<impl Write>, tag: u8) -> io::Result<()> {
        if self.out.0.len() > MAX_CHUNK_BYTES {
            return Err(unloadable(FileError::TooLarge("one object takes more than 1 GiB")));
        }
        file.chunk(tag, &self.out.0).map(|()| self.out.0.clear())
    }

    fn world(&mut self) -> Result<(), FileError> {
        let Core { store, clients, .. } = self.core;
        self.out.number(store.tick().0);
        self.out.number(clients.last_id());
        self.out.list(restore::generations(store), |out, &generation| out.number(generation));
        self.budget.spend(WORDS_PER_SLOT * restore::generations(store).len())?;
        let holders = (0..store.tables.singletons.len()).filter_map(|slot| store.at(Slot(slot as u32)));
        self.out.count(holders.clone().map(|holder| holder.newest().shape.members.len()).sum());
        holders.into_iter().try_for_each(|holder| self.states(holder))
    }

    fn states(&mut self, object: &Object) -> Result<(), FileError> {
        let (tables, version) = (&self.core.store.tables, object.newest());
        for (state @ StateId(index), row) in
            version.shape.members.iter().filter_map(|it| Some((it.state, version.written_row(it.state)?)))
        {
            let layout = tables.protocol.states[usize::from(index)].descriptor.layout();
            self.out.number(index);
            self.budget.spend(WORDS_PER_SETTING)?;
            write_value(&layout, &mut &*row.inline(&tables.state(state).format), &mut self.out, &mut self.budget)?;
        }
        Ok(())
    }

    fn object(&mut self, object: &Object) -> Result<(), FileError> {
        let shape = object.newest().shape;
        self.out.number(object.id.slot.0);
        self.out.option(shape.archetype.kind, |out, kind| out.number(kind.0));
        self.out.option(object.key, Output::number);
        self.out.count(shape.members.len());
        self.states(object)?;
        let (off, settings) = (restore::fields_off(&self.core.store, object.id.slot), self.settings(object));
        self.out.list(&off, |out, &(StateId(state), field)| [state, field].into_iter().for_each(|it| out.number(it)));
        self.out.list(&settings, record::write_setting);
        self.out.choice(&ON_LEAVE, self.parts.leave_rules.own(object.id));
        self.budget.spend(off.len() + settings.iter().map(record::words_of).sum::<usize>())
    }

    /// The settings in which an object differs from a new one of its kind.
    fn settings(&self, object: &Object) -> Vec<ObjectSetting> {
        let (Core { store, interest, schedule, .. }, slot, shape) = (self.core, object.id.slot, object.newest().shape);
        let is_orphan = store.links.up(slot, Relation::Batch).is_some_and(|leader| !self.saved.contains(leader));
        let (rules, overrides) = (interest.rules_of(object.id, is_orphan, store), schedule.overrides(slot));
        let declared = shape.archetype.kind.map_or(Relevance::Interest, |kind| store.tables.kind(kind).relevance);
        let links = store.links.links_from(slot).filter(|link| self.saved.contains(link.upper));
        let groups =
            (0..store.tables.protocol.audiences.len()).filter_map(|it| Some((it, interest.group_of(slot, it)?)));
        let mut settings = Vec::from_iter(rules.handlers.into_iter().map(ObjectSetting::Handler));
        settings
            .extend(links.map(|link| ObjectSetting::Link(link.relation, store.at(link.upper).map(|upper| upper.id))));
        settings.extend(groups.map(|(audience, group)| ObjectSetting::Audience(audience, Some(group))));
        settings.extend(rules.position.map(|position| ObjectSetting::Position(Some(position))));
        settings.extend((rules.extent != Region::POINT).then_some(ObjectSetting::Extent(rules.extent)));
        settings.extend((rules.relevance != declared).then_some(ObjectSetting::Relevance(rules.relevance)));
        settings.extend((rules.was_placed && shape.positioned.is_none()).then_some(ObjectSetting::WasPlaced));
        settings.extend(overrides.priority.map(ObjectSetting::Priority));
        settings.extend(overrides.rate.map(ObjectSetting::Rate));
        settings
    }
}
