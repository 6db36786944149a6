//! Owners' writes: checked, stored, or overruled.

use rustc_hash::FxHashMap;

use super::event::Event;
use super::validate::{Validator, WriteRefusal, WriteVerdict};
use super::{Core, Server};
use crate::base::bits::{BitReader, Malformed};
use crate::net::connection::SendTick;
use crate::protocol::notify::FieldChange;
use crate::protocol::{Protocol, State, StateId};
use crate::replicate::owner_write::{FieldSet, ReceivedWrite, WriteReceiver};
use crate::value::form::Group;
use crate::value::snapshot::Snapshot;
use crate::value::view::Roles;
use crate::world::store::WriteEpoch;
use crate::{ClientId, Correction, Error, NetId, Tick};

/// What the server keeps for states with `authority = owner`.
#[derive(Default)]
pub(super) struct Owners {
    pub inflow: WriteReceiver,
    pub validators: FxHashMap<StateId, Validator>,
    /// The tick in which each state was last changed by an owner.
    last_written: FxHashMap<(NetId, StateId), Tick>,
    /// The switchable fields that the last write to each state covered, if any, and that write's write epoch.
    covered: FxHashMap<(NetId, StateId), (WriteEpoch, FieldSet)>,
    /// The states that owners changed in this tick.
    written: Vec<(NetId, StateId)>,
    /// The objects whose owners were corrected in this tick.
    pub corrected: Vec<NetId>,
}

/// Owner authority.
impl<P: Protocol> Server<P> {
    /// The objects whose state `S` was changed by its owner since the last [`send`](Self::send), with its value.
    pub fn written<S: State<P>>(&self) -> impl Iterator<Item = (NetId, S)> {
        self.writes().filter(|&(_, state)| state == S::ID).filter_map(|(id, _)| Some((id, self.get(id)?)))
    }

    /// Every state that its owner changed since the last [`send`](Self::send), once each.
    pub fn writes(&self) -> impl Iterator<Item = (NetId, StateId)> {
        self.core.owners.written.iter().copied().filter(|&(id, _)| self.contains(id))
    }

    /// Like [`set`](Self::set), but overrules the owner even if the server has this value already. That matters when
    /// the owner may have written another, which has yet to arrive.
    pub fn correct<S: State<P>>(&mut self, id: NetId, state: &S) -> Result<(), Error> {
        self.set(id, state)?;
        self.core.overrule(id, S::ID, Correction::Overwritten);
        Ok(())
    }
}

impl Core {
    /// Takes a client's record of writes from a packet of round `stamp`.
    pub(super) fn on_write(
        &mut self,
        client: ClientId,
        stamp: SendTick,
        input: &mut BitReader<'_>,
    ) -> Result<(), Malformed> {
        for proposal in self.owners.inflow.read(input, client, stamp, &self.store)? {
            let view = self.roster.get(client).and_then(|remote| remote.state.view_of(proposal.id.slot));
            let roles = view.map_or(Roles::OWNER, |view| view.roles);
            match &mut self.front {
                Some(front) => front.relay_write(&proposal, roles, &self.store.tables),
                None => self.apply_write(proposal, roles),
            }
        }
        Ok(())
    }

    /// Takes a record from a reliable message that a packet of `round` has completed.
    pub(super) fn on_write_message(
        &mut self,
        client: ClientId,
        round: SendTick,
        bytes: &[u8],
    ) -> Result<(), Malformed> {
        let mut input = BitReader::new(bytes);
        match SendTick(input.get(64)?) {
            stamp if stamp > round => Err(Malformed("a write from the future")),
            stamp => self.on_write(client, stamp, &mut input),
        }
    }

    /// Checks a write and stores it, however it got here. One that is void, or changes nothing, is ignored.
    ///
    /// `roles` are the writer's. The fields that it is not sent keep their values.
    pub(super) fn apply_write(&mut self, mut proposal: ReceivedWrite, roles: Roles) {
        let ReceivedWrite { client, id, state, write_epoch, .. } = proposal;
        let Ok(newest) = self.store.get(id).map(|object| object.newest()) else { return };
        let Some(old) =
            newest.written_row(state).filter(|_| newest.write_epoch_for(state, client) == Some(write_epoch))
        else {
            return;
        };
        let table = self.store.tables.state(state);
        if !table.switchable.is_empty() {
            self.owners.covered.insert((id, state), (write_epoch, proposal.covered.clone()));
        }
        let may_write = |field| table.is_write_only || newest.shows(state, field, roles, &self.store.tables);
        let is_left_alone = |group @ &Group { field, .. }: &Group| match table.switchable.contains(&field) {
            true => !proposal.covered.contains(&field) || !may_write(field),
            false => !table.is_open_to_owner(group),
        };
        if table.form.groups.iter().any(is_left_alone) {
            proposal.value = Snapshot::merged(proposal.value.row(), old, &table.form, is_left_alone);
        }
        // The owner has changed a field that was hidden from it meanwhile. It is told so whatever the hidden value is, or it
        // could find that value by trying.
        let is_cut = proposal.covered.iter().any(|&field| !may_write(field));
        let has_changes = table.form.groups.iter().any(|group| !old.agrees_with(&proposal.value.row(), group));
        let old = (has_changes && !table.notify.is_empty()).then(|| Snapshot::of(old, &table.form));
        let verdict = if has_changes { self.judge(&proposal) } else { Ok(None) };
        let correction = match verdict {
            Ok(correction) => correction.or(is_cut.then_some(Correction::Amended)),
            Err(reason) => {
                self.overrule(id, state, Correction::Refused);
                return self.events.push(Event::WriteRefused { id, client, state, reason });
            }
        };
        let has_changes = has_changes && self.store.differs(id, state, &self.buffer, |_| true);
        if has_changes {
            if let Some(unrounded) = self.modified.get_mut(id, state) {
                let is_changed = |field| self.store.differs(id, state, &self.buffer, |group| group.field == field);
                unrounded.forget(&self.store.tables.state(state).form, is_changed);
            }
            self.store.write(id, state, &self.buffer);
        }
        if let Some(correction) = correction {
            self.overrule(id, state, correction);
        }
        if !has_changes {
            return;
        }
        if self.owners.last_written.insert((id, state), self.store.tick()) != Some(self.store.tick()) {
            self.owners.written.push((id, state));
        }
        let Some((old, new)) = old.as_ref().zip(self.store.previous(id, state).ok()) else { return };
        for change in FieldChange::between(state, [old.row(), new], &self.store.tables, |_| true) {
            let bytes = change.bytes(&self.store.tables);
            self.events.push_sized(Event::Notify { id, client, change }, bytes);
        }
    }

    /// Leaves the value to store in the draft, and says whether that corrects the owner.
    fn judge(&mut self, proposal: &ReceivedWrite) -> Result<Option<Correction>, WriteRefusal> {
        let &ReceivedWrite { id, state, write_epoch, ref value, .. } = proposal;
        let Self { store, buffer, owners, .. } = self;
        buffer.load(value.row(), &store.tables.state(state).form);
        store.check_once(id, state, buffer).map_err(WriteRefusal::Invalid)?;
        let Some(validator) = owners.validators.get_mut(&state) else { return Ok(None) };
        let since =
            owners.last_written.get(&(id, state)).map_or(write_epoch.tick(), |&tick| tick.max(write_epoch.tick()));
        match validator(proposal, since, store, buffer).map_err(WriteRefusal::Invalid)? {
            WriteVerdict::Accept => Ok(None),
            WriteVerdict::Refuse => Err(WriteRefusal::Validator),
            WriteVerdict::Amend(()) => {
                store.check_once(id, state, buffer).map(|()| Some(Correction::Amended)).map_err(WriteRefusal::Invalid)
            }
        }
    }

    /// Stores the game's own write, in the draft, of a state with `authority = owner`.
    pub(super) fn overwrite(&mut self, id: NetId, state: StateId) {
        let (Self { store, owners, roster, .. }, Ok(object)) = (&*self, self.store.get(id)) else { return };
        let newest = object.newest();
        let view = roster.get(newest.header.owner).and_then(|remote| remote.state.view_of(id.slot));
        let roles = view.map_or(Roles::OWNER, |view| view.roles).union(Roles::OWNER).without(Roles::OTHERS);
        let covered = owners.covered.get(&(id, state));
        let covered =
            covered.filter(|(write_epoch, _)| newest.write_epoch_for(state, newest.header.owner) == Some(*write_epoch));
        // A change of a hidden field must neither void the owner's writes nor tell it anything. But an owner that is still
        // writing the field may never learn that it was hidden, and would keep its own value.
        let concerns_owner = store.differs(id, state, &self.buffer, |&Group { field, .. }| {
            store.tables.state(state).is_write_only
                || newest.shows(state, field, roles, &store.tables)
                || covered.is_some_and(|(_, fields)| fields.contains(&field))
        });
        self.store.write(id, state, &self.buffer);
        if concerns_owner {
            self.overrule(id, state, Correction::Overwritten);
        }
    }

    fn overrule(&mut self, id: NetId, state: StateId, cause: Correction) {
        if self.store.overrule(id, state, cause) {
            self.owners.corrected.push(id);
        }
    }

    /// Follows this tick's changes of owner and deaths, and hurries its corrections along.
    pub(super) fn settle_writes(&mut self) {
        let Self { store, owners, roster, .. } = self;
        if store.tables.owned.is_empty() {
            return;
        }
        owners.written.clear();
        owners.inflow.finish_tick();
        let handovers = std::mem::take(&mut store.handovers);
        let owner_of = |id| Some(store.get(id).ok()?.newest().header.owner);
        for id in handovers.iter().copied().chain(store.dead()) {
            for &state in &store.tables.owned {
                owners.last_written.remove(&(id, state));
                owners.covered.remove(&(id, state));
            }
            match owner_of(id).and_then(|client| roster.get(client)) {
                Some(remote) => owners.inflow.set_owner(id, remote.id, remote.connection.peer_send_tick()),
                None => owners.inflow.forget(id),
            }
        }
        // Until an owner hears of a correction its writes are void, so that does not wait for the object's `rate`.
        for id in owners.corrected.drain(..) {
            if let Some(remote) = owner_of(id).and_then(|client| roster.get_mut(client).ok()) {
                remote.state.require(id.slot, store);
            }
        }
    }
}
