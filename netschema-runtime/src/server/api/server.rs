//! [`Server`] itself, and the methods that make up a tick.

use std::fmt;

use rustc_hash::FxHashMap;
use web_time::Instant;

use crate::protocol::notify::PendingChanges;
use crate::protocol::tables::Tables;
use crate::protocol::{Protocol, RpcId};
use crate::replicate::rpc::RpcMessage;
use crate::server::application::Application;
use crate::server::calls::{Handling, NextCall};
use crate::server::config::ServerConfig;
use crate::server::core::Core;
use crate::server::event::{Event, ServerEvent};
use crate::server::parts::Parts;
use crate::server::role::{ClusterRole, Standalone};
use crate::server::{receive, tick};
use crate::transport::Transport;
use crate::value::codec::DecodeError;
use crate::{ClientId, Error, NetId, Tick};

/// Decodes a call's arguments, and returns whether the game allows the call.
type CallValidator<P> = Box<dyn FnMut(&Server<P>, &RpcMessage) -> Result<bool, DecodeError> + Send>;

/// Holds a world and replicates it to clients.
///
/// It does nothing in the background and reads no clock. In each tick the game calls [`receive`](Self::receive), takes
/// the [events](Self::poll_event), runs its step, [`set`](Self::set)s its states and calls [`send`](Self::send).
///
/// A client can be gone before the game has polled its earlier events. Until the game polls the client's last event,
/// whatever the game does to that client succeeds and has no effect.
pub struct Server<P> {
    pub(crate) core: Core,
    pub(crate) parts: Parts,
    /// These are given the typed server, so they cannot live in the router.
    pub(super) call_validators: FxHashMap<RpcId, CallValidator<P>>,
    /// Whether the game has promised to handle the calls that it polled by the end of this tick.
    handles_calls_in_tick: bool,
    changes: PendingChanges<(NetId, ClientId)>,
}

impl<P: Protocol> Server<P> {
    /// An empty world that no client can reach yet.
    pub fn new(config: ServerConfig) -> Self {
        Self::with_role(config, Box::new(Standalone))
    }

    pub(crate) fn with_role(config: ServerConfig, role: Box<dyn ClusterRole>) -> Self {
        let core = Core::new(Tables::new(P::TABLES), config, role);
        Self {
            parts: Parts::new(&core),
            core,
            call_validators: FxHashMap::default(),
            handles_calls_in_tick: false,
            changes: PendingChanges::new(),
        }
    }

    /// Takes clients from `transport`, in addition to any other transports. A player who hosts might use QUIC for the
    /// other players and a memory link for their own client.
    ///
    /// The transport is dropped once it [has ended](Transport::has_ended), as a memory link does when either end
    /// closes.
    ///
    /// # Errors
    ///
    /// An RPC is marked `validated` and has no [validator](Self::validate_calls). The transport is then dropped.
    pub fn listen(&mut self, transport: impl Transport) -> Result<(), Error> {
        self.check_validators().map(|()| self.attach(transport))
    }

    /// Listens, for a caller that checks the validators itself or needs none.
    pub(crate) fn attach(&mut self, transport: impl Transport) {
        let index = self.parts.transports.insert(Box::new(transport));
        if self.core.config.is_parallel() {
            self.parts.transports[index].allow_parallel();
        }
    }

    /// Takes in everything that has arrived.
    pub fn receive(&mut self, now: Instant) {
        receive::receive(&mut self.core, &mut self.parts, now);
    }

    /// The next event. No event is ever dropped: while too many wait, clients' calls, writes and joins are held back.
    ///
    /// In every tick, poll until there is none, and handle each event before polling the next. A client that is held
    /// back for the whole [timeout](ServerConfig::timeout) is disconnected with
    /// [`ServerNotPolling`](crate::DisconnectReason::ServerNotPolling).
    pub fn poll_event(&mut self) -> Option<ServerEvent<P>> {
        self.poll_event_with(|_| Some(Handling::AtOnce))
    }

    /// The next event, for a game that polls several events and handles them later in the same tick, as an ECS does.
    ///
    /// A client's call to an audience then waits until the client's earlier calls have been handled, so that it reaches
    /// the same clients as it would with [`poll_event`](Self::poll_event). A call with a
    /// [validator](Self::validate_calls) waits for the next tick if it follows a call that has the same caller or names
    /// one of the same objects, so that the validator sees what that call's handler did.
    pub fn poll_event_for_later(&mut self) -> Option<ServerEvent<P>> {
        self.handles_calls_in_tick = true;
        self.poll_event_with(|_| Some(Handling::Later))
    }

    /// The next event, for an integration whose game keeps its world outside the server.
    ///
    /// Before the server checks a call in a client's name, `handling` says when the game would handle that call. If it
    /// returns `None`, so does this method, and the call stays first in the queue. The integration can then write the
    /// game's changes to the server, and poll again.
    ///
    /// Calls wait for one that is handled [later](Handling::Later) as they do with
    /// [`poll_event_for_later`](Self::poll_event_for_later), but validators wait until
    /// [`mark_calls_handled`](Self::mark_calls_handled), however many ticks that takes.
    pub fn poll_event_with(
        &mut self,
        mut handling: impl FnMut(NextCall) -> Option<Handling>,
    ) -> Option<ServerEvent<P>> {
        self.next_event(&mut handling)
    }

    /// Says that the game has handled every call that it polled for [later](Handling::Later).
    pub fn mark_calls_handled(&mut self) {
        self.parts.router.incoming.unhandled.clear();
    }

    fn next_event(&mut self, handling_of: &mut dyn FnMut(NextCall) -> Option<Handling>) -> Option<ServerEvent<P>> {
        if let Some(((id, client), change)) = self.changes.next::<P>() {
            return Some(ServerEvent::Notify { id, client, change });
        }
        loop {
            let mut handling = Handling::AtOnce;
            let choose = &mut |call| handling_of(call).inspect(|&chosen| handling = chosen);
            let event = self.parts.poll_event(&mut self.core, choose)?;
            if let Some(event) = self.add_types(event, handling) {
                return Some(event);
            }
        }
    }

    /// Returns `None` if the game is not to see the event, as with a call that is refused or only relayed.
    fn add_types(&mut self, event: Event, handling: Handling) -> Option<ServerEvent<P>> {
        Some(match event {
            Event::JoinRequested { client, application: Application { credentials, address, .. }, fingerprint } => {
                ServerEvent::JoinRequested { client, credentials, address, fingerprint }
            }
            Event::Joined { client } => ServerEvent::Joined { client },
            Event::JoinFailed { client, reason, objects } => ServerEvent::JoinFailed { client, reason, objects },
            Event::Dropped { client, reason } => ServerEvent::Dropped { client, reason },
            Event::Reconnected { client } => ServerEvent::Reconnected { client },
            Event::Left { client, reason, objects } => {
                let stats = self.core.clients.record(client).and_then(|record| record.last_stats);
                ServerEvent::Left { client, reason, objects, stats }
            }
            Event::Notify { id, client, change } => {
                let (_, change) = self.changes.start::<P>((id, client), &change, &self.core.store.tables)?;
                ServerEvent::Notify { id, client, change }
            }
            Event::WriteRefused { id, client, state, reason } => {
                ServerEvent::WriteRefused { id, client, state, reason }
            }
            Event::CallFailed { target, client, error } => ServerEvent::CallFailed { target, client, error },
            #[cfg(feature = "edges")]
            Event::BusError(message) => ServerEvent::BusError { message },
            Event::Answered(outcome) => ServerEvent::Answered(outcome.typed()),
            Event::OwnCall(call) => ServerEvent::Rpc(self.decode_call(&call)?),
            Event::ClientCall(incoming) => ServerEvent::Rpc(self.take_client_call(incoming, handling)?),
        })
    }

    /// Ends the tick: sends each client what it is due, and starts the next tick.
    pub fn send(&mut self, now: Instant) {
        self.relay_unpolled_calls();
        if std::mem::take(&mut self.handles_calls_in_tick) {
            self.mark_calls_handled();
        }
        tick::send(&mut self.core, &mut self.parts, now);
    }

    /// Sends what needs no tick, which is the reasons for disconnecting and whatever the transports have queued.
    #[cfg(feature = "edges")]
    pub(crate) fn flush(&mut self, now: Instant) {
        tick::flush(&mut self.parts, now);
    }

    /// The tick that writes and calls belong to, until the next [`send`](Self::send). The first tick is 1.
    pub fn tick(&self) -> Tick {
        self.core.store.tick()
    }

    /// Ticks a second, as [configured](ServerConfig::tick_rate).
    pub fn tick_rate(&self) -> u32 {
        self.core.config.tick_rate
    }

    /// Whether nothing is left to send or to be acknowledged, and no client is joining or being told why it has gone.
    pub fn is_settled(&self) -> bool {
        let Core { store, interest, schedule, clients, role, .. } = &self.core;
        store.changes.is_empty()
            && !store.is_holding_changes()
            && store.with_dead().is_empty()
            && interest.is_settled(store)
            && self.parts.router.is_idle()
            && self.parts.sessions.is_settled()
            && clients.iter().all(|client| client.is_settled(schedule.source(store)))
            && role.is_settled()
    }
}

impl<P> fmt::Debug for Server<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Core { store, clients, .. } = &self.core;
        f.debug_struct("Server")
            .field("tick", &store.tick())
            .field("objects", &store.len())
            .field("connections", &clients.connection_count())
            .finish_non_exhaustive()
    }
}
