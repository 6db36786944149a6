//! What both ends of a connection share: numbered packets, acknowledgements, a byte budget and reliable messages.

mod acks;
mod budget;
mod builder;
mod congestion;
mod control;
pub(crate) mod handshake;
mod loss_rate;
mod packet;
mod ranges;
mod reason;
mod reliable;
mod rtt;
mod sent;
#[cfg(all(test, feature = "derive"))]
mod strangers;
#[cfg(feature = "__testing")]
pub(crate) mod testing;

use std::time::{Duration, Instant};

use acks::{Ack, Received};
pub use budget::Bandwidth;
use budget::Budget;
pub(crate) use builder::{PacketBuffer, PacketBuilder, PacketSink};
use congestion::Feedback;
pub(crate) use control::{CloseHandshake, ControlDatagram, WIRE_VERSION};
use loss_rate::LossRate;
pub(crate) use packet::{Frame, Packet, PacketNumber, SendTick};
pub use reason::DisconnectReason;
pub(crate) use reliable::{Inbox, MessageId, Outbox, Quota, StreamId};
pub(crate) use sent::PacketOutcome;
use sent::{InFlight, Sent, Totals};

use crate::ConnectionStats;
use crate::base::bits::{BitReader, Malformed};

/// A quiet connection asks for an acknowledgement this often, or after this many rounds if that is sooner.
const KEEP_ALIVE: Duration = Duration::from_millis(500);
const KEEP_ALIVE_ROUNDS: u64 = 256;

/// The handshake has few packets and a deadline, so it repeats itself this often instead of waiting for a timeout.
const HANDSHAKE_REPEAT: Duration = Duration::from_millis(60);

/// The packet layer.
#[derive(Debug)]
struct Channel {
    sent: Sent,
    received: Received,
    budget: Budget,
    /// When a packet that calls for an acknowledgement was last sent.
    last_asked: (Instant, SendTick),
    bytes_sent: u64,
}

/// One end of a connection.
#[derive(Debug)]
pub(crate) struct Connection {
    outbox: Outbox,
    inbox: Inbox,
    channel: Channel,
    last_heard: Instant,
    bytes_received: u64,
    loss: LossRate,
}

impl Connection {
    pub(crate) fn new(bandwidth: Bandwidth, now: Instant) -> Self {
        let (sent, received, budget) = (Sent::default(), Received::default(), Budget::new(bandwidth, now));
        let channel = Channel { sent, received, budget, last_asked: (now, SendTick(0)), bytes_sent: 0 };
        Self {
            outbox: Outbox::default(),
            inbox: Inbox::default(),
            channel,
            last_heard: now,
            bytes_received: 0,
            loss: LossRate::default(),
        }
    }

    /// [Prefetches](crate::base::prefetch) what every packet looks at.
    #[inline]
    pub(crate) fn prefetch(&self) {
        self.channel.sent.prefetch();
        self.channel.received.prefetch();
    }

    pub(crate) fn outbox(&self) -> &Outbox {
        &self.outbox
    }

    pub(crate) fn outbox_mut(&mut self) -> &mut Outbox {
        &mut self.outbox
    }

    /// Reads a [`Frame::Fragment`], and returns its reliable message if the fragment completes it.
    pub(crate) fn read_fragment(
        &mut self,
        input: &mut BitReader<'_>,
        quota: Quota,
    ) -> Result<Option<(StreamId, Vec<u8>)>, Malformed> {
        self.inbox.read(input, quota)
    }

    pub(crate) fn set_bandwidth(&mut self, bandwidth: Bandwidth) {
        self.channel.budget.set(bandwidth);
    }

    pub(crate) fn round_trip(&self) -> Duration {
        self.channel.sent.rtt.get()
    }

    /// The share of the last few hundred packets that were lost.
    pub(crate) fn long_term_loss(&self) -> f32 {
        self.loss.lasting()
    }

    pub(crate) fn stats(&self) -> ConnectionStats {
        ConnectionStats {
            round_trip: self.round_trip(),
            loss: self.loss.get(),
            bytes_sent: self.channel.bytes_sent,
            bytes_received: self.bytes_received,
            packets_sent: self.channel.sent.next.0,
            budget: self.channel.budget.rate(),
            queued_bytes: self.outbox.bytes(),
            queued_objects: 0,
        }
    }

    /// The newest round heard from the peer.
    pub(crate) fn peer_send_tick(&self) -> SendTick {
        self.channel.received.send_tick()
    }

    /// Whether nothing waits to be sent or acknowledged.
    pub(crate) fn is_idle(&self) -> bool {
        self.outbox.is_empty() && self.channel.sent.is_idle()
    }

    pub(crate) fn has_timed_out(&self, now: Instant, send_tick: SendTick, timeout: Duration) -> bool {
        now.saturating_duration_since(self.last_heard) > timeout || self.channel.sent.is_out_of_touch(send_tick)
    }

    /// Reads a datagram's header and acknowledgements. A duplicate gives `None`.
    ///
    /// The caller reads the frames and then gives the packet to [`Connection::finish_read`].
    pub(crate) fn begin_read<'a>(&mut self, bytes: &'a [u8], now: Instant) -> Result<Option<Packet<'a>>, Malformed> {
        self.prefetch();
        self.bytes_received += bytes.len() as u64;
        let mut input = BitReader::new(bytes);
        if input.get_bool()? || bytes.len() > builder::MAX_DATAGRAM_BYTES {
            return Err(Malformed("a datagram that is no packet"));
        }
        let Some(mut packet) = self.channel.received.open(input)? else { return Ok(None) };
        self.last_heard = now;
        let mut ack = Ack { missing: self.channel.sent.totals.lost, ..Ack::default() };
        acks::read_ack(&mut packet.input, self.channel.sent.next, &mut ack)?;
        if let Some(newest) = self.channel.sent.acknowledge(&ack, now) {
            self.on_acknowledged(&newest, now);
        }
        Ok(Some(packet))
    }

    fn on_acknowledged(&mut self, newest: &InFlight, now: Instant) {
        let Totals { acknowledged, acknowledged_bytes, lost } = self.channel.sent.totals;
        let (packets, budget) = (newest.number.0 + 1, &mut self.channel.budget);
        self.loss.add(packets, lost);
        budget.on_feedback(Feedback {
            packets,
            bytes: newest.total_bytes,
            lost,
            acknowledged,
            acknowledged_bytes,
            sent_at: budget.seconds(newest.time),
            acknowledged_at: budget.seconds(now),
        });
    }

    /// Has the packet acknowledged, unless it was refused.
    pub(crate) fn finish_read(&mut self, packet: &Packet<'_>) {
        self.channel.received.close(packet);
    }

    /// What became of the next packet, for the streams that wrote into it.
    pub(crate) fn poll_outcome(&mut self, now: Instant) -> Option<PacketOutcome> {
        let outcome = self.channel.sent.poll_outcome(now)?;
        self.channel.budget.on_outcome(outcome.send_tick.0, outcome.bytes, !outcome.acknowledged);
        self.outbox.on_outcome(&outcome);
        Some(outcome)
    }

    /// Has the handshake's messages sent again if it is time.
    pub(crate) fn retransmit_handshake(&mut self, now: Instant) {
        if now >= self.channel.last_asked.0 + HANDSHAKE_REPEAT {
            self.outbox.repeat();
        }
    }

    /// Starts the packets of `round`.
    pub(crate) fn packet_builder<'a>(
        &'a mut self,
        send_tick: SendTick,
        now: Instant,
        sink: PacketSink<'a>,
    ) -> (PacketBuilder<'a>, &'a mut Outbox) {
        (PacketBuilder::new(&mut self.channel, send_tick, now, sink), &mut self.outbox)
    }
}
