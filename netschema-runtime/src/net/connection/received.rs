//! Tracks the packets that have arrived, and holds the wire format of their acknowledgements.

use std::ops::Range;

use smallvec::SmallVec;

use super::packet::{Packet, PacketNumber, SendTick, get_counter, put_counter};
use super::ranges::Ranges;
use crate::base::bits::{BitReader, BitWriter, Malformed};

/// A packet this far behind the newest is dropped, because no record is left to tell whether it is a duplicate.
const DUPLICATE_WINDOW: u64 = 1024;

/// Each packet is reported in this many acknowledgements, since acknowledgements can be lost too.
const ACK_REDUNDANCY: usize = 8;

/// The most ranges in one acknowledgement. With this many, it still fits the smallest datagram.
const MAX_RANGES: usize = 48;

/// The receiving half of a connection's packet layer.
#[derive(Debug, Default)]
pub(super) struct ReceivedPackets {
    newest: PacketNumber,
    send_tick: SendTick,
    /// Every packet within the duplicate window that has arrived.
    seen: Ranges,
    /// The packets to acknowledge: those that were not refused, and have not been reported often enough.
    accepted: Ranges,
    /// The end of `accepted` at each of the last acknowledgements, oldest first.
    reported: [u64; ACK_REDUNDANCY],
    owes_ack: bool,
    /// How many packets have arrived, refused ones included.
    arrived: u64,
    /// How many packets were missing at the last acknowledgement, and how many more acknowledgements must carry that
    /// count.
    missing: u64,
    missing_repeats: usize,
}

impl ReceivedPackets {
    /// Expects the peer to count its packets and send ticks from `first`.
    pub(super) fn starting_at(first: u64) -> Self {
        Self { newest: PacketNumber(first), send_tick: SendTick(first), arrived: first, ..Self::default() }
    }

    /// Reads a header up to its acknowledgements. A duplicate gives `None`.
    pub(super) fn read_header<'a>(&mut self, mut input: BitReader<'a>) -> Result<Option<Packet<'a>>, Malformed> {
        let number = PacketNumber(get_counter(&mut input, self.newest.0)?);
        let send_tick = SendTick(get_counter(&mut input, self.send_tick.0)?);
        if number.0 + DUPLICATE_WINDOW <= self.newest.0 || self.seen.contains(number.0) {
            return Ok(None);
        }
        self.seen.insert(number.0..number.0 + 1);
        self.arrived += 1;
        if number >= self.newest {
            if send_tick < self.send_tick {
                return Err(Malformed("a packet from an earlier tick than the one before"));
            }
            (self.newest, self.send_tick) = (number, send_tick);
            self.seen.remove_below(number.0.saturating_sub(DUPLICATE_WINDOW));
            // Acknowledging trims this set too, but a peer need not give us anything to acknowledge.
            self.accepted.remove_below(number.0.saturating_sub(8 * DUPLICATE_WINDOW));
        }
        Ok(Some(Packet::new(number, send_tick, send_tick != self.send_tick, input)))
    }

    pub(super) fn finish(&mut self, packet: &Packet<'_>) {
        if !packet.is_refused() {
            self.accepted.insert(packet.number().0..packet.number().0 + 1);
            // A packet that only acknowledges is not answered, or the two ends would never fall silent.
            self.owes_ack |= packet.has_frames();
        }
    }

    #[inline]
    pub(super) fn prefetch(&self) {
        self.seen.prefetch();
        self.accepted.prefetch();
    }

    pub(super) fn send_tick(&self) -> SendTick {
        self.send_tick
    }

    /// Has the next packet repeat the last acknowledgement, which may have been lost.
    pub(super) fn repeat_ack(&mut self) {
        self.owes_ack |= !self.accepted.is_empty();
    }

    pub(super) fn owes_ack(&self) -> bool {
        self.owes_ack
    }

    /// Writes whether an acknowledgement follows. An acknowledgement has the newest packet, the lengths of the ranges
    /// and gaps below that packet, and the count of missing packets.
    pub(super) fn write_ack(&mut self, out: &mut BitWriter) {
        let newest = self.accepted.iter().next_back().filter(|_| std::mem::take(&mut self.owes_ack));
        out.put_bool(newest.is_some());
        let Some(newest) = newest else { return };
        put_counter(out, newest.end - 1);
        out.put_golomb(self.accepted.len().min(MAX_RANGES) as u64 - 1, 0);
        let mut above = None;
        for range in self.accepted.iter().rev().take(MAX_RANGES) {
            if let Some(above) = above.replace(range.start) {
                out.put_golomb(above - range.end - 1, 0);
            }
            out.put_golomb(range.end - range.start - 1, 2);
        }
        self.reported.rotate_left(1);
        self.reported[ACK_REDUNDANCY - 1] = newest.end;
        self.accepted.remove_below(self.reported[0]);
        self.write_missing(out);
    }

    /// The gaps in an acknowledgement include refused packets, so only this count tells the sender what the link lost.
    fn write_missing(&mut self, out: &mut BitWriter) {
        let missing = (self.newest.0 + 1).saturating_sub(self.arrived);
        if std::mem::replace(&mut self.missing, missing) != missing {
            self.missing_repeats = ACK_REDUNDANCY;
        }
        out.put_bool(self.missing_repeats > 0);
        if self.missing_repeats > 0 {
            self.missing_repeats -= 1;
            put_counter(out, missing);
        }
    }
}

/// An acknowledgement.
#[derive(Debug, Default)]
pub(super) struct Ack {
    /// Ranges of packet numbers, newest first.
    pub ranges: SmallVec<[Range<u64>; MAX_RANGES]>,
    /// How many packets the peer has missed since the connection began.
    pub missing: u64,
}

/// Reads what [`ReceivedPackets::write_ack`] wrote. `next` is the first number that has not been sent. `ack` must start
/// with no ranges, and with the previous count of missing packets.
pub(super) fn read_ack(input: &mut BitReader<'_>, next: PacketNumber, ack: &mut Ack) -> Result<(), Malformed> {
    const UNSENT: Malformed = Malformed("an acknowledgement of a packet that was never sent");
    let below = |number: u64, distance: u64| number.checked_sub(distance)?.checked_sub(1);
    if !input.get_bool()? {
        return Ok(());
    }
    let mut end = get_counter(input, next.0)? + 1;
    let more = input.get_golomb(0)?;
    if end > next.0 || more >= MAX_RANGES as u64 {
        return Err(UNSENT);
    }
    for _ in 0..=more {
        if let Some(above) = ack.ranges.last() {
            end = below(above.start, input.get_golomb(0)?).ok_or(UNSENT)?;
        }
        ack.ranges.push(below(end, input.get_golomb(2)?).ok_or(UNSENT)?..end);
    }
    if input.get_bool()? {
        ack.missing = get_counter(input, ack.missing)?.min(next.0);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_packet_that_is_overtaken_by_too_many_is_dropped() {
        let mut received = ReceivedPackets::default();
        let mut is_taken = |number: u64| {
            let (mut out, mut header) = (BitWriter::default(), Vec::new());
            put_counter(&mut out, number);
            put_counter(&mut out, 0);
            out.write_to(&mut header);
            received.read_header(BitReader::new(&header)).unwrap().is_some()
        };
        assert!(is_taken(DUPLICATE_WINDOW) && is_taken(1) && !is_taken(0));
    }
}
