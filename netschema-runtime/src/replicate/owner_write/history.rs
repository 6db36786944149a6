//! The recent values of one state, which later writes may be coded against.

use std::collections::VecDeque;

use crate::net::connection::SendTick;
use crate::value::format::RowFormat;
use crate::value::snapshot::Snapshot;
use crate::value::wire::Baseline;

/// The most values that are kept besides the baselines, and the most bytes of them. One value is kept whatever its
/// size. Both ends must forget the same values, so these are part of the wire format.
const MAX_VALUES: usize = 128;
const MAX_BYTES: usize = 256 << 10;

/// The send ticks of two acknowledged values. They are equal if only one value has been acknowledged.
#[derive(Clone, Copy, Debug)]
pub(super) struct BaselineTicks {
    pub newer: SendTick,
    pub older: SendTick,
}

#[derive(Debug)]
struct Entry {
    send_tick: SendTick,
    value: Snapshot,
    bytes: usize,
}

/// The client and the server each keep one of these, and evict by the same rule. The server receives a subset of what
/// the client sends, so it evicts no sooner. A value that the client still has when it is acknowledged is therefore a
/// safe baseline.
#[derive(Debug, Default)]
pub(super) struct History {
    /// Oldest first.
    entries: VecDeque<Entry>,
}

impl History {
    pub(super) fn get(&self, send_tick: SendTick) -> Option<&Snapshot> {
        let index = self.entries.binary_search_by_key(&send_tick, |entry| entry.send_tick).ok()?;
        Some(&self.entries[index].value)
    }

    /// What a value of `send_tick` is predicted from, or `None` if `ticks` names a value that is not here.
    pub(super) fn baseline<'a>(
        &'a self,
        ticks: Option<BaselineTicks>,
        send_tick: SendTick,
        format: &'a RowFormat,
    ) -> Option<Baseline<'a>> {
        let Some(BaselineTicks { newer, older }) = ticks else { return Some(Baseline::of_defaults(&format.defaults)) };
        let age = |later: SendTick, earlier: SendTick| (later.0 - earlier.0).min(Baseline::MAX_TICKS) as u32;
        Some(Baseline {
            newer: self.get(newer)?.row(),
            older: self.get(older)?.row().lanes,
            ahead: age(send_tick, newer),
            span: age(newer, older),
        })
    }

    /// Adds the newest value, which was coded against `ticks`. Baselines only move forward, so older values are
    /// dropped.
    pub(super) fn push(
        &mut self,
        send_tick: SendTick,
        value: Snapshot,
        ticks: Option<BaselineTicks>,
        format: &RowFormat,
    ) {
        debug_assert!(self.entries.back().is_none_or(|last| last.send_tick < send_tick));
        let mut baselines = 0;
        if let Some(BaselineTicks { newer, older }) = ticks {
            self.entries.retain(|entry| entry.send_tick == older || entry.send_tick >= newer);
            baselines = self.entries.partition_point(|entry| entry.send_tick <= newer);
        }
        self.entries.push_back(Entry { send_tick, bytes: value.bytes(format), value });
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
        let (format, mut history) = (RowFormat::default(), History::default());
        let ticks = BaselineTicks { newer: SendTick(2), older: SendTick(0) };
        for send_tick in 0..1_000 {
            history.push(
                SendTick(send_tick),
                Snapshot::new(&[], &format, &mut |_| None),
                (send_tick > 2).then_some(ticks),
                &format,
            );
        }
        assert_eq!(history.entries.len(), 2 + MAX_VALUES);
        assert!(history.baseline(Some(ticks), SendTick(1_000), &format).is_some());
    }

    #[test]
    fn the_limits_of_the_wire_format_stay() {
        assert_eq!((MAX_VALUES, MAX_BYTES), (128, 262_144));
    }
}
