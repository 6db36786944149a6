//! One field of one object on its way to a client, with the baselines that the client has acknowledged.

use std::collections::VecDeque;

use netschema_runtime::Tick;
use netschema_runtime::recording::wire_cost::{Baselines, FieldCoder};
use smallvec::SmallVec;

/// The ticks until an update is acknowledged, which is 100 ms at the default tick rate.
const LAG: u64 = 3;
/// The least ticks between the two baselines.
const SPAN: u64 = 2;
/// An update of more bits than a packet holds goes in a reliable message, and so is sent only once.
const PACKET_BITS: u64 = 8 * 1100;

#[derive(Debug)]
pub(super) struct Stream {
    /// Oldest first, and never empty. The oldest also stands for the ticks before it.
    sent: VecDeque<(Tick, SmallVec<[u32; 4]>)>,
    /// The ticks in which the object's rate last let an update through, and the field's rate a change.
    pub(super) updated_at: Option<Tick>,
    pub(super) released_at: Option<Tick>,
    /// Whether an update has been left out since the last that was sent.
    pub(super) has_skipped: bool,
}

impl Stream {
    pub(super) fn new(tick: Tick, value: &[u32]) -> Self {
        Self { sent: [(tick, value.into())].into(), updated_at: None, released_at: None, has_skipped: false }
    }

    pub(super) fn newest(&self) -> &[u32] {
        &self.sent[self.sent.len() - 1].1
    }

    /// Returns the bits of the field in an update of its object. A change is sent again until it is acknowledged.
    pub(super) fn send(&mut self, tick: Tick, has_rested: bool, value: &[u32], coder: &mut FieldCoder) -> u64 {
        if self.sent.iter().all(|(_, sent)| **sent == *value) {
            self.sent.truncate(1);
            self.sent[0].0 = tick;
            return 0;
        }
        let (last_tick, last) = self.sent[self.sent.len() - 1].clone();
        let tick = tick.max(last_tick);
        let ago = |ticks| Tick(tick.0.saturating_sub(ticks));
        let at_rest = [ago(LAG + SPAN), ago(LAG)].into_iter().filter(|&at| has_rested && at > last_tick);
        self.sent.extend(at_rest.map(|at| (at, last.clone())));

        let as_of = |tick| self.sent.iter().rposition(|&(sent, _)| sent <= tick).unwrap_or(0);
        let (newer_tick, newer) = &self.sent[as_of(ago(LAG))];
        let oldest = as_of(Tick(newer_tick.0.saturating_sub(SPAN)));
        let (older_tick, older) = &self.sent[oldest];
        let baselines = Baselines { newer, older, ahead: tick.since(*newer_tick), span: newer_tick.since(*older_tick) };
        let bits = coder.bits(value, Some(baselines));

        self.sent.drain(..if bits > PACKET_BITS { self.sent.len() } else { oldest });
        self.sent.pop_back_if(|(sent, _)| *sent == tick);
        self.sent.push_back((tick, value.into()));
        bits
    }
}
