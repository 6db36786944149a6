//! Packs one tick's frames into packets, within what the transport and the budget allow.

use std::time::Duration;

use web_time::Instant;

use super::budget::{Allowance, Budget};
use super::congestion::is_pair;
use super::packet::{Frame, HEADER_BITS, PacketNumber, SendTick, put_counter};
use super::received::ReceivedPackets;
use super::sent::{SentPacket, SentPackets};
use crate::base::bits::BitWriter;
use crate::net::stats::{ProfileCounters, ProfileKey};
use crate::net::transport::Capacity;

/// A quiet connection sends a ping after this long, or after this many ticks if that is sooner. The pings keep the peer
/// from timing out, and their acknowledgements keep the counters within their window.
const KEEP_ALIVE: Duration = Duration::from_millis(500);
const KEEP_ALIVE_TICKS: u64 = 256;

/// Nothing is sent on a transport with smaller datagrams. An acknowledgement, an input and a close are each sized to
/// fit this.
const MIN_DATAGRAM_BYTES: usize = 256;

/// Larger datagrams are not filled, so that one packet's work and memory stay bounded.
pub(super) const MAX_DATAGRAM_BYTES: usize = 16 << 10;

/// A transport that claims to add more to each datagram is charged this much.
const MAX_OVERHEAD: usize = 256;

/// With no budget and this much room in the transport, everything fits, so the state stream need not rank objects.
const AMPLE_BYTES: usize = 4 << 20;

/// Scratch memory for building packets, shared by all the connections that one thread serves.
#[derive(Debug, Default)]
pub(crate) struct PacketBuffer {
    bits: BitWriter,
    bytes: Vec<u8>,
    /// Counts what the bits are spent on, while a profile is being taken.
    pub profile: Option<Box<ProfileCounters>>,
}

/// Where finished packets go.
pub(crate) struct PacketSink<'a> {
    pub capacity: Capacity,
    /// The bytes that the transport adds to each packet.
    pub overhead: usize,
    pub buffer: &'a mut PacketBuffer,
    pub emit: &'a mut dyn FnMut(&[u8]),
}

/// Builds the packets of one tick. A stream [reserves](Self::reserve) room, and then writes a [frame](Self::frame).
pub(crate) struct PacketBuilder<'a> {
    sent: &'a mut SentPackets,
    received: &'a mut ReceivedPackets,
    budget: &'a mut Budget,
    sink: PacketSink<'a>,
    send_tick: SendTick,
    now: Instant,
    datagram_bits: usize,
    /// How many packets may still be opened.
    packets_left: usize,
    /// The first packet that may not carry frames, other than a ping.
    window_end: PacketNumber,
    /// No frame starts after the allowance is spent, but the last frame may exceed it. A frame larger than one tick's
    /// allowance could otherwise never be sent.
    allowance: Allowance,
    /// The bytes of the finished packets, with the transport's overhead.
    spent: usize,
    /// The length to which the open packet is filled. For the first packet of a pair, it is less than a whole datagram.
    fill_bits: usize,
    /// The size of the first packet with frames, and whether a later packet [is comparable](is_pair) with it.
    first_bytes: Option<usize>,
    has_pair: bool,
    /// Whether the budget has held anything back. The congestion controller probes for more only then.
    wanted_more: bool,
    /// The open packet, once it has a frame.
    open: Option<SentPacket>,
    /// What the open packet's last bits are spent on, and the position at which they start.
    profiling: (ProfileKey, usize),
}

impl<'a> PacketBuilder<'a> {
    pub(super) fn new(
        sent: &'a mut SentPackets,
        received: &'a mut ReceivedPackets,
        budget: &'a mut Budget,
        send_tick: SendTick,
        now: Instant,
        sink: PacketSink<'a>,
    ) -> Self {
        let Capacity { datagram_bytes, datagrams } = sink.capacity;
        let sink = PacketSink { overhead: sink.overhead.min(MAX_OVERHEAD), ..sink };
        sink.buffer.bits.clear();
        let allowance = budget.allowance(now, sink.overhead);
        let full = datagram_bytes.clamp(MIN_DATAGRAM_BYTES, MAX_DATAGRAM_BYTES);
        // Splitting the first packet takes an extra datagram, which a nearly full transport cannot spare.
        let first_bytes = if datagrams > 2 { allowance.first_bytes.saturating_sub(sink.overhead) } else { full };
        Self {
            datagram_bits: 8 * full,
            fill_bits: 8 * first_bytes.min(full),
            first_bytes: None,
            has_pair: false,
            packets_left: if datagram_bytes < MIN_DATAGRAM_BYTES { 0 } else { datagrams },
            window_end: sent.window_end(send_tick),
            allowance,
            sent,
            received,
            budget,
            sink,
            send_tick,
            now,
            spent: 0,
            wanted_more: false,
            open: None,
            profiling: (ProfileKey::Connection, 0),
        }
    }

    /// The size of the largest frame that can be reserved.
    pub(crate) fn max_frame_bits(&self) -> usize {
        self.datagram_bits - HEADER_BITS - Frame::TAG_BITS
    }

    /// The bytes that may still be sent in this tick.
    pub(crate) fn allowance(&self) -> usize {
        let packets = self.packets_left.min(self.window()) + usize::from(self.is_open());
        let used = self.sink.buffer.bits.len() / 8;
        self.room().min(packets.saturating_mul(self.datagram_bits / 8)).saturating_sub(used)
    }

    /// The bytes that the budget has left for the content of the open packet, or of the next one.
    #[inline]
    fn room(&self) -> usize {
        self.allowance.bytes.saturating_sub(self.spent + self.sink.overhead)
    }

    /// Whether this tick sends nothing only so that a later tick can send a larger packet. Asking tells the budget that
    /// there is something to send.
    pub(crate) fn is_postponed(&mut self) -> bool {
        self.wanted_more |= self.allowance.is_postponed;
        self.allowance.is_postponed
    }

    /// The [allowance](Self::allowance), or `None` if it is more than any tick could use.
    #[inline]
    pub(crate) fn limited_allowance(&self) -> Option<usize> {
        Some(self.allowance()).filter(|&bytes| bytes < AMPLE_BYTES || self.allowance.bytes != usize::MAX)
    }

    /// Whether a small frame would fit. If the budget prevents that, it learns that more was wanted.
    pub(crate) fn has_room(&mut self) -> bool {
        let has_room = self.allowance() > 0 && !self.wanted_more;
        self.wanted_more |= self.sink.buffer.bits.len() / 8 >= self.room();
        has_room
    }

    /// The bytes of this tick so far.
    pub(crate) fn bytes(&self) -> usize {
        self.spent + self.sink.buffer.bits.len() / 8
    }

    /// How many more packets may be sent before an acknowledgement.
    fn window(&self) -> usize {
        self.window_end.0.saturating_sub(self.number().0) as usize
    }

    fn is_open(&self) -> bool {
        !self.sink.buffer.bits.is_empty()
    }

    /// Finds room for a frame of `bits`, in a new packet if necessary. Returns `false` if the tick has no such room.
    #[inline]
    pub(crate) fn reserve(&mut self, bits: usize) -> bool {
        let len = self.sink.buffer.bits.len();
        let fits = self.fits(bits);
        // Another packet is worth opening only if the budget has room for more than its headers.
        let needed = if fits || len == 0 { len / 8 } else { (len + HEADER_BITS) / 8 + self.sink.overhead };
        if needed >= self.room() && (self.spent > 0 || self.open.is_some() || self.allowance.bytes == 0) {
            self.wanted_more = true;
            return false;
        }
        // A long acknowledgement can leave too little room in a new packet. The packet after it carries no
        // acknowledgement, so the loop ends.
        while !self.fits(bits) {
            if self.packets_left == 0 || self.window() == 0 || bits > self.max_frame_bits() {
                return false;
            }
            self.end_packet();
            self.start_packet();
        }
        true
    }

    #[inline]
    fn fits(&self, bits: usize) -> bool {
        let end_bits = if self.open.is_some() { self.fill_bits } else { self.datagram_bits };
        self.is_open() && self.sink.buffer.bits.len() + Frame::TAG_BITS + bits <= end_bits
    }

    /// The length up to which the open packet should be filled.
    #[inline]
    pub(crate) fn end_bits(&self) -> usize {
        self.fill_bits.min(self.room().saturating_mul(8))
    }

    /// The number of the open packet.
    #[inline]
    pub(crate) fn number(&self) -> PacketNumber {
        self.sent.next_number()
    }

    /// Starts a frame in reserved room, and returns where to write its content.
    #[inline]
    pub(crate) fn frame(&mut self, frame: Frame) -> &mut BitWriter {
        let key = match frame {
            Frame::Run => ProfileKey::State,
            Frame::Token => ProfileKey::Tokens,
            Frame::Input => ProfileKey::Inputs,
            Frame::Fragment | Frame::Call | Frame::Ping => ProfileKey::Connection,
        };
        self.frame_for(frame, key)
    }

    /// Like [`frame`](Self::frame), for a frame whose content the profile counts under `key`.
    #[inline]
    pub(crate) fn frame_for(&mut self, frame: Frame, key: ProfileKey) -> &mut BitWriter {
        debug_assert!(self.is_open(), "a frame needs reserved room");
        self.profile_as(key, self.sink.buffer.bits.len());
        let empty = SentPacket::new(self.number(), self.send_tick, self.now);
        let packet = self.open.get_or_insert(empty);
        packet.needs_order |= frame.needs_order();
        packet.is_background &= matches!(frame, Frame::Ping | Frame::Input);
        frame.write(&mut self.sink.buffer.bits);
        self.out()
    }

    /// The open packet, for continuing its last frame.
    #[inline]
    pub(crate) fn out(&mut self) -> &mut BitWriter {
        &mut self.sink.buffer.bits
    }

    #[inline]
    pub(crate) fn profile(&mut self) -> Option<&mut ProfileCounters> {
        self.sink.buffer.profile.as_deref_mut()
    }

    /// Counts the open packet's bits up to `position`, and attributes the following bits to `key`.
    #[inline]
    fn profile_as(&mut self, key: ProfileKey, position: usize) {
        let (last, start) = std::mem::replace(&mut self.profiling, (key, position));
        if let Some(tally) = self.profile() {
            tally.add(last, position - start);
        }
    }

    fn start_packet(&mut self) {
        self.packets_left -= 1;
        let out = &mut self.sink.buffer.bits;
        // A control datagram starts with a one.
        out.put_bool(false);
        put_counter(out, self.sent.next_number().0);
        put_counter(out, self.send_tick.0);
        self.received.write_ack(out);
    }

    fn end_packet(&mut self) {
        if !self.is_open() {
            return;
        }
        let len = self.sink.buffer.bits.len();
        // The first call ends the last frame, and the second counts the padding to a whole byte.
        self.profile_as(ProfileKey::Connection, len);
        self.profile_as(ProfileKey::Connection, len.next_multiple_of(8));
        self.profiling.1 = 0;
        let PacketBuffer { bits, bytes, .. } = self.sink.buffer;
        bytes.clear();
        bits.write_to(bytes);
        bits.clear();
        (self.sink.emit)(bytes);
        let len = bytes.len();
        let bytes = len + self.sink.overhead;
        self.spent += bytes;
        let total_bytes = self.budget.sent() + self.spent as u64;
        let tracked = self.open.take().map(|packet| SentPacket { bytes, total_bytes, ..packet });
        self.sent.on_sent(len, tracked);
        if tracked.is_some() {
            self.fill_bits = self.datagram_bits;
            self.has_pair |= self.first_bytes.is_some_and(|first| is_pair(first, bytes));
            self.first_bytes.get_or_insert(bytes);
        }
    }

    /// Ends the tick with a ping if the congestion controller needs one: either padded to pair up with a lone packet,
    /// or a small trailing ping.
    fn send_probe(&mut self) {
        let bits = match (self.first_bytes, self.has_pair) {
            (Some(bytes), false) if self.allowance.pads => 8 * (bytes - self.sink.overhead),
            // The loss detector looks at the very last packet only in every other tick.
            (_, true) if self.allowance.adds_trailing_ping && self.send_tick.0.is_multiple_of(2) => 0,
            _ => return,
        };
        if self.packets_left == 0 || self.window() == 0 {
            return;
        }
        self.start_packet();
        let out = self.frame(Frame::Ping);
        while out.len() < bits {
            out.put(0, (bits - out.len()).min(32) as u32);
        }
        self.end_packet();
    }

    /// Sends the open packet, or an acknowledgement or a ping if one is due. Returns the bytes of the whole tick.
    pub(crate) fn finish(mut self) -> usize {
        let (time, send_tick) = self.sent.last_ack_eliciting();
        let quiet = self.now >= time + KEEP_ALIVE || self.send_tick.0 >= send_tick.0 + KEEP_ALIVE_TICKS;
        let ping = quiet && self.open.is_none();
        let acknowledges = self.allowance.may_acknowledge && self.received.owes_ack();
        if !self.is_open() && self.packets_left > 0 && (ping || acknowledges) {
            self.start_packet();
        }
        if ping && self.is_open() {
            self.frame(Frame::Ping);
        }
        self.end_packet();
        self.send_probe();
        self.budget.spend(self.spent, self.wanted_more);
        self.spent
    }
}
