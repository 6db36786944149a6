//! A moment between two versions of an object. A client shows objects at such moments, and the server rewinds to them.

use crate::protocol::tables::Tables;
use crate::protocol::{Protocol, State, StateId};
use crate::value::codec::{LaneReader, blend};
use crate::value::heap::Row;
use crate::world::store::Version;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Interpolation<'a> {
    from: Version<'a>,
    to: Version<'a>,
    fraction: f64,
}

impl<'a> Interpolation<'a> {
    /// `fraction` of the way from one version to another, unless the object teleported in between.
    #[inline]
    pub(crate) fn new(from: Version<'a>, to: Version<'a>, fraction: f64) -> Self {
        Self { from, to, fraction: if from.header.jumps == to.header.jumps { fraction } else { 0.0 } }
    }

    #[inline]
    pub(crate) fn at(version: Version<'a>) -> Self {
        Self::new(version, version, 0.0)
    }

    /// Calls `read` with the lanes of the state `S` at this moment, made from those that `row_of` picks.
    #[inline]
    pub(crate) fn read<P: Protocol, S: State<P>, T>(
        &self,
        tables: &'a Tables,
        row_of: fn(&Version<'a>, StateId) -> Option<Row<'a>>,
        read: impl FnOnce(&mut LaneReader<'_>) -> T,
    ) -> Option<T> {
        let (format, from) = (&tables.state(S::ID).format, row_of(&self.from, S::ID)?);
        let Some(to) = Some(&self.to).filter(|_| self.fraction > 0.0).and_then(|to| row_of(to, S::ID)) else {
            return Some(read(&mut LaneReader::new(from, format)));
        };
        Some(blend::<S, T>(LaneReader::new(from, format), LaneReader::new(to, format), self.fraction, read))
    }
}
