//! Changes an object's states and header.

use std::sync::Arc;

use smallvec::SmallVec;

use super::throttle::RateKey;
use super::writer::{ObjectWriter, WriteOutcome};
use super::{Archetype, Correction, Object, ObjectHeader, SpawnTag, Store, WriteTime};
use crate::base::ids::Slot;
use crate::protocol::StateId;
use crate::value::codec::QuantizeBuffer;
use crate::value::codec::kinds::{self};
use crate::value::format::Group;
use crate::value::heap::Row;
use crate::value::view::Roles;
use crate::world::error::Error;
use crate::{NetId, Tick};

impl Store {
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn writer(&mut self, slot: Slot) -> Option<ObjectWriter<'_>> {
        let Self { objects, blocks, tick, tables, changes, tokens, throttle, .. } = self;
        let object = objects.get_mut(slot.index())?.as_mut()?;
        let block = &mut blocks[slot.block().index()];
        Some(ObjectWriter { object, block, tick: *tick, tables, changes, tokens, throttle })
    }

    /// The value that a write to `state` would replace. That is the default if the object lacks the state.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn previous(&self, id: NetId, state: StateId) -> Result<Row<'_>, Error> {
        let newest = self.get_any(id)?.newest();
        let default = || Row { lanes: &self.tables.state(state).format.defaults, heap: newest.row.heap };
        Ok(newest.written_row(state).unwrap_or_else(default))
    }

    /// Whether writing `buffer` would change a living object, in one of the groups that are `wanted`.
    pub(crate) fn differs(
        &self,
        id: NetId,
        state: StateId,
        buffer: &QuantizeBuffer,
        wanted: impl Fn(&Group) -> bool,
    ) -> bool {
        let Some(old) = self.get(id).ok().and_then(|object| object.newest().written_row(state)) else { return true };
        let mut groups = buffer.words_by_group(&self.tables.state(state).format);
        groups.any(|(group, words)| wanted(group) && old.words(group) != words)
    }

    /// Fails if `buffer` has a reference to the wrong kind of object, or would change a `once` field after the tick in
    /// which its state was added.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn check_write(&self, id: NetId, state: StateId, buffer: &QuantizeBuffer) -> Result<(), Error> {
        if self.tables.state(state).is_checked { self.check_fields(id, state, buffer) } else { Ok(()) }
    }

    fn check_fields(&self, id: NetId, state: StateId, buffer: &QuantizeBuffer) -> Result<(), Error> {
        let descriptor = self.tables.protocol.states[usize::from(state.0)].descriptor;
        if descriptor.has_typed_ref {
            kinds::check_state(descriptor, &self.tables.state(state).format, buffer, self)?;
        }
        self.check_once(id, state, buffer)
    }

    fn check_once(&self, id: NetId, state: StateId, buffer: &QuantizeBuffer) -> Result<(), Error> {
        if self.new_states.contains(&(id.slot, state)) {
            return Ok(());
        }
        let Some(old) = self.get_any(id)?.newest().written_row(state) else { return Ok(()) };
        let table = self.tables.state(state);
        for (group, words) in buffer.words_by_group(&table.format) {
            if table.once.contains(&group.field) && old.words(group) != words {
                let field = self.tables.protocol.states[usize::from(state.0)].field_name(group.field.into());
                return Err(Error::Once { state: table.name, field });
            }
        }
        Ok(())
    }

    /// Gives a living object the state in `buffer`.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn write(&mut self, id: NetId, state: StateId, buffer: &QuantizeBuffer) {
        debug_assert!(self.get_any(id).is_ok());
        match self.writer(id.slot).map(|mut writer| writer.write(state, buffer)) {
            // Games tend to write objects in the order in which they spawned them.
            Some(WriteOutcome::Changed) => {
                _ = self.at(Slot(id.slot.0 + 4)).inspect(|next| next.prefetch([0, u64::MAX]))
            }
            Some(WriteOutcome::NoSuchState) => self.add_state(id, state, buffer),
            Some(WriteOutcome::Unchanged) | None => {}
        }
    }

    /// Gives a living object a state with `authority = owner`, from `buffer`. `time` is `None` if the server writes it.
    pub(crate) fn write_owned(&mut self, id: NetId, state: StateId, buffer: &QuantizeBuffer, time: Option<WriteTime>) {
        let (table, newest) = (self.tables.state(state), self.get(id).map(Object::newest));
        // A change that is switched off, or that a `rate` holds back, must not be given away by its time.
        let is_sent = |&Group { field, reach, .. }: &Group| {
            table.rate_group_of(field).is_none()
                && newest.as_ref().is_ok_and(|newest| newest.shows(state, field, reach.audience, &self.tables))
        };
        let has_changed = |&index: &usize| {
            self.differs(id, state, buffer, |group| group.reach == table.timed_reaches[index] && is_sent(group))
        };
        let changed: SmallVec<[usize; 4]> = (0..table.timed_reaches.len()).filter(has_changed).collect();
        self.write(id, state, buffer);
        if let Some(mut writer) = self.writer(id.slot) {
            changed.into_iter().for_each(|index| writer.set_write_time(state, index, time));
        }
    }

    #[cold]
    fn add_state(&mut self, id: NetId, state: StateId, buffer: &QuantizeBuffer) {
        let Ok(newest) = self.get_any(id).map(Object::newest) else { return };
        let (mut archetype, header) = (newest.shape.archetype.clone(), newest.header);
        archetype.add(state, &self.tables);
        self.new_states.insert((id.slot, state));
        self.reshape(id, &archetype, header, self.tables.state(state).audience);
        let mut off = self.switched_off.remove(&id.slot).unwrap_or_default();
        let Some(mut writer) = self.writer(id.slot) else { return };
        off.extract_if(.., |(of, _)| *of == state).for_each(|(_, index)| writer.switch(state, index, false));
        writer.write(state, buffer);
        writer.overrule(state, Correction::Overwritten);
        if !off.is_empty() {
            self.switched_off.insert(id.slot, off);
        }
    }

    /// Takes a state from an object, and says whether it had it.
    pub(crate) fn remove_state(&mut self, id: NetId, state: StateId) -> Result<bool, Error> {
        let (newest, table) = (self.get_any(id)?.newest(), self.tables.state(state));
        let (mut archetype, header, audience) = (newest.shape.archetype.clone(), newest.header, table.audience);
        if let Some(kind) = archetype.kind.filter(|&kind| self.tables.states_of(Some(kind)).contains(&state)) {
            return Err(Error::StateOfKind { state: table.name, kind: self.tables.kind(kind).name });
        }
        let Some(member) = newest.shape.member(state) else { return Ok(false) };
        archetype.extras.retain(|extra| *extra != state);
        // A field that the game has switched off must not be revealed by removing its state and setting it again.
        let off = (0..table.conditions.len()).filter(|&index| newest.row.lanes[member.switch(index)] == 0);
        for index in off.collect::<Vec<_>>() {
            self.switched_off.entry(id.slot).or_default().push((state, index));
        }
        RateKey::of_state(id.slot, state, &self.tables).for_each(|key| self.throttle.forget(key));
        self.reshape(id, &archetype, header, audience);
        Ok(true)
    }

    /// Switches a `conditional` field on or off.
    pub(crate) fn set_condition(&mut self, id: NetId, state: StateId, name: &str, on: bool) -> Result<(), Error> {
        let (table, field) = (self.tables.state(state), self.tables.field(state, name));
        let index = table.conditions.iter().position(|&conditional| Some(conditional) == field);
        let Some(index) = self.get(id)?.newest().shape.member(state).and(index) else {
            return Err(Error::NoSuchCondition { state: table.name, field: name.to_owned() });
        };
        if let Some(mut writer) = self.writer(id.slot) {
            writer.switch(state, index, on);
        }
        Ok(())
    }

    /// Voids the writes to a state that its owner has made, or will make before it hears of this tick, and has the
    /// owner sent the state as it is now. Says whether the state has an owner that writes it.
    pub(crate) fn overrule(&mut self, id: NetId, state: StateId, cause: Correction) -> bool {
        self.writer(id.slot).is_some_and(|mut writer| writer.overrule(state, cause))
    }

    /// Changes the header of the object in `slot`, if it is alive. The owner and the parent are for
    /// [`hierarchy`](super::hierarchy) to change, which keeps a tree consistent.
    pub(crate) fn update_header(&mut self, slot: Slot, update: impl FnOnce(&mut ObjectHeader)) {
        let Some(object) = self.living(slot) else { return };
        let (id, before) = (object.id, object.newest().header);
        let mut header = before;
        update(&mut header);
        if header.owner != before.owner {
            header.spawn_tag = SpawnTag::default();
        }
        if header == before {
            return;
        }
        self.reshape(id, &object.newest().shape.archetype.clone(), header, Roles::ALL);
        // A held value may be meant for the old owner, or be relative to the old parent.
        self.expedite(slot);
        if let Some(mut writer) = self.writer(slot).filter(|_| header.owner != before.owner) {
            for &state in &writer.tables.owned {
                writer.overrule(state, Correction::Reassigned);
            }
        }
    }

    /// Marks a living object as the next of its owner's predicted spawns in this tick, unless it is marked already.
    pub(crate) fn tag_spawn(&mut self, id: NetId) -> Result<(), Error> {
        let header = self.get(id)?.newest().header;
        if header.spawn_tag.is_none() {
            let count = self.tagged_spawns.entry(header.owner).or_default();
            let tag = SpawnTag::new(self.tick, std::mem::replace(count, *count + 1));
            self.update_header(id.slot, |header| header.spawn_tag = tag);
        }
        Ok(())
    }

    /// Marks that a living object has jumped in this tick.
    pub(crate) fn teleport(&mut self, id: NetId) -> Result<(), Error> {
        self.get(id)?;
        self.update_header(id.slot, |header| header.jumps = header.jumps.wrapping_add(1));
        Ok(())
    }

    /// Starts a version with other states or another header. Every change of owner passes through here.
    pub(super) fn reshape(&mut self, id: NetId, archetype: &Archetype, header: ObjectHeader, audience: Roles) {
        let shape = self.shapes.of(archetype, &self.tables);
        let Some(mut writer) = self.writer(id.slot) else { return };
        let owner = writer.object.newest().header.owner;
        writer.reshape(&shape, header, audience);
        if owner != header.owner {
            self.ownership.transfer(id.slot, owner, header.owner);
            if !self.tables.owned.is_empty() {
                self.handovers.push(id);
            }
        }
    }

    /// Has the changes that rates hold back in an object released at the end of this tick, along with any that are
    /// written until then.
    pub(crate) fn expedite(&mut self, slot: Slot) {
        if self.tables.has_rates
            && let Some(Some(object)) = self.objects.get(slot.index())
        {
            self.throttle.expedite(RateKey::of_object(slot, object.newest().shape, &self.tables));
        }
    }

    /// Releases the held changes whose turn has come. It must follow the tick's last write. `period_of` gives the ticks
    /// between two releases at a rate.
    pub(crate) fn release_due(&mut self, period_of: impl Fn(f32) -> u32) {
        while let Some(key) = self.throttle.pop_due(self.tick) {
            let Some(mut writer) = self.writer(key.slot) else { continue };
            writer.release(key);
            let rate = self.tables.state(key.state).rate_groups[usize::from(key.group)].rate;
            self.throttle.rest_until(key, Tick(self.tick.0 + u64::from(period_of(rate))));
        }
    }

    /// Whether a rate is holding back some change.
    pub(crate) fn is_holding_changes(&self) -> bool {
        self.throttle.is_holding()
    }

    pub(super) fn release_last_state(&mut self, slot: Slot) {
        let Some(mut writer) = self.writer(slot) else { return };
        let shape = Arc::clone(writer.object.newest().shape);
        for key in RateKey::of_object(slot, &shape, writer.tables) {
            writer.release(key);
            writer.throttle.forget(key);
        }
    }
}
