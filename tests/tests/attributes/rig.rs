//! A server and its clients on simulated links, with or without an edge between them.

use std::time::Instant;

use netschema_runtime::mirror::Edge;
use netschema_runtime::sim::{Link, Network};
use netschema_runtime::{Client, ClientConfig, ClientEvent, ClientId, Server, ServerConfig, ServerEvent};
use netschema_tests::cluster::{Broker, TICK};

use crate::game::Game;

/// A second, in ticks.
pub const SECOND: usize = 30;

pub struct Rig {
    pub server: Server<Game>,
    pub edge: Option<Edge<Game>>,
    pub clients: Vec<Client<Game>>,
    network: Network,
    now: Instant,
}

/// Runs a test on one server, and again with the clients on an edge.
pub fn on_server_and_edge(test: impl Fn(&mut Rig)) {
    for has_edge in [false, true] {
        test(&mut Rig::new(0, ServerConfig::new(), has_edge));
    }
}

impl Rig {
    pub fn new(seed: u64, config: ServerConfig, has_edge: bool) -> Self {
        println!("seed {seed}, {}", if has_edge { "through an edge" } else { "on one server" });
        let (now, broker) = (Instant::now(), Broker::new(seed));
        let network = Network::new(seed, now);
        let mut edge = has_edge.then(|| broker.edge_with(config.clone()));
        let mut server = if has_edge { broker.origin(config) } else { Server::new(config) };
        match &mut edge {
            Some(edge) => edge.listen(network.server_transport()),
            None => server.listen(network.server_transport()).unwrap(),
        }
        Self { server, edge, clients: Vec::new(), network, now }
    }

    /// Adds a client, and steps until it has joined. An edge starts to serve only now, so it gets what the test has set
    /// up so far as a snapshot.
    pub fn join(&mut self, link: Link) -> ClientId {
        self.until("the edge serves", |rig| rig.edge.as_ref().is_none_or(Edge::is_serving));
        self.clients.push(Client::connect(self.network.connect(link).1, ClientConfig::new()));
        let id = |rig: &Self| rig.clients.last()?.id().filter(|&id| rig.server.clients().any(|joined| joined == id));
        self.until("the client joins", |rig| id(rig).is_some());
        id(self).unwrap()
    }

    pub fn client(&mut self, id: ClientId) -> &mut Client<Game> {
        self.clients.iter_mut().find(|client| client.id() == Some(id)).expect("the client is connected")
    }

    pub fn step(&mut self) {
        self.server.send(self.now);
        self.clients.iter_mut().for_each(|client| client.send(self.now));
        self.now += TICK;
        self.edge.iter_mut().for_each(|edge| edge.update(self.now));
        self.clients.iter_mut().for_each(|client| client.receive(self.now));
        self.server.receive(self.now);
    }

    pub fn run(&mut self, ticks: usize) {
        (0..ticks).for_each(|_| self.step());
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) {
        for _ in 0..60 * SECOND {
            if holds(self) {
                return;
            }
            self.step();
        }
        panic!("it never came about that {what}");
    }

    /// Steps until nothing is left to send or to acknowledge.
    #[track_caller]
    pub fn settle(&mut self) {
        // An edge may hold a client's message for a tick, during which both ends look settled.
        for _ in 0..3 {
            self.step();
            self.until("all settles", |rig| rig.server.is_settled() && rig.clients.iter().all(Client::is_settled));
        }
    }

    pub fn client_events(&mut self, id: ClientId) -> Vec<ClientEvent<Game>> {
        let client = self.client(id);
        std::iter::from_fn(|| client.poll_event()).collect()
    }

    pub fn server_events(&mut self) -> Vec<ServerEvent<Game>> {
        std::iter::from_fn(|| self.server.poll_event()).collect()
    }
}
