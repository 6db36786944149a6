//! A client's writes to the states that it owns: checking them, and reconciling them with what the server sends.

use rustc_hash::FxHashSet;

use super::membership::Membership;
use crate::client::event::{Event, Events};
use crate::client::notify::raise_notifications;
use crate::protocol::tables::StateTable;
use crate::replicate::owner_write::{Write, WriteSender};
use crate::replicate::state::{Replica, ReplicaObject, Revision};
use crate::value::codec::QuantizeBuffer;
use crate::value::codec::kinds::Kinds;
use crate::value::format::{Group, RowFormat};
use crate::value::heap::Row;
use crate::value::snapshot::Snapshot;
use crate::world::store::WriteEpoch;
use crate::{ClientId, Error, NetId, StateId, ViewTime};

/// The values that the game has written, which it reads in place of the server's until they are overruled.
#[derive(Debug, Default)]
pub(crate) struct OwnerWrites {
    sender: WriteSender,
    /// The states whose writes were wholly or partly replaced by the server's values in the last `receive`.
    reverted: FxHashSet<(NetId, StateId)>,
    /// The objects that the game has teleported since the last `send`.
    teleported: FxHashSet<NetId>,
    buffer: QuantizeBuffer,
}

impl OwnerWrites {
    pub(super) fn sender(&self) -> &WriteSender {
        &self.sender
    }

    pub(crate) fn sender_mut(&mut self) -> &mut WriteSender {
        &mut self.sender
    }

    /// The last value written to a state in `write_epoch`.
    pub(crate) fn get(&self, id: NetId, state: StateId, write_epoch: WriteEpoch) -> Option<Row<'_>> {
        Some(self.sender.get(id, state, write_epoch)?.value.row())
    }

    pub(crate) fn reverted(&self) -> &FxHashSet<(NetId, StateId)> {
        &self.reverted
    }

    pub(crate) fn begin_receive(&mut self) {
        self.reverted.clear();
    }

    /// Writes a state that has `authority = owner`.
    ///
    /// `quantize` fills a buffer with the new value, given the row that it replaces. `requantize` fills it with what the game would read from a row,
    /// and says whether it could.
    pub(crate) fn set(
        &mut self,
        (id, state): (NetId, StateId),
        membership: Option<Membership>,
        server_time: f64,
        replica: &mut Replica,
        quantize: impl FnOnce(&mut QuantizeBuffer, &RowFormat, Row<'_>, &dyn Kinds) -> Result<(), Error>,
        requantize: impl FnOnce(&mut QuantizeBuffer, &RowFormat, Row<'_>) -> bool,
    ) -> Result<(), Error> {
        let (tables, buffer) = (&replica.tables, &mut self.buffer);
        let table = tables.state(state);
        let ReplicaObject { object, view, .. } = replica.in_view(id).ok_or(Error::NoSuchObject(id))?;
        let newest = object.newest();
        let membership = membership.ok_or(Error::NotConnected)?;
        membership.check_owner(id, &newest)?;
        let found = newest.row_of(state).zip(newest.write_epoch_for(state, membership.id));
        let (received, write_epoch) = found.ok_or(Error::NoSuchState { id, state: table.name })?;
        let previous = self.sender.get(id, state, write_epoch);
        let old = previous.map_or(received, |previous| previous.value.row());

        quantize(buffer, &table.format, old, replica)?;
        let mut new = Snapshot::of_buffer(buffer, old, &table.format);
        // Reading a field and writing it back can change its quantized form, as with the default of a `serde` field.
        // That must not count as an edit of a field that the owner may not always write.
        let is_guarded = |group: &Group| !table.is_open_to_owner(group) || table.switchable.contains(&group.field);
        let differs = |group: &Group| is_guarded(group) && !old.agrees_with(&new.row(), group);
        if table.format.groups.iter().any(differs) && requantize(buffer, &table.format, old) {
            let as_read = Snapshot::of_buffer(buffer, old, &table.format);
            let is_untouched = |group: &Group| is_guarded(group) && as_read.row().agrees_with(&new.row(), group);
            new = Snapshot::merged(new.row(), old, &table.format, is_untouched);
        }

        let may_write = |field| table.is_write_only || newest.shows(state, field, view.roles, tables);
        let mut edited = previous.map(|previous| previous.edited.clone()).unwrap_or_default();
        let mut has_changes = false;
        for group in table.format.groups.iter().filter(|group| !old.agrees_with(&new.row(), group)) {
            let field = group.field;
            let name = || tables.protocol.states[usize::from(state.0)].field_name(field.into());
            if !table.is_open_to_owner(group) {
                return Err(Error::HiddenFromOwner { state: table.name, field: name() });
            }
            if !may_write(field) {
                continue;
            }
            // If the state is not sent to its owner, only the server can tell whether a `once` field changes.
            if table.once.contains(&field) && !table.is_write_only {
                return Err(Error::Once { state: table.name, field: name() });
            }
            if table.switchable.contains(&field) && !edited.contains(&field) {
                edited.push(field);
            }
            has_changes = true;
        }
        if has_changes {
            let value = Snapshot::merged(new.row(), old, &table.format, |group| !may_write(group.field));
            let covered = edited.iter().copied().filter(|&field| may_write(field)).collect();
            replica.keep_own_write(id, state, value.row());
            self.sender.set(id, state, write_epoch, Write { value, edited, covered });
            self.sender.set_time(id, ViewTime::at(server_time));
        }
        Ok(())
    }

    pub(crate) fn teleport(&mut self, id: NetId) {
        self.teleported.insert(id);
    }

    /// Marks this frame's writes to the objects that the game has teleported. It waits until the frame's end, because an
    /// ECS hands over a frame's writes after the game's own calls.
    pub(super) fn mark_teleports(&mut self) {
        self.teleported.drain().for_each(|id| self.sender.teleport(id));
    }

    /// Reconciles the writes of the client `me` with an update of an object, and raises the update's `Corrected` and
    /// `Notify` events. The two go together, because a notification's old value is the write that was overruled.
    pub(super) fn on_revision(&mut self, revision: &Revision, me: ClientId, replica: &Replica, events: &mut Events) {
        let (&Revision { id, ticks, views }, tables) = (revision, &*replica.tables);
        self.sender.check_later(id);
        let Some(copy) = replica.in_view(id) else { return };
        let [Some(old), Some(new)] = ticks.map(|tick| copy.object.as_of(tick)) else { return };
        for state in new.shape.members.iter().map(|member| member.state) {
            let Some((mut before, after)) = old.row_of(state).zip(new.row_of(state)) else { continue };
            if let Some(write_epoch) = old.write_epoch_for(state, me) {
                match new.write_epoch_for(state, me) {
                    Some(same) if same == write_epoch => {
                        let was_sent = |field| old.shows(state, field, views[0].roles, tables);
                        let is_sent = |field| new.shows(state, field, views[1].roles, tables);
                        self.merge_switchable((id, state, write_epoch), after, tables.state(state), was_sent, is_sent);
                        continue;
                    }
                    Some(next) => events.push(Event::Corrected { id, state, cause: next.cause(), tick: new.tick }),
                    // The object has a new owner, which has an event of its own.
                    None => {}
                }
                if let Some(write) = self.sender.get(id, state, write_epoch) {
                    before = write.value.row();
                    self.reverted.insert((id, state));
                }
            }
            raise_notifications(revision, state, [old, new], [before, after], tables, events);
        }
    }

    /// Copies switchable fields from the server's row into a write that is still valid: the fields that have started or
    /// stopped being sent, and the fields that the game has not edited.
    fn merge_switchable(
        &mut self,
        (id, state, write_epoch): (NetId, StateId, WriteEpoch),
        received: Row<'_>,
        table: &StateTable,
        was_sent: impl Fn(u16) -> bool,
        is_sent: impl Fn(u16) -> bool,
    ) {
        let Some(Write { value, edited, .. }) = self.sender.get(id, state, write_epoch) else { return };
        let is_copied = |group @ &Group { field, .. }: &Group| {
            let is_stale = || !edited.contains(&field) && !value.row().agrees_with(&received, group);
            table.switchable.contains(&field) && (was_sent(field) != is_sent(field) || is_stale())
        };
        if table.format.groups.iter().any(is_copied) {
            let value = Snapshot::merged(value.row(), received, &table.format, is_copied);
            let covered = edited.iter().copied().filter(|&field| is_sent(field)).collect();
            self.sender.set(id, state, write_epoch, Write { value, edited: edited.clone(), covered });
            self.reverted.insert((id, state));
        }
    }
}
