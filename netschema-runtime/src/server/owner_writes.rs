//! Writes to states with `authority = owner`: the server checks them, stores them, and corrects the owner when needed.
//!
//! A correction starts a new write epoch. An owner's write names the epoch that it was made in, so the writes that were
//! in flight at the time of a correction are void.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::core::Core;
use super::event::Event;
use super::validate::{Validator, WriteRefusal, WriteVerdict};
use super::write_delay::WriteDelay;
use crate::base::bits::{BitReader, Malformed};
use crate::net::connection::SendTick;
use crate::protocol::StateId;
use crate::protocol::notify::FieldChange;
use crate::replicate::owner_write::{FieldSet, ReceivedWrite, WriteReceiver};
use crate::value::format::Group;
use crate::value::snapshot::Snapshot;
use crate::value::view::Roles;
use crate::world::store::{Store, WriteEpoch};
use crate::{ClientId, Correction, Error, NetId, Tick};

/// No tick walks the maps here. They are touched only for an object that is written, changes hands or is destroyed.
#[derive(Default)]
pub(crate) struct OwnerWrites {
    receiver: WriteReceiver,
    validators: FxHashMap<StateId, Validator>,
    /// The tick in which each state was last changed by its owner.
    last_written: FxHashMap<(NetId, StateId), Tick>,
    /// The switchable fields that the last write to each state covered, with that write's epoch.
    covered: FxHashMap<(NetId, StateId), (WriteEpoch, FieldSet)>,
    delays: FxHashMap<NetId, WriteDelay>,
    /// The states that owners changed in this tick, once each.
    written: Vec<(NetId, StateId)>,
    /// The objects whose owners were corrected in this tick.
    corrected: Vec<NetId>,
}

impl OwnerWrites {
    pub(super) fn set_validator(&mut self, state: StateId, validator: Validator) {
        self.validators.insert(state, validator);
    }

    pub(super) fn written(&self) -> &[(NetId, StateId)] {
        &self.written
    }

    /// Whether a client's writes have taken their share of this tick.
    pub(super) fn is_over_quota(&self, client: ClientId) -> bool {
        self.receiver.is_over_quota(client)
    }

    /// Whether all that a client wrote to an object up to its send tick `stamp` has arrived, or is void.
    pub(super) fn has_received(&self, client: ClientId, id: NetId, stamp: Tick) -> bool {
        self.receiver.has_reached(client, id, SendTick(stamp.0))
    }

    /// Reads and applies a client's writes to one object, which it sent in the send tick `stamp`.
    pub(super) fn read(
        &mut self,
        core: &mut Core,
        client: ClientId,
        stamp: SendTick,
        input: &mut BitReader<'_>,
    ) -> Result<(), Malformed> {
        for write in self.receiver.read(input, client, stamp, &core.store)? {
            let roles = roles_of(core, client, write.id);
            if !core.role.intercept_write(&write, roles, &core.store.tables) {
                self.apply(core, write, roles);
            }
        }
        Ok(())
    }

    /// Reads writes that were too large for a packet. Their message was completed by a packet of the send tick
    /// `newest`.
    pub(super) fn read_message(
        &mut self,
        core: &mut Core,
        client: ClientId,
        newest: SendTick,
        bytes: &[u8],
    ) -> Result<(), Malformed> {
        let mut input = BitReader::new(bytes);
        match SendTick(input.get(64)?) {
            stamp if stamp > newest => Err(Malformed("a write from the future")),
            stamp => self.read(core, client, stamp, &mut input),
        }
    }

    /// Applies the core's buffer as a write by `client`, and says whether the server then has that value.
    pub(super) fn write_for(
        &mut self,
        core: &mut Core,
        client: ClientId,
        id: NetId,
        state: StateId,
    ) -> Result<bool, Error> {
        let (table, newest) = (core.store.tables.state(state), core.store.get(id)?.newest());
        if !table.is_owned {
            return Err(Error::ServerAuthority { state: table.name });
        }
        if core.config.inputs_only {
            return Err(Error::InputsOnly);
        }
        if newest.header.owner.some() != Some(client) {
            return Err(Error::NotOwner(id));
        }
        let found = newest.written_row(state).zip(newest.write_epoch_for(state, client));
        let (old, write_epoch) = found.ok_or(Error::NoSuchState { id, state: table.name })?;
        if !core.store.differs(id, state, &core.buffer, |_| true) {
            return Ok(true);
        }
        let is_changed = |&field: &u16| core.store.differs(id, state, &core.buffer, |group| group.field == field);
        let covered = table.switchable.iter().copied().filter(is_changed).collect();
        let [value, wanted] = [(); 2].map(|()| Snapshot::of_buffer(&core.buffer, old, &table.format));
        let (roles, corrections) = (roles_of(core, client, id), self.corrected.len());
        let made_at = core.store.tick().into();
        let write = ReceivedWrite { client, id, state, write_epoch, value, covered, made_at, is_teleport: false };
        self.apply(core, write, roles);
        if self.corrected.len() == corrections {
            self.correct(&mut core.store, id, state, Correction::Overwritten);
        }
        core.buffer.load(wanted.row(), &core.store.tables.state(state).format);
        Ok(!core.store.differs(id, state, &core.buffer, |_| true))
    }

    /// Checks a write and stores it. A write that is void, or that changes nothing, is ignored.
    ///
    /// `roles` are the writer's. The fields that the writer is not sent keep their values.
    pub(super) fn apply(&mut self, core: &mut Core, mut write: ReceivedWrite, roles: Roles) {
        let ReceivedWrite { client, id, state, write_epoch, .. } = write;
        let Ok(newest) = core.store.get(id).map(|object| object.newest()) else { return };
        let is_current = newest.write_epoch_for(state, client) == Some(write_epoch);
        let Some(old) = newest.written_row(state).filter(|_| is_current) else { return };
        let table = core.store.tables.state(state);
        if !table.switchable.is_empty() {
            self.covered.insert((id, state), (write_epoch, write.covered.clone()));
        }
        let may_write = |field| table.is_write_only || newest.shows(state, field, roles, &core.store.tables);
        let is_left_alone = |group @ &Group { field, .. }: &Group| match table.switchable.contains(&field) {
            true => !write.covered.contains(&field) || !may_write(field),
            false => !table.is_open_to_owner(group),
        };
        if table.format.groups.iter().any(is_left_alone) {
            write.value = Snapshot::merged(write.value.row(), old, &table.format, is_left_alone);
        }
        // The owner may have changed a field that has since been hidden from it. It is then corrected whether or not
        // its value matches the hidden one, or it could find the hidden value by guessing.
        let covers_hidden_field = write.covered.iter().any(|&field| !may_write(field));
        let has_changes = table.format.groups.iter().any(|group| !old.agrees_with(&write.value.row(), group));
        let old = (has_changes && !table.notify.is_empty()).then(|| Snapshot::of(old, &table.format));

        let verdict = if has_changes { self.validate(core, &write) } else { Ok(None) };
        let correction = match verdict {
            Ok(correction) => correction.or(covers_hidden_field.then_some(Correction::Amended)),
            Err(reason) => {
                #[cfg(feature = "metrics")]
                core.metrics.iter().for_each(|metrics| metrics.on_write_refused());
                self.correct(&mut core.store, id, state, Correction::Refused);
                return core.events.push(Event::WriteRefused { id, client, state, reason });
            }
        };
        // The validator may have amended the write back to the stored value.
        if has_changes && core.store.differs(id, state, &core.buffer, |_| true) {
            self.store_accepted(core, &write, old);
        }
        if let Some(correction) = correction {
            self.correct(&mut core.store, id, state, correction);
        }
    }

    /// Leaves the value to store in the core's buffer, and returns the correction that the owner needs, if any.
    fn validate(&mut self, core: &mut Core, write: &ReceivedWrite) -> Result<Option<Correction>, WriteRefusal> {
        let &ReceivedWrite { client, id, state, write_epoch, ref value, .. } = write;
        if core.clients.is_read_only(client) {
            return Err(WriteRefusal::ReadOnly);
        }
        let Core { store, buffer, .. } = core;
        buffer.load(value.row(), &store.tables.state(state).format);
        store.check_write(id, state, buffer).map_err(WriteRefusal::Invalid)?;
        let Some(validator) = self.validators.get_mut(&state) else { return Ok(None) };
        let last_written = self.last_written.get(&(id, state)).copied().unwrap_or_default();
        match validator(write, last_written.max(write_epoch.tick()), store, buffer).map_err(WriteRefusal::Invalid)? {
            WriteVerdict::Accept => Ok(None),
            WriteVerdict::Refuse => Err(WriteRefusal::Validator),
            WriteVerdict::Amend(()) => {
                store.check_write(id, state, buffer).map_err(WriteRefusal::Invalid)?;
                Ok(Some(Correction::Amended))
            }
        }
    }

    /// Stores the core's buffer as the result of `write`. `old` is the previous value, if the state has `notify`
    /// fields.
    fn store_accepted(&mut self, core: &mut Core, write: &ReceivedWrite, old: Option<Snapshot>) {
        let &ReceivedWrite { client, id, state, made_at, is_teleport, .. } = write;
        let Core { store, buffer, unrounded, events, config, .. } = core;
        if let Some(unrounded) = unrounded.get_mut(id, state) {
            let is_changed = |field| store.differs(id, state, buffer, |group| group.field == field);
            unrounded.forget(&store.tables.state(state).format, is_changed);
        }
        let (made, now) = (made_at.as_ticks(), store.tick());
        let delay = self.delays.entry(id).or_insert_with(|| WriteDelay::new(made, now));
        store.write_owned(id, state, buffer, Some(delay.schedule(made, now, config.tick_rate)));
        if is_teleport {
            _ = store.teleport(id);
        }
        if self.last_written.insert((id, state), store.tick()) != Some(store.tick()) {
            self.written.push((id, state));
        }
        let Some((old, new)) = old.as_ref().zip(store.previous(id, state).ok()) else { return };
        for change in FieldChange::between(state, [old.row(), new], &store.tables, |_| true) {
            let bytes = change.bytes(&store.tables);
            events.push_sized(Event::Notify { id, client, change }, bytes);
        }
    }

    /// Stores the core's buffer as the game's own write to a state with `authority = owner`.
    pub(super) fn overwrite(&mut self, core: &mut Core, id: NetId, state: StateId) {
        let (store, Ok(object)) = (&core.store, core.store.get(id)) else { return };
        let (newest, owner) = (object.newest(), object.newest().header.owner);
        let roles = roles_of(core, owner, id).union(Roles::OWNER).without(Roles::OTHERS);
        let covered = self.covered.get(&(id, state));
        let covered = covered.filter(|(write_epoch, _)| newest.write_epoch_for(state, owner) == Some(*write_epoch));
        // A change to a hidden field must neither void the owner's writes nor tell the owner anything. The exception is
        // a field that the owner is still writing: it may never learn that the field was hidden, and would keep its
        // value.
        let concerns_owner = store.differs(id, state, &core.buffer, |&Group { field, .. }| {
            store.tables.state(state).is_write_only
                || newest.shows(state, field, roles, &store.tables)
                || covered.is_some_and(|(_, fields)| fields.contains(&field))
        });
        core.store.write_owned(id, state, &core.buffer, None);
        if concerns_owner {
            self.correct(&mut core.store, id, state, Correction::Overwritten);
        }
    }

    /// Starts a new write epoch for a state, so that its owner takes the server's value.
    pub(super) fn correct(&mut self, store: &mut Store, id: NetId, state: StateId, cause: Correction) {
        if store.overrule(id, state, cause) {
            self.on_corrected(id);
        }
    }

    /// Hands a client's objects to its new connection. It does not know which of its last writes arrived, so it is corrected.
    pub(super) fn on_reconnected(&mut self, core: &mut Core, client: ClientId) {
        let tables = Arc::clone(&core.store.tables);
        if tables.owned.is_empty() {
            return;
        }
        for id in core.store.owned_by(client) {
            core.store.handovers.push(id);
            if core.role.is_authoritative() {
                tables.owned.iter().for_each(|&state| self.correct(&mut core.store, id, state, Correction::Reassigned));
            }
        }
    }

    /// Notes that one of an object's states has a new write epoch.
    pub(crate) fn on_corrected(&mut self, id: NetId) {
        self.corrected.push(id);
    }

    /// Follows this tick's changes of owner and despawns, and has its corrections sent at once.
    pub(super) fn finish_tick(&mut self, core: &mut Core) {
        let Core { store, clients, .. } = core;
        if store.tables.owned.is_empty() {
            return;
        }
        self.written.clear();
        self.receiver.finish_tick();
        let handovers = std::mem::take(&mut store.handovers);
        let owner_of = |id| Some(store.get(id).ok()?.newest().header.owner);
        for &id in handovers.iter().chain(store.despawned()) {
            for &state in &store.tables.owned {
                self.last_written.remove(&(id, state));
                self.covered.remove(&(id, state));
            }
            self.delays.remove(&id);
            match owner_of(id).and_then(|owner| clients.get(owner)) {
                Some(owner) => self.receiver.set_owner(id, owner.id, owner.connection.peer_send_tick()),
                None => self.receiver.forget(id),
            }
        }
        // An owner's writes are void until it hears of a correction, so a correction does not wait for the object's
        // `rate`.
        for id in self.corrected.drain(..) {
            if let Some(owner) = owner_of(id).and_then(|owner| clients.get_mut(owner)) {
                owner.state.require(id.slot, store);
            }
        }
    }
}

/// The roles in which an owner is sent its object. An owner that has no view here has just that one role.
fn roles_of(core: &Core, owner: ClientId, id: NetId) -> Roles {
    core.clients.get(owner).and_then(|owner| owner.state.view_of(id.slot)).map_or(Roles::OWNER, |view| view.roles)
}
