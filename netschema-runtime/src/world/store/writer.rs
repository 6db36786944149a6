//! Writes to one object. Each write starts a version for the current tick, and marks only the sections that it changed.

use std::ops::Range;
use std::sync::Arc;

use super::block::BlockState;
use super::changes::Changes;
use super::object::{Object, ObjectHeader};
use super::shape::{Member, Shape};
use super::throttle::{RateKey, Throttle};
use super::write_epoch::{Correction, WriteEpoch};
use super::write_time::WriteTime;
use crate::Tick;
use crate::protocol::StateId;
use crate::protocol::tables::Tables;
use crate::value::codec::QuantizeBuffer;
use crate::value::format::GroupKind;
use crate::value::heap::Handle;
use crate::value::view::{Reach, Roles, View};
use crate::world::tokens::TokenTable;

/// The most versions of one object that are kept for clients that lag behind. A longer rewind window keeps more.
const MAX_VERSIONS: usize = 128;

/// The most that the variable-size values of those versions may take.
const MAX_HEAP_BYTES: usize = 64 << 20;

/// The most that one object's variable-size values may take for the sake of rewinding, until the game shows that it
/// rewinds.
const MAX_SPARE_HEAP_BYTES: usize = 16 << 10;

pub(super) enum WriteOutcome {
    Changed,
    Unchanged,
    /// The object lacks the state, and nothing was written.
    NoSuchState,
}

/// One object, with the parts of the store that a write to it needs.
pub(super) struct ObjectWriter<'a> {
    pub object: &'a mut Object,
    pub block: &'a mut BlockState,
    pub tick: Tick,
    pub tables: &'a Tables,
    pub changes: &'a mut Changes,
    pub tokens: &'a mut TokenTable,
    pub throttle: &'a mut Throttle,
}

impl ObjectWriter<'_> {
    /// The lanes of this tick's version, for a change that concerns the clients in `reach`.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn edit(&mut self, reach: Reach) -> &mut [u32] {
        self.make_room();
        self.changes.mark(self.object.id.slot, reach);
        self.object.amend(self.tick)
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn write(&mut self, state: StateId, buffer: &QuantizeBuffer) -> WriteOutcome {
        let newest = self.object.newest();
        let Some(member) = newest.shape.member(state) else { return WriteOutcome::NoSuchState };
        let Some(reach) = self.tables.state(state).plain else { return self.write_groups(&member.clone(), buffer) };
        let lanes = member.lanes.clone();
        // A loop, because comparing these few lanes takes less time than a call of `memcmp`.
        if newest.row.lanes[lanes.clone()].iter().zip(buffer.lanes()).all(|(old, new)| old == new) {
            return WriteOutcome::Unchanged;
        }
        self.edit(reach)[lanes].copy_from_slice(buffer.lanes());
        WriteOutcome::Changed
    }

    /// Writes a state that has several sections, variable-size values, conditions or rates, one group of lanes at a time.
    fn write_groups(&mut self, member: &Member, buffer: &QuantizeBuffer) -> WriteOutcome {
        let (table, mut outcome, mut heap_changed) = (self.tables.state(member.state), WriteOutcome::Unchanged, false);
        for (group, words) in buffer.words_by_group(&table.format) {
            let newest = self.object.newest();
            if newest.written_row(member.state).is_some_and(|old| old.words(group) == words) {
                continue;
            }
            outcome = WriteOutcome::Changed;
            let condition = table.conditions.iter().position(|&field| field == group.field);
            let is_on = condition.is_none_or(|index| newest.row.lanes[member.switch(index)] == 1);
            let rate_group = table.rate_group_of(group.field);
            if let Some(index) = rate_group.filter(|_| is_on) {
                self.throttle.hold(RateKey { slot: self.object.id.slot, state: member.state, group: index as u16 });
            }
            let is_sent = is_on && rate_group.is_none();
            let mut handle = Handle::DEFAULT;
            let lanes = match &group.kind {
                GroupKind::Sequence(sequence) => {
                    self.tokens.intern_all(words, sequence);
                    heap_changed = true;
                    if *words != *sequence.default {
                        handle = self.object.heap.insert(words.into());
                    }
                    std::slice::from_ref(&handle.0)
                }
                _ => words,
            };
            let reach = if table.is_owned { group.reach.without_echo() } else { group.reach };
            let row = self.edit(if is_sent { reach } else { Reach::NO_ONE });
            row[member.written..][group.lanes()].copy_from_slice(lanes);
            if is_sent {
                row[member.lanes.start..][group.lanes()].copy_from_slice(lanes);
            }
        }
        if heap_changed {
            self.trim_heap();
        }
        outcome
    }

    /// Copies what the game has written to a rate group into the lanes that are sent.
    pub(super) fn release(&mut self, key: RateKey) {
        let table = self.tables.state(key.state);
        let Some(member) = self.object.newest().shape.member(key.state).cloned() else { return };
        let fields = &table.rate_groups[usize::from(key.group)].fields;
        for group in table.format.groups.iter().filter(|group| fields.contains(&group.field)) {
            let newest = self.object.newest();
            let condition = table.conditions.iter().position(|&field| field == group.field);
            let is_off = condition.is_some_and(|index| newest.row.lanes[member.switch(index)] == 0);
            let rows = newest.row_of(key.state).zip(newest.written_row(key.state));
            if is_off || rows.is_some_and(|(sent, written)| sent.agrees_with(&written, group)) {
                continue;
            }
            let row = self.edit(if table.is_owned { group.reach.without_echo() } else { group.reach });
            let Range { start, end } = group.lanes();
            row.copy_within(member.written + start..member.written + end, member.lanes.start + start);
        }
    }

    /// Has a state's held changes released at the end of this tick, along with any that are written until then.
    fn expedite(&mut self, state: StateId) {
        self.throttle.expedite(RateKey::of_state(self.object.id.slot, state, self.tables));
    }

    /// Switches the `index`th conditional field of a state, if the object has that state.
    pub(super) fn switch(&mut self, state: StateId, index: usize, on: bool) {
        let (table, newest) = (self.tables.state(state), self.object.newest());
        let is_on = |member: &Member| newest.row.lanes[member.switch(index)] == 1;
        let Some(member) = newest.shape.member(state).filter(|member| is_on(member) != on).cloned() else { return };
        let field = table.conditions[index];
        let row = self.edit(self.tables.reach(state, field));
        row[member.switch(index)] = on.into();
        for lane in table.format.groups.iter().filter(|group| group.field == field).flat_map(|group| group.lanes()) {
            row[member.lanes.start + lane] = if on { row[member.written + lane] } else { table.format.defaults[lane] };
        }
        member.owners_copy.iter().filter(|copy| copy.field == field).for_each(|copy| copy.update(row));
        // The field was copied as it is now. A later write in this tick must replace that, or clients would be sent a
        // value that the game meant to keep switched off.
        self.expedite(state);
    }

    /// Sets the write time of the `index`th of a state's [reaches](crate::protocol::tables::StateTable::timed_reaches).
    pub(super) fn set_write_time(&mut self, state: StateId, index: usize, time: Option<WriteTime>) {
        let (newest, value) = (self.object.newest(), WriteTime::to_lane(time));
        let lane = newest.shape.member(state).map(|member| member.write_times.start + index);
        if let Some(lane) = lane.filter(|&lane| newest.row.lanes[lane] != value) {
            self.edit(self.tables.state(state).timed_reaches[index].without_echo())[lane] = value;
        }
    }

    /// Starts a new write epoch of a state, and says whether the state has an owner that writes it.
    pub(super) fn overrule(&mut self, state: StateId, cause: Correction) -> bool {
        let newest = self.object.newest();
        let member = newest.header.owner.some().and(newest.shape.member(state));
        let Some((lane, copies)) =
            member.and_then(|member| Some((member.write_epoch?, Arc::clone(&member.owners_copy))))
        else {
            return false;
        };
        // The owner's copy is taken from the lanes that are sent, and the owner must go on from the server's true value.
        RateKey::of_state(self.object.id.slot, state, self.tables).for_each(|key| self.release(key));
        self.expedite(state);
        let epoch = WriteEpoch::new(self.tick, cause);
        let row = self.edit(Reach::OWNER);
        epoch.write(&mut row[lane..]);
        copies.iter().for_each(|copy| copy.update(row));
        true
    }

    /// Starts a version with another shape or header, which concerns `audience`. The states that stay keep their
    /// values.
    pub(super) fn reshape(&mut self, shape: &Arc<Shape>, header: ObjectHeader, audience: Roles) {
        let (slot, newest, mut lanes) = (self.object.id.slot, self.object.newest(), shape.defaults.clone());
        shape.copy_from(&mut lanes, newest.shape, newest.row.lanes, |_| true);
        self.make_room();
        self.object.put(self.tick, Some(shape), header, View::WHOLE, &lanes);
        self.block.set_shape(slot, shape);
        self.changes.mark(slot, Reach::at_any_level(audience));
    }

    /// Prepares the history for a version of this tick, without keeping a version that is useless or over the limit.
    ///
    /// A version that was sent to no one is overwritten. A history therefore holds only what clients have seen, and a
    /// slow or starved object keeps its baselines however often it is written.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn make_room(&mut self) {
        let Self { object, block, tick, .. } = self;
        let is_unsent = block.unsent.intersects(object.id.slot.mask());
        if (is_unsent && object.restamp(*tick, block.needed_from(*tick)))
            || !object.is_crowded()
            || object.newest().tick == *tick
        {
            return;
        }
        object.forget_before(block.needed_from(*tick));
        while object.versions() >= MAX_VERSIONS.max(block.rewind_ticks as usize + 1) {
            object.forget_oldest();
        }
    }

    /// Frees the variable-size values that no needed version holds.
    pub(super) fn trim_heap(&mut self) {
        let Self { object, block, tick, .. } = self;
        let keeps_past = block.is_rewound || object.heap.bytes() <= MAX_SPARE_HEAP_BYTES;
        object.forget_before(if keeps_past { block.needed_from(*tick) } else { block.horizon });
        object.trim_heap(MAX_HEAP_BYTES);
    }
}
