//! What an update means to the game beyond its new values: `notify` events, and corrections of its writes.

use super::event::Event;
use super::session::Session;
use crate::base::queue::EventQueue;
use crate::protocol::notify::FieldChange;
use crate::protocol::tables::StateTable;
use crate::replicate::owner_write::Write;
use crate::replicate::state::{Replica, Revision};
use crate::value::form::Group;
use crate::value::heap::Row;
use crate::value::snapshot::Snapshot;
use crate::value::view::View;
use crate::world::store::{Version, WriteEpoch};
use crate::{NetId, StateId};

impl Session {
    /// Raises the events for the updates of a packet, once all of those are applied.
    #[inline]
    pub(super) fn report_revisions(&mut self, replica: &mut Replica, events: &mut EventQueue<Event>) {
        for revision in &replica.revisions {
            self.report_revision(revision, replica, events);
        }
        replica.revisions.clear();
    }

    fn report_revision(&mut self, revision: &Revision, replica: &Replica, events: &mut EventQueue<Event>) {
        let (&Revision { id, ticks, views }, tables) = (revision, &*replica.tables);
        let Some((resident, membership)) = replica.in_view(id).zip(self.membership) else { return };
        let [Some(old), Some(new)] = ticks.map(|tick| resident.object.as_of(tick)) else { return };
        for state in new.shape.members.iter().map(|member| member.state) {
            let Some((mut before, after)) = old.row_of(state).zip(new.row_of(state)) else { continue };
            if let Some(write_epoch) = old.write_epoch_for(state, membership.id) {
                match new.write_epoch_for(state, membership.id) {
                    Some(same) if same == write_epoch => {
                        let was_sent = |field| old.shows(state, field, views[0].roles, tables);
                        let is_sent = |field| new.shows(state, field, views[1].roles, tables);
                        if self.follow_switchable(
                            (id, state, write_epoch),
                            after,
                            tables.state(state),
                            was_sent,
                            is_sent,
                        ) {
                            self.reverted.insert((id, state));
                        }
                        continue;
                    }
                    Some(next) => events.push(Event::Corrected { id, state, cause: next.cause(), tick: new.tick }),
                    None => {}
                }
                if let Some(written) = self.writes.get(id, state, write_epoch) {
                    before = written.value.row();
                    self.reverted.insert((id, state));
                }
            }
            // Only two versions that both carry a field can tell that it changed.
            let carries = |version: &Version<'_>, view: View, field| {
                version.shows(state, field, view.roles, tables) && view.includes(tables.reach(state, field))
            };
            let is_carried = |field| carries(&old, views[0], field) && carries(&new, views[1], field);
            for change in FieldChange::between(state, [before, after], tables, is_carried) {
                let bytes = change.bytes(tables);
                events.push_sized(Event::Notify { id, change, tick: new.tick }, bytes);
            }
        }
    }

    /// Brings a write that still stands up to date with the server's row, in the fields that have started or stopped being
    /// sent and in the switchable ones that the game has not edited. Says whether any of them was affected.
    fn follow_switchable(
        &mut self,
        (id, state, write_epoch): (NetId, StateId, WriteEpoch),
        sent: Row<'_>,
        table: &StateTable,
        was_sent: impl Fn(u16) -> bool,
        is_sent: impl Fn(u16) -> bool,
    ) -> bool {
        let Some(Write { value, edited, .. }) = self.writes.get(id, state, write_epoch) else { return false };
        let follows = |group @ &Group { field, .. }: &Group| {
            let is_stale = || !edited.contains(&field) && !value.row().agrees_with(&sent, group);
            table.switchable.contains(&field) && (was_sent(field) != is_sent(field) || is_stale())
        };
        if !table.form.groups.iter().any(follows) {
            return false;
        }
        let value = Snapshot::merged(value.row(), sent, &table.form, follows);
        let covered = edited.iter().copied().filter(|&field| is_sent(field)).collect();
        self.writes.set(id, state, write_epoch, Write { value, edited: edited.clone(), covered });
        true
    }
}
