//! Raises the events of `notify` fields.

use super::event::{Event, Events};
use crate::StateId;
use crate::protocol::notify::FieldChange;
use crate::protocol::tables::Tables;
use crate::replicate::state::Revision;
use crate::value::heap::Row;
use crate::value::view::View;
use crate::world::store::Version;

/// Raises an event for each `notify` field of a state that differs between two `rows`. Those are what the game read of the
/// state before and after a revision, whose versions are `old` and `new`.
pub(super) fn raise_notifications(
    &Revision { id, views, .. }: &Revision,
    state: StateId,
    [old, new]: [Version<'_>; 2],
    rows: [Row<'_>; 2],
    tables: &Tables,
    events: &mut Events,
) {
    // A field that starts or stops being sent only seems to change, so both versions must carry it.
    let carries = |version: &Version<'_>, view: View, field| {
        version.shows(state, field, view.roles, tables) && view.includes(tables.reach(state, field))
    };
    let is_carried = |field| carries(&old, views[0], field) && carries(&new, views[1], field);
    for change in FieldChange::between(state, rows, tables, is_carried) {
        let bytes = change.bytes(tables);
        events.push_sized(Event::Notify { id, change, tick: new.tick }, bytes);
    }
}
