//! A server of one build and a client of another, directly or through an edge.

use std::time::Instant;

use netschema_runtime::mirror::Edge;
use netschema_runtime::sim::Network;
use netschema_runtime::{Client, ClientConfig, ClientEvent, ClientId, Protocol, Server, ServerConfig, ServerEvent};
use netschema_tests::cluster::{Broker, TICK};
use netschema_tests::world::rough;

pub fn lenient() -> ServerConfig {
    ServerConfig::new().compatible_clients(true)
}

pub struct Match<S: Protocol, C: Protocol> {
    pub server: Server<S>,
    pub client: Client<C>,
    pub on_server: Vec<ServerEvent<S>>,
    pub on_client: Vec<ClientEvent<C>>,
    edge: Option<Edge<S>>,
    now: Instant,
}

/// Runs `play` with a client that has joined over a rough link, once directly and once through an edge.
pub fn both_routes<S: Protocol, C: Protocol>(play: impl Fn(&mut Match<S, C>, ClientId)) {
    for has_edge in [false, true] {
        println!("through an edge: {has_edge}");
        let mut game = Match::new(lenient(), has_edge);
        game.until(|game| game.server.clients().count() == 1 && game.client.id().is_some());
        let id = game.client.id().unwrap();
        play(&mut game, id);
        assert_eq!(game.client.disconnect_reason(), None);
    }
}

impl<S: Protocol, C: Protocol> Match<S, C> {
    pub fn new(config: ServerConfig, has_edge: bool) -> Self {
        let (mut now, broker) = (Instant::now(), Broker::new(1));
        let network = Network::new(1, now);
        let mut server = if has_edge { broker.origin(config) } else { Server::new(config) };
        let mut edge = has_edge.then(|| broker.edge_with(ServerConfig::new()));
        match &mut edge {
            Some(edge) => edge.listen(network.server_transport()),
            None => server.listen(network.server_transport()).unwrap(),
        }
        while let Some(edge) = edge.as_mut().filter(|edge| !edge.is_serving()) {
            server.send(now);
            now += TICK;
            edge.update(now);
            server.receive(now);
        }
        let client = Client::connect(network.connect(rough(0.15)).1, ClientConfig::new());
        Self { server, client, on_server: Vec::new(), on_client: Vec::new(), edge, now }
    }

    pub fn step(&mut self) {
        self.server.send(self.now);
        self.client.send(self.now);
        self.now += TICK;
        self.edge.iter_mut().for_each(|edge| edge.update(self.now));
        self.client.receive(self.now);
        self.server.receive(self.now);
        self.on_client.extend(std::iter::from_fn(|| self.client.poll_event()));
        self.on_server.extend(std::iter::from_fn(|| self.server.poll_event()));
    }

    #[track_caller]
    pub fn until(&mut self, mut holds: impl FnMut(&mut Self) -> bool) {
        let reached = (0..600).any(|_| {
            self.step();
            holds(self)
        });
        assert!(reached, "on the client: {:?}", self.client.disconnect_reason());
    }

    /// Steps for longer than any loss here delays a value.
    pub fn settle(&mut self) {
        (0..90).for_each(|_| self.step());
    }

    /// The fields that `Clamped` events have named, sorted.
    pub fn clamped(&self) -> Vec<&str> {
        let events = self.on_client.iter();
        let mut fields = Vec::from_iter(events.filter_map(|it| match it {
            ClientEvent::Clamped { field, .. } => Some(field.as_str()),
            _ => None,
        }));
        fields.sort_unstable();
        fields
    }
}
