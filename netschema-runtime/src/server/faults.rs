//! Numbers that were written outside their range.

use rustc_hash::FxHashSet;

use crate::Error;
use crate::codec::{Fault, FaultKind};
use crate::protocol::StateId;
use crate::tables::Tables;

/// How many numbers the game has written that could not be stored as they were.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ValueFaults {
    /// Outside their range, and stored as its nearest end.
    pub clamped: u64,
    /// NaN, and left at their old value.
    pub not_a_number: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Faults {
    pub counts: ValueFaults,
    logged: FxHashSet<(StateId, u16)>,
}

impl Faults {
    /// Counts the faults of one write and logs each field's first, or with `strict`, refuses the write.
    #[cold]
    pub(crate) fn report(
        &mut self,
        faults: &[Fault],
        state: StateId,
        tables: &Tables,
        strict: bool,
    ) -> Result<(), Error> {
        let entry = &tables.protocol.states[usize::from(state.0)];
        for &Fault { field: index, kind } in faults {
            let field = entry.field_name(index.into());
            if strict {
                return Err(Error::OutOfRange { state: entry.name, field });
            }
            let (count, what) = match kind {
                FaultKind::Clamped => (&mut self.counts.clamped, "is outside its range, and was clamped"),
                FaultKind::NotANumber => (&mut self.counts.not_a_number, "is NaN, and keeps its old value"),
            };
            *count += 1;
            if self.logged.insert((state, index)) {
                tracing::warn!("`{}.{field}` {what}; this is logged once", entry.name);
            }
        }
        Ok(())
    }
}
