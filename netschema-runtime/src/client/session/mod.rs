//! A client's open connection: the handshake, and the order in which the streams read and write packets.

mod calls;
mod membership;
mod spawns;
mod sync;
#[cfg(feature = "__testing")]
pub(super) mod testing;
mod writes;

use std::time::Duration;

use calls::Calls;
pub(super) use membership::Membership;
pub(super) use spawns::{PredictedSpawns, SpawnOutcome};
pub(super) use sync::SyncState;
use web_time::Instant;
use writes::OwnerWrites;

use super::ClientConfig;
use super::event::{Event, Events};
use super::time::Timing;
use super::translate::Build;
use crate::base::bits::{BitReader, Malformed};
use crate::net::connection::handshake::{self, ClientLimits, Hello, Message, SyncStatus, Welcome};
use crate::net::connection::{
    Connection, ControlDatagram, Frame, PacketBuffer, PacketSink, Quota, SendTick, StreamId, WIRE_VERSION,
};
use crate::net::transport::{PeerId, Transport};
use crate::protocol::tables::Tables;
use crate::replicate::input::InputReport;
use crate::replicate::state::{Change, Replica};
use crate::{DisconnectReason, NetId, Tick};

const UNEXPECTED: Malformed = Malformed("something that a server may not send at this stage");

/// A predicted spawn is withdrawn once its object is two round trips and this long overdue. That allows for the loss of the
/// packet with the object, and of its retransmission.
const SPAWN_GRACE: Duration = Duration::from_millis(150);

/// What a session passes on to the next one, so that the ids which the game still holds are not given out again.
#[derive(Debug, Default)]
pub(super) struct Carryover {
    spawns: PredictedSpawns,
    last_request: u64,
}

/// All that lasts only as long as the connection. The objects outlast it, so they are passed in.
#[derive(Debug)]
pub(super) struct Session {
    peer: PeerId,
    connection: Connection,
    /// Whether a packet has come from the server, which shows that it has seen our [`ControlDatagram::Connect`].
    has_heard_server: bool,
    /// `None` until the welcome.
    membership: Option<Membership>,
    /// `None` until the end of the `receive` that brought the welcome, so that the clocks start from the newest tick.
    timing: Option<Timing>,
    /// Whether the game has had an earlier connection of this client, and the replica has that connection's objects.
    is_resuming: bool,
    sync: SyncState,
    writes: OwnerWrites,
    calls: Calls,
    spawns: PredictedSpawns,
    /// The next send tick. A `send` without a packet is not counted, or a high frame rate would use up the counter's
    /// window.
    send_tick: SendTick,
    buffer: PacketBuffer,
}

impl Session {
    pub(super) fn new(
        peer: PeerId,
        config: &ClientConfig,
        build: &Build,
        carryover: Option<Carryover>,
        now: Instant,
    ) -> Self {
        let mut connection = Connection::new(config.bandwidth, now);
        let hello = Hello {
            fingerprint: build.own.fingerprint,
            render_margin: config.render_margin as u8,
            limits: ClientLimits {
                objects: config.max_objects.try_into().unwrap_or(u32::MAX),
                bytes: config.max_state_bytes as u64,
            },
            token: config.seat_token,
            credentials: &config.credentials,
        };
        Message::Hello(hello).post(connection.outbox_mut());
        let is_resuming = carryover.is_some();
        let (Carryover { spawns, last_request }, mut calls) = (carryover.unwrap_or_default(), Calls::default());
        calls.requests.skip_to(last_request);
        Self {
            peer,
            connection,
            has_heard_server: false,
            membership: None,
            timing: None,
            is_resuming,
            sync: SyncState::default(),
            writes: OwnerWrites::default(),
            calls,
            spawns,
            send_tick: SendTick(0),
            buffer: PacketBuffer::default(),
        }
    }

    /// Fails the open requests and withdraws the predicted spawns, because the connection is ending.
    pub(super) fn abandon(&mut self, events: &mut Events) -> Carryover {
        self.calls.abandon_requests(events);
        self.spawns.withdraw_if(|_| true, events);
        Carryover { spawns: std::mem::take(&mut self.spawns), last_request: self.calls.requests.last_id() }
    }

    pub(super) fn peer(&self) -> PeerId {
        self.peer
    }

    pub(super) fn connection(&self) -> &Connection {
        &self.connection
    }

    pub(super) fn membership(&self) -> Option<Membership> {
        self.membership
    }

    pub(super) fn sync(&self) -> SyncState {
        self.sync
    }

    pub(super) fn timing(&self) -> Option<&Timing> {
        self.timing.as_ref()
    }

    pub(super) fn timing_mut(&mut self) -> Option<&mut Timing> {
        self.timing.as_mut()
    }

    pub(super) fn writes(&self) -> &OwnerWrites {
        &self.writes
    }

    pub(super) fn writes_mut(&mut self) -> &mut OwnerWrites {
        &mut self.writes
    }

    pub(super) fn calls(&self) -> &Calls {
        &self.calls
    }

    pub(super) fn calls_mut(&mut self) -> &mut Calls {
        &mut self.calls
    }

    pub(super) fn spawns(&self) -> &PredictedSpawns {
        &self.spawns
    }

    pub(super) fn spawns_mut(&mut self) -> &mut PredictedSpawns {
        &mut self.spawns
    }

    /// Withdraws the predicted spawns that the server has not made.
    pub(super) fn expire_spawns(&mut self, events: &mut Events) {
        let Some((membership, heard)) = self.membership.zip(self.server_tick()) else { return };
        let seconds = (2 * self.connection.round_trip() + SPAWN_GRACE).as_secs_f64();
        self.spawns.expire(heard, (seconds * f64::from(membership.parameters.tick_rate)).ceil() as u64, events);
    }

    /// Returns a function that raises the event for a change to an object.
    fn watch_changes(&mut self, events: &mut Events) -> impl FnMut(NetId, Tick, Change) {
        |id, tick, change| {
            // Any change may end a write epoch.
            self.writes.sender_mut().check_later(id);
            let predicted = match change {
                // A spectator is also sent the tags of its player's objects.
                Change::Spawned { header, .. } if self.membership.is_some_and(|it| it.id == header.owner) => {
                    self.spawns.confirm(id, header.spawn_tag, tick)
                }
                _ => None,
            };
            events.push(Event::Object { id, tick, change, predicted });
        }
    }

    /// The newest tick heard from the server.
    pub(super) fn server_tick(&self) -> Option<Tick> {
        Some(self.membership?.tick_of(self.connection.peer_send_tick()))
    }

    /// Whether the client has joined, and has nothing left to send or to be acknowledged.
    pub(super) fn is_settled(&self) -> bool {
        self.membership.is_some() && self.connection.is_idle() && self.calls.is_idle() && self.writes.sender().is_idle()
    }

    pub(super) fn has_timed_out(&self, now: Instant, timeout: Duration) -> bool {
        // The server's game may be loading the map too.
        let loading = self.membership.filter(|_| self.sync.is_loading()).map(|membership| membership.load_timeout);
        self.connection.has_timed_out(now, self.send_tick, timeout.max(loading.unwrap_or_default()))
    }

    /// Whether a reliable call has yet to reach the server.
    pub(super) fn has_open_calls(&self) -> bool {
        !self.calls.is_idle()
    }

    /// Reads only the acknowledgements of a packet, for a client that is leaving.
    pub(super) fn read_acks(&mut self, bytes: &[u8], now: Instant) -> Result<(), Malformed> {
        self.connection.begin_read(bytes, now).map(drop)
    }

    /// Advances the clocks to a frame at `now`, after that frame's packets have been read. Returns the render time.
    pub(super) fn advance_clocks(&mut self, render_margin: u32, now: Instant) -> Option<f64> {
        let (tick_rate, heard) = (self.membership?.parameters.tick_rate, self.server_tick()?);
        let timing = self.timing.get_or_insert_with(|| Timing::new(tick_rate, render_margin, heard, now));
        timing.advance(now, heard, &self.connection);
        Some(timing.render_time())
    }

    /// Reads a packet into `replica`, and raises its events.
    pub(super) fn on_packet(
        &mut self,
        bytes: &[u8],
        replica: &mut Replica,
        build: &mut Build,
        events: &mut Events,
        now: Instant,
    ) -> Result<(), DisconnectReason> {
        let Some(mut packet) = self.connection.begin_read(bytes, now)? else { return Ok(()) };
        self.has_heard_server = true;
        // This is checked once, so that a packet is not refused halfway for the events that it has raised itself.
        let busy = events.is_full();
        while let Some(frame) = packet.next_frame(busy)? {
            let input = &mut packet.input;
            match (frame, self.membership) {
                (Frame::Run, Some(membership)) => {
                    replica.read_run(input, membership.tick_of(packet.send_tick), &mut self.watch_changes(events))?
                }
                (Frame::Token, Some(_)) => replica.tokens.read(input)?,
                (Frame::Call, Some(_)) => self.calls.read(input, &replica.tables, now)?,
                (Frame::Fragment, membership) => {
                    let quota = match membership {
                        Some(_) => Quota::streams(replica.tables.max_call_bytes).and(replica.max_bytes),
                        None => handshake::WELCOME,
                    };
                    if let Some((stream, bytes)) = self.connection.read_fragment(input, quota)? {
                        self.on_message(stream, &bytes, replica, build, events, now)?;
                    }
                }
                (Frame::Input, Some(membership)) => {
                    let report = InputReport::read(input, membership.tick_of(packet.send_tick))?;
                    // A pulse that missed its tick is given again, and whatever it spawns is then predicted again.
                    if self.timing.as_mut().is_some_and(|timing| timing.on_report(report, &replica.tables)) {
                        self.spawns.withdraw_if(|tick| report.missed_ticks().contains(&tick), events);
                    }
                }
                (Frame::Ping, _) => {}
                (_, None) => return Err(UNEXPECTED.into()),
            }
        }
        self.connection.finish_read(&packet);

        // The order of what follows is promised to the game. Notifications come once all of the packet's state is
        // applied, calls come after the state that they need, and despawns come last so that those calls find a target.
        if let Some(membership) = self.membership {
            for revision in &replica.revisions {
                self.writes.on_revision(revision, membership.id, replica, events);
            }
        }
        replica.revisions.clear();
        self.calls.release(replica, events, now);
        replica.apply_ends(&mut self.watch_changes(events));
        Ok(())
    }

    fn on_message(
        &mut self,
        stream: StreamId,
        bytes: &[u8],
        replica: &mut Replica,
        build: &mut Build,
        events: &mut Events,
        now: Instant,
    ) -> Result<(), DisconnectReason> {
        match (stream, self.membership) {
            (StreamId::Handshake, _) => self.on_handshake(Message::parse(bytes)?, replica, build, events),
            (StreamId::State, Some(_)) => Ok(replica.read_message(bytes, &mut self.watch_changes(events))?),
            (StreamId::Call, Some(_)) => Ok(self.calls.read(&mut BitReader::new(bytes), &replica.tables, now)?),
            (_, None) => Err(UNEXPECTED.into()),
        }
    }

    fn on_handshake(
        &mut self,
        message: Message<'_>,
        replica: &mut Replica,
        build: &mut Build,
        events: &mut Events,
    ) -> Result<(), DisconnectReason> {
        match (message, self.membership) {
            (Message::ManifestWanted, None) if build.is_untyped => {
                return Err(DisconnectReason::Refused("an untyped client needs `compatible_clients(true)`".to_owned()));
            }
            // A server that kept asking could otherwise fill the outbox with manifests.
            (Message::ManifestWanted, None) if self.connection.outbox().len() <= 1 => {
                Message::Manifest(&build.own.protocol.manifest().to_bytes()).post(self.connection.outbox_mut());
            }
            (Message::Welcome(Welcome { client, epoch, parameters, load_timeout, seat, description }), None)
                if parameters.tick_rate > 0 =>
            {
                self.membership = Some(Membership { id: client, epoch, parameters, load_timeout, seat });
                self.calls.requests.skip_to(seat.map_or(0, |seat| seat.last_request));
                if self.is_resuming {
                    // Only the server that gave out the token knows it, so the tables are the same as before.
                    events.push(Event::Reconnected);
                    replica.resume(epoch, &mut self.watch_changes(events));
                    return Ok(());
                }
                if !description.is_empty() {
                    *replica = Replica::new(build.adopt(description)?, replica.max_objects, replica.max_bytes);
                    replica.begin_frame();
                }
                events.push(Event::Connected(client));
            }
            (Message::Sync { round, status }, Some(_)) => {
                let Some(is_new_hold) = self.sync.update(round, status) else { return Ok(()) };
                if is_new_hold {
                    events.push(Event::Held);
                }
                if let SyncStatus::Synced(tick) = status {
                    replica.end_unconfirmed(tick, &mut self.watch_changes(events));
                    events.push(Event::Synced(tick));
                }
            }
            _ => return Err(UNEXPECTED.into()),
        }
        Ok(())
    }

    /// Brings the streams up to date before a [`send`](Self::send): with the outcomes of packets, with the writes that
    /// have become void, and with the game's new calls.
    pub(super) fn prepare_send(
        &mut self,
        request_timeout: Duration,
        replica: &Replica,
        events: &mut Events,
        now: Instant,
    ) {
        self.writes.mark_teleports();
        let writes = self.writes.sender_mut();
        while let Some(outcome) = self.connection.poll_outcome(now) {
            writes.on_outcome(&outcome, self.connection.outbox());
        }
        self.calls.settle(writes, self.connection.outbox());
        if let Some(membership) = self.membership {
            writes.remove_void(|id, state| membership.write_epoch(replica, id, state));
        }
        // To rewind to a call's view time, the server must know which updates had arrived by then.
        if self.calls.has_queued() {
            self.connection.repeat_ack();
        }
        self.calls.flush(writes, self.send_tick, &replica.tables, self.connection.outbox_mut());
        self.calls.time_out_requests(request_timeout, &replica.tables, events, now);
    }

    /// Builds this frame's packets, and hands them to the transport.
    pub(super) fn send(&mut self, transport: &mut dyn Transport, tables: &Tables, now: Instant) {
        if self.membership.is_none() {
            self.connection.retransmit_handshake(now);
        }
        let (peer, mut needs_connect) = (self.peer, !self.has_heard_server);
        let (capacity, overhead) = (transport.capacity(peer), transport.overhead(peer));
        let emit = &mut |bytes: &[u8]| {
            if std::mem::take(&mut needs_connect) {
                transport.send(peer, &ControlDatagram::Connect { version: WIRE_VERSION }.to_bytes());
            }
            transport.send(peer, bytes);
        };
        let sink = PacketSink { capacity, overhead, buffer: &mut self.buffer, emit };
        let (mut packets, outbox) = self.connection.packet_builder(self.send_tick, now, sink);

        // Inputs and unreliable calls go first, because they are worthless if they wait.
        if let Some(timing) = &mut self.timing {
            timing.write_inputs(&mut packets, tables);
        }
        self.calls.write(&mut packets, tables, outbox);
        let writes = self.writes.sender_mut();
        if writes.is_due() {
            // Reliable messages and writes each get half of the rest if they want it, so that neither starves.
            let half = packets.allowance() / 2;
            outbox.write(&mut packets, half);
            writes.write(self.send_tick, &mut packets, outbox, tables);
        }
        outbox.write(&mut packets, 0);
        self.send_tick.0 += u64::from(packets.finish() > 0);
    }
}
