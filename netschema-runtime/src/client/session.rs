//! A client's live connection.

use std::time::Instant;

use rustc_hash::FxHashSet;

use super::ClientConfig;
use super::calls::Made;
use super::event::Event;
use super::timing::Timing;
use crate::base::bits::{BitReader, Malformed};
use crate::base::queue::EventQueue;
use crate::client::time::Clock;
use crate::net::connection::handshake::{self, Message, ServerParameters};
use crate::net::connection::{
    Connection, ControlDatagram, Frame, PacketBuffer, PacketSink, Quota, SendTick, StreamId, WIRE_VERSION,
};
use crate::net::transport::{PeerId, Transport};
use crate::protocol::tables::Tables;
use crate::replicate::input::InputReport;
use crate::replicate::owner_write::WriteSender;
use crate::replicate::rpc::{CallReceiver, CallSender, PendingRequests};
use crate::replicate::state::Replica;
use crate::{ClientId, NetId, StateId, Tick};

const OUT_OF_TURN: Malformed = Malformed("something that a server may not send at this stage");

/// What the server's welcome said.
#[derive(Clone, Copy, Debug)]
pub(super) struct Membership {
    pub id: ClientId,
    /// The server's tick in round 0.
    epoch: Tick,
    pub rules: ServerParameters,
}

impl Membership {
    fn tick_of(&self, send_tick: SendTick) -> Tick {
        Tick(self.epoch.0.saturating_add(send_tick.0))
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum FirstSync {
    NotStarted,
    Expecting(u32),
    Done,
}

#[derive(Debug)]
pub(super) struct Session {
    pub peer: PeerId,
    pub connection: Connection,
    pub membership: Option<Membership>,
    /// From the end of the `receive` that brought the welcome.
    pub timing: Option<Timing>,
    pub sync: FirstSync,
    pub writes: WriteSender,
    /// The states whose writes were set aside, in whole or in part, in the last `receive`.
    pub reverted: FxHashSet<(NetId, StateId)>,
    pub made: Made,
    pub calls_out: CallSender,
    calls_in: CallReceiver,
    pub requests: PendingRequests,
    /// Counts the sends in which a packet went out.
    pub send_tick: SendTick,
    /// Whether the server has answered, and so has had the greeting.
    answered: bool,
    buffer: PacketBuffer,
}

impl Session {
    pub(super) fn new(peer: PeerId, config: &ClientConfig, tables: &Tables, now: Instant) -> Self {
        let mut connection = Connection::new(config.bandwidth, now);
        Message::Hello { fingerprint: tables.fingerprint, credentials: &config.credentials }
            .post(connection.outbox_mut());
        Self {
            peer,
            connection,
            membership: None,
            timing: None,
            sync: FirstSync::NotStarted,
            writes: WriteSender::default(),
            reverted: FxHashSet::default(),
            made: Made::default(),
            calls_out: CallSender::default(),
            calls_in: CallReceiver::default(),
            requests: PendingRequests::default(),
            send_tick: SendTick(0),
            answered: false,
            buffer: PacketBuffer::default(),
        }
    }

    /// The newest tick heard of from the server.
    pub(super) fn server_tick(&self) -> Option<Tick> {
        Some(self.membership?.tick_of(self.connection.peer_send_tick()))
    }

    /// Moves the clocks on to a frame at `now`, once its packets are in. Returns the render time, with the rules.
    pub(super) fn keep_time(&mut self, config: &ClientConfig, now: Instant) -> Option<(f64, ServerParameters)> {
        let (Membership { rules, .. }, heard) = self.membership.zip(self.server_tick())?;
        let timing = self
            .timing
            .get_or_insert_with(|| Timing::new(Clock::new(rules.tick_rate, config.render_margin, heard, now)));
        timing.advance(now, heard, &self.connection);
        Some((timing.clock.render(), rules))
    }

    pub(super) fn on_packet(
        &mut self,
        bytes: &[u8],
        replica: &mut Replica,
        events: &mut EventQueue<Event>,
        now: Instant,
    ) -> Result<(), Malformed> {
        let Some(mut packet) = self.connection.begin_read(bytes, now)? else { return Ok(()) };
        self.answered = true;
        let busy = events.is_full();
        while let Some(frame) = packet.next_frame(busy)? {
            let input = &mut packet.input;
            match (frame, self.membership) {
                (Frame::Run, Some(membership)) => {
                    replica.read_run(input, membership.tick_of(packet.send_tick), &mut events.reporter())?
                }
                (Frame::Token, Some(_)) => replica.tokens.read(input)?,
                (Frame::Call, Some(_)) => self.calls_in.read(input, &replica.tables, now)?,
                (Frame::Fragment, _) => {
                    let quota = match self.membership {
                        Some(_) => Quota::streams(replica.tables.max_call_bytes).and(replica.max_bytes),
                        None => handshake::HELLO,
                    };
                    if let Some((stream, bytes)) = self.connection.read_fragment(input, quota)? {
                        self.on_message(stream, &bytes, replica, events, now)?;
                    }
                }
                (Frame::Input, Some(membership)) => {
                    let arrival = InputReport::read(input, membership.tick_of(packet.send_tick))?;
                    if let Some(Timing { inputs: Some(inputs), .. }) = &mut self.timing {
                        inputs.lead.on_arrival(arrival);
                        inputs.sender.on_report(arrival, &replica.tables.inputs);
                    }
                }
                (Frame::Ping, _) => {}
                (_, None) => return Err(OUT_OF_TURN),
            }
        }
        self.connection.finish_read(&packet);
        self.report_revisions(replica, events);
        // State, then the calls that waited for it, then the ends.
        let has_reached = |id, tick| replica.in_view(id).is_some_and(|resident| resident.object.newest().tick >= tick);
        self.calls_in.release(now, has_reached, |call| events.take_call(call, &mut self.requests, &replica.tables));
        replica.apply_ends(&mut events.reporter());
        Ok(())
    }

    fn on_message(
        &mut self,
        stream: StreamId,
        bytes: &[u8],
        replica: &mut Replica,
        events: &mut EventQueue<Event>,
        now: Instant,
    ) -> Result<(), Malformed> {
        match (stream, self.membership) {
            (StreamId::State, Some(_)) => replica.read_message(bytes, &mut events.reporter())?,
            (StreamId::Call, Some(_)) => self.calls_in.read(&mut BitReader::new(bytes), &replica.tables, now)?,
            (StreamId::Handshake, membership) => match (Message::parse(bytes)?, membership) {
                (Message::ManifestWanted, None) if self.connection.outbox().len() <= 1 => {
                    Message::Manifest(&replica.tables.protocol.manifest().to_bytes())
                        .post(self.connection.outbox_mut());
                }
                (Message::Welcome { client, epoch, rules }, None) if rules.tick_rate > 0 => {
                    self.membership = Some(Membership { id: client, epoch, rules });
                    events.push(Event::Connected(client));
                }
                (Message::Syncing { objects }, Some(_)) => {
                    if matches!(self.sync, FirstSync::NotStarted) {
                        self.sync = FirstSync::Expecting(objects);
                    }
                }
                (Message::Synced { tick }, Some(_)) => {
                    self.sync = FirstSync::Done;
                    events.push(Event::Synced(tick));
                }
                _ => return Err(OUT_OF_TURN),
            },
            (_, None) => return Err(OUT_OF_TURN),
        }
        Ok(())
    }

    /// Takes note of every packet whose outcome is known.
    pub(super) fn learn_outcomes(&mut self, now: Instant) {
        while let Some(outcome) = self.connection.poll_outcome(now) {
            self.writes.on_outcome(&outcome, self.connection.outbox());
        }
        self.calls_out
            .settle(self.connection.outbox(), |target, stamp| self.writes.has_reached(target, SendTick(stamp.0)));
    }

    pub(super) fn send(&mut self, transport: &mut dyn Transport, tables: &Tables, now: Instant) {
        let (peer, mut greet) = (self.peer, !self.answered);
        if self.membership.is_none() {
            self.connection.retransmit_handshake(now);
        }
        let (capacity, overhead) = (transport.capacity(peer), transport.overhead(peer));
        let mut emit = |bytes: &[u8]| {
            if std::mem::take(&mut greet) {
                transport.send(peer, &ControlDatagram::Connect { version: WIRE_VERSION }.to_bytes());
            }
            transport.send(peer, bytes);
        };
        let (mut packets, outbox) = self.connection.packet_builder(
            self.send_tick,
            now,
            PacketSink { capacity, overhead, buffer: &mut self.buffer, emit: &mut emit },
        );
        if let Some(timing) = &mut self.timing {
            timing.write(&mut packets, tables);
        }
        self.calls_out.write(&mut packets, tables, outbox);
        if self.writes.is_due() {
            // Reliable messages and writes each have half the round if they want it.
            let half = packets.allowance() / 2;
            outbox.write(&mut packets, half);
            self.writes.write(self.send_tick, &mut packets, outbox, tables);
        }
        outbox.write(&mut packets, 0);
        self.send_tick.0 += u64::from(packets.finish() > 0);
    }
}
