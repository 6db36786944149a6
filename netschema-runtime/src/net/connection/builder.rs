//! Packs one round's frames into packets, within what the transport and the budget allow.

use std::time::Instant;

use super::budget::Allowance;
use super::congestion::is_pair;
use super::packet::{Frame, HEADER_BITS, PacketNumber, SendTick, put_counter};
use super::sent::InFlight;
use super::{Channel, KEEP_ALIVE, KEEP_ALIVE_ROUNDS};
use crate::base::bits::BitWriter;
use crate::net::stats::{ProfileCounters, ProfileKey};
use crate::net::transport::Capacity;

/// A transport whose datagrams are smaller than this is sent nothing.
const MIN_DATAGRAM_BYTES: usize = 256;

/// Larger datagrams are not filled, so that one packet's work and memory stay bounded.
pub(super) const MAX_DATAGRAM_BYTES: usize = 16 << 10;

/// A transport that claims to add more to each datagram is charged this much.
const MAX_OVERHEAD: usize = 256;

/// With no budget and room for this much, nothing is ranked.
const AMPLE_BYTES: usize = 4 << 20;

/// Memory for building packets, shared by all connections.
#[derive(Debug, Default)]
pub(crate) struct PacketBuffer {
    bits: BitWriter,
    bytes: Vec<u8>,
    /// What the bits go to, while a profile is taken.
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

/// The packets of one round. A stream asks to [`reserve`](Self::reserve) room, then writes a [`frame`](Self::frame).
pub(crate) struct PacketBuilder<'a> {
    channel: &'a mut Channel,
    sink: PacketSink<'a>,
    send_tick: SendTick,
    now: Instant,
    datagram_bits: usize,
    /// How many packets may still be opened.
    packets_left: usize,
    /// The first packet that may not carry frames, other than a ping.
    window_end: PacketNumber,
    /// No frame starts after its bytes are spent, but the last may run over.
    allowance: Allowance,
    /// The bytes of the finished packets, with the transport's overhead.
    spent: usize,
    /// The length to which the open packet is filled. It is less than a datagram's for the first of a pair.
    fill_bits: usize,
    /// The bytes of the first packet with frames, and whether a later one makes a pair with it.
    first: Option<(usize, bool)>,
    wanted_more: bool,
    /// The open packet, once it has a frame.
    open: Option<InFlight>,
    /// What the open packet is being spent on, and from which bit.
    spending: (ProfileKey, usize),
}

impl<'a> PacketBuilder<'a> {
    pub(super) fn new(channel: &'a mut Channel, send_tick: SendTick, now: Instant, sink: PacketSink<'a>) -> Self {
        let Capacity { datagram_bytes, datagrams } = sink.capacity;
        let sink = PacketSink { overhead: sink.overhead.min(MAX_OVERHEAD), ..sink };
        sink.buffer.bits.clear();
        let (allowance, full) = (
            channel.budget.allowance(now, sink.overhead),
            datagram_bytes.clamp(MIN_DATAGRAM_BYTES, MAX_DATAGRAM_BYTES),
        );
        let first_bytes = if datagrams > 2 { allowance.first_bytes.saturating_sub(sink.overhead) } else { full };
        Self {
            datagram_bits: 8 * full,
            fill_bits: 8 * first_bytes.min(full),
            first: None,
            packets_left: if datagram_bytes < MIN_DATAGRAM_BYTES { 0 } else { datagrams },
            window_end: channel.sent.window_end(send_tick),
            allowance,
            channel,
            sink,
            send_tick,
            now,
            spent: 0,
            wanted_more: false,
            open: None,
            spending: (ProfileKey::Connection, 0),
        }
    }

    /// The most that can be reserved.
    pub(crate) fn max_frame_bits(&self) -> usize {
        self.datagram_bits - HEADER_BITS - Frame::TAG_BITS
    }

    /// The bytes that may still be sent in this round.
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

    /// Whether this round sends nothing only so that one of the next can send a larger packet.
    pub(crate) fn is_postponed(&mut self) -> bool {
        self.wanted_more |= self.allowance.is_postponed;
        self.allowance.is_postponed
    }

    /// The same as [`allowance`](Self::allowance), unless it is more than any tick could use.
    #[inline]
    pub(crate) fn limited_allowance(&self) -> Option<usize> {
        Some(self.allowance()).filter(|&bytes| bytes < AMPLE_BYTES || self.allowance.bytes != usize::MAX)
    }

    /// Whether a small frame would fit. If not, the budget learns that more was wanted.
    pub(crate) fn has_room(&mut self) -> bool {
        let has_room = self.allowance() > 0 && !self.wanted_more;
        self.wanted_more |= self.sink.buffer.bits.len() / 8 >= self.room();
        has_room
    }

    /// The bytes of this round so far.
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

    /// Finds room for a frame of `bits`, in a new packet if need be. Fails once the round is full.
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
        // A long acknowledgement can leave a new packet too little room, but the one after it has none.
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
        self.channel.sent.next
    }

    /// Starts a frame in reserved room, and returns where to write its content.
    #[inline]
    pub(crate) fn frame(&mut self, frame: Frame) -> &mut BitWriter {
        let account = match frame {
            Frame::Run => ProfileKey::State,
            Frame::Token => ProfileKey::Tokens,
            Frame::Input => ProfileKey::Inputs,
            Frame::Fragment | Frame::Call | Frame::Ping => ProfileKey::Connection,
        };
        self.frame_for(frame, account)
    }

    /// The same for a frame that can carry different things.
    #[inline]
    pub(crate) fn frame_for(&mut self, frame: Frame, account: ProfileKey) -> &mut BitWriter {
        self.spend_on(account, self.sink.buffer.bits.len());
        let empty = InFlight::new(self.number(), self.send_tick, self.now);
        let packet = self.open.get_or_insert(empty);
        packet.needs_order |= frame.needs_order();
        packet.is_ping &= matches!(frame, Frame::Ping | Frame::Input);
        frame.write(&mut self.sink.buffer.bits);
        self.out()
    }

    /// The open packet, to go on with its last frame.
    #[inline]
    pub(crate) fn out(&mut self) -> &mut BitWriter {
        &mut self.sink.buffer.bits
    }

    #[inline]
    pub(crate) fn profile(&mut self) -> Option<&mut ProfileCounters> {
        self.sink.buffer.profile.as_deref_mut()
    }

    /// Books the open packet up to `position`, from where on it goes to `account`.
    #[inline]
    fn spend_on(&mut self, account: ProfileKey, position: usize) {
        let (last, start) = std::mem::replace(&mut self.spending, (account, position));
        if let Some(tally) = self.profile() {
            tally.add(last, position - start);
        }
    }

    fn start_packet(&mut self) {
        self.packets_left -= 1;
        let out = &mut self.sink.buffer.bits;
        // A notice, which has no number, starts with a one.
        out.put_bool(false);
        put_counter(out, self.channel.sent.next.0);
        put_counter(out, self.send_tick.0);
        self.channel.received.write_ack(out);
    }

    fn end_packet(&mut self) {
        if !self.is_open() {
            return;
        }
        let len = self.sink.buffer.bits.len();
        self.spend_on(ProfileKey::Connection, len);
        self.spend_on(ProfileKey::Connection, len.next_multiple_of(8));
        self.spending.1 = 0;
        let PacketBuffer { bits, bytes, .. } = self.sink.buffer;
        bytes.clear();
        bits.write_to(bytes);
        bits.clear();
        (self.sink.emit)(bytes);
        self.channel.bytes_sent += bytes.len() as u64;
        let bytes = bytes.len() + self.sink.overhead;
        self.spent += bytes;
        self.channel.sent.next.0 += 1;
        if let Some(packet) = self.open.take() {
            let total_bytes = self.channel.budget.sent() + self.spent as u64;
            self.channel.sent.push(InFlight { bytes, total_bytes, ..packet });
            self.channel.last_asked = (self.now, self.send_tick);
            self.fill_bits = self.datagram_bits;
            self.first = Some(
                self.first.map_or((bytes, false), |(first, is_paired)| (first, is_paired || is_pair(first, bytes))),
            );
        }
    }

    /// Ends the round with the ping that the budget calls for, if any. It is padded to make a pair with a lone packet.
    fn probe(&mut self) {
        let bits = match self.first {
            Some((bytes, false)) if self.allowance.pads => 8 * (bytes - self.sink.overhead),
            // The controller looks at the very last packet only in every other round.
            Some((_, true)) if self.allowance.trails && self.send_tick.0.is_multiple_of(2) => 0,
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

    /// Sends the open packet, or an acknowledgement or a ping if one is due. Returns the round's bytes.
    pub(crate) fn finish(mut self) -> usize {
        let (asked, send_tick) = self.channel.last_asked;
        let quiet = self.now >= asked + KEEP_ALIVE || self.send_tick.0 >= send_tick.0 + KEEP_ALIVE_ROUNDS;
        let ping = quiet && self.open.is_none();
        let acknowledges = self.allowance.may_acknowledge && self.channel.received.owes_ack();
        if !self.is_open() && self.packets_left > 0 && (ping || acknowledges) {
            self.start_packet();
        }
        if ping && self.is_open() {
            self.frame(Frame::Ping);
        }
        self.end_packet();
        self.probe();
        self.channel.budget.spend(self.spent, self.wanted_more);
        self.spent
    }
}
