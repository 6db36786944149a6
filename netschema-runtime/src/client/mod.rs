//! The client: a typed shell over a core that knows only tables.

mod authority;
mod calls;
mod config;
mod event;
#[cfg(all(test, feature = "derive"))]
mod forgery;
#[cfg(all(test, feature = "derive"))]
mod hoarding;
mod revision;
mod sample;
mod session;
#[cfg(feature = "__testing")]
mod testing;
mod tick;
pub(crate) mod time;
mod timing;
mod view_time;
mod world;

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Instant;

pub use config::ClientConfig;
use event::Event;
pub use event::{ClientEvent, EndReason};
use session::{FirstSync, Session};
use tick::Stage;

use crate::base::queue::EventQueue;
use crate::client::time::Playback;
use crate::net::connection::handshake::MAX_CREDENTIALS_BYTES;
use crate::net::transport::Transport;
use crate::protocol::Protocol;
use crate::protocol::tables::Tables;
use crate::replicate::state::{Change, Replica};
use crate::value::codec::QuantizeBuffer;
use crate::{ClientId, ConnectionStats, DisconnectReason, NetId, Tick};

/// One connection to a server, and the part of its world that is in view.
///
/// It does nothing in the background and reads no clock. In each frame the game calls [`receive`](Self::receive), takes
/// the [events](Self::poll_event), reads states, makes its calls and calls [`send`](Self::send). To reconnect, make a
/// new client.
pub struct Client<P> {
    core: Core,
    transport: Box<dyn Transport>,
    protocol: PhantomData<fn() -> P>,
}

struct Core {
    config: ClientConfig,
    stage: Stage,
    /// The newest tick heard of from the server.
    tick: Tick,
    replica: Replica,
    playback: Playback,
    /// What the game's writes are quantized into.
    buffer: QuantizeBuffer,
    events: EventQueue<Event>,
    /// The end that was polled last, whose object is kept until the next poll.
    polled_end: Option<(NetId, Tick)>,
    end_reason: Option<DisconnectReason>,
}

impl Core {
    fn new(tables: Tables, config: ClientConfig) -> Self {
        let mut core = Self {
            stage: Stage::Dialing(None),
            tick: Tick(0),
            replica: Replica::new(Arc::new(tables), config.max_objects, config.max_state_bytes),
            playback: Playback::default(),
            buffer: QuantizeBuffer::default(),
            events: EventQueue::new(config.max_events),
            polled_end: None,
            end_reason: None,
            config,
        };
        if core.config.credentials.len() > MAX_CREDENTIALS_BYTES {
            core.disconnect(DisconnectReason::Refused(format!(
                "credentials of more than {MAX_CREDENTIALS_BYTES} bytes"
            )));
        }
        core
    }

    fn session(&self) -> Option<&Session> {
        if let Stage::Open(session) = &self.stage { Some(session) } else { None }
    }

    fn poll_event(&mut self) -> Option<Event> {
        if let Some((id, tick)) = self.polled_end.take() {
            self.replica.release(id, tick);
        }
        let event = self.events.pop()?;
        if let Event::Object(id, tick, Change::Ended(_)) = event {
            self.polled_end = Some((id, tick));
        }
        Some(event)
    }
}

impl<P: Protocol> Client<P> {
    /// Starts to join the server at the other end of `transport`. An event tells how that went.
    pub fn connect(transport: impl Transport, config: ClientConfig) -> Self {
        Self { core: Core::new(Tables::new(P::TABLES), config), transport: Box::new(transport), protocol: PhantomData }
    }

    /// Takes in all that has arrived.
    pub fn receive(&mut self, now: Instant) {
        self.core.receive(&mut *self.transport, now);
    }

    /// The next event. None is ever dropped: while too many wait, the server is held back.
    ///
    /// Poll until there is none, in every frame, even if the game needs no event. A client whose queue stays full for its
    /// [timeout](ClientConfig::timeout) ends with [`DisconnectReason::ClientNotPolling`].
    pub fn poll_event(&mut self) -> Option<ClientEvent<P>> {
        loop {
            let event = match self.core.poll_event()? {
                Event::Connected(client) => Some(ClientEvent::Connected { client }),
                Event::Synced(tick) => Some(ClientEvent::Synced { tick }),
                Event::Object(id, tick, change) => Some(ClientEvent::of_change(id, tick, change)),
                Event::Notify { id, change, tick } => {
                    change.typed::<P>(&self.core.replica.tables).map(|change| ClientEvent::Notify { id, change, tick })
                }
                Event::Corrected { id, state, cause, tick } => Some(ClientEvent::Corrected { id, state, cause, tick }),
                Event::Disconnected(reason) => Some(ClientEvent::Disconnected { reason }),
                Event::Answered(outcome) => Some(ClientEvent::Answered(outcome.typed())),
                Event::CallFailed { target, error } => Some(ClientEvent::CallFailed { target, error }),
                Event::Call(call) => P::client_rpc(call.rpc, call.info, &call.args)
                    .inspect_err(|error| self.core.disconnect(DisconnectReason::Violation(error.to_string())))
                    .map(ClientEvent::Rpc)
                    .ok(),
            };
            if event.is_some() {
                return event;
            }
        }
    }

    /// Sends acknowledgements, writes and calls.
    pub fn send(&mut self, now: Instant) {
        self.core.send(&mut *self.transport, now);
    }

    /// Leaves the server, which is told so by the following calls of [`send`](Self::send).
    pub fn disconnect(&mut self) {
        self.core.disconnect(DisconnectReason::Left);
    }

    /// This client's id, from when it is accepted until it is disconnected.
    pub fn id(&self) -> Option<ClientId> {
        Some(self.core.session()?.membership?.id)
    }

    /// Whether the connection has ended, or has failed to come about.
    pub fn has_ended(&self) -> bool {
        matches!(self.core.stage, Stage::Closing(..) | Stage::Closed)
    }

    /// Why the connection [has ended](Self::has_ended), as the [`Disconnected`](ClientEvent::Disconnected) event also says.
    pub fn disconnect_reason(&self) -> Option<&DisconnectReason> {
        self.core.end_reason.as_ref()
    }

    /// How much of what was in view on joining has arrived, from 0 to 1. It is 1 from [`ClientEvent::Synced`] on.
    pub fn sync_progress(&self) -> f32 {
        match self.core.session().map(|session| session.sync) {
            None | Some(FirstSync::NotStarted) => 0.0,
            Some(FirstSync::Expecting(objects)) => (self.core.replica.len() as f32 / objects.max(1) as f32).min(0.99),
            Some(FirstSync::Done) => 1.0,
        }
    }

    /// The newest tick heard of from the server.
    pub fn tick(&self) -> Tick {
        self.core.tick
    }

    /// The server's ticks a second, while connected.
    pub fn tick_rate(&self) -> Option<u32> {
        Some(self.core.session()?.membership?.rules.tick_rate)
    }

    /// How the connection is doing, while there is one.
    pub fn stats(&self) -> Option<ConnectionStats> {
        Some(self.core.session()?.connection.stats())
    }

    /// Whether nothing is left to send or to be acknowledged, and the client is neither joining nor leaving.
    pub fn is_settled(&self) -> bool {
        match &self.core.stage {
            Stage::Open(session) => {
                session.membership.is_some()
                    && session.connection.is_idle()
                    && session.made.is_empty()
                    && session.calls_out.is_idle()
                    && session.writes.is_idle()
            }
            Stage::Dialing(_) | Stage::Closing(..) => false,
            Stage::Closed => true,
        }
    }
}

impl<P: Protocol> fmt::Debug for Client<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("id", &self.id()).field("tick", &self.tick()).finish_non_exhaustive()
    }
}
