//! What both ends of a connection share: numbered packets, acknowledgements, a byte budget and reliable messages.
//!
//! A packet is never retransmitted. Each stream is told the [outcome](PacketOutcome) of the packets that it wrote to,
//! and decides what is still worth sending. Nothing here reads a clock.

mod budget;
mod builder;
mod close;
mod congestion;
mod control;
pub(crate) mod handshake;
mod loss_rate;
mod packet;
mod ranges;
mod reason;
mod received;
mod reliable;
mod rtt;
mod seat;
mod sent;
#[cfg(feature = "__testing")]
pub(crate) mod testing;
#[cfg(all(test, feature = "derive"))]
mod tests;

use std::time::Duration;

use web_time::Instant;

pub use budget::Bandwidth;
use budget::Budget;
pub(crate) use builder::{PacketBuffer, PacketBuilder, PacketSink};
pub(crate) use close::CloseHandshake;
use congestion::Feedback;
pub(crate) use control::{ControlDatagram, WIRE_VERSION};
use loss_rate::LossRate;
pub(crate) use packet::{Frame, Packet, PacketNumber, SendTick};
pub use reason::DisconnectReason;
use received::ReceivedPackets;
use reliable::Inbox;
pub(crate) use reliable::{MessageId, Outbox, Payload, Quota, StreamId};
pub(crate) use seat::SeatGrant;
pub use seat::SeatToken;
pub(crate) use sent::PacketOutcome;
use sent::{AckTotals, SentPacket, SentPackets};

use crate::ConnectionStats;
use crate::base::bits::{BitReader, Malformed};

/// The handshake has a deadline, and too few packets for later ones to reveal a loss. So its messages are retransmitted
/// this often, without waiting for a timeout.
const HANDSHAKE_RETRANSMIT_INTERVAL: Duration = Duration::from_millis(60);

/// One end of a connection.
#[derive(Debug)]
pub(crate) struct Connection {
    sent: SentPackets,
    received: ReceivedPackets,
    budget: Budget,
    loss: LossRate,
    packets_lost: u64,
    outbox: Outbox,
    inbox: Inbox,
    last_heard: Instant,
    bytes_received: u64,
}

impl Connection {
    pub(crate) fn new(bandwidth: Bandwidth, now: Instant) -> Self {
        Self {
            sent: SentPackets::starting_at(0, now),
            received: ReceivedPackets::starting_at(0),
            budget: Budget::new(bandwidth, now),
            loss: LossRate::default(),
            packets_lost: 0,
            outbox: Outbox::default(),
            inbox: Inbox::default(),
            last_heard: now,
            bytes_received: 0,
        }
    }

    /// [Prefetches](crate::base::prefetch) the memory that every packet touches.
    #[inline]
    pub(crate) fn prefetch(&self) {
        self.sent.prefetch();
        self.received.prefetch();
    }

    pub(crate) fn outbox(&self) -> &Outbox {
        &self.outbox
    }

    pub(crate) fn outbox_mut(&mut self) -> &mut Outbox {
        &mut self.outbox
    }

    pub(crate) fn set_bandwidth(&mut self, bandwidth: Bandwidth) {
        self.budget.set(bandwidth);
    }

    pub(crate) fn round_trip(&self) -> Duration {
        self.sent.round_trip()
    }

    /// The share of the last few hundred packets that were lost.
    pub(crate) fn long_term_loss(&self) -> f32 {
        self.loss.long_term()
    }

    #[cfg(feature = "record")]
    pub(crate) fn bytes_sent(&self) -> u64 {
        self.sent.bytes()
    }

    pub(crate) fn stats(&self) -> ConnectionStats {
        ConnectionStats {
            round_trip: self.round_trip(),
            loss: self.loss.short_term(),
            bytes_sent: self.sent.bytes(),
            bytes_received: self.bytes_received,
            packets_sent: self.sent.next_number().0,
            packets_lost: self.packets_lost,
            budget: self.budget.rate(),
            queued_bytes: self.outbox.bytes(),
            queued_objects: 0,
        }
    }

    /// The send tick of the newest packet from the peer.
    pub(crate) fn peer_send_tick(&self) -> SendTick {
        self.received.send_tick()
    }

    /// Whether nothing waits to be sent or acknowledged.
    pub(crate) fn is_idle(&self) -> bool {
        self.outbox.is_empty() && self.sent.is_idle()
    }

    /// Whether the peer has been silent for `timeout`, or has acknowledged nothing for as long as the counters allow.
    pub(crate) fn has_timed_out(&self, now: Instant, send_tick: SendTick, timeout: Duration) -> bool {
        now.saturating_duration_since(self.last_heard) > timeout || self.sent.has_exhausted_counters(send_tick)
    }

    /// Reads a packet's header and acknowledgements. A duplicate gives `None`.
    ///
    /// The caller reads the frames, and then passes the packet to [`finish_read`](Self::finish_read).
    pub(crate) fn begin_read<'a>(&mut self, bytes: &'a [u8], now: Instant) -> Result<Option<Packet<'a>>, Malformed> {
        self.prefetch();
        self.bytes_received += bytes.len() as u64;
        let mut input = BitReader::new(bytes);
        if input.get_bool()? || bytes.len() > builder::MAX_DATAGRAM_BYTES {
            return Err(Malformed("a datagram that is no packet"));
        }
        let Some(mut packet) = self.received.read_header(input)? else { return Ok(None) };
        self.last_heard = now;
        if let Some(newest) = self.sent.read_ack(&mut packet.input, now)? {
            self.on_acknowledged(&newest, now);
        }
        Ok(Some(packet))
    }

    fn on_acknowledged(&mut self, newest: &SentPacket, now: Instant) {
        let AckTotals { acknowledged, acknowledged_bytes, lost } = self.sent.totals();
        let packets = newest.number.0 + 1;
        self.loss.add(packets, lost);
        self.packets_lost += lost;
        self.budget.on_feedback(Feedback {
            packets,
            bytes: newest.total_bytes,
            lost,
            acknowledged,
            acknowledged_bytes,
            sent_at: self.budget.seconds(newest.time),
            acknowledged_at: self.budget.seconds(now),
        });
    }

    /// Reads a [`Frame::Fragment`], and returns its reliable message if the fragment completes it.
    pub(crate) fn read_fragment(
        &mut self,
        input: &mut BitReader<'_>,
        quota: Quota,
    ) -> Result<Option<(StreamId, Vec<u8>)>, Malformed> {
        self.inbox.read(input, quota)
    }

    /// Schedules the packet's acknowledgement, unless the packet was refused.
    pub(crate) fn finish_read(&mut self, packet: &Packet<'_>) {
        self.received.finish(packet);
    }

    /// The outcome of the oldest packet in flight, if it is known. The caller passes it to every stream.
    pub(crate) fn poll_outcome(&mut self, now: Instant) -> Option<PacketOutcome> {
        let outcome = self.sent.poll_outcome(now)?;
        self.budget.on_outcome(outcome.send_tick.0, outcome.bytes, !outcome.acknowledged);
        self.outbox.on_outcome(&outcome);
        Some(outcome)
    }

    /// Whether a packet has been acknowledged, although no outcome has said so: it cannot be polled yet, or the packet
    /// had timed out.
    pub(crate) fn is_acknowledged(&self, number: PacketNumber) -> bool {
        self.sent.is_acknowledged(number)
    }

    /// Has the next packet acknowledge what has arrived, even if an earlier packet has done so.
    pub(crate) fn repeat_ack(&mut self) {
        self.received.repeat_ack();
    }

    /// Schedules the unacknowledged handshake messages to be sent again, if it is time.
    pub(crate) fn retransmit_handshake(&mut self, now: Instant) {
        if now >= self.sent.last_ack_eliciting().0 + HANDSHAKE_RETRANSMIT_INTERVAL {
            self.outbox.retransmit_small();
        }
    }

    /// Starts the packets of one tick. The outbox comes with the builder, since streams write to both.
    pub(crate) fn packet_builder<'a>(
        &'a mut self,
        send_tick: SendTick,
        now: Instant,
        sink: PacketSink<'a>,
    ) -> (PacketBuilder<'a>, &'a mut Outbox) {
        let Self { sent, received, budget, outbox, .. } = self;
        (PacketBuilder::new(sent, received, budget, send_tick, now, sink), outbox)
    }
}
