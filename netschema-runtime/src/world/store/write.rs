//! Writes to a [`Store`], each of which marks only the sections that it changed.

use super::shape::Member;
use super::{Archetype, BlockState, Correction, Object, ObjectHeader, Store};
use crate::base::ids::Slot;
use crate::protocol::StateId;
use crate::value::codec::QuantizeBuffer;
use crate::value::form::{Group, GroupKind};
use crate::value::heap::{Handle, Row};
use crate::value::view::{Reach, Roles};
use crate::{Error, NetId, Tick};

/// The most versions of one object that are kept for clients that lag behind. A longer rewind window keeps more.
const MAX_VERSIONS: usize = 128;

/// The most that the variable-size values of those versions may take.
const MAX_HEAP_BYTES: usize = 64 << 20;

/// The most that they may take for the sake of rewinding, until the game shows that it rewinds.
const MAX_SPARE_HEAP_BYTES: usize = 16 << 10;

impl Store {
    /// The value that a write to `state` would replace: its default, if the object lacks it.
    #[inline(always)]
    pub(crate) fn previous(&self, id: NetId, state: StateId) -> Result<Row<'_>, Error> {
        let newest = self.get(id)?.newest();
        let default = || Row { lanes: &self.tables.state(state).form.defaults, heap: newest.row.heap };
        Ok(newest.written_row(state).unwrap_or_else(default))
    }

    /// Gives a living object the state in `buffer`.
    #[inline(always)]
    pub(crate) fn write(&mut self, id: NetId, state: StateId, buffer: &QuantizeBuffer) {
        let Some(object) = &mut self.objects[id.slot.index()] else { return };
        let newest = object.newest();
        let Some(member) = newest.shape.member(state) else { return self.add_state(id, state, buffer) };
        let lanes = member.lanes.clone();
        let Some(reach) = self.tables.state(state).plain else { return self.write_groups(id, state, buffer) };
        // A loop, because these few lanes are compared sooner than `memcmp` is called.
        if newest.row.lanes[lanes.clone()].iter().zip(buffer.lanes()).all(|(old, new)| old == new) {
            return;
        }
        make_room(object, self.tick, &self.blocks[id.slot.block().index()]);
        object.amend(self.tick)[lanes].copy_from_slice(buffer.lanes());
        self.changes.mark(id.slot, reach);
        // Games tend to write objects in the order that they spawned them.
        self.at(Slot(id.slot.0 + 4)).inspect(|object| object.prefetch([0, u64::MAX]));
    }

    /// Writes a state that has several sections, variable-size values or conditions.
    fn write_groups(&mut self, id: NetId, state: StateId, buffer: &QuantizeBuffer) {
        let Some(object) = &mut self.objects[id.slot.index()] else { return };
        let Some(member) = object.newest().shape.member(state).cloned() else { return };
        let (block, table) = (&self.blocks[id.slot.block().index()], self.tables.state(state));
        let mut heap_changed = false;
        for (group, words) in buffer.words_by_group(&table.form) {
            if object.newest().written_row(state).is_some_and(|old| old.words(group) == words) {
                continue;
            }
            let mut handle = Handle::DEFAULT;
            let lanes = match &group.kind {
                GroupKind::Sequence(sequence) => {
                    self.tokens.intern_all(words, sequence);
                    heap_changed = true;
                    if *words != *sequence.default {
                        handle = object.heap.insert(words.into());
                    }
                    std::slice::from_ref(&handle.0)
                }
                _ => words,
            };
            make_room(object, self.tick, block);
            let row = object.amend(self.tick);
            row[member.truth..][group.lanes()].copy_from_slice(lanes);
            let condition = table.conditions.iter().position(|&field| field == group.field);
            if condition.is_none_or(|index| row[member.switch(index)] == 1) {
                row[member.lanes.start..][group.lanes()].copy_from_slice(lanes);
                self.changes.mark(id.slot, if table.is_owned { group.reach.without_echo() } else { group.reach });
            } else {
                self.changes.mark(id.slot, Reach::NO_ONE);
            }
        }
        if heap_changed {
            trim_values(object, self.tick, block);
        }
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
        buffer
            .words_by_group(&self.tables.state(state).form)
            .any(|(group, words)| wanted(group) && old.words(group) != words)
    }

    /// Fails if `buffer` would change a `once` field that is fixed.
    #[inline(always)]
    pub(crate) fn check_once(&self, id: NetId, state: StateId, buffer: &QuantizeBuffer) -> Result<(), Error> {
        if self.tables.state(state).once.is_empty() { Ok(()) } else { self.compare_once(id, state, buffer) }
    }

    fn compare_once(&self, id: NetId, state: StateId, buffer: &QuantizeBuffer) -> Result<(), Error> {
        let table = self.tables.state(state);
        if self.fresh.contains(&(id.slot, state)) {
            return Ok(());
        }
        let Some(old) = self.get(id)?.newest().written_row(state) else { return Ok(()) };
        match buffer
            .words_by_group(&table.form)
            .find(|(group, words)| table.once.contains(&group.field) && old.words(group) != *words)
        {
            Some((group, _)) => {
                let field = self.tables.protocol.states[usize::from(state.0)].field_name(group.field.into());
                Err(Error::Once { state: table.name, field })
            }
            None => Ok(()),
        }
    }

    /// Switches a `conditional` field on or off.
    pub(crate) fn set_condition(&mut self, id: NetId, state: StateId, name: &str, on: bool) -> Result<(), Error> {
        let (table, field) = (self.tables.state(state), self.tables.field(state, name));
        let index = table.conditions.iter().position(|&conditional| Some(conditional) == field);
        match self.get(id)?.newest().shape.member(state).and(index) {
            Some(index) => self.switch(id.slot, state, index, on),
            None => return Err(Error::NoSuchCondition { state: table.name, field: name.to_owned() }),
        }
        Ok(())
    }

    /// Switches the `index`th conditional field of a state that an object has.
    fn switch(&mut self, slot: Slot, state: StateId, index: usize, on: bool) {
        let Some(object) = &mut self.objects[slot.index()] else { return };
        let (table, newest) = (self.tables.state(state), object.newest());
        let is_on = |member: &Member| newest.row.lanes[member.switch(index)] == 1;
        let Some(member) = newest.shape.member(state).filter(|member| is_on(member) != on).cloned() else { return };
        make_room(object, self.tick, &self.blocks[slot.block().index()]);
        let (field, row) = (table.conditions[index], object.amend(self.tick));
        row[member.switch(index)] = on.into();
        for group in table.form.groups.iter().filter(|group| group.field == field) {
            for lane in group.lanes() {
                row[member.lanes.start + lane] = if on { row[member.truth + lane] } else { table.form.defaults[lane] };
            }
        }
        member.owners_copy.iter().filter(|copy| copy.field == field).for_each(|copy| copy.update(row));
        self.changes.mark(slot, self.tables.reach(state, field));
    }

    #[cold]
    fn add_state(&mut self, id: NetId, state: StateId, buffer: &QuantizeBuffer) {
        let Ok(newest) = self.get(id).map(Object::newest) else { return };
        let (mut archetype, header) = (newest.shape.archetype.clone(), newest.header);
        archetype.add(state, &self.tables);
        self.fresh.insert((id.slot, state));
        self.remake(id, &archetype, header, self.tables.state(state).audience);
        if let Some(mut off) = self.switched_off.remove(&id.slot) {
            for (_, index) in off.extract_if(.., |&mut (of, _)| of == state) {
                self.switch(id.slot, state, index, false);
            }
            self.switched_off.extend((!off.is_empty()).then_some((id.slot, off)));
        }
        self.write(id, state, buffer);
        self.overrule(id, state, Correction::Overwritten);
    }

    /// Takes a state from an object, and says whether it had it.
    pub(crate) fn remove_state(&mut self, id: NetId, state: StateId) -> Result<bool, Error> {
        let newest = self.get(id)?.newest();
        let (mut archetype, header) = (newest.shape.archetype.clone(), newest.header);
        if let Some(kind) = archetype.kind.filter(|&kind| self.tables.states_of(Some(kind)).contains(&state)) {
            return Err(Error::StateOfKind { state: self.tables.state(state).name, kind: self.tables.kind(kind).name });
        }
        let Ok(place) = archetype.extras.binary_search(&state) else { return Ok(false) };
        archetype.extras.remove(place);
        let is_off =
            |index: &usize| newest.shape.member(state).is_some_and(|at| newest.row.lanes[at.switch(*index)] == 0);
        let off: Vec<_> = (0..self.tables.state(state).conditions.len()).filter(is_off).collect();
        off.into_iter().for_each(|index| self.switched_off.entry(id.slot).or_default().push((state, index)));
        self.remake(id, &archetype, header, self.tables.state(state).audience);
        Ok(true)
    }

    /// Changes the header of an object, if it is alive.
    pub(crate) fn update_header(&mut self, slot: Slot, update: impl FnOnce(&mut ObjectHeader)) {
        let Some(object) = self.at(slot).filter(|object| self.get(object.id).is_ok()) else { return };
        let (id, newest) = (object.id, object.newest());
        let mut header = newest.header;
        update(&mut header);
        if newest.header != header {
            let (archetype, owner) = (newest.shape.archetype.clone(), newest.header.owner);
            self.remake(id, &archetype, header, Roles::ALL);
            if owner != header.owner {
                self.hand_over(id);
            }
        }
    }

    /// Starts a version with other states or ties, which is news to `audience`.
    pub(super) fn remake(&mut self, id: NetId, archetype: &Archetype, header: ObjectHeader, audience: Roles) {
        let Some(object) = &mut self.objects[id.slot.index()] else { return };
        let shape = self.shapes.of(archetype, &self.tables);
        let (newest, mut lanes) = (object.newest(), shape.defaults.clone());
        shape.copy_from(&mut lanes, newest.shape, newest.row.lanes, |_| true);
        if newest.header.owner != header.owner {
            self.ownership.transfer(id.slot, newest.header.owner, header.owner);
        }
        make_room(object, self.tick, &self.blocks[id.slot.block().index()]);
        object.put(self.tick, Some(&shape), header, &lanes);
        self.blocks[id.slot.block().index()].set_shape(id.slot, &shape);
        self.changes.mark(id.slot, Reach::at_any_level(audience));
    }
}

/// Lets `object` take a version for `tick` without keeping any that is useless or over the limit.
///
/// A version that was sent to no one is written over. So a history holds only what clients have seen, and a slow or
/// starved object keeps its baselines however often it is written.
#[inline]
pub(super) fn make_room(object: &mut Object, tick: Tick, block: &BlockState) {
    let is_unsent = block.unsent.intersects(object.id.slot.mask());
    if (is_unsent && object.restamp(tick, block.needed_from(tick)))
        || !object.is_crowded()
        || object.newest().tick == tick
    {
        return;
    }
    object.forget_before(block.needed_from(tick));
    while object.versions() >= MAX_VERSIONS.max(block.retention as usize + 1) {
        object.forget_oldest();
    }
}

/// Frees the variable-size values that no needed version of `object` holds.
pub(super) fn trim_values(object: &mut Object, tick: Tick, block: &BlockState) {
    let keeps_past = block.is_rewound || object.heap.bytes() <= MAX_SPARE_HEAP_BYTES;
    object.forget_before(if keeps_past { block.needed_from(tick) } else { block.horizon });
    object.trim_heap(MAX_HEAP_BYTES);
}
