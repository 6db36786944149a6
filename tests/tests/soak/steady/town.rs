//! An origin and an edge with players on each, on links whose losses come at fixed ticks.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use netschema_runtime::mirror::Edge;
use netschema_runtime::sim::{Direction, Link, LinkId, Network};
use netschema_runtime::transport::Transport;
use netschema_runtime::{Client, ClientConfig, ClientEvent, NetId, OnLeave, Server, ServerConfig, ServerEvent};
use netschema_tests::cluster::{Broker, TICK};

use super::protocol::*;

/// Each link loses a datagram either way this often.
const LOSS_TICKS: u64 = 16;

pub fn config() -> ServerConfig {
    ServerConfig::new().on_leave(OnLeave::Despawn).timeout(Duration::from_secs(3))
}

pub fn link() -> Link {
    Link::new().latency(Duration::from_millis(30))
}

/// How much has happened, which shows that a test has done what it says.
#[derive(Debug, Default)]
pub struct Counts {
    pub joins: u64,
    pub leaves: u64,
    pub calls: u64,
    pub answers: u64,
    pub ends: u64,
}

pub struct Town {
    pub server: Server<Steady>,
    pub edge: Edge<Steady>,
    pub broker: Broker,
    /// The links to the origin, and those to the edge.
    pub networks: [Network; 2],
    /// Two on the origin, and one on the edge.
    pub residents: Vec<Client<Steady>>,
    pub visitors: VecDeque<Client<Steady>>,
    /// Oldest first.
    pub objects: VecDeque<NetId>,
    pub counts: Counts,
    pub now: Instant,
    links: Vec<(Network, LinkId)>,
}

impl Town {
    pub fn new(config: ServerConfig) -> Self {
        let (broker, now) = (Broker::new(1), Instant::now());
        let (mut server, mut edge) = (broker.origin(config), broker.edge());
        let networks = [1, 2].map(|seed| Network::new(seed, now));
        server.listen(networks[0].server_transport()).unwrap();
        edge.listen(networks[1].server_transport());
        let (residents, visitors, objects, counts, links) = Default::default();
        let mut town = Self { server, edge, broker, networks, residents, visitors, objects, counts, now, links };
        (0..200).for_each(|_| _ = town.spawn());
        (0..10).for_each(|_| town.step());
        for network in [0, 0, 1].map(|site| town.networks[site].clone()) {
            let (id, transport) = network.connect(link());
            town.residents.push(Client::connect(transport, ClientConfig::new()));
            town.links.push((network, id));
        }
        (0..60).for_each(|_| town.step());
        assert_eq!(town.counts.joins, 3);
        town
    }

    pub fn spawn(&mut self) -> NetId {
        let id = self.server.spawn(&(Place::default(), Aim::default())).unwrap();
        self.objects.push_back(id);
        id
    }

    pub fn admit(&mut self, transport: impl Transport) {
        self.visitors.push_back(Client::connect(transport, ClientConfig::new()));
    }

    pub fn step(&mut self) {
        if self.server.tick().0.is_multiple_of(LOSS_TICKS) {
            for (network, id) in &self.links {
                [Direction::Down, Direction::Up].into_iter().for_each(|way| network.drop_next(*id, way, 1));
            }
        }
        self.server.send(self.now);
        self.residents.iter_mut().chain(&mut self.visitors).for_each(|client| client.send(self.now));
        self.now += TICK;
        self.edge.update(self.now);
        while self.edge.poll_event().is_some() {}
        self.broker.wires().stream.clear();
        for client in self.residents.iter_mut().chain(&mut self.visitors) {
            client.receive(self.now);
            poll_client(client, &mut self.counts);
        }
        self.server.receive(self.now);
        poll_server(&mut self.server, &mut self.counts);
    }
}

/// `Beg` and `Nag` get no reply, and so time out.
fn poll_server(server: &mut Server<Steady>, counts: &mut Counts) {
    while let Some(event) = server.poll_event() {
        match event {
            ServerEvent::Joined { client, .. } => {
                let avatar = server.spawn(&(Place::default(), Aim::default())).unwrap();
                server.set_owner(avatar, Some(client)).unwrap();
                counts.joins += 1;
            }
            ServerEvent::Left { .. } => counts.leaves += 1,
            ServerEvent::Rpc(SteadyServerRpc::Buy(call)) => _ = call.reply(server, &1),
            ServerEvent::Rpc(_) => counts.calls += 1,
            ServerEvent::Answered(_) => counts.answers += 1,
            _ => {}
        }
    }
}

fn poll_client(client: &mut Client<Steady>, counts: &mut Counts) {
    while let Some(event) = client.poll_event() {
        match event {
            ClientEvent::Rpc(SteadyClientRpc::Trade(call)) => _ = call.reply(client, &1),
            ClientEvent::Rpc(_) => counts.calls += 1,
            ClientEvent::Answered(_) => counts.answers += 1,
            ClientEvent::Despawned { .. } => counts.ends += 1,
            _ => {}
        }
    }
    // Sampling makes the client keep a history, and ended objects that are still shown.
    _ = client.samples::<Sheet>().next();
}
