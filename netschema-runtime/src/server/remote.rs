//! The server's end of one client's connection.

use std::net::SocketAddr;
use std::time::Instant;

use smallvec::SmallVec;

use super::ServerConfig;
use crate::base::mask::{Block, Mask};
use crate::net::connection::handshake::{self, Message};
use crate::net::connection::{Connection, MessageId, PacketOutcome, Quota, SendTick};
use crate::net::stats::ProfileCounters;
use crate::net::transport::PeerId;
use crate::protocol::tables::Tables;
use crate::replicate::input::InputBuffer;
use crate::replicate::rpc::{CallReceiver, CallSender};
use crate::replicate::state::PriorityAccumulator;
use crate::replicate::state::{Bulletin, StateSender};
use crate::world::store::Store;
use crate::{ClientId, Tick};

/// A connection among all of the server's transports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Route {
    pub transport: usize,
    pub peer: PeerId,
}

/// How far a client has come in joining.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    Connected,
    Greeted,
    /// Its fingerprint differs, and it was asked for its manifest.
    Mismatched,
    /// The game is to accept or refuse it.
    Screening,
    /// Accepted, with the welcome on its way.
    Welcomed(MessageId),
    Joined,
}

/// How far a client has come in getting what was in view when it joined.
#[derive(Debug)]
pub(super) enum FirstSync {
    NotStarted,
    Missing(Vec<(Block, Mask)>),
    Done,
}

#[derive(Debug)]
pub(crate) struct Remote {
    pub id: ClientId,
    pub state: StateSender,
    pub(super) route: Route,
    pub(super) address: Option<SocketAddr>,
    pub(super) stage: Stage,
    pub(super) connected_at: Instant,
    /// The tick of the connection's round 0.
    pub(super) epoch: Tick,
    pub(super) connection: Connection,
    outcomes: SmallVec<[PacketOutcome; 2]>,
    pub(super) calls_out: CallSender,
    pub(super) calls_in: CallReceiver,
    pub(super) inputs: InputBuffer,
    pub(super) sync: FirstSync,
    pub(super) backlog: PriorityAccumulator,
    /// Whether the game is holding back its state.
    pub(super) is_held: bool,
}

impl Remote {
    pub(super) fn new(
        id: ClientId,
        route: Route,
        address: Option<SocketAddr>,
        config: &ServerConfig,
        bulletin: &Bulletin,
        tick: Tick,
        now: Instant,
    ) -> Self {
        Self {
            id,
            state: StateSender::new(config.client_cache, bulletin),
            route,
            address,
            stage: Stage::Connected,
            connected_at: now,
            epoch: tick,
            connection: Connection::new(config.bandwidth, now),
            outcomes: SmallVec::new(),
            calls_out: CallSender::default(),
            calls_in: CallReceiver::default(),
            inputs: InputBuffer::default(),
            sync: FirstSync::NotStarted,
            backlog: PriorityAccumulator::default(),
            is_held: false,
        }
    }

    pub(super) fn round(&self, tick: Tick) -> SendTick {
        SendTick(tick.since(self.epoch))
    }

    /// How much it may send in reliable messages.
    pub(super) fn quota(&self, may_call: bool, tables: &Tables) -> Quota {
        match self.stage {
            _ if may_call => Quota::streams(tables.max_call_bytes.max(tables.max_write_bytes)),
            Stage::Mismatched => handshake::MANIFEST,
            _ => handshake::HELLO,
        }
    }

    pub(super) fn is_settled(&self, bulletin: &Bulletin) -> bool {
        let has_state =
            matches!(self.sync, FirstSync::Done) && self.calls_out.is_idle() && self.state.is_idle(bulletin);
        self.connection.is_idle() && (has_state || self.is_held)
    }

    /// Takes note of every packet whose outcome is known. The state stream hears of them in this client's turn.
    #[inline]
    pub(super) fn learn_outcomes(&mut self, now: Instant) {
        self.outcomes.extend(std::iter::from_fn(|| self.connection.poll_outcome(now)));
    }

    #[inline]
    pub(super) fn apply_outcomes(&mut self, store: &Store, profile: Option<&mut ProfileCounters>) {
        self.outcomes
            .drain(..)
            .for_each(|outcome| self.state.on_outcome(&outcome, Tick(self.epoch.0 + outcome.send_tick.0), store));
        self.state.thaw_delivered(self.connection.outbox(), store, profile);
    }

    /// Lets the targets of calls that have run come to their end.
    pub(super) fn settle_calls(&mut self) {
        self.calls_out.settle(self.connection.outbox(), |target, tick| {
            let reached = self.state.has_reached(target.slot, tick);
            if reached {
                self.state.release(target.slot);
            }
            reached
        });
    }

    /// Tells the client when its first sync starts and when it is over.
    #[inline]
    pub(super) fn follow_sync(&mut self, store: &Store) {
        if self.stage != Stage::Joined || self.is_held || matches!(self.sync, FirstSync::Done) {
            return;
        }
        if matches!(self.sync, FirstSync::NotStarted) {
            let missing: Vec<_> = store.blocks().map(|block| (block, self.state.missing(block))).collect();
            let objects = missing.iter().map(|(_, objects)| objects.len() as u32).sum();
            Message::Syncing { objects }.post(self.connection.outbox_mut());
            self.sync = FirstSync::Missing(missing);
        }
        let FirstSync::Missing(missing) = &mut self.sync else { return };
        missing.retain_mut(|(block, objects)| {
            *objects &= self.state.missing(*block);
            !objects.is_empty()
        });
        if missing.is_empty() {
            Message::Synced { tick: store.tick() }.post(self.connection.outbox_mut());
            self.sync = FirstSync::Done;
        }
    }
}
