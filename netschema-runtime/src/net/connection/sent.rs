//! The packets in flight, and what became of each.

use std::collections::VecDeque;
use std::time::Instant;

use super::acks::Ack;
use super::packet::{COUNTER_WINDOW, PacketNumber, SendTick};
use super::rtt::Rtt;
use crate::base::prefetch::prefetch;

/// How many rounds of timed-out packets are remembered, so that a round trip longer than the timeout is still learned.
const OVERDUE_ROUNDS: usize = 256;

/// What became of a packet. Outcomes are reported once each, in the order sent, so a stream's records are a plain queue.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PacketOutcome {
    pub number: PacketNumber,
    pub send_tick: SendTick,
    /// With the transport's headers.
    pub bytes: usize,
    /// If not, it may have arrived all the same.
    pub acknowledged: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct InFlight {
    pub number: PacketNumber,
    pub send_tick: SendTick,
    pub time: Instant,
    pub bytes: usize,
    /// The bytes of this packet and all earlier ones.
    pub total_bytes: u64,
    /// Whether the peer refuses it once a later round has arrived.
    pub needs_order: bool,
    /// Whether it has only pings and inputs, which nobody waits for.
    pub is_ping: bool,
    pub acknowledged: bool,
}

impl InFlight {
    /// A packet with no frames yet.
    pub(super) fn new(number: PacketNumber, send_tick: SendTick, time: Instant) -> Self {
        Self {
            number,
            send_tick,
            time,
            bytes: 0,
            total_bytes: 0,
            needs_order: false,
            is_ping: true,
            acknowledged: false,
        }
    }
}

/// What the peer has reported since the connection began.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Totals {
    /// The packets that were acknowledged before their outcome was settled, and their bytes.
    pub acknowledged: u64,
    pub acknowledged_bytes: u64,
    /// The most packets that it has missed. Its own count falls again when one arrives late, so reordering adds to this
    /// only the most packets that were ever overtaken at once.
    pub lost: u64,
}

/// The sending half of a connection's packet layer.
#[derive(Debug, Default)]
pub(super) struct Sent {
    pub next: PacketNumber,
    pub rtt: Rtt,
    pub totals: Totals,
    /// Only packets with frames are acknowledged, so only they are here.
    in_flight: VecDeque<InFlight>,
    timed_out: VecDeque<InFlight>,
    pub newest_acknowledged: Option<InFlight>,
}

impl Sent {
    pub(super) fn push(&mut self, packet: InFlight) {
        self.in_flight.push_back(packet);
    }

    #[inline]
    pub(super) fn prefetch(&self) {
        self.in_flight.front().inspect(|packet| prefetch(*packet));
    }

    /// Whether only pings and inputs are in flight.
    pub(super) fn is_idle(&self) -> bool {
        self.in_flight.iter().all(|packet| packet.is_ping)
    }

    /// The first packet that may not carry frames in `round`. Half way to being out of touch only pings go out, since a
    /// peer that refuses all else still acknowledges those.
    pub(super) fn window_end(&self, send_tick: SendTick) -> PacketNumber {
        let (number, known) = self.known();
        PacketNumber(if send_tick.0 < known + COUNTER_WINDOW / 2 { number + COUNTER_WINDOW / 2 } else { 0 })
    }

    /// The newest packet number and round that the peer is known to have seen.
    fn known(&self) -> (u64, u64) {
        self.newest_acknowledged.map_or((0, 0), |packet| (packet.number.0, packet.send_tick.0))
    }

    /// Whether the peer has been silent for so long that it could misread the counters of a packet in `round`.
    pub(super) fn is_out_of_touch(&self, send_tick: SendTick) -> bool {
        let (number, known) = self.known();
        self.next.0 > number + COUNTER_WINDOW || send_tick.0 > known + COUNTER_WINDOW
    }

    /// Takes in an acknowledgement, and returns its newest packet if that is newer than any acknowledged before.
    pub(super) fn acknowledge(&mut self, ack: &Ack, now: Instant) -> Option<InFlight> {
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
        let is_acknowledged = |packet: &&InFlight| ack.ranges.iter().any(|range| range.contains(&packet.number.0));
        let newest = newest.or_else(|| self.timed_out.iter().rev().find(is_acknowledged).copied())?;
        if self.newest_acknowledged.is_some_and(|known| known.number >= newest.number) {
            return None;
        }
        while self.timed_out.pop_front_if(|packet| packet.number <= newest.number).is_some() {}
        self.newest_acknowledged = Some(newest);
        self.rtt.sample(now.saturating_duration_since(newest.time));
        Some(newest)
    }

    /// The outcome of the oldest packet in flight, if that is settled.
    pub(super) fn poll_outcome(&mut self, now: Instant) -> Option<PacketOutcome> {
        let packet = *self.in_flight.front()?;
        let overtaken = |later: InFlight| {
            later.send_tick > packet.send_tick
                && (packet.needs_order || later.time > packet.time + self.rtt.reordering())
        };
        if !packet.acknowledged && !self.newest_acknowledged.is_some_and(overtaken) {
            if now.saturating_duration_since(packet.time) < self.rtt.timeout() {
                return None;
            }
            if self.timed_out.back().is_none_or(|last| last.send_tick != packet.send_tick) {
                self.timed_out.drain(..self.timed_out.len().saturating_sub(OVERDUE_ROUNDS - 1));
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
