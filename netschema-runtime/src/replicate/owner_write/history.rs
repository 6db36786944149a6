//! The values of one state that later writes may be coded against.

use std::collections::VecDeque;

use crate::net::connection::SendTick;
use crate::value::form::RowFormat;
use crate::value::snapshot::Snapshot;
use crate::value::wire::Baseline;

/// How many values are kept besides the baselines, and how many bytes of them unless there is only one.
const MAX_VALUES: usize = 128;
const MAX_BYTES: usize = 256 << 10;

/// The stamps of two acknowledged values, which are the same if there has been only one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Base {
    pub newer: SendTick,
    pub older: SendTick,
}

#[derive(Debug)]
struct Entry {
    stamp: SendTick,
    value: Snapshot,
    bytes: usize,
}

/// Both ends forget by one rule, and the server gets a subset of what the client sends. So whatever the client still
/// has when it is acknowledged, the server has too.
#[derive(Debug, Default)]
pub(super) struct History {
    /// Oldest first.
    entries: VecDeque<Entry>,
}

impl History {
    pub(super) fn get(&self, stamp: SendTick) -> Option<&Snapshot> {
        let index = self.entries.binary_search_by_key(&stamp, |entry| entry.stamp).ok()?;
        Some(&self.entries[index].value)
    }

    /// What a value stamped `stamp` is predicted from, unless `base` names one that is not here.
    pub(super) fn baseline<'a>(
        &'a self,
        base: Option<Base>,
        stamp: SendTick,
        form: &'a RowFormat,
    ) -> Option<Baseline<'a>> {
        let Some(Base { newer, older }) = base else { return Some(Baseline::of_defaults(&form.defaults)) };
        let age = |later: SendTick, earlier: SendTick| (later.0 - earlier.0).min(Baseline::MAX_TICKS) as u32;
        Some(Baseline {
            newer: self.get(newer)?.row(),
            older: self.get(older)?.row().lanes,
            ahead: age(stamp, newer),
            span: age(newer, older),
        })
    }

    /// Adds the newest value, which was coded against `base`.
    pub(super) fn push(&mut self, stamp: SendTick, value: Snapshot, base: Option<Base>, form: &RowFormat) {
        let mut baselines = 0;
        if let Some(Base { newer, older }) = base {
            self.entries.retain(|entry| entry.stamp == older || entry.stamp >= newer);
            baselines = self.entries.partition_point(|entry| entry.stamp <= newer);
        }
        self.entries.push_back(Entry { stamp, bytes: value.bytes(form), value });
        let mut bytes: usize = self.entries.range(baselines..).map(|entry| entry.bytes).sum();
        while self.entries.len() - baselines > if bytes > MAX_BYTES { 1 } else { MAX_VALUES } {
            bytes -= self.entries.remove(baselines).map_or(0, |entry| entry.bytes);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peer_that_never_moves_its_baselines_fills_a_bounded_history() {
        let (form, mut history) = (RowFormat::default(), History::default());
        let base = Base { newer: SendTick(2), older: SendTick(0) };
        for stamp in 0..1_000 {
            history.push(SendTick(stamp), Snapshot::new(&[], &form, |_| None), (stamp > 2).then_some(base), &form);
        }
        assert_eq!(history.entries.len(), 2 + MAX_VALUES);
        assert!(history.baseline(Some(base), SendTick(1_000), &form).is_some());
    }
}
