//! Changes of `notify` fields, kept quantized until the game polls them.

use std::any::Any;
use std::collections::VecDeque;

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
}

/// The typed changes of one field that the game has yet to poll. A field with `notify_elements` can have many.
///
/// `C` is what their events have in common. The queue's type is erased so that its owner needs no bound on its protocol.
pub(crate) struct PendingChanges<C>(Option<(C, Box<dyn Any + Send>)>);

impl<C: Copy> PendingChanges<C> {
    pub(crate) fn new() -> Self {
        Self(None)
    }

    /// Dequantizes a change, and returns its first event.
    pub(crate) fn start<P: Protocol>(
        &mut self,
        common: C,
        change: &FieldChange,
        tables: &Tables,
    ) -> Option<(C, P::Notify)> {
        let (FieldChange { state, field, old, new }, format) = (change, &tables.state(change.state).format);
        let (mut first, mut rest) = (None, VecDeque::new());
        P::notify(*state, *field, &mut old.read(format), &mut new.read(format), &mut |change| match first {
            None => first = Some(change),
            Some(_) => rest.push_back(change),
        });
        if !rest.is_empty() {
            self.0 = Some((common, Box::new(rest)));
        }
        Some((common, first?))
    }

    #[inline]
    pub(crate) fn next<P: Protocol>(&mut self) -> Option<(C, P::Notify)> {
        let (common, queue) = self.0.as_mut()?;
        let next =
            queue.downcast_mut::<VecDeque<P::Notify>>().and_then(VecDeque::pop_front).map(|change| (*common, change));
        self.0.take_if(|_| next.is_none());
        next
    }
}
