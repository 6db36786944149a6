//! The [`Client`] type, and its methods for the life of the connection.

use std::fmt;
use std::marker::PhantomData;

use web_time::Instant;

use super::config::ClientConfig;
use super::core::Core;
use super::event::{ClientEvent, Event};
use super::translate::Build;
use crate::net::transport::Transport;
use crate::protocol::Protocol;
use crate::protocol::notify::PendingChanges;
use crate::protocol::tables::Tables;
use crate::value::layout::ProtocolTables;
use crate::{ClientId, ConnectionStats, DisconnectReason, NetId, SeatToken, Tick};

type Connector = Box<dyn FnMut() -> Result<Box<dyn Transport>, String> + Send>;

/// One connection to a server, and the part of the server's world that is in view.
///
/// A client does nothing in the background and reads no clock. In each frame the game calls [`receive`](Self::receive),
/// takes the [events](Self::poll_event), reads states, makes its calls and then calls [`send`](Self::send).
pub struct Client<P> {
    pub(super) core: Core,
    pub(super) transport: Box<dyn Transport>,
    connector: Option<Connector>,
    changes: PendingChanges<(NetId, Tick)>,
    protocol: PhantomData<fn() -> P>,
}

impl<P: Protocol> Client<P> {
    /// Starts to join the server at the other end of `transport`. A [`Connected`](ClientEvent::Connected) or
    /// [`Disconnected`](ClientEvent::Disconnected) event reports the result.
    pub fn connect(transport: impl Transport, config: ClientConfig) -> Self {
        Self::with_build(Build::new(Tables::new(P::TABLES), false), transport, config)
    }

    pub(super) fn with_build(build: Build, transport: impl Transport, config: ClientConfig) -> Self {
        Self {
            core: Core::new(build, config),
            transport: Box::new(transport),
            connector: None,
            changes: PendingChanges::new(),
            protocol: PhantomData,
        }
    }

    /// Has the client return to its seat by itself when its connection is lost, if the server
    /// [keeps seats](crate::ServerConfig::keep_seats). Each attempt calls `connect` for a new transport, from within
    /// [`send`](Self::send).
    ///
    /// The first attempt is made at once. The pause after a failed one grows from a quarter of a second to four seconds. When
    /// the seat's time is over, the client is [disconnected](ClientEvent::Disconnected) with the reason of the loss.
    pub fn reconnect_with<T: Transport, E: fmt::Display>(
        &mut self,
        mut connect: impl FnMut() -> Result<T, E> + Send + 'static,
    ) {
        self.connector = Some(Box::new(move || match connect() {
            Ok(transport) => Ok(Box::new(transport)),
            Err(error) => Err(error.to_string()),
        }));
        self.core.allow_reconnecting();
    }

    /// Reads every packet that has arrived, and advances the clocks to `now`.
    pub fn receive(&mut self, now: Instant) {
        self.core.receive(&mut *self.transport, now);
    }

    /// The next event. No event is ever dropped: while too many are waiting, the server is held back.
    ///
    /// Poll until there is none, in every frame, even if the game needs no event. A client whose queue stays full for
    /// its [timeout](ClientConfig::timeout) ends with [`DisconnectReason::ClientNotPolling`].
    pub fn poll_event(&mut self) -> Option<ClientEvent<P>> {
        if let Some(((id, tick), change)) = self.changes.next::<P>() {
            return Some(ClientEvent::Notify { id, change, tick });
        }
        loop {
            let event = self.core.poll_event()?;
            if let Some(event) = self.add_types(event) {
                return Some(event);
            }
        }
    }

    /// Returns `None` if the game is not to see the event.
    #[inline]
    pub(super) fn add_types(&mut self, event: Event) -> Option<ClientEvent<P>> {
        match event {
            Event::Connected(client) => Some(ClientEvent::Connected { client }),
            Event::Reconnecting(reason) => Some(ClientEvent::Reconnecting { reason }),
            Event::Reconnected => Some(ClientEvent::Reconnected {}),
            Event::Held => Some(ClientEvent::Held {}),
            Event::Synced(tick) => Some(ClientEvent::Synced { tick }),
            // To the game, a singleton has no object.
            Event::Object { id, .. } if self.core.tables().is_holder(id.slot) => None,
            Event::Object { id, tick, change, predicted } => Some(ClientEvent::of_change(id, tick, change, predicted)),
            Event::SpawnWithdrawn(id) => Some(ClientEvent::SpawnWithdrawn { id }),
            Event::Notify { id, change, tick } => {
                let id = if self.core.tables().is_holder(id.slot) { NetId::NONE } else { id };
                let first = self.changes.start::<P>((id, tick), &change, &self.core.build().own);
                first.map(|(_, change)| ClientEvent::Notify { id, change, tick })
            }
            Event::Corrected { id, state, cause, tick } => Some(ClientEvent::Corrected { id, state, cause, tick }),
            Event::Disconnected(reason) => Some(ClientEvent::Disconnected { reason }),
            Event::Answered(outcome) => Some(ClientEvent::Answered(outcome.typed())),
            Event::CallFailed { target, error } => Some(ClientEvent::CallFailed { target, error }),
            Event::Clamped { id, field } => Some(ClientEvent::Clamped { id, field }),
            Event::Call(call) => P::client_rpc(call.rpc, call.info, &call.args)
                .inspect_err(|error| self.core.on_unreadable(&call, error))
                .map(ClientEvent::Rpc)
                .ok(),
        }
    }

    /// Sends acknowledgements, inputs, writes and calls.
    pub fn send(&mut self, now: Instant) {
        self.core.send(&mut *self.transport, now);
        if let Some(connect) = self.connector.as_mut().filter(|_| self.core.is_attempt_due(now)) {
            match connect() {
                Ok(transport) => {
                    self.transport = transport;
                    self.core.on_new_transport();
                }
                Err(error) => tracing::debug!("an attempt to reconnect has failed: {error}"),
            }
        }
    }

    /// Leaves the server. The server first gets the reliable calls that were made before, unless that takes longer than the time
    /// to [linger](ClientConfig::linger). Go on calling [`receive`](Self::receive) and [`send`](Self::send) until the client
    /// [is settled](Self::is_settled).
    pub fn disconnect(&mut self) {
        self.core.disconnect(DisconnectReason::Left);
    }

    /// This client's id, from when it is accepted until it is disconnected.
    pub fn id(&self) -> Option<ClientId> {
        Some(self.core.id_and_tick_rate()?.0)
    }

    /// Whether the connection has ended, or could not be made.
    pub fn has_ended(&self) -> bool {
        self.core.end_reason().is_some()
    }

    /// Why the connection [has ended](Self::has_ended). The [`Disconnected`](ClientEvent::Disconnected) event has the
    /// same reason.
    pub fn disconnect_reason(&self) -> Option<&DisconnectReason> {
        self.core.end_reason()
    }

    /// Whether the connection is lost, and the client is [trying to return](Self::reconnect_with).
    pub fn is_reconnecting(&self) -> bool {
        self.core.is_reconnecting()
    }

    /// The token with which [another client](ClientConfig::seat_token) can take this one's seat, if the server keeps seats.
    /// There is a new one after each [`Connected`](ClientEvent::Connected) and [`Reconnected`](ClientEvent::Reconnected).
    pub fn seat_token(&self) -> Option<SeatToken> {
        self.core.seat_token()
    }

    /// Whether the server is [holding back](crate::Server::set_held) this client's state.
    pub fn is_held(&self) -> bool {
        self.core.sync().is_held()
    }

    /// How far the client is on its way to [`ClientEvent::Synced`], from 0 to 1. It starts from 0 again with each hold and each
    /// new connection.
    pub fn sync_progress(&self) -> f32 {
        self.core.sync_progress()
    }

    /// The newest tick heard from the server.
    pub fn tick(&self) -> Tick {
        self.core.tick()
    }

    /// The server's ticks a second, while connected.
    pub fn tick_rate(&self) -> Option<u32> {
        Some(self.core.id_and_tick_rate()?.1)
    }

    /// The server's protocol, from [`Connected`](ClientEvent::Connected) on. It differs from this client's own if the
    /// server has [another build](crate::ServerConfig::compatible_clients).
    pub fn server_tables(&self) -> &'static ProtocolTables {
        self.core.tables().protocol
    }

    /// How many calls have been skipped because this build lacks them, or cannot read one of their `serde` or `with` fields.
    pub fn skipped_calls(&self) -> u64 {
        self.core.build().skipped_calls
    }

    /// The connection's statistics, while it is open.
    pub fn stats(&self) -> Option<ConnectionStats> {
        Some(self.core.session()?.connection().stats())
    }

    /// Whether nothing is left to send or to be acknowledged, and the client is neither joining nor leaving.
    pub fn is_settled(&self) -> bool {
        self.core.is_settled()
    }
}

impl<P: Protocol> fmt::Debug for Client<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("id", &self.id()).field("tick", &self.tick()).finish_non_exhaustive()
    }
}
