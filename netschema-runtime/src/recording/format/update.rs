//! An object's update as bytes: how the object differs from what the scene has in its slot.

use std::mem;

use bitflags::bitflags;
use netschema_layout::file::{Budget, FileError, Input, Output, read_delta, read_value, write_delta, write_value};

use crate::base::ids::Slot;
use crate::recording::frame::Update;
use crate::recording::scene::{Marks, RecordedObject, RecordedState, Scene};
use crate::value::layout::ProtocolTables;
use crate::value::view::{LEVELS, Roles, View};
use crate::{ClientId, KindId, NetId, StateId, Tick};

bitflags! {
    /// What an update has, besides the values of its states.
    #[derive(Clone, Copy)]
    struct Contents: u8 {
        const NEW = 1;
        const RESTED = 2;
        const AGE = 4;
        const HEADER = 8;
        const STATES = 16;
        const MARKS = 32;
    }
}

/// What an update counts as in a chunk's budget, for itself and for each of its states.
const WORDS_PER_PART: usize = 4;

/// Writes or reads the updates of one chunk.
pub(in crate::recording) struct UpdateCoder {
    tick: Tick,
    last_slot: Slot,
    /// What is left for the whole chunk.
    pub budget: Budget,
    scratch: Vec<u32>,
}

impl UpdateCoder {
    pub(in crate::recording) fn new(tick: Tick) -> Self {
        Self { tick, last_slot: Slot(0), budget: Budget::default(), scratch: Vec::new() }
    }

    pub(in crate::recording) fn write(
        &mut self,
        out: &mut Output,
        old: Option<&RecordedObject>,
        new: &RecordedObject,
        has_rested: bool,
    ) -> Result<(), FileError> {
        let blank = RecordedObject::blank(new.id, new.kind, new.key);
        let (is_new, old, no_marks) = (old.is_none(), old.unwrap_or(&blank), Marks::default());
        let old_marks = |state: &RecordedState| old.state(state.id).map_or(&no_marks, |old| &old.marks);

        let mut contents = Contents::empty();
        contents.set(Contents::NEW, is_new);
        contents.set(Contents::RESTED, has_rested);
        contents.set(Contents::AGE, new.tick < self.tick);
        contents.set(Contents::HEADER, (old.header, old.view) != (new.header, new.view));
        contents.set(Contents::STATES, !old.states.iter().map(|it| it.id).eq(new.states.iter().map(|it| it.id)));
        contents.set(Contents::MARKS, new.states.iter().any(|state| state.marks != *old_marks(state)));
        out.difference(mem::replace(&mut self.last_slot, new.id.slot).0.into(), new.id.slot.0.into());
        out.number(contents.bits());

        if is_new {
            out.number(new.id.generation);
            out.option(new.kind, |out, kind| out.number(kind.0));
            out.option(new.key, Output::number);
        }
        if contents.contains(Contents::AGE) {
            out.number(self.tick.since(new.tick));
        }
        if contents.contains(Contents::HEADER) {
            out.number(new.header.owner.0);
            out.number(new.header.parent.to_bits());
            out.number(new.header.jumps);
            out.number(new.view.roles.0);
            out.choice(&LEVELS, new.view.level);
        }
        if contents.contains(Contents::STATES) {
            out.list(&new.states, |out, state| out.number(state.id.0));
        }
        if contents.contains(Contents::MARKS) {
            for state in &new.states {
                out.list(&state.marks.fields_off, |out, &field| out.number(field));
                out.difference(old_marks(state).write_time, state.marks.write_time);
            }
        }
        self.write_values(out, old, new)
    }

    fn write_values(&mut self, out: &mut Output, old: &RecordedObject, new: &RecordedObject) -> Result<(), FileError> {
        self.budget.spend(WORDS_PER_PART * (1 + new.states.len()))?;
        let mask = out.mask(new.states.len());
        for (index, state) in new.states.iter().enumerate() {
            match old.state(state.id) {
                Some(old) if old.words == state.words => continue,
                Some(old) => write_delta(&state.layout(), [&old.words, &state.words], out, &mut self.budget)?,
                None => write_value(&state.layout(), &mut &state.words[..], out, &mut self.budget)?,
            }
            out.set_bit(mask, index);
        }
        Ok(())
    }

    /// Reads an update into `scene`.
    pub(in crate::recording) fn read(
        &mut self,
        input: &mut Input,
        scene: &mut Scene,
        tables: &'static ProtocolTables,
    ) -> Result<Update, FileError> {
        let slot = u32::try_from(input.difference(self.last_slot.0.into())?).ok().filter(|&slot| slot < Slot::LIMIT);
        self.last_slot = Slot(slot.ok_or(FileError::Corrupted("a slot is outside its range"))?);
        let contents = Contents::from_bits_retain(input.up_to(Contents::all().bits())?);

        if contents.contains(Contents::NEW) {
            let id = NetId { slot: self.last_slot, generation: input.number()? };
            let id = id.some().ok_or(FileError::Corrupted("an object has no id"))?;
            let kind = input.option(|input| input.index(tables.objects.len()))?.map(|kind| KindId(kind as u16));
            scene.insert(RecordedObject::blank(id, kind, input.option(Input::number)?))?;
        }
        scene.edit(self.last_slot, |object| {
            let age = if contents.contains(Contents::AGE) { input.up_to(self.tick.0)? } else { 0 };
            object.tick = Tick(self.tick.0 - age);
            if contents.contains(Contents::HEADER) {
                object.header.owner = ClientId(input.number()?);
                object.header.parent = NetId::from_bits(input.number()?);
                object.header.jumps = input.number()?;
                object.view = View { roles: Roles(input.number()?), level: input.choice(&LEVELS)? };
            }
            let added =
                if contents.contains(Contents::STATES) { read_states(input, object, tables)? } else { Vec::new() };
            if contents.contains(Contents::MARKS) {
                for RecordedState { marks, entry, .. } in &mut object.states {
                    marks.fields_off = input.list(entry.descriptor.fields().len(), Input::number)?;
                    marks.write_time = input.difference(marks.write_time)?;
                }
            }
            self.read_values(input, object, &added)?;
            let (is_new, has_rested) = (contents.contains(Contents::NEW), contents.contains(Contents::RESTED));
            Ok(Update { id: object.id, is_new, has_rested })
        })
    }

    fn read_values(
        &mut self,
        input: &mut Input,
        object: &mut RecordedObject,
        added: &[StateId],
    ) -> Result<(), FileError> {
        self.budget.spend(WORDS_PER_PART * (1 + object.states.len()))?;
        let has_changed = input.mask(object.states.len())?;
        for (index, state) in object.states.iter_mut().enumerate() {
            self.scratch.clear();
            match (has_changed(index), added.binary_search(&state.id).is_ok()) {
                (false, false) => continue,
                (false, true) => return Err(FileError::Corrupted("a new state has no value")),
                (true, false) => read_delta(&state.layout(), &state.words, input, &mut self.scratch, &mut self.budget)?,
                (true, true) => read_value(&state.layout(), input, &mut self.scratch, &mut self.budget)?,
            }
            state.set_words(&self.scratch);
        }
        Ok(())
    }
}

/// Gives an object the listed states, and returns those that it lacked.
fn read_states(
    input: &mut Input,
    object: &mut RecordedObject,
    tables: &'static ProtocolTables,
) -> Result<Vec<StateId>, FileError> {
    let listed = input.list(tables.states.len(), |input| input.index(tables.states.len()))?;
    if !listed.is_sorted_by(|a, b| a < b) {
        return Err(FileError::Corrupted("the states of an object are repeated or out of order"));
    }
    let (mut old, mut added) = (mem::take(&mut object.states).into_iter().peekable(), Vec::new());
    for index in listed {
        let id = StateId(index as u16);
        while old.next_if(|state| state.id < id).is_some() {}
        object.states.push(old.next_if(|state| state.id == id).unwrap_or_else(|| {
            added.push(id);
            RecordedState::empty(id, &tables.states[index])
        }));
    }
    Ok(added)
}
