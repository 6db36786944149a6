//! A server whose world is an origin's.

use std::collections::VecDeque;
use std::fmt;
use std::time::{Duration, Instant};

use super::follow::Follower;
use super::message::Attempt;
use super::record::{Note, Start};
use super::session::Session;
use super::{Bus, EdgeError, EdgeEvent, EdgeId, EdgeStats, MirrorConfig};
use crate::interest::{InterestHandler, Merge};
use crate::net::transport::Transport;
use crate::protocol::Protocol;
use crate::server::route::Router;
use crate::{DisconnectReason, Server, ServerConfig, Tick};

/// Of the events that are not polled, only the latest are kept.
const MAX_EVENTS: usize = 64;

type Setup<P> = Box<dyn Fn(&mut Server<P>) + Send>;

/// Serves an [origin](Server::origin)'s world to clients of its own.
///
/// It has no clock of its own, and runs each of the origin's ticks when that arrives. Call [`update`](Self::update) every
/// millisecond or two: any delay is added to its clients' latency. Until it is [serving](Self::is_serving), it refuses them.
pub struct Edge<P> {
    server: Server<P>,
    config: ServerConfig,
    /// Each adds one of the game's own handlers.
    setups: Vec<(Merge, Setup<P>)>,
    bus: Box<dyn Bus>,
    pub(super) session: Session,
    follower: Follower,
    /// Whether a tick has been applied and not yet sent.
    is_open: bool,
    is_serving: bool,
    /// The last tick that the origin was told is settled.
    settled: Tick,
    events: VecDeque<EdgeEvent>,
    stats: EdgeStats,
}

impl<P: Protocol> Edge<P> {
    /// An edge that will join the origin on `bus`, which must deliver what is addressed to `id` and to all edges.
    ///
    /// `config` sets its clients' number, bandwidth, timeout, cache, levels and priorities. The rest is the origin's.
    pub fn new(id: EdgeId, config: ServerConfig, bus: impl Bus, mirror: MirrorConfig) -> Self {
        Self {
            server: blank_server(config.clone()),
            config,
            setups: Vec::new(),
            bus: Box::new(bus),
            session: Session::new(Attempt { edge: id, number: 0 }, mirror, P::fingerprint()),
            follower: Follower::default(),
            is_open: false,
            is_serving: false,
            settled: Tick(0),
            events: VecDeque::new(),
            stats: EdgeStats::default(),
        }
    }

    /// Takes clients from `transport`, beside any others.
    pub fn listen(&mut self, transport: impl Transport) {
        self.server.attach(transport);
    }

    /// Adds one of the game's own interest handlers, which is made anew for each snapshot. The built-in ones come from
    /// the origin, with their rules and attributes.
    pub fn add_interest<H: InterestHandler>(&mut self, make: impl Fn() -> H + Send + 'static) {
        self.add_setup(Merge::Any, Box::new(move |server| server.add_interest(make())));
    }

    /// Like [`add_interest`](Self::add_interest), but as a [filter](Server::add_interest_filter).
    pub fn add_interest_filter<H: InterestHandler>(&mut self, make: impl Fn() -> H + Send + 'static) {
        self.add_setup(Merge::All, Box::new(move |server| server.add_interest_filter(make())));
    }

    fn add_setup(&mut self, merge: Merge, setup: Setup<P>) {
        setup(&mut self.server);
        self.setups.push((merge, setup));
        self.session.join_at(None);
    }

    /// The handler or filter of type `H`, to set its rules and attributes between `receive` and `send`.
    pub fn interest<H: InterestHandler>(&mut self) -> Option<&mut H> {
        self.server.interest()
    }

    /// The edge's copy of the world, with its own clients.
    ///
    /// A large world arrives over several ticks, so objects may be missing until the edge [serves](Self::is_serving).
    pub fn server(&self) -> &Server<P> {
        &self.server
    }

    /// The name that the origin knows it by.
    pub fn id(&self) -> EdgeId {
        self.session.attempt.edge
    }

    /// Whether it has the world, and takes clients.
    pub fn is_serving(&self) -> bool {
        self.is_serving
    }

    /// What it has been through.
    pub fn stats(&self) -> EdgeStats {
        self.stats
    }

    /// The next event.
    pub fn poll_event(&mut self) -> Option<EdgeEvent> {
        self.events.pop_front()
    }

    /// Takes in all that has arrived, and runs every tick that is complete.
    pub fn update(&mut self, now: Instant) {
        while self.receive(now) {
            self.send(now);
        }
    }

    /// Takes in all that has arrived, and says whether that has opened a tick. If so, [`send`](Self::send) must follow,
    /// and then another `receive`, since more may be waiting.
    pub fn receive(&mut self, now: Instant) -> bool {
        if !self.is_open {
            if let Some(message) = self.bus.poll_error() {
                self.raise(EdgeEvent::BusError(message));
            }
            self.is_open = self.open_tick(now).unwrap_or_else(|error| {
                self.interrupt(error, now);
                false
            });
        }
        self.is_open
    }

    /// Ends the tick that [`receive`](Self::receive) has opened: sends each client what it is due.
    pub fn send(&mut self, now: Instant) {
        if std::mem::take(&mut self.is_open) {
            let core = &mut self.server.core;
            core.send(now);
            self.follower.report_burials(core);
            if !self.is_serving && core.front.as_ref().is_some_and(|front| front.has_ids()) {
                self.is_serving = true;
                self.raise(EdgeEvent::Serving);
            }
        }
    }

    fn open_tick(&mut self, now: Instant) -> Result<bool, EdgeError> {
        if let Some(start) = self.session.receive(&mut *self.bus, now)? {
            return self.start(start).map(|()| true);
        }
        let core = &mut self.server.core;
        core.front.iter_mut().for_each(|front| front.is_congested = self.session.is_congested());
        core.receive(now);
        core.flush(now);
        let notes = if self.session.has_started() { self.notes(now) } else { Vec::new() };
        self.session.send(&mut *self.bus, notes, now);
        let Some((frame, orders)) = self.session.feed.take() else {
            return if self.session.is_over(now) { Err(EdgeError::OriginStopped) } else { Ok(false) };
        };
        self.follower.apply(&mut self.server.core, &frame, orders).map(|()| true)
    }

    fn notes(&mut self, now: Instant) -> Vec<Note> {
        let is_loaded = self.follower.is_loaded();
        // This asks for client ids, without which the edge refuses every client.
        let mut notes = if is_loaded { self.server.core.take_notes() } else { self.follower.take_notes() };
        while let Some(tick) = self.session.feed.next_gap(now) {
            self.stats.gaps += 1;
            notes.push(Note::Missed(tick));
        }
        let sent = Tick(self.server.tick().0 - 1);
        if is_loaded && sent > self.settled && self.server.is_settled() {
            self.settled = sent;
            notes.push(Note::Settled(sent));
        }
        notes
    }

    fn start(&mut self, start: Start) -> Result<(), EdgeError> {
        self.replace_server(self.config.clone().tick_rate(start.tick_rate).inputs_only(start.inputs_only));
        self.server.core.store.start_at(start.tick);
        (self.follower, self.settled) = (Follower::new(self.setups.iter().map(|(merge, _)| *merge).collect()), Tick(0));
        self.stats.snapshots += 1;
        self.follower.apply(&mut self.server.core, &start.frame, start.orders)
    }

    fn interrupt(&mut self, error: EdgeError, now: Instant) {
        let why = error.to_string();
        self.session.close(&mut *self.bus, &why);
        let core = &mut self.server.core;
        core.roster.indices().for_each(|index| core.disconnect(index, DisconnectReason::Edge(why.clone())));
        self.replace_server(self.config.clone());
        self.session.restart(now);
        if error == EdgeError::MissingHandler {
            // Each attempt costs the origin some work, and fails alike until a handler is added.
            self.session.join_at(Some(now + Duration::from_secs(30)));
        }
        self.is_serving = false;
        let event = EdgeEvent::Interrupted(error);
        if self.events.back() != Some(&event) {
            tracing::warn!("{} is interrupted: {why}", self.id());
            self.raise(event);
        }
    }

    /// Starts an empty world on the same transports.
    fn replace_server(&mut self, config: ServerConfig) {
        let old = std::mem::replace(&mut self.server, blank_server(config)).core;
        (self.server.core.transports, self.server.core.farewells) = (old.transports, old.farewells);
        self.setups.iter().for_each(|(_, setup)| setup(&mut self.server));
    }

    fn raise(&mut self, event: EdgeEvent) {
        self.events.drain(..self.events.len().saturating_sub(MAX_EVENTS - 1));
        self.events.push_back(event);
    }
}

fn blank_server<P: Protocol>(config: ServerConfig) -> Server<P> {
    // The origin decides on every join, and takes every event.
    let mut server = Server::new(config.screen_joins(true).max_events(usize::MAX));
    (server.core.front, server.core.router) = (Some(Box::default()), Router::of_edge());
    server
}

impl<P> Drop for Edge<P> {
    fn drop(&mut self) {
        self.session.close(&mut *self.bus, "the edge has stopped");
    }
}

impl<P> fmt::Debug for Edge<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Edge")
            .field("id", &self.session.attempt.edge)
            .field("server", &self.server)
            .finish_non_exhaustive()
    }
}
