//! A log of the updates that one client has received, from which a rewind works out what the client drew.

use std::collections::VecDeque;

use super::in_flight::{Content, SentObjects, SentRecord};
use crate::base::mask::{Block, Mask};
use crate::net::connection::PacketNumber;
use crate::replicate::state::format::End;
use crate::world::store::Retention;
use crate::{Level, Tick};

/// The most entries in one client's log. Each takes 24 bytes.
const MAX_DELIVERIES: usize = 32_768;

/// How many of an object's updates before a view time decide how the client showed it then. The client's delay for the
/// object depends on the last five, and takes about as many again to settle.
const UPDATES_OF_HISTORY: u64 = 10;

/// What a packet or a message did to some objects of one block.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Delivery {
    pub tick: Tick,
    pub block: Block,
    pub objects: Mask,
    /// The level of the update, unless the objects only ended.
    pub level: Option<Level>,
    pub end: Option<End>,
    baseline_ages: [u8; 2],
}

impl Delivery {
    pub(super) fn new(tick: Tick, content: Content, sent: SentObjects) -> Self {
        let SentObjects { block, objects, level, baseline_ages: [newer, older] } = sent;
        let baseline_ages = [newer, if matches!(content, Content::SpeculativeUpdate(_)) { older } else { 0 }];
        let end = if let Content::End(end) = content { Some(end) } else { None };
        Self { tick, block, objects, level, end, baseline_ages }
    }

    /// The update's newer baseline, unless the objects were sent whole.
    pub(crate) fn baseline(&self) -> Option<Tick> {
        self.at_age(self.baseline_ages[0])
    }

    /// The two baselines of a speculative update. The client skips the update unless it has received both.
    pub(crate) fn speculative_baselines(&self) -> Option<[Tick; 2]> {
        Some([self.baseline()?, self.at_age(self.baseline_ages[1])?])
    }

    fn at_age(&self, age: u8) -> Option<Tick> {
        (age > 0).then(|| Tick(self.tick.0 - u64::from(age)))
    }
}

#[derive(Debug, Default)]
pub(super) struct DeliveryLog {
    /// In the order in which they were acknowledged.
    entries: VecDeque<Delivery>,
    /// The records whose packets count as lost, oldest first. One that only timed out may yet be acknowledged.
    lost: VecDeque<(SentRecord, Vec<Delivery>)>,
    /// The log has every delivery after this tick.
    start: Tick,
    /// The last tick in which something was due and found no room.
    short_at: Option<Tick>,
}

impl DeliveryLog {
    pub(super) fn start(&self) -> Tick {
        self.start
    }

    /// `is_acked` knows the packets that have been acknowledged since they timed out.
    pub(super) fn iter(&self, is_acked: impl Fn(PacketNumber) -> bool) -> impl Iterator<Item = Delivery> {
        let late = self.lost.iter().filter(move |(record, _)| is_acked(record.packet));
        self.entries.iter().chain(late.flat_map(|(_, deliveries)| deliveries)).copied()
    }

    pub(super) fn push(&mut self, record: SentRecord, is_acked: bool, sent: impl Iterator<Item = SentObjects>) {
        let deliveries = sent.map(|sent| Delivery::new(record.tick, record.content, sent));
        if is_acked { self.extend(deliveries) } else { self.lost.push_back((record, deliveries.collect())) }
    }

    /// Decides on the records that have counted as lost since before the tick `oldest`.
    #[inline]
    pub(super) fn settle_lost(&mut self, oldest: Tick, is_acked: impl Fn(PacketNumber) -> bool) {
        while let Some((record, deliveries)) = self.lost.pop_front_if(|(record, _)| record.tick < oldest) {
            self.entries.extend(deliveries.into_iter().filter(|_| is_acked(record.packet)));
        }
    }

    pub(super) fn extend(&mut self, deliveries: impl Iterator<Item = Delivery>) {
        self.entries.extend(deliveries);
    }

    pub(super) fn on_short_of_room(&mut self, now: Tick) {
        self.short_at = Some(now);
    }

    /// Whether a tight budget may have made the client show some objects much later than their rates would.
    #[inline]
    pub(super) fn is_delayed(&self, now: Tick, retention: &Retention) -> bool {
        self.short_at.is_some_and(|tick| now.since(tick) < 2 * retention.window()) && retention.logs_deliveries()
    }

    /// Forgets what no rewind needs. It must run in every tick.
    #[inline]
    pub(super) fn trim(&mut self, now: Tick, retention: &Retention) {
        if !retention.logs_deliveries() {
            (self.entries, self.start) = (VecDeque::new(), now);
            return;
        }
        let longest_gap =
            retention.longest_period().max(if self.is_delayed(now, retention) { retention.window() } else { 1 });
        let oldest = Tick(now.0.saturating_sub(retention.window() + UPDATES_OF_HISTORY * longest_gap));
        while let Some(first) =
            self.entries.front().filter(|first| first.tick < oldest || self.entries.len() > MAX_DELIVERIES)
        {
            self.start = self.start.max(first.tick);
            self.entries.pop_front();
        }
        if self.entries.capacity() > 8 * self.entries.len() {
            self.entries.shrink_to(2 * self.entries.len());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn log_of(ticks: u64, per_tick: usize, retention: &Retention) -> DeliveryLog {
        let mut log = DeliveryLog::default();
        let sent = SentObjects { block: Block(0), objects: Mask::ALL, level: None, baseline_ages: [0; 2] };
        for tick in (1..=ticks).map(Tick) {
            log.extend(std::iter::repeat_n(Delivery::new(tick, Content::End(End::Dropped), sent), per_tick));
            log.trim(tick, retention);
        }
        log
    }

    #[test]
    fn the_log_keeps_only_so_many_deliveries() {
        let retention = Retention::new(30, true);
        let [sparse, dense] = [1, MAX_DELIVERIES / 4].map(|per_tick| log_of(100, per_tick, &retention));
        assert_eq!((sparse.entries.len(), sparse.start()), (41, Tick(59)));
        assert_eq!((dense.entries.len(), dense.start(), size_of::<Delivery>()), (MAX_DELIVERIES, Tick(96), 24));
    }

    #[test]
    fn a_server_with_many_clients_records_deliveries_only_once_the_game_rewinds() {
        let recorded = |clients, is_wanted| {
            let mut retention = Retention::new(30, is_wanted);
            retention.update(1, clients);
            log_of(10, 1, &retention).entries.len()
        };
        assert_eq!([recorded(16, false), recorded(17, false), recorded(17, true)], [10, 0, 10]);
    }
}
