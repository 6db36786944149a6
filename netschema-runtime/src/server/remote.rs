//! The server's end of one client's connection.

use std::net::SocketAddr;
use std::time::Instant;

use super::ServerConfig;
use crate::connection::{Connection, ParcelId, Round};
use crate::mask::{Block, Mask};
use crate::store::Store;
use crate::stream::call::{CallReceiver, CallSender};
use crate::stream::state::StateSender;
use crate::transport::PeerId;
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
    Welcomed(ParcelId),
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
    pub(super) calls_out: CallSender,
    pub(super) calls_in: CallReceiver,
    pub(super) sync: FirstSync,
}

impl Remote {
    pub(super) fn new(
        id: ClientId,
        route: Route,
        address: Option<SocketAddr>,
        config: &ServerConfig,
        tick: Tick,
        now: Instant,
    ) -> Self {
        Self {
            id,
            state: StateSender::new(config.client_cache),
            route,
            address,
            stage: Stage::Connected,
            connected_at: now,
            epoch: tick,
            connection: Connection::new(config.bandwidth, now),
            calls_out: CallSender::default(),
            calls_in: CallReceiver::default(),
            sync: FirstSync::NotStarted,
        }
    }

    pub(super) fn round(&self, tick: Tick) -> Round {
        Round(tick.since(self.epoch))
    }

    pub(super) fn is_settled(&self) -> bool {
        matches!(self.sync, FirstSync::Done)
            && self.connection.is_idle()
            && self.calls_out.is_idle()
            && self.state.is_idle()
    }

    /// Tells the streams of every packet whose fate is known.
    #[inline]
    pub(super) fn learn_fates(&mut self, store: &Store, now: Instant) {
        while let Some(fate) = self.connection.poll_fate(now) {
            self.state.on_fate(&fate, Tick(self.epoch.0 + fate.round.0), &self.connection.outbox, store);
        }
    }

    /// Lets the targets of calls that have run come to their end.
    pub(super) fn settle_calls(&mut self) {
        self.calls_out.settle(&self.connection.outbox, |target, tick| {
            let reached = self.state.has_reached(target.slot, tick);
            if reached {
                self.state.release(target.slot);
            }
            reached
        });
    }

    /// Whether the first sync has just come to its end.
    pub(super) fn finishes_sync(&mut self, store: &Store) -> bool {
        if matches!(self.sync, FirstSync::NotStarted) {
            self.sync = FirstSync::Missing(store.blocks().map(|block| (block, Mask::ALL)).collect());
        }
        let FirstSync::Missing(missing) = &mut self.sync else { return false };
        missing.retain_mut(|(block, objects)| {
            *objects &= self.state.missing(*block);
            !objects.is_empty()
        });
        let done = missing.is_empty();
        if done {
            self.sync = FirstSync::Done;
        }
        done
    }
}
