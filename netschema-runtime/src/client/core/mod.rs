//! The untyped core of a client: the life of its connection, and all that outlasts the connection.
//!
//! It knows the protocol only as tables, so it is compiled once and not for each game.

mod outgoing;
#[cfg(feature = "record")]
mod recording;

use std::sync::Arc;

use web_time::Instant;

use super::ClientConfig;
use super::event::{Event, Events};
use super::playback::Playback;
use super::reconnect::{Outage, Retry, Seat};
#[cfg(feature = "record")]
use super::recorders::{Mark, Recorders};
#[cfg(feature = "record")]
use super::replay::Replay;
use super::session::{Carryover, Membership, Session, SyncState};
use super::time::Timing;
use super::translate::{Build, Translated, Translator};
use crate::net::connection::handshake::MAX_CREDENTIALS_BYTES;
use crate::net::connection::{CloseHandshake, ControlDatagram};
use crate::net::transport::{PeerId, Transport, TransportEvent};
use crate::protocol::tables::Tables;
use crate::replicate::rpc::RpcMessage;
use crate::replicate::state::{Change, PlaybackSettings, Replica};
use crate::{ClientId, DecodeError, DecodeErrorKind, DisconnectReason, NetId, SeatToken, Tick, ViewTime};

/// The life of a connection. The stages come in this order, except that a client which reconnects goes back to `Waiting`,
/// and a transport which connects only after the game has left goes through `Closing` once more.
#[derive(Debug)]
enum Stage {
    /// Between two attempts to reconnect.
    Waiting,
    /// Waiting for the transport. The timeout runs from the first `send`.
    Connecting {
        since: Option<Instant>,
    },
    Open(Box<Session>),
    /// A recording stands in for the server. No other stage comes before this one.
    #[cfg(feature = "record")]
    Replaying(Box<Replay>),
    /// The game has left, and its last reliable calls are on their way. The time to linger runs from the next `send`.
    Lingering {
        session: Box<Session>,
        since: Option<Instant>,
    },
    Closing(PeerId, CloseHandshake),
    Closed,
}

pub(super) struct Core {
    config: ClientConfig,
    build: Build,
    stage: Stage,
    /// The newest tick heard from the server.
    tick: Tick,
    replica: Replica,
    playback: Playback,
    events: Events,
    /// The despawn that was polled last. The game may read that object until its next poll.
    polled_despawn: Option<(NetId, Tick)>,
    end_reason: Option<DisconnectReason>,
    /// Whether the game has given a way to make new transports.
    can_reconnect: bool,
    last_receive: Option<Instant>,
    seat: Option<Seat>,
    outage: Option<Outage>,
    carryover: Option<Carryover>,
    #[cfg(feature = "record")]
    recorders: Recorders,
}

impl Core {
    pub(super) fn new(build: Build, config: ClientConfig) -> Self {
        let mut core = Self {
            stage: Stage::Connecting { since: None },
            tick: Tick(0),
            replica: Replica::new(Arc::clone(&build.own), config.max_objects, config.max_state_bytes),
            playback: Playback::default(),
            events: Events::new(config.max_events),
            polled_despawn: None,
            end_reason: None,
            can_reconnect: false,
            last_receive: None,
            seat: None,
            outage: None,
            carryover: None,
            #[cfg(feature = "record")]
            recorders: Recorders::default(),
            config,
            build,
        };
        if core.config.credentials.len() > MAX_CREDENTIALS_BYTES {
            let reason = format!("credentials of more than {MAX_CREDENTIALS_BYTES} bytes");
            core.disconnect(DisconnectReason::Refused(reason));
        }
        core
    }

    #[inline]
    pub(super) fn replica(&self) -> &Replica {
        &self.replica
    }

    #[cfg(all(test, feature = "derive"))]
    pub(super) fn replica_mut(&mut self) -> &mut Replica {
        &mut self.replica
    }

    pub(super) fn build(&self) -> &Build {
        &self.build
    }

    /// How to reach the game's types, if the server has another build.
    #[inline]
    pub(super) fn translator(&self) -> Option<&Arc<Translator>> {
        self.build.translator.as_ref()
    }

    /// The tables that the connection runs on, which from the welcome on are the server's.
    #[inline]
    pub(super) fn tables(&self) -> &Tables {
        &self.replica.tables
    }

    pub(super) fn playback(&self) -> &Playback {
        &self.playback
    }

    pub(super) fn tick(&self) -> Tick {
        self.tick
    }

    pub(super) fn end_reason(&self) -> Option<&DisconnectReason> {
        self.end_reason.as_ref()
    }

    pub(super) fn session(&self) -> Option<&Session> {
        if let Stage::Open(session) = &self.stage { Some(session) } else { None }
    }

    /// The session, together with the tables that most of its methods need.
    pub(super) fn session_mut(&mut self) -> Option<(&mut Session, &Tables)> {
        if let Stage::Open(session) = &mut self.stage { Some((session, &self.replica.tables)) } else { None }
    }

    pub(super) fn membership(&self) -> Option<Membership> {
        self.session()?.membership()
    }

    pub(super) fn timing(&self) -> Option<&Timing> {
        self.session()?.timing()
    }

    #[inline]
    pub(super) fn is_replaying(&self) -> bool {
        #[cfg(feature = "record")]
        return self.replay().is_some();
        #[cfg(not(feature = "record"))]
        false
    }

    pub(super) fn sync(&self) -> SyncState {
        self.session().map(Session::sync).unwrap_or_default()
    }

    pub(super) fn sync_progress(&self) -> f32 {
        #[cfg(feature = "record")]
        if self.replay().is_some_and(Replay::is_synced) {
            return 1.0;
        }
        self.sync().progress()
    }

    pub(super) fn seat_token(&self) -> Option<SeatToken> {
        Some(self.seat?.grant.token)
    }

    pub(super) fn allow_reconnecting(&mut self) {
        self.can_reconnect = true;
    }

    pub(super) fn is_reconnecting(&self) -> bool {
        self.outage.is_some()
    }

    /// Returns whether it is time for an attempt to reconnect. The caller must then make a new transport, and
    /// [report](Self::on_new_transport) that if it could.
    pub(super) fn is_attempt_due(&mut self, now: Instant) -> bool {
        let (Stage::Waiting, Some(outage)) = (&self.stage, &mut self.outage) else { return false };
        match outage.poll(now) {
            Retry::Wait => false,
            Retry::Now => true,
            Retry::GiveUp => {
                let reason = outage.reason.clone();
                self.close(reason, None);
                false
            }
        }
    }

    pub(super) fn on_new_transport(&mut self) {
        self.stage = Stage::Connecting { since: None };
    }

    /// This client's id and the server's tick rate, from the `Connected` event to the `Disconnected` event.
    pub(super) fn id_and_tick_rate(&self) -> Option<(ClientId, u32)> {
        #[cfg(feature = "record")]
        if let Some(replay) = self.replay() {
            return replay.has_started().then(|| (replay.client(), replay.tick_rate()));
        }
        let kept = || self.seat.filter(|_| self.is_reconnecting()).map(|seat| (seat.id, seat.tick_rate));
        self.membership().map(|membership| (membership.id, membership.parameters.tick_rate)).or_else(kept)
    }

    /// The server's time and the render time.
    pub(super) fn clocks(&self) -> Option<[f64; 2]> {
        #[cfg(feature = "record")]
        if let Some(replay) = self.replay() {
            return replay.has_started().then(|| replay.clocks());
        }
        self.timing().map(|timing| [timing.server_time(), timing.render_time()])
    }

    pub(super) fn is_settled(&self) -> bool {
        matches!(self.stage, Stage::Closed) || self.is_replaying() || self.session().is_some_and(Session::is_settled)
    }

    /// The moment that the game is showing. Calls and inputs carry it, so that the server can rewind to it.
    pub(super) fn view_time(&self) -> ViewTime {
        self.clocks().map_or(self.tick.into(), |[_, render]| ViewTime::at(render))
    }

    /// The next event, with the ids and the layouts of the client's own build.
    #[inline]
    pub(super) fn poll_event(&mut self) -> Option<Event> {
        if self.build.translator.is_some() { self.poll_translated() } else { self.pop_event() }
    }

    fn poll_translated(&mut self) -> Option<Event> {
        loop {
            let (event, is_open) = (self.pop_event()?, self.end_reason.is_none());
            // `Disconnected` must stay the last event.
            let raise = &mut |event| _ = is_open.then(|| self.events.push(event));
            match self.build.translate(event, &self.replica, raise) {
                Translated::Event(event) => return Some(event),
                Translated::Nothing => {}
                Translated::Skipped(call) => self.skip(&call),
            }
        }
    }

    /// Handles a call whose arguments the game's types have refused.
    pub(super) fn on_unreadable(&mut self, call: &RpcMessage, error: &DecodeError) {
        // In another build, a field with its own serializer may hold what this build's cannot read. The fingerprint does not
        // cover such a field's type, so the two builds may even look the same.
        let own = (*error.kind() == DecodeErrorKind::Refused).then_some(call.rpc);
        match self.translator().map_or(own, |translator| translator.server_rpc(call.rpc)) {
            Some(rpc) => self.skip(&RpcMessage { rpc, ..call.clone() }),
            None => self.disconnect(DisconnectReason::Violation(error.to_string())),
        }
    }

    fn skip(&mut self, call: &RpcMessage) {
        self.build.skipped_calls += 1;
        self.decline(call);
    }

    fn pop_event(&mut self) -> Option<Event> {
        if let Some((id, tick)) = self.polled_despawn.take() {
            self.replica.release(id, tick);
        }
        let event = self.events.pop()?;
        if let Event::Object { id, tick, change: Change::Ended(_), .. } = event {
            self.polled_despawn = Some((id, tick));
        }
        Some(event)
    }

    pub(super) fn receive(&mut self, transport: &mut dyn Transport, now: Instant) {
        self.last_receive = Some(now);
        self.replica.begin_frame();
        #[cfg(feature = "record")]
        self.advance_replay(now);
        if let Stage::Open(session) = &mut self.stage {
            session.writes_mut().begin_receive();
        }
        transport.receive(now, &mut |event| self.on_transport_event(event, now));
        if let Stage::Open(session) = &mut self.stage
            && let Some(membership) = session.membership()
            && let Some(render) = session.advance_clocks(self.config.render_margin, now)
        {
            let settings = PlaybackSettings { server: membership.parameters, render_margin: self.config.render_margin };
            self.playback.advance(&mut self.replica, render, settings, self.tick);
            session.expire_spawns(&mut self.events);
            self.build.check_changes(&self.replica, &mut |event| self.events.push(event));
        }
    }

    fn on_transport_event(&mut self, event: TransportEvent<'_>, now: Instant) {
        match (event, &mut self.stage) {
            (TransportEvent::Connected { peer, .. }, Stage::Connecting { .. }) => {
                self.stage =
                    Stage::Open(Box::new(Session::new(peer, &self.config, &self.build, self.carryover.take(), now)));
            }
            // The game gave up before the transport connected. Telling the server saves it waiting for a timeout.
            (TransportEvent::Connected { peer, .. }, Stage::Closed) => {
                self.stage = Stage::Closing(peer, CloseHandshake::new(&DisconnectReason::Left));
            }
            (TransportEvent::Datagram { bytes, .. }, Stage::Open(session)) => match ControlDatagram::parse(bytes) {
                Some(ControlDatagram::Close(reason)) => self.end(reason, Some(CloseHandshake::reply())),
                Some(_) => {}
                None => {
                    #[cfg(feature = "record")]
                    let mark = Mark::new(&self.replica, &self.events);
                    let was_welcomed = session.membership().is_some();
                    let result = session.on_packet(bytes, &mut self.replica, &mut self.build, &mut self.events, now);
                    self.tick = session.server_tick().filter(|_| result.is_ok()).unwrap_or(self.tick);
                    if let Some(membership) = session.membership().filter(|_| !was_welcomed) {
                        self.on_welcomed(membership);
                    }
                    if let Err(reason) = result {
                        self.disconnect(reason);
                    }
                    #[cfg(feature = "record")]
                    self.record_since(mark, bytes.len());
                }
            },
            (TransportEvent::Datagram { bytes, .. }, Stage::Lingering { session, .. }) => {
                match ControlDatagram::parse(bytes) {
                    Some(ControlDatagram::Close(_)) => {
                        self.stage = Stage::Closing(session.peer(), CloseHandshake::reply())
                    }
                    Some(_) => {}
                    // A server that sends nonsense acknowledges nothing, and the time to linger runs out.
                    None => _ = session.read_acks(bytes, now),
                }
            }
            (TransportEvent::Datagram { bytes, .. }, Stage::Closing(_, close)) => close.receive(bytes),
            (TransportEvent::Closed { .. }, Stage::Lingering { .. } | Stage::Closing(..)) => self.stage = Stage::Closed,
            (TransportEvent::Closed { error, .. }, _) => self.end(DisconnectReason::of_transport(error), None),
            _ => {}
        }
    }

    fn on_welcomed(&mut self, Membership { id, parameters, seat, .. }: Membership) {
        self.outage = None;
        self.seat = seat.map(|grant| Seat { id, tick_rate: parameters.tick_rate, grant });
        self.config.seat_token = self.seat_token();
    }

    pub(super) fn send(&mut self, transport: &mut dyn Transport, now: Instant) {
        #[cfg(feature = "record")]
        self.record_since(Mark::new(&self.replica, &self.events), 0);
        self.check_timeouts(now);
        if let Stage::Lingering { session, since } = &mut self.stage {
            session.prepare_send(self.config.request_timeout, &self.replica, &mut self.events, now);
            session.send(transport, &self.replica.tables, now);
            if !session.has_open_calls()
                || now.saturating_duration_since(*since.get_or_insert(now)) >= self.config.linger
            {
                self.stage = Stage::Closing(session.peer(), CloseHandshake::new(&DisconnectReason::Left));
            }
        }
        match &mut self.stage {
            Stage::Open(session) => {
                session.prepare_send(self.config.request_timeout, &self.replica, &mut self.events, now);
                session.send(transport, &self.replica.tables, now);
            }
            Stage::Closing(peer, close) => {
                if !close.send(transport, *peer, now) {
                    self.stage = Stage::Closed;
                }
            }
            #[cfg(feature = "record")]
            Stage::Replaying(_) => {}
            Stage::Waiting | Stage::Connecting { .. } | Stage::Lingering { .. } | Stage::Closed => {}
        }
        transport.flush(now);
    }

    fn check_timeouts(&mut self, now: Instant) {
        let timeout = self.config.timeout;
        let has_timed_out = match &mut self.stage {
            Stage::Connecting { since } => now.saturating_duration_since(*since.get_or_insert(now)) > timeout,
            // The game may have loaded a map since its last `receive`. The server's packets of that time are still unread.
            Stage::Open(session) => session.has_timed_out(self.last_receive.unwrap_or(now), timeout),
            _ => false,
        };
        let is_active = self.session().is_some() || self.is_replaying();
        if has_timed_out {
            self.disconnect(DisconnectReason::TimedOut);
        } else if is_active && self.events.is_full() && self.events.note_held_back(now) > timeout {
            // A game that polls nothing will not see the event either, so the reason is logged too.
            tracing::error!("{}", DisconnectReason::ClientNotPolling);
            self.disconnect(DisconnectReason::ClientNotPolling);
        }
    }

    /// Ends the connection from this side, and tells the server why.
    pub(super) fn disconnect(&mut self, reason: DisconnectReason) {
        let close = CloseHandshake::new(&reason);
        self.end(reason, Some(close));
    }

    /// Ends the connection. If it was lost and the seat is kept, the client goes on to make another.
    fn end(&mut self, reason: DisconnectReason, close: Option<CloseHandshake>) {
        // A server with too many handshakes under way says that it is full, even to a client that has a seat.
        let may_pass = reason.is_outage() || (reason == DisconnectReason::Full && self.is_reconnecting());
        let Some(seat) = self.seat.filter(|_| may_pass && self.can_reconnect && self.end_reason.is_none()) else {
            return self.close(reason, close);
        };
        if let Stage::Open(mut session) = std::mem::replace(&mut self.stage, Stage::Waiting) {
            self.carryover = Some(session.abandon(&mut self.events));
        }
        if self.outage.is_none() {
            self.outage = Some(Outage::new(&seat, reason.clone()));
            self.events.push(Event::Reconnecting(reason));
        }
    }

    /// Ends the client, unless it has ended already. `Disconnected` is therefore raised once, as the last event.
    fn close(&mut self, reason: DisconnectReason, close: Option<CloseHandshake>) {
        if self.end_reason.is_some() {
            return;
        }
        if let Stage::Open(mut session) = std::mem::replace(&mut self.stage, Stage::Closed) {
            session.abandon(&mut self.events);
            self.stage = match close {
                Some(_) if reason == DisconnectReason::Left && session.has_open_calls() => {
                    Stage::Lingering { session, since: None }
                }
                Some(close) => Stage::Closing(session.peer(), close),
                None => Stage::Closed,
            };
        }
        self.outage = None;
        self.end_reason = Some(reason.clone());
        self.events.push(Event::Disconnected(reason));
    }
}
