//! The server's end of one client's connection, with the streams that run over it.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use smallvec::SmallVec;
use web_time::Instant;

use super::application::Acceptance;
use super::config::ServerConfig;
use super::sync::SyncSender;
use super::transports::TransportPeer;
use crate::base::bits::{BitReader, Malformed};
use crate::base::ids::Slot;
use crate::net::connection::handshake::{self, Message, ServerParameters, Welcome};
use crate::net::connection::{Connection, MessageId, PacketOutcome, Quota, SendTick};
use crate::net::stats::ProfileCounters;
use crate::protocol::tables::Tables;
use crate::replicate::input::{InputBuffer, InputFrame, StampedInput};
use crate::replicate::rpc::{CallReceiver, CallSender};
use crate::replicate::state::{Delivery, PriorityAccumulator, Source, StateSender, UpdateRates};
use crate::value::layout::Fingerprint;
use crate::world::store::Store;
use crate::{ClientId, ConnectionStats, Tick, ViewTime};

/// How far a client has come in the handshake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// The transport has connected. No packet is read or sent until the client has named its wire version.
    AwaitingVersion,
    AwaitingHello,
    /// The client's fingerprint differs, and it was asked for its manifest so that the difference can be named.
    AwaitingManifest,
    /// The game is to accept or refuse the client.
    Screening,
    /// The client is accepted, and its welcome is on the way.
    Welcomed,
    Joined,
    /// The client has lost its connection, and its seat is kept.
    Away,
    /// To the game the client is gone. Its connection stays open until its last reliable calls have arrived.
    Leaving,
}

/// The streams are open fields, because writing a packet borrows several of them at once.
#[derive(Debug)]
pub(crate) struct ConnectedClient {
    pub id: ClientId,
    pub peer: TransportPeer,
    pub address: Option<SocketAddr>,
    pub stage: Stage,
    pub sync: SyncSender,
    pub render_margin: u8,
    /// That of the client's build, from its hello on.
    pub fingerprint: Option<Fingerprint>,
    pub connection: Connection,
    pub state: StateSender,
    pub priorities: PriorityAccumulator,
    pub calls_out: CallSender,
    pub calls_in: CallReceiver,
    pub inputs: InputBuffer,
    /// The server's tick in which the connection's send tick was 0.
    pub(super) epoch: Tick,
    connected_at: Instant,
    welcome: Option<MessageId>,
    /// The packets that were acknowledged or lost, and that the state stream has yet to hear of.
    outcomes: SmallVec<[PacketOutcome; 2]>,
    /// The latest view time that has come with an input or a call.
    newest_view_time: ViewTime,
}

impl ConnectedClient {
    pub(super) fn new(
        id: ClientId,
        peer: TransportPeer,
        address: Option<SocketAddr>,
        config: &ServerConfig,
        rates: &UpdateRates,
        tick: Tick,
        now: Instant,
    ) -> Self {
        Self {
            id,
            peer,
            address,
            stage: Stage::AwaitingVersion,
            sync: SyncSender::default(),
            render_margin: 0,
            fingerprint: None,
            connection: Connection::new(config.bandwidth, now),
            state: StateSender::new(config.client_cache, rates),
            priorities: PriorityAccumulator::default(),
            calls_out: CallSender::default(),
            calls_in: CallReceiver::default(),
            inputs: InputBuffer::default(),
            epoch: tick,
            connected_at: now,
            welcome: None,
            outcomes: SmallVec::new(),

            newest_view_time: ViewTime::default(),
        }
    }

    #[inline]
    pub(crate) fn has_joined(&self) -> bool {
        self.stage == Stage::Joined
    }

    #[inline]
    pub(super) fn send_tick(&self, tick: Tick) -> SendTick {
        SendTick(tick.since(self.epoch))
    }

    #[inline]
    pub(super) fn gets_state(&self) -> bool {
        matches!(self.stage, Stage::Joined | Stage::Leaving)
    }

    /// Whether the client is sent no state, apart from what its calls need.
    #[inline]
    pub(super) fn is_held(&self) -> bool {
        self.sync.is_held() || self.stage == Stage::Leaving
    }

    pub(super) fn stats(&self, source: Source<'_>) -> ConnectionStats {
        ConnectionStats { queued_objects: self.state.unsent_count(source), ..self.connection.stats() }
    }

    pub(super) fn send_welcome(
        &mut self,
        Acceptance { id, seat }: Acceptance,
        parameters: ServerParameters,
        load_timeout: Duration,
        tables: &Tables,
    ) {
        debug_assert!(self.welcome.is_none(), "a client is welcomed once");
        let welcome = Message::Welcome(Welcome {
            client: id,
            epoch: self.epoch,
            parameters,
            load_timeout,
            seat,
            description: &[],
        });
        let description = self.has_another_build(tables).then(|| Arc::clone(tables.description()));
        self.welcome = Some(welcome.post_with(description.unwrap_or_default(), self.connection.outbox_mut()));
    }

    pub(super) fn has_another_build(&self, tables: &Tables) -> bool {
        self.fingerprint != Some(tables.fingerprint)
    }

    /// Whether the client has acknowledged its welcome, and has yet to join.
    pub(crate) fn is_ready_to_join(&self) -> bool {
        self.stage == Stage::Welcomed && self.welcome.is_some_and(|id| self.connection.outbox().is_delivered(id))
    }

    /// Whether the client has been silent for too long, or has taken too long to join.
    pub(super) fn has_timed_out(&self, tick: Tick, config: &ServerConfig, now: Instant) -> bool {
        let silence = if self.sync.is_loading() { config.timeout.max(config.load_timeout) } else { config.timeout };
        match self.stage {
            Stage::Leaving => false,
            stage if stage != Stage::Joined && now.saturating_duration_since(self.connected_at) > config.timeout => {
                true
            }
            _ => self.connection.has_timed_out(now, self.send_tick(tick), silence),
        }
    }

    /// How much the client may send in reliable messages. Until it may call, that is only what the handshake needs, so
    /// that a stranger cannot make the server set memory aside.
    pub(super) fn quota(&self, may_call: bool, tables: &Tables) -> Quota {
        match self.stage {
            _ if may_call => Quota::streams(tables.max_call_bytes.max(tables.max_write_bytes)),
            Stage::AwaitingManifest => handshake::MANIFEST,
            _ => handshake::HELLO,
        }
    }

    pub(super) fn is_settled(&self, source: Source<'_>) -> bool {
        self.has_joined()
            && self.sync.is_idle()
            && self.calls_out.is_idle()
            && self.connection.is_idle()
            && (self.is_held() || self.state.is_idle(source))
    }

    pub(super) fn read_inputs(&mut self, input: &mut BitReader<'_>, store: &Store) -> Result<(), Malformed> {
        let now = store.tick();
        let take = |id, input: StampedInput| {
            self.on_view_time(input.view_time);
            self.inputs.insert(id, input, now);
        };
        match InputFrame::read(input, &store.tables.inputs, now, take)? {
            InputFrame::Inputs(newest) => self.inputs.on_arrival(newest, now),
            InputFrame::Predicting(slot) => self.on_predicting(slot, store),
        }
        Ok(())
    }

    /// Sends an object that the client predicts even if it is at rest, so that the client can check its prediction.
    pub(crate) fn on_predicting(&mut self, slot: Slot, store: &Store) {
        if store.living(slot).is_some() {
            self.state.refresh(slot);
        }
    }

    pub(super) fn on_view_time(&mut self, view_time: ViewTime) {
        self.newest_view_time = self.newest_view_time.max(view_time);
    }

    /// Whether the client has said that it showed `view_time` or a later moment. The packet that said so also acknowledged
    /// every update that the client had by then.
    pub(super) fn has_shown(&self, view_time: ViewTime) -> bool {
        view_time <= self.newest_view_time
    }

    /// The updates and ends that the client is known to have received lately.
    pub(super) fn deliveries(&self) -> impl Iterator<Item = Delivery> {
        self.state.deliveries(|packet| {
            self.connection.is_acknowledged(packet)
                || self.outcomes.iter().any(|outcome| outcome.number == packet && outcome.acknowledged)
        })
    }

    /// Collects the outcome of every packet that has one. The state stream hears of them later, in this client's step
    /// of the tick, when its records are in the cache anyway.
    #[inline]
    pub(super) fn collect_outcomes(&mut self, now: Instant) {
        self.outcomes.extend(std::iter::from_fn(|| self.connection.poll_outcome(now)));
    }

    #[inline]
    pub(super) fn apply_outcomes(&mut self, source: Source<'_>, profile: Option<&mut ProfileCounters>) {
        self.outcomes
            .drain(..)
            .for_each(|outcome| self.state.on_outcome(&outcome, Tick(self.epoch.0 + outcome.send_tick.0), source));
        self.state.settle_late_acks(source.store, |packet| self.connection.is_acknowledged(packet));
        self.state.settle_messages(self.connection.outbox(), source.store, profile);
    }

    /// Retires the reliable calls that the client has run. Their targets may then leave its view or be despawned.
    pub(super) fn settle_calls(&mut self) {
        self.calls_out.settle(self.connection.outbox(), |target, tick| {
            let reached = self.state.has_reached(target.slot, tick);
            if reached {
                self.state.release(target.slot);
            }
            reached
        });
    }
}
