//! An origin, two edges and players who can move between the three, on simulated links.

mod player;
mod schema;

use std::time::{Duration, Instant};

use netschema_runtime::interest::{Axes, Proximity, Rooms};
use netschema_runtime::mirror::Edge;
use netschema_runtime::sim::{Link, Network};
use netschema_runtime::transport::Transport;
use netschema_runtime::{ClientConfig, ClientId, NetId, Server, ServerConfig, ServerEvent};
pub use player::*;
pub use schema::*;

use crate::cluster::{Broker, TICK};

/// Where a player can connect: to the origin itself, or to one of the edges.
pub const SITES: [usize; 3] = [0, 1, 2];

pub const TIMEOUT: Duration = Duration::from_secs(3);
pub const SEAT_TIME: Duration = Duration::from_secs(30);

pub fn config() -> ServerConfig {
    ServerConfig::new().timeout(TIMEOUT).keep_seats(SEAT_TIME)
}

pub fn rough() -> Link {
    Link::new().latency(Duration::from_millis(40)).jitter(Duration::from_millis(20)).loss(0.1)
}

pub struct Live {
    pub server: Server<Camp>,
    pub edges: Vec<Edge<Camp>>,
    pub players: Vec<Player>,
    /// The server's events that the test has yet to take.
    pub events: Vec<ServerEvent<Camp>>,
    pub broker: Broker,
    pub now: Instant,
    /// One for each site.
    networks: Vec<Network>,
}

impl Live {
    pub fn new(seed: u64, config: ServerConfig) -> Self {
        let (broker, now) = (Broker::new(seed), Instant::now());
        let networks = Vec::from_iter(SITES.map(|site| Network::new(seed * 3 + site as u64, now)));
        let mut server = broker.origin(config.clone());
        server.add_interest(Rooms::new());
        server.add_interest(Proximity::new(Axes::Xy, 20.0));
        server.listen(networks[0].server_transport()).unwrap();
        let edge = |network: &Network| {
            let mut edge = broker.edge_with(config.clone().max_clients(100));
            edge.listen(network.server_transport());
            edge
        };
        let edges = networks[1..].iter().map(edge).collect();
        let mut live = Self { server, edges, players: Vec::new(), events: Vec::new(), broker, now, networks };
        live.until("the edges serve", |live| live.edges.iter().all(Edge::is_serving));
        live
    }

    /// Has a player start to join, and returns its index.
    pub fn connect(&mut self, site: usize, link: Link, config: ClientConfig) -> usize {
        self.players.push(Player::new(self.networks.clone(), site, link, config.timeout(TIMEOUT), self.now));
        self.players.len() - 1
    }

    /// A transport to a site, for a client that the test runs itself.
    pub fn transport(&self, site: usize, link: Link) -> impl Transport + use<> {
        self.networks[site].connect(link).1
    }

    /// Joins a player on a rough link, and waits until it is in sync.
    pub fn join(&mut self, site: usize) -> (usize, ClientId) {
        self.join_on(rough(), site)
    }

    pub fn join_on(&mut self, link: Link, site: usize) -> (usize, ClientId) {
        let player = self.connect(site, link, ClientConfig::new());
        self.until("the player is in sync", |live| live.players[player].count("Synced") > 0);
        (player, self.players[player].client.id().unwrap())
    }

    pub fn spawn_hero(&mut self, owner: ClientId, at: [i16; 2]) -> NetId {
        let sheet = Sheet { score: 1, ammo: 7, plan: 9 };
        let id = self.server.spawn(&Hero { place: Place { at }, sheet, ..Hero::default() }).unwrap();
        self.server.set_owner(id, Some(owner)).unwrap();
        id
    }

    pub fn rooms(&mut self) -> &mut Rooms {
        self.server.interest().unwrap()
    }

    pub fn spawn_door(&mut self, key: u64, room: u64) -> NetId {
        let id = self.server.spawn_placed(key, &(Door(key as u32),)).unwrap();
        self.rooms().set_object(id, &[room]);
        id
    }

    /// Loses everything on a player's link for a while. The player then returns through `site`.
    pub fn cut(&mut self, player: usize, duration: Duration, site: usize) {
        self.players[player].cut(self.now + duration, site);
    }

    pub fn step(&mut self) {
        self.step_to_receive();
        self.receive();
    }

    /// Runs a step, except that the server receives nothing.
    pub fn step_to_receive(&mut self) {
        self.server.send(self.now);
        self.players.iter_mut().filter(|player| player.is_running).for_each(|player| player.client.send(self.now));
        self.edges.iter_mut().for_each(|edge| edge.update(self.now));
        self.now += TICK;
        self.edges.iter_mut().for_each(|edge| edge.update(self.now));
        self.players.iter_mut().filter(|player| player.is_running).for_each(|player| player.receive(self.now));
    }

    pub fn receive(&mut self) {
        self.server.receive(self.now);
        self.events.extend(std::iter::from_fn(|| self.server.poll_event()));
    }

    pub fn run(&mut self, duration: Duration) {
        let end = self.now + duration;
        while self.now < end {
            self.step();
        }
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, mut holds: impl FnMut(&mut Self) -> bool) {
        let deadline = self.now + Duration::from_secs(120);
        while !holds(self) {
            assert!(self.now < deadline, "it never came about that {what}: {:#?}", self.events);
            self.step();
        }
    }

    #[track_caller]
    pub fn settle(&mut self) {
        self.step();
        self.until("all is settled", |live| {
            live.server.is_settled()
                && live.players.iter().all(|player| !player.is_running || player.client.is_settled())
        });
    }

    /// Waits for the first event of the server that `pick` picks, and takes it.
    #[track_caller]
    pub fn expect<T>(&mut self, what: &str, pick: impl Fn(&ServerEvent<Camp>) -> Option<T>) -> T {
        self.until(what, |live| live.events.iter().any(|event| pick(event).is_some()));
        let index = self.events.iter().position(|event| pick(event).is_some()).unwrap();
        pick(&self.events.remove(index)).unwrap()
    }
}
