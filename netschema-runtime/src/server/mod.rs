//! The server: a typed shell over a core that knows only tables.

mod authority;
mod client_ids;
mod clients;
mod config;
mod event;
mod input;
mod interest;
mod leave;
pub mod mirror;
mod modify;
mod pool;
mod remote;
mod rewind;
mod roster;
mod route;
mod schedule;
mod session;
#[cfg(feature = "__testing")]
mod testing;
mod tick;
mod transports;
mod turn;
mod validate;
mod world;

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Instant;

use rustc_hash::{FxHashMap, FxHashSet};

use authority::Owners;
pub use config::ServerConfig;
use event::Event;
pub use event::ServerEvent;
pub use leave::OnLeave;
use leave::Orphans;
use mirror::{Front, Origin};
use modify::Modified;
use pool::WorkerPool;
use remote::Route;
pub use rewind::{Rewind, RewindError};
use roster::Roster;
pub use route::OnBehalf;
use route::{Handling, Router};
use transports::Transports;
pub use validate::{OwnerWrite, WriteRefusal, WriteVerdict};

use crate::base::queue::EventQueue;
use crate::interest::Interest;
use crate::net::connection::CloseHandshake;
use crate::net::transport::Transport;
use crate::protocol::Protocol;
use crate::protocol::tables::Tables;
use crate::value::codec::QuantizeBuffer;
use crate::world::store::Store;
use crate::{ClientId, Error, Tick};
use schedule::Schedule;

/// Holds a world and replicates it to clients.
///
/// It does nothing in the background and reads no clock. In each tick the game calls [`receive`](Self::receive), takes
/// the [events](Self::poll_event), runs its step, [`set`](Self::set)s its states and calls [`send`](Self::send).
///
/// A client can be gone before the game has polled its earlier events. Until its own last event is polled, what the game
/// does to such a client succeeds and has no effect.
pub struct Server<P> {
    core: Core,
    call_validators: route::Validators<P>,
    protocol: PhantomData<fn() -> P>,
}

struct Core {
    config: ServerConfig,
    store: Store,
    buffer: QuantizeBuffer,
    modified: Modified,
    owners: Owners,
    orphans: Orphans,
    interest: Interest,
    schedule: Schedule,
    router: Router,
    /// If edges serve this world.
    origin: Option<Box<Origin>>,
    /// If this is an edge.
    front: Option<Box<Front>>,
    transports: Transports,
    roster: Roster,
    last_client_id: u32,
    /// How many clients are welcomed or joined.
    admitted: usize,
    /// The clients that are gone, of which the game has yet to poll the event.
    unannounced: FxHashSet<ClientId>,
    farewells: FxHashMap<Route, CloseHandshake>,
    events: EventQueue<Event>,
    pool: WorkerPool,
}

impl Core {
    fn new(tables: Tables, config: ServerConfig) -> Self {
        let protocol = tables.protocol;
        let mut store = Store::new(Arc::new(tables));
        store.retention = config.retention();
        Self {
            store,
            buffer: QuantizeBuffer::default(),
            modified: Modified::default(),
            owners: Owners::default(),
            orphans: Orphans::default(),
            interest: Interest::default(),
            schedule: Schedule::new(&config),
            router: Router::new(protocol),
            origin: None,
            front: None,
            transports: Transports::default(),
            roster: Roster::default(),
            last_client_id: 0,
            admitted: 0,
            unannounced: FxHashSet::default(),
            farewells: FxHashMap::default(),
            events: EventQueue::new(config.max_events),
            pool: WorkerPool::new(&config),
            config,
        }
    }
}

impl<P: Protocol> Server<P> {
    /// An empty world that no client can reach yet.
    pub fn new(config: ServerConfig) -> Self {
        Self {
            core: Core::new(Tables::new(P::TABLES), config),
            call_validators: FxHashMap::default(),
            protocol: PhantomData,
        }
    }

    /// Takes clients from `transport`, beside any others: say QUIC for the guests and a memory link for the host.
    /// It is dropped once it [has ended](Transport::has_ended), as a memory link does when either end closes.
    ///
    /// # Errors
    ///
    /// An RPC is marked `validated` and has no [validator](Self::validate_calls). The transport is then dropped.
    pub fn listen(&mut self, transport: impl Transport) -> Result<(), Error> {
        self.check_validators().map(|()| self.attach(transport))
    }

    /// Listens, for a caller that checks the validators itself or has none.
    pub(crate) fn attach(&mut self, transport: impl Transport) {
        self.core.transports.insert(Box::new(transport));
    }

    /// Takes in all that has arrived.
    pub fn receive(&mut self, now: Instant) {
        self.core.receive(now);
    }

    /// The next event. None is ever dropped: while too many wait, clients' calls, writes and joins are held back.
    ///
    /// Handle each event before polling the next, and poll until there is none, in every tick. A client that is held back
    /// for the whole [timeout](ServerConfig::timeout) ends with [`ServerNotPolling`](crate::DisconnectReason::ServerNotPolling).
    pub fn poll_event(&mut self) -> Option<ServerEvent<P>> {
        self.next_event(Handling::AtOnce)
    }

    /// The next event, for a game that handles it later in this tick, after it has polled others. An ECS does that.
    ///
    /// A call to an audience then still reaches those who are in it once its caller's earlier calls have been handled.
    pub fn poll_event_for_later(&mut self) -> Option<ServerEvent<P>> {
        self.next_event(Handling::Later)
    }

    fn next_event(&mut self, handling: Handling) -> Option<ServerEvent<P>> {
        loop {
            return Some(match self.core.poll_event()? {
                Event::JoinRequested { client, credentials, address } => {
                    ServerEvent::JoinRequested { client, credentials, address }
                }
                Event::Joined { client } => ServerEvent::Joined { client },
                Event::JoinFailed { client, reason } => ServerEvent::JoinFailed { client, reason },
                Event::Left { client, reason, objects } => ServerEvent::Left { client, reason, objects },
                Event::Notify { id, client, change } => match change.typed::<P>(&self.core.store.tables) {
                    Some(change) => ServerEvent::Notify { id, client, change },
                    None => continue,
                },
                Event::WriteRefused { id, client, state, reason } => {
                    ServerEvent::WriteRefused { id, client, state, reason }
                }
                Event::CallFailed { target, client, error } => ServerEvent::CallFailed { target, client, error },
                Event::BusError(message) => ServerEvent::BusError(message),
                Event::Answered(outcome) => ServerEvent::Answered(outcome.typed()),
                Event::Call(call) => match self.hand_over(&call) {
                    Some(rpc) => ServerEvent::Rpc(rpc),
                    None => continue,
                },
                Event::Arrived(arrival) => match self.take_arrival(arrival, handling) {
                    Some(rpc) => ServerEvent::Rpc(rpc),
                    None => continue,
                },
            });
        }
    }

    /// Ends the tick: sends each client what it is due, and starts the next.
    pub fn send(&mut self, now: Instant) {
        self.admit_relays();
        self.core.send(now);
    }

    /// The tick that writes and calls belong to, until the next [`send`](Self::send). The first is 1.
    pub fn tick(&self) -> Tick {
        self.core.store.tick()
    }

    /// Ticks a second, as [configured](ServerConfig::tick_rate).
    pub fn tick_rate(&self) -> u32 {
        self.core.config.tick_rate
    }

    /// Whether nothing is left to send or to be acknowledged, and no client is joining or being told why it has gone.
    pub fn is_settled(&self) -> bool {
        let Core { store, interest, router, farewells, roster, .. } = &self.core;
        let unsent = !store.changes.is_empty() || !store.with_dead().is_empty() || !interest.is_settled(store);
        !unsent
            && router.is_idle()
            && farewells.is_empty()
            && roster.iter().all(|remote| remote.is_settled(&self.core.schedule.bulletin))
            && self.core.origin.as_deref().is_none_or(Origin::is_settled)
    }
}

impl<P> fmt::Debug for Server<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Core { store, roster, .. } = &self.core;
        f.debug_struct("Server")
            .field("tick", &store.tick())
            .field("objects", &store.len())
            .field("connections", &roster.len())
            .finish_non_exhaustive()
    }
}
