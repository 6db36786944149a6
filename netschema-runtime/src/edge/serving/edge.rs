//! [`Edge`], which runs the loop of an edge: it receives a tick from the origin, replays it, and sends it to the
//! clients.

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

use web_time::Instant;

use super::connection::OriginConnection;
use super::forwarder::Forwarder;
use super::replay::Replayer;
use crate::edge::bus::{Bus, EdgeId};
use crate::edge::config::MirrorConfig;
use crate::edge::event::{EdgeError, EdgeEvent, EdgeStats};
use crate::edge::wire::{Attempt, EdgeReport, FirstTick};
use crate::interest::{InterestHandler, Merge};
use crate::net::transport::Transport;
use crate::protocol::Protocol;
use crate::server::seam::Core;
use crate::{DisconnectReason, Handling, Server, ServerConfig, Tick};

/// Only this many unpolled events are kept. The oldest is dropped first.
const MAX_EVENTS: usize = 64;

/// Each attempt to join costs the origin some work. An edge that lacks a handler fails in the same way until one is
/// added, so it waits this long between attempts.
const MISSING_HANDLER_PAUSE: Duration = Duration::from_secs(30);

type Setup<P> = Box<dyn Fn(&mut Server<P>) + Send>;

/// Serves an [origin](Server::origin)'s world to clients of its own.
///
/// An edge has no clock of its own. It runs each of the origin's ticks when that arrives. Call [`update`](Self::update)
/// every millisecond or two, because any delay is added to the clients' latency. An edge refuses clients until it is
/// [serving](Self::is_serving).
pub struct Edge<P> {
    server: Server<P>,
    config: ServerConfig,
    /// Each adds one of the game's own handlers to a new server.
    setups: Vec<(Merge, Setup<P>)>,
    bus: Box<dyn Bus>,
    pub(in crate::edge) origin: OriginConnection,
    replayer: Replayer,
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
    /// `config` sets the number of the edge's clients, and their bandwidth, timeouts, linger, cache, levels and priorities, and the
    /// edge's metrics. The other settings come from the origin.
    pub fn new(id: EdgeId, config: ServerConfig, bus: impl Bus, mirror: MirrorConfig) -> Self {
        Self {
            server: blank_server(config.clone()),
            config,
            setups: Vec::new(),
            bus: Box::new(bus),
            origin: OriginConnection::new(Attempt { edge: id, number: 0 }, mirror, P::fingerprint()),
            replayer: Replayer::default(),
            is_open: false,
            is_serving: false,
            settled: Tick(0),
            events: VecDeque::new(),
            stats: EdgeStats::default(),
        }
    }

    /// Takes clients from `transport`, in addition to any other transports.
    pub fn listen(&mut self, transport: impl Transport) {
        self.server.attach(transport);
    }

    /// Adds one of the game's own interest handlers, by calling `make` whenever the edge starts from a snapshot. The
    /// built-in handlers come from the origin, with their rules and attributes.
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
        self.origin.join_at(None);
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
        self.origin.edge_id()
    }

    /// Whether it has the world, and takes clients.
    pub fn is_serving(&self) -> bool {
        self.is_serving
    }

    /// How often the edge has had to recover.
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
                self.raise(EdgeEvent::BusError { message });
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
        if !std::mem::take(&mut self.is_open) {
            return;
        }
        self.server.send(now);
        self.replayer.report_freed_slots(&mut self.server.core);
        if !self.is_serving && self.forwarder().has_ids() {
            self.is_serving = true;
            self.raise(EdgeEvent::Serving);
        }
    }

    fn forwarder(&mut self) -> &mut Forwarder {
        Forwarder::of(&mut *self.server.core.role)
    }

    /// Exchanges messages with the origin and the clients, and applies the next tick if that is complete.
    fn open_tick(&mut self, now: Instant) -> Result<bool, EdgeError> {
        if let Some(first) = self.origin.receive(&mut *self.bus, now)? {
            return self.start(first).map(|()| true);
        }
        // What clients send is forwarded at once. Waiting for the next tick would add to its latency.
        let is_congested = self.origin.is_congested();
        self.forwarder().set_congested(is_congested);
        self.server.receive(now);
        self.server.flush(now);
        let reports = if self.origin.has_first_tick() { self.take_reports(now) } else { Vec::new() };
        self.origin.send(&mut *self.bus, &reports, now);

        let Some((frame, commands)) = self.origin.ticks.take() else {
            return if self.origin.is_over(now) { Err(EdgeError::OriginStopped) } else { Ok(false) };
        };
        self.replayer.apply(&mut self.server.core, &mut self.server.parts, &frame, commands).map(|()| true)
    }

    fn take_reports(&mut self, now: Instant) -> Vec<EdgeReport> {
        let is_loaded = self.replayer.is_loaded();
        // The forwarder asks for client ids. Until it does, the edge has none, and so refuses every client.
        let mut reports = if is_loaded { self.take_forwarded() } else { self.replayer.take_reports() };
        while let Some(tick) = self.origin.ticks.next_gap(now) {
            self.stats.gaps += 1;
            reports.push(EdgeReport::FrameMissed(tick));
        }
        let last_sent = Tick(self.server.tick().0 - 1);
        if is_loaded && last_sent > self.settled && self.server.is_settled() {
            self.settled = last_sent;
            reports.push(EdgeReport::Settled(last_sent));
        }
        reports
    }

    fn take_forwarded(&mut self) -> Vec<EdgeReport> {
        while let Some(event) = self.server.parts.poll_event(&mut self.server.core, &mut |_| Some(Handling::AtOnce)) {
            Forwarder::of(&mut *self.server.core.role).on_event(event, &self.server.core.clients);
        }
        let Core { role, clients, store, schedule, .. } = &mut self.server.core;
        let [foreground, others @ ..] = schedule.level_periods();
        Forwarder::of(&mut **role).take_reports(clients, store, others != [foreground; 2])
    }

    fn start(&mut self, first: FirstTick) -> Result<(), EdgeError> {
        let config = self.config.clone().tick_rate(first.tick_rate).inputs_only(first.inputs_only);
        self.replace_server(config.compatible_clients(first.compatible_clients));
        self.server.core.store.start_at(first.tick);
        self.replayer = Replayer::new(self.setups.iter().map(|(merge, _)| *merge).collect());
        self.settled = Tick(0);
        self.stats.snapshots += 1;
        self.replayer.apply(&mut self.server.core, &mut self.server.parts, &first.frame, first.commands)
    }

    /// Disconnects every client, drops the copy of the world, and prepares to join again.
    fn interrupt(&mut self, error: EdgeError, now: Instant) {
        let why = error.to_string();
        self.origin.close(&mut *self.bus, &why);
        for client in self.server.core.clients.iter().map(|client| client.id).collect::<Vec<_>>() {
            self.server.parts.disconnect(&mut self.server.core, client, DisconnectReason::Edge(why.clone()));
        }
        self.server.parts.sessions.stop_all_lingering(&mut self.server.core);
        self.replace_server(self.config.clone());
        self.origin.restart(now);
        if error == EdgeError::MissingHandler {
            self.origin.join_at(Some(now + MISSING_HANDLER_PAUSE));
        }
        self.is_serving = false;
        let event = EdgeEvent::Interrupted(error);
        if self.events.back() != Some(&event) {
            tracing::warn!("{} is interrupted: {why}", self.id());
            self.raise(event);
        }
    }

    /// Starts an empty world. It keeps the transports, and goes on telling the old world's clients why they were
    /// dropped.
    fn replace_server(&mut self, config: ServerConfig) {
        let old = std::mem::replace(&mut self.server, blank_server(config));
        debug_assert!(old.core.clients.iter().next().is_none(), "an edge has clients only while it follows an origin");
        self.server.parts.transports = old.parts.transports;
        self.server.parts.sessions = old.parts.sessions;
        self.setups.iter().for_each(|(_, setup)| setup(&mut self.server));
    }

    fn raise(&mut self, event: EdgeEvent) {
        self.events.drain(..self.events.len().saturating_sub(MAX_EVENTS - 1));
        self.events.push_back(event);
    }
}

fn blank_server<P: Protocol>(config: ServerConfig) -> Server<P> {
    // The origin decides on every join. The edge forwards all events at once, so they need no limit.
    Server::with_role(config.screen_joins(true).max_events(usize::MAX), Box::new(Forwarder::default()))
}

impl<P> Drop for Edge<P> {
    fn drop(&mut self) {
        self.origin.close(&mut *self.bus, "the edge has stopped");
    }
}

impl<P> fmt::Debug for Edge<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Edge").field("id", &self.origin.edge_id()).field("server", &self.server).finish_non_exhaustive()
    }
}
