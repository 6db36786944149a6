//! Runs a server and its clients over a simulated network.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::fmt;
use std::time::Duration;

use web_time::Instant;

use super::frames::FrameClock;
use super::network::{LinkId, Network};
use super::{Direction, Frames, Link, Traffic};
use crate::net::transport::{Transport, memory};
use crate::{Client, ClientConfig, ClientEvent, ClientId, DisconnectReason, Error, Protocol, Server, ServerConfig};

/// How much virtual time [`Simulation::settle`] allows.
const SETTLE_TIMEOUT: Duration = Duration::from_secs(600);

/// Why a [`Simulation`] could not do as asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SimError {
    /// The server cannot [listen](Server::listen) yet.
    #[error("the server cannot start: {0}")]
    NotStarted(Error),
    /// The client could not join.
    #[error("the client could not join: {0}")]
    NotJoined(DisconnectReason),
    /// There was still something to send or acknowledge after ten virtual minutes.
    #[error("the peers did not settle in {} virtual seconds; are their events polled?", SETTLE_TIMEOUT.as_secs())]
    Unsettled,
}

struct SimClient<P: Protocol> {
    client: Client<P>,
    /// `None` for the host.
    link: Option<LinkId>,
    /// `None` for a client that has one frame in each tick.
    frame_clock: Option<FrameClock>,
}

impl<P: Protocol> SimClient<P> {
    /// Runs the client's frames from one tick of the server to the next.
    fn run(&mut self, before: Instant, after: Instant, mut frame: impl FnMut(&mut Client<P>)) {
        let Some(frame_clock) = &mut self.frame_clock else {
            self.client.send(before);
            self.client.receive(after);
            return frame(&mut self.client);
        };
        while let Some(now) = frame_clock.next_frame(after) {
            self.client.receive(now);
            frame(&mut self.client);
            self.client.send(now);
        }
    }
}

/// A server and its clients on a virtual clock. The same seed and the same calls give the same bytes.
///
/// If the server [keeps seats](ServerConfig::keep_seats), a client that loses its connection returns on the same link.
///
/// Methods that take a [`ClientId`] panic if it is not from this simulation's [`connect`](Self::connect).
pub struct Simulation<P: Protocol> {
    server: Server<P>,
    players: BTreeMap<ClientId, SimClient<P>>,
    network: Network,
    start: Instant,
    steps: u64,
    rng: fastrand::Rng,
}

impl<P: Protocol> Simulation<P> {
    /// A server with default settings and no clients. `seed` decides every fault.
    pub fn new(seed: u64) -> Self {
        Self::with_server(seed, Server::new(ServerConfig::new()))
    }

    /// Runs a server that the game has set up.
    pub fn with_server(seed: u64, mut server: Server<P>) -> Self {
        // Only differences from this instant matter, so it does not make a run differ.
        let start = Instant::now();
        let network = Network::new(seed, start);
        server.attach(network.server_transport());
        server.parts.sessions.seed_tokens(seed);
        Self { server, players: BTreeMap::new(), network, start, steps: 0, rng: fastrand::Rng::with_seed(seed) }
    }

    /// Adds a client on `link`, and steps until it has joined.
    pub fn connect(&mut self, link: Link) -> Result<ClientId, SimError> {
        self.connect_with(link, ClientConfig::new(), |_| {})
    }

    /// Adds a client with its own settings. `game` runs before each step until the client has joined, so that it can
    /// accept or refuse the client.
    pub fn connect_with(
        &mut self,
        link: Link,
        config: ClientConfig,
        game: impl FnMut(&mut Server<P>),
    ) -> Result<ClientId, SimError> {
        self.check_server()?;
        let (link, transport) = self.network.connect(link);
        let (mut client, network) = (Client::connect(transport, config), self.network.clone());
        client.reconnect_with(move || Ok::<_, Infallible>(network.reconnect(link)));
        self.join(SimClient { client, link: Some(link), frame_clock: None }, game)
    }

    /// Adds a client with a frame rate and a clock of its own, and steps until it has joined.
    pub fn connect_at(&mut self, link: Link, config: ClientConfig, frames: Frames) -> Result<ClientId, SimError> {
        self.check_server()?;
        let (link, transport) = self.network.connect(link);
        let frame_clock = FrameClock::new(frames, self.now(), self.rng.fork());
        let mut client = Client::connect(frame_clock.wrap(transport), config);
        let (network, wrap) = (self.network.clone(), frame_clock.wrapper());
        client.reconnect_with(move || Ok::<_, Infallible>(wrap(network.reconnect(link))));
        self.join(SimClient { client, link: Some(link), frame_clock: Some(frame_clock) }, |_| {})
    }

    /// Adds the hosting player, on an in-memory link, and steps until it has joined.
    pub fn connect_host(&mut self) -> Result<ClientId, SimError> {
        self.check_server()?;
        let (near, far) = memory::pair();
        self.server.attach(far);
        self.join(
            SimClient { client: Client::connect(near, ClientConfig::new()), link: None, frame_clock: None },
            |_| {},
        )
    }

    /// The check waits for the first client, so that a game can add its validators through [`server`](Self::server).
    fn check_server(&self) -> Result<(), SimError> {
        self.server.check_validators().map_err(SimError::NotStarted)
    }

    fn join(&mut self, mut player: SimClient<P>, mut game: impl FnMut(&mut Server<P>)) -> Result<ClientId, SimError> {
        // Both ends time out, so this ends.
        while !player.client.has_ended() {
            game(&mut self.server);
            self.step_with(Some(&mut player), |_, _| {});
            if let Some(id) = player
                .client
                .id()
                .filter(|&id| !self.server.is_away(id) && self.server.clients().any(|joined| joined == id))
            {
                self.players.insert(id, player);
                return Ok(id);
            }
        }
        let reason = std::iter::from_fn(|| player.client.poll_event()).find_map(|event| match event {
            ClientEvent::Disconnected { reason } => Some(reason),
            _ => None,
        });
        Err(SimError::NotJoined(reason.unwrap_or(DisconnectReason::Closed)))
    }

    /// A transport on `link`, for a client that the caller runs itself at [`now`](Self::now). That client may have
    /// another protocol.
    pub fn transport(&mut self, link: Link) -> impl Transport + use<P> {
        self.network.connect(link).1
    }

    /// The server.
    pub fn server(&mut self) -> &mut Server<P> {
        &mut self.server
    }

    /// A client. It stays here after it is disconnected, so that its last events can be read.
    pub fn client(&mut self, id: ClientId) -> &mut Client<P> {
        &mut self.player(id).client
    }

    /// Removes a client without telling the server, as if its process were killed.
    pub fn remove(&mut self, id: ClientId) {
        self.player(id);
        self.players.remove(&id);
    }

    /// The virtual time.
    pub fn now(&self) -> Instant {
        self.start + self.elapsed()
    }

    /// The virtual time since the start.
    pub fn elapsed(&self) -> Duration {
        let rate = u64::from(self.server.tick_rate());
        Duration::from_secs(self.steps / rate) + Duration::from_nanos(self.steps % rate * 1_000_000_000 / rate)
    }

    /// Runs one tick: every peer sends, the clock moves on, and every peer receives.
    pub fn step(&mut self) {
        self.step_frames(|_, _| {});
    }

    /// Runs one tick, and calls `frame` in each of a client's frames, between its `receive` and its next `send`.
    pub fn step_frames(&mut self, frame: impl FnMut(ClientId, &mut Client<P>)) {
        self.step_with(None, frame);
    }

    fn step_with(&mut self, joining: Option<&mut SimClient<P>>, mut frame: impl FnMut(ClientId, &mut Client<P>)) {
        let before = self.now();
        self.steps += 1;
        let after = self.now();
        self.server.send(before);
        for (&id, player) in &mut self.players {
            player.run(before, after, |client| frame(id, client));
        }
        joining.into_iter().for_each(|player| player.run(before, after, |_| {}));
        self.server.receive(after);
    }

    /// Steps until nothing is left to send or acknowledge.
    pub fn settle(&mut self) -> Result<(), SimError> {
        let deadline = self.elapsed() + SETTLE_TIMEOUT;
        while self.elapsed() < deadline {
            self.step();
            if self.server.is_settled() && self.players.values().all(|player| player.client.is_settled()) {
                return Ok(());
            }
        }
        Err(SimError::Unsettled)
    }

    /// Changes a client's link: `down` from the server, and `up` to the server.
    pub fn set_link(&mut self, id: ClientId, down: Link, up: Link) {
        let link = self.link(id);
        self.network.set_link(link, down, up);
    }

    /// Sends a client's link through the queue and the policer of another client's. See [`Network::share_bottleneck`].
    pub fn share_bottleneck(&mut self, id: ClientId, other: ClientId) {
        let (link, other) = (self.link(id), self.link(other));
        self.network.share_bottleneck(link, other);
    }

    /// Loses everything on a client's link, both ways, for `duration` from now.
    pub fn outage(&mut self, id: ClientId, duration: Duration) {
        let link = self.link(id);
        self.network.outage(link, self.now() + duration);
    }

    /// Loses the next `count` datagrams in one direction of a client's link.
    pub fn drop_next(&mut self, id: ClientId, direction: Direction, count: u32) {
        let link = self.link(id);
        self.network.drop_next(link, direction, count);
    }

    /// What has been sent in one direction of a client's link.
    pub fn traffic(&mut self, id: ClientId, direction: Direction) -> Traffic {
        let link = self.link(id);
        self.network.traffic(link, direction)
    }

    /// Starts to keep the datagrams on a client's link, for [`recorded`](Self::recorded).
    pub fn record(&mut self, id: ClientId) {
        let link = self.link(id);
        self.network.record(link);
    }

    /// Takes the datagrams that were kept for one direction of a client's link, lost ones included.
    pub fn recorded(&mut self, id: ClientId, direction: Direction) -> Vec<Vec<u8>> {
        let link = self.link(id);
        self.network.recorded(link, direction)
    }

    #[track_caller]
    fn player(&mut self, id: ClientId) -> &mut SimClient<P> {
        self.players.get_mut(&id).unwrap_or_else(|| panic!("{id} is not in this simulation"))
    }

    #[track_caller]
    fn link(&mut self, id: ClientId) -> LinkId {
        self.player(id).link.unwrap_or_else(|| panic!("{id} is the host, whose link is not simulated"))
    }
}

impl<P: Protocol> fmt::Debug for Simulation<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulation")
            .field("server", &self.server)
            .field("clients", &self.players.keys())
            .finish_non_exhaustive()
    }
}
