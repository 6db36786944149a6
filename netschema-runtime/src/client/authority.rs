//! The part of a client's API that writes the states of its own objects.

use super::session::Session;
use super::tick::Stage;
use super::{Client, Core};
use crate::protocol::{Protocol, State, StateId, is_owned};
use crate::replicate::owner_write::Write;
use crate::replicate::state::{Replica, Resident};
use crate::value::codec::{LaneReader, QuantizeBuffer, quantize_into};
use crate::value::form::{Group, RowFormat};
use crate::value::heap::Row;
use crate::value::snapshot::Snapshot;
use crate::world::store::WriteEpoch;
use crate::{Error, NetId};

/// Owner authority.
impl<P: Protocol> Client<P> {
    /// Writes a state with `authority = owner`, which an object of this client's already has.
    ///
    /// The client reads the value at once, and goes on reading it unless it is
    /// [corrected](crate::ClientEvent::Corrected). Only what differs is sent, so a game may set it in every frame.
    ///
    /// The fields that this client is not sent keep the value that the server has. Changing one that no owner is ever sent
    /// is an error, unless that goes for the whole state. The write then has the fields that this client has changed.
    pub fn set<S: State<P>>(&mut self, id: NetId, state: &S) -> Result<(), Error> {
        let reread = |buffer: &mut QuantizeBuffer, form: &RowFormat, row: Row<'_>| {
            quantize_into(buffer, &S::dequantize(&mut LaneReader::new(row, form)), form).is_ok()
        };
        self.core.set(id, S::ID, |buffer, form| Ok(quantize_into(buffer, state, form)?), reread)
    }

    /// Whether [`set`](Self::set) may write the state `S` of an object.
    pub fn can_set<S: State<P>>(&self, id: NetId) -> bool {
        self.core.session().is_some_and(|session| {
            session.membership.is_some_and(|membership| !membership.rules.inputs_only)
                && session.write_epoch(&self.core.replica, id, S::ID).is_some()
        })
    }

    /// What this client has written to an object's state, if that stands.
    #[inline]
    pub(super) fn written<S: State<P>>(&self, id: NetId) -> Option<Row<'_>> {
        if const { !is_owned::<S>() } {
            return None;
        }
        let session = self.core.session()?;
        Some(session.writes.get(id, S::ID, session.write_epoch(&self.core.replica, id, S::ID)?)?.value.row())
    }

    /// An object's state as the game reads it: this client's own write, or else what the server sent.
    #[inline]
    pub(super) fn read<'a, S: State<P>>(&'a self, resident: &'a Resident) -> Option<LaneReader<'a>> {
        let tables = &self.core.replica.tables;
        match self.written::<S>(resident.object.id) {
            Some(row) => Some(LaneReader::new(row, &tables.state(S::ID).form)),
            None => resident.object.newest().read(S::ID, tables),
        }
    }

    /// The objects where the game reads something new in `S`: those that the server changed and this client does not
    /// write, and those whose writes were set aside in whole or in part.
    #[inline]
    pub(super) fn changed_as_read<S: State<P>>(&self) -> impl Iterator<Item = &Resident> {
        let reverted = self.core.session().filter(|_| const { is_owned::<S>() }).map(|session| &session.reverted);
        let others = self
            .core
            .replica
            .changed(S::ID)
            .filter(move |resident| reverted.is_none_or(|set| !set.contains(&(resident.object.id, S::ID))));
        let reverted = reverted.into_iter().flatten().filter(|(_, state)| *state == S::ID);
        others
            .filter(|resident| self.written::<S>(resident.object.id).is_none())
            .chain(reverted.filter_map(|&(id, _)| self.core.replica.in_view(id)))
    }
}

impl Session {
    /// The write epoch of a state that this client may write.
    pub(super) fn write_epoch(&self, replica: &Replica, id: NetId, state: StateId) -> Option<WriteEpoch> {
        replica.in_view(id)?.object.newest().write_epoch_for(state, self.membership?.id)
    }

    /// Forgets the writes that are void.
    pub(super) fn sweep_writes(&mut self, replica: &Replica) {
        let Some(membership) = self.membership else { return };
        self.writes.remove_void(|id, state| replica.in_view(id)?.object.newest().write_epoch_for(state, membership.id));
    }
}

impl Core {
    /// `fill` quantizes the new value. `reread` quantizes what the game reads of a row, and says whether it could.
    fn set(
        &mut self,
        id: NetId,
        state: StateId,
        fill: impl FnOnce(&mut QuantizeBuffer, &RowFormat) -> Result<(), Error>,
        reread: impl FnOnce(&mut QuantizeBuffer, &RowFormat, Row<'_>) -> bool,
    ) -> Result<(), Error> {
        let (tables, buffer) = (&self.replica.tables, &mut self.buffer);
        let table = tables.state(state);
        if !table.is_owned {
            return Err(Error::ServerAuthority { state: table.name });
        }
        let Stage::Open(session) = &mut self.stage else { return Err(Error::NotConnected) };
        let Resident { object, view, .. } = self.replica.in_view(id).ok_or(Error::NoSuchObject(id))?;
        let newest = object.newest();
        let membership = session.membership.ok_or(Error::NotConnected)?;
        if membership.rules.inputs_only {
            return Err(Error::InputsOnly);
        }
        if membership.id != newest.header.owner {
            return Err(Error::NotOwner(id));
        }
        let found = newest.row_of(state).zip(session.write_epoch(&self.replica, id, state));
        let (sent, write_epoch) = found.ok_or(Error::NoSuchState { id, state: table.name })?;
        let written = session.writes.get(id, state, write_epoch);
        let old = written.map_or(sent, |written| written.value.row());

        fill(buffer, &table.form)?;
        let mut given = Snapshot::of_buffer(buffer, old, &table.form);
        // A field that is read and written back may have other words, as the default of a `serde` field does. That is no
        // change, which matters for the fields that are not always the owner's to write.
        let is_guarded = |group: &Group| !table.is_open_to_owner(group) || table.switchable.contains(&group.field);
        let differs = |group: &Group| is_guarded(group) && !old.agrees_with(&given.row(), group);
        if table.form.groups.iter().any(differs) && reread(buffer, &table.form, old) {
            let as_read = Snapshot::of_buffer(buffer, old, &table.form);
            let is_untouched = |group: &Group| is_guarded(group) && as_read.row().agrees_with(&given.row(), group);
            given = Snapshot::merged(given.row(), old, &table.form, is_untouched);
        }
        let may_write = |field| table.is_write_only || newest.shows(state, field, view.roles, tables);
        let (mut edited, mut has_changes) = (written.map(|written| written.edited.clone()).unwrap_or_default(), false);
        for group @ &Group { field, .. } in
            table.form.groups.iter().filter(|group| !old.agrees_with(&given.row(), group))
        {
            let name = || tables.protocol.states[usize::from(state.0)].field_name(field.into());
            if !table.is_open_to_owner(group) {
                return Err(Error::HiddenFromOwner { state: table.name, field: name() });
            }
            if !may_write(field) {
                continue;
            }
            // Only the server knows the value of a field that is not sent.
            if table.once.contains(&field) && !table.is_write_only {
                return Err(Error::Once { state: table.name, field: name() });
            }
            if table.switchable.contains(&field) && !edited.contains(&field) {
                edited.push(field);
            }
            has_changes = true;
        }
        if has_changes {
            let value = Snapshot::merged(given.row(), old, &table.form, |group| !may_write(group.field));
            let covered = edited.iter().copied().filter(|&field| may_write(field)).collect();
            self.replica.keep_own_write(id, state, value.row());
            session.writes.set(id, state, write_epoch, Write { value, edited, covered });
        }
        Ok(())
    }
}
