//! Changes of `notify` fields, kept quantized until the game polls them.

use crate::protocol::tables::Tables;
use crate::protocol::{Protocol, StateId};
use crate::value::format::Group;
use crate::value::heap::Row;
use crate::value::snapshot::Snapshot;

/// One field's old and new value. It holds its own copies, since the object may change or end before it is polled.
#[derive(Debug)]
pub(crate) struct FieldChange {
    pub state: StateId,
    pub field: u16,
    pub old: Snapshot,
    pub new: Snapshot,
}

impl FieldChange {
    /// The change of each of a state's `notify` fields that is `wanted` and differs between two of its rows.
    pub(crate) fn between<'a>(
        state: StateId,
        [old, new]: [Row<'a>; 2],
        tables: &'a Tables,
        wanted: impl Fn(u16) -> bool,
    ) -> impl Iterator<Item = Box<Self>> {
        let table = tables.state(state);
        table.notify.iter().filter_map(move |&field| {
            let is_own = |group: &Group| group.field == field;
            let differs = table.format.groups.iter().any(|group| is_own(group) && !old.agrees_with(&new, group));
            (differs && wanted(field)).then(|| {
                let [old, new] = [old, new].map(|row| Snapshot::of_groups(row, &table.format, is_own));
                Box::new(Self { state, field, old, new })
            })
        })
    }

    /// The bytes that it holds, for its weight in an event queue.
    pub(crate) fn bytes(&self, tables: &Tables) -> usize {
        let format = &tables.state(self.state).format;
        self.old.bytes(format) + self.new.bytes(format)
    }

    /// Dequantizes the change into the event that the game sees.
    pub(crate) fn typed<P: Protocol>(&self, tables: &Tables) -> Option<P::Notify> {
        let format = &tables.state(self.state).format;
        P::notify(self.state, self.field, &mut self.old.read(format), &mut self.new.read(format))
    }
}
