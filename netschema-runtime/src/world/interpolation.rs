//! A moment between two versions of an object. A client shows objects at such moments, and the server rewinds to them.

use crate::protocol::StateId;
use crate::protocol::tables::Tables;
use crate::value::codec::{LaneReader, blend};
use crate::value::format::Group;
use crate::value::heap::Row;
use crate::value::layout::Layout;
use crate::value::snapshot::Snapshot;
use crate::world::store::Version;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Interpolation<'a> {
    from: Version<'a>,
    to: Version<'a>,
    fraction: f64,
}

impl<'a> Interpolation<'a> {
    /// `fraction` of the way from one version to another. There is no way between the two if the object teleported, or if
    /// it changed its parent and with that perhaps the space that its position is in.
    #[inline]
    pub(crate) fn new(from: Version<'a>, to: Version<'a>, fraction: f64) -> Self {
        let is_continuous = from.header.jumps == to.header.jumps && from.header.parent == to.header.parent;
        Self { from, to, fraction: if is_continuous { fraction } else { 0.0 } }
    }

    #[inline]
    pub(crate) fn at(version: Version<'a>) -> Self {
        Self::new(version, version, 0.0)
    }

    /// Calls `read` with the lanes of a state at this moment, made from those that `row_of` picks. `layout` says which
    /// fields are interpolated.
    #[inline]
    pub(crate) fn read<T>(
        &self,
        (state, layout): (StateId, &Layout),
        tables: &'a Tables,
        row_of: fn(&Version<'a>, StateId) -> Option<Row<'a>>,
        read: impl FnOnce(&mut LaneReader<'_>) -> T,
    ) -> Option<T> {
        let format = &tables.state(state).format;
        self.with_rows(state, tables, row_of, |from, to| match to {
            None => read(&mut LaneReader::new(from, format)),
            Some((to, fraction)) => {
                blend(layout, LaneReader::new(from, format), LaneReader::new(to, format), fraction, read)
            }
        })
    }

    /// Calls `read` with a state's earlier row and, unless the moment is at that row, the later row and the fraction of the
    /// way to it.
    #[inline]
    pub(crate) fn with_rows<T>(
        &self,
        state: StateId,
        tables: &'a Tables,
        row_of: fn(&Version<'a>, StateId) -> Option<Row<'a>>,
        read: impl FnOnce(Row<'_>, Option<(Row<'_>, f64)>) -> T,
    ) -> Option<T> {
        let from = row_of(&self.from, state)?;
        let to = Some(&self.to).filter(|_| self.fraction > 0.0).and_then(|to| row_of(to, state));
        let may_differ = |_: &Row| self.from.view != self.to.view || !tables.state(state).conditions.is_empty();
        let held = to.filter(may_differ).and_then(|to| self.hold_jumping_fields([from, to], state, tables));
        Some(read(from, held.as_ref().map(Snapshot::row).or(to).map(|to| (to, self.fraction))))
    }

    /// The later row, with the earlier value of each field that starts or stops being sent. One of the two values of such a
    /// field is a default or is stale, so the field jumps. Returns `None` if there is no such field.
    #[cold]
    fn hold_jumping_fields(&self, [from, to]: [Row<'_>; 2], state: StateId, tables: &Tables) -> Option<Snapshot> {
        let table = tables.state(state);
        let is_sent = |version: &Version<'_>, group: &Group| {
            let reach = if table.is_owned { group.reach.without_echo() } else { group.reach };
            version.view.includes(reach) && version.shows(state, group.field, version.view.roles, tables)
        };
        let jumps = |group: &Group| is_sent(&self.from, group) != is_sent(&self.to, group);
        table.format.groups.iter().any(jumps).then(|| Snapshot::merged(to, from, &table.format, jumps))
    }
}
