//! Tracks the packets in flight, and decides whether each was acknowledged or lost.

use std::collections::VecDeque;
use std::time::Duration;

use web_time::Instant;

use super::packet::{COUNTER_WINDOW, PacketNumber, SendTick};
use super::received::{Ack, read_ack};
use super::rtt::Rtt;
use crate::base::bits::{BitReader, Malformed};
use crate::base::prefetch::prefetch;

/// One timed-out packet from each of this many ticks is remembered. Without that, a round-trip time longer than the
/// timeout could never be measured.
const MAX_TIMED_OUT_TICKS: usize = 256;

/// For this many of the packets that timed out, it is remembered whether they were acknowledged after all.
const MAX_LATE_PACKETS: usize = 64;

/// A peer with long frames acknowledges several ticks at once, and only the newest of those packets is a sample of the
/// round-trip time. The oldest waits up to a frame longer, and could time out every time. So a spurious timeout extends the
/// timeout by this much for [`EXTENSION_LASTS`]. With the timeout's own slack, that covers ten frames a second.
const TIMEOUT_EXTENSION: Duration = Duration::from_millis(60);
const EXTENSION_LASTS: Duration = Duration::from_secs(10);

/// Whether a packet was acknowledged. Each outcome is reported once and in the order sent, so a stream can keep its
/// records of packets in a plain queue.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PacketOutcome {
    pub number: PacketNumber,
    pub send_tick: SendTick,
    /// The packet's size, with the transport's headers.
    pub bytes: usize,
    /// A packet that was not acknowledged in time may still have arrived.
    pub acknowledged: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct SentPacket {
    pub number: PacketNumber,
    pub send_tick: SendTick,
    pub time: Instant,
    pub bytes: usize,
    /// The bytes of this packet and all earlier ones.
    pub total_bytes: u64,
    /// Whether the peer refuses the packet once a later tick has arrived.
    pub needs_order: bool,
    /// Whether it has only pings and inputs. Those never stop, so they do not keep a connection from being idle.
    pub is_background: bool,
    pub acknowledged: bool,
}

impl SentPacket {
    /// A packet with no frames yet.
    pub(super) fn new(number: PacketNumber, send_tick: SendTick, time: Instant) -> Self {
        Self {
            number,
            send_tick,
            time,
            bytes: 0,
            total_bytes: 0,
            needs_order: false,
            is_background: true,
            acknowledged: false,
        }
    }
}

/// What the peer has reported since the connection began.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct AckTotals {
    /// The packets that were acknowledged before they were declared lost, and their bytes.
    pub acknowledged: u64,
    pub acknowledged_bytes: u64,
    /// The highest count of missing packets that the peer has reported. That count falls again when a packet arrives
    /// late, so reordering adds only the most packets that were ever overtaken at once.
    pub lost: u64,
}

/// The sending half of a connection's packet layer.
#[derive(Debug)]
pub(super) struct SentPackets {
    next: PacketNumber,
    /// The bytes of all packets, without the transport's headers.
    bytes: u64,
    rtt: Rtt,
    totals: AckTotals,
    /// Oldest first. Only packets with frames elicit an acknowledgement, so only they are tracked.
    in_flight: VecDeque<SentPacket>,
    timed_out: VecDeque<SentPacket>,
    /// The last packets that timed out, each with whether it has been acknowledged since.
    late: VecDeque<(PacketNumber, bool)>,
    /// Until when timeouts are longer by [`TIMEOUT_EXTENSION`].
    extended_until: Instant,
    newest_acknowledged: Option<SentPacket>,
    last_ack_eliciting: (Instant, SendTick),
}

impl SentPackets {
    /// Counts packets and send ticks from `first`, as if all earlier ones had been acknowledged.
    pub(super) fn starting_at(first: u64, now: Instant) -> Self {
        let previous = first.checked_sub(1).map(|last| SentPacket::new(PacketNumber(last), SendTick(last), now));
        Self {
            next: PacketNumber(first),
            bytes: 0,
            rtt: Rtt::default(),
            totals: AckTotals::default(),
            in_flight: VecDeque::new(),
            timed_out: VecDeque::new(),
            late: VecDeque::new(),
            extended_until: now,
            newest_acknowledged: previous,
            last_ack_eliciting: (now, SendTick(first)),
        }
    }

    #[inline]
    pub(super) fn next_number(&self) -> PacketNumber {
        self.next
    }

    pub(super) fn bytes(&self) -> u64 {
        self.bytes
    }

    pub(super) fn round_trip(&self) -> Duration {
        self.rtt.get()
    }

    pub(super) fn totals(&self) -> AckTotals {
        self.totals
    }

    /// When the last packet with frames was sent.
    pub(super) fn last_ack_eliciting(&self) -> (Instant, SendTick) {
        self.last_ack_eliciting
    }

    /// Counts a packet of `len` bytes. `tracked` is `None` for a packet that only acknowledges.
    pub(super) fn on_sent(&mut self, len: usize, tracked: Option<SentPacket>) {
        if let Some(packet) = tracked {
            debug_assert_eq!(packet.number, self.next);
            self.last_ack_eliciting = (packet.time, packet.send_tick);
            self.in_flight.push_back(packet);
        }
        self.next.0 += 1;
        self.bytes += len as u64;
    }

    #[inline]
    pub(super) fn prefetch(&self) {
        self.in_flight.front().inspect(|packet| prefetch(*packet));
    }

    /// Whether only pings and inputs are in flight.
    pub(super) fn is_idle(&self) -> bool {
        self.in_flight.iter().all(|packet| packet.is_background)
    }

    /// The first packet that may not carry frames in `send_tick`.
    ///
    /// Once half of the counter window is unacknowledged, only pings are sent. A peer that refuses everything else
    /// still acknowledges those, which moves the window on.
    pub(super) fn window_end(&self, send_tick: SendTick) -> PacketNumber {
        let (number, seen_tick) = self.newest_seen();
        PacketNumber(if send_tick.0 < seen_tick + COUNTER_WINDOW / 2 { number + COUNTER_WINDOW / 2 } else { 0 })
    }

    /// The newest packet number and send tick that the peer is known to have seen.
    fn newest_seen(&self) -> (u64, u64) {
        self.newest_acknowledged.map_or((0, 0), |packet| (packet.number.0, packet.send_tick.0))
    }

    /// Whether so much is unacknowledged that the peer could misread the counters of a packet in `send_tick`.
    pub(super) fn has_exhausted_counters(&self, send_tick: SendTick) -> bool {
        let (number, seen_tick) = self.newest_seen();
        self.next.0 > number + COUNTER_WINDOW || send_tick.0 > seen_tick + COUNTER_WINDOW
    }

    /// Reads a packet's acknowledgement, if it has one. Returns the newest packet that it acknowledges, unless that
    /// packet or a newer one was acknowledged before.
    pub(super) fn read_ack(
        &mut self,
        input: &mut BitReader<'_>,
        now: Instant,
    ) -> Result<Option<SentPacket>, Malformed> {
        let mut ack = Ack { missing: self.totals.lost, ..Ack::default() };
        read_ack(input, self.next, &mut ack)?;
        Ok(self.on_ack(&ack, now))
    }

    fn on_ack(&mut self, ack: &Ack, now: Instant) -> Option<SentPacket> {
        self.totals.lost = self.totals.lost.max(ack.missing);
        let mut newest = None;
        for range in ack.ranges.iter().rev() {
            let first = self.in_flight.partition_point(|packet| packet.number.0 < range.start);
            for packet in self.in_flight.range_mut(first..).take_while(|packet| packet.number.0 < range.end) {
                if !std::mem::replace(&mut packet.acknowledged, true) {
                    self.totals.acknowledged += 1;
                    self.totals.acknowledged_bytes += packet.bytes as u64;
                }
                newest = Some(*packet);
            }
        }
        let covers = |number: PacketNumber| ack.ranges.iter().any(|range| range.contains(&number.0));
        if !self.timed_out.is_empty() {
            self.late.iter_mut().for_each(|(number, is_acknowledged)| *is_acknowledged |= covers(*number));
            if self.timed_out.iter().any(|packet| covers(packet.number)) {
                self.extended_until = now + EXTENSION_LASTS;
            }
        }
        let newest = newest.or_else(|| self.timed_out.iter().rev().find(|packet| covers(packet.number)).copied())?;
        if self.newest_acknowledged.is_some_and(|known| known.number >= newest.number) {
            return None;
        }
        while self.timed_out.pop_front_if(|packet| packet.number <= newest.number).is_some() {}
        self.newest_acknowledged = Some(newest);
        self.rtt.sample(now.saturating_duration_since(newest.time));
        Some(newest)
    }

    /// Whether a packet has been acknowledged, although its outcome either waits for that of an earlier packet, or was
    /// that it timed out.
    pub(super) fn is_acknowledged(&self, number: PacketNumber) -> bool {
        let index = self.in_flight.binary_search_by_key(&number, |packet| packet.number);
        index.is_ok_and(|index| self.in_flight[index].acknowledged) || self.late.contains(&(number, true))
    }

    /// The outcome of the oldest packet in flight, if it is known.
    pub(super) fn poll_outcome(&mut self, now: Instant) -> Option<PacketOutcome> {
        let packet = *self.in_flight.front()?;
        // A packet is lost once a packet of a later tick is acknowledged. If the peer would still accept it out of
        // order, it gets as long again as reordering can explain.
        let overtaken = |later: SentPacket| {
            later.send_tick > packet.send_tick
                && (packet.needs_order || later.time > packet.time + self.rtt.reordering())
        };
        if !packet.acknowledged && !self.newest_acknowledged.is_some_and(overtaken) {
            let extension = if now < self.extended_until { TIMEOUT_EXTENSION } else { Duration::ZERO };
            if now.saturating_duration_since(packet.time) < self.rtt.timeout() + extension {
                return None;
            }
            self.late.drain(..self.late.len().saturating_sub(MAX_LATE_PACKETS - 1));
            self.late.push_back((packet.number, false));
            if self.timed_out.back().is_none_or(|last| last.send_tick != packet.send_tick) {
                self.timed_out.drain(..self.timed_out.len().saturating_sub(MAX_TIMED_OUT_TICKS - 1));
                self.timed_out.push_back(packet);
            }
        }
        self.in_flight.pop_front();
        Some(PacketOutcome {
            number: packet.number,
            send_tick: packet.send_tick,
            bytes: packet.bytes,
            acknowledged: packet.acknowledged,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peer_that_acknowledges_ten_times_a_second_causes_few_timeouts() {
        let start = Instant::now();
        let (mut sent, mut timeouts) = (SentPackets::starting_at(0, start), 0);
        for tick in 0..600 {
            let now = start + Duration::from_secs(tick) / 60;
            if tick >= 12 && tick % 6 == 0 {
                let mut ack = Ack::default();
                ack.ranges.push(0..tick - 11);
                sent.on_ack(&ack, now);
            }
            timeouts += std::iter::from_fn(|| sent.poll_outcome(now)).filter(|outcome| !outcome.acknowledged).count();
            sent.on_sent(100, Some(SentPacket::new(PacketNumber(tick), SendTick(tick), now)));
        }
        assert!(timeouts <= 2, "{timeouts} packets timed out");
    }
}
