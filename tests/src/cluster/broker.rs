//! A bus that loses, repeats and reorders.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use fastrand::Rng;
use netschema_runtime::mirror::{Address, Bus, Edge, EdgeId, MirrorConfig};
use netschema_runtime::{Protocol, Server, ServerConfig};

use super::{Cluster, TICK, config};

pub const TIMEOUT: Duration = Duration::from_secs(4);

pub struct Wires {
    /// The chance of each fault.
    pub faults: f64,
    pub is_down: bool,
    /// What was published to all edges.
    pub stream: Vec<Vec<u8>>,
    /// The bytes that were published to edges, singly or all at once.
    pub bytes_to_edges: usize,
    pub mailboxes: HashMap<Address, VecDeque<Vec<u8>>>,
    rng: Rng,
}

#[derive(Clone)]
pub struct Broker {
    wires: Arc<Mutex<Wires>>,
    pub mirror: MirrorConfig,
    pub max_message_bytes: usize,
}

impl Broker {
    pub fn new(seed: u64) -> Self {
        let (stream, bytes_to_edges, mailboxes) = Default::default();
        let wires = Wires { faults: 0.0, is_down: false, stream, bytes_to_edges, mailboxes, rng: Rng::with_seed(seed) };
        Self {
            wires: Arc::new(Mutex::new(wires)),
            mirror: MirrorConfig::new().timeout(TIMEOUT),
            max_message_bytes: 2000,
        }
    }

    pub fn wires(&self) -> MutexGuard<'_, Wires> {
        self.wires.lock().unwrap()
    }

    fn member(&self, address: Address) -> Member {
        self.wires().mailboxes.insert(address, VecDeque::new());
        Member { broker: self.clone(), address }
    }

    pub fn origin<P: Protocol>(&self, config: ServerConfig) -> Server<P> {
        Server::origin(config, self.member(Address::Origin), self.mirror)
    }

    pub fn edge<P: Protocol>(&self) -> Edge<P> {
        self.edge_with(config())
    }

    pub fn edge_with<P: Protocol>(&self, config: ServerConfig) -> Edge<P> {
        let id = EdgeId(self.wires().mailboxes.len() as u64);
        Edge::new(id, config, self.member(Address::Edge(id)), self.mirror)
    }

    /// An origin with so many edges.
    pub fn cluster(&self, config: ServerConfig, edges: usize) -> Cluster {
        let mut cluster = Cluster::new(self.origin(config), |now| now + TICK);
        (0..edges).for_each(|_| _ = cluster.add_edge(self.edge()));
        cluster
    }

    /// Two edges with a player on each.
    pub fn pair(&self) -> Cluster {
        let mut cluster = self.cluster(config(), 2);
        (0..2).for_each(|site| _ = cluster.join(site));
        cluster
    }
}

struct Member {
    broker: Broker,
    address: Address,
}

impl Bus for Member {
    fn max_message_bytes(&self) -> usize {
        self.broker.max_message_bytes
    }

    fn publish(&mut self, to: Address, message: Vec<u8>) {
        assert!(message.len() <= self.broker.max_message_bytes);
        let Wires { faults, is_down, stream, bytes_to_edges, mailboxes, rng } = &mut *self.broker.wires();
        *bytes_to_edges += if to == Address::Origin { 0 } else { message.len() };
        let edges = (1..mailboxes.len() as u64).map(|id| Address::Edge(EdgeId(id)));
        let recipients = if to == Address::Edges { edges.collect() } else { vec![to] };
        stream.extend((to == Address::Edges).then(|| message.clone()));
        for recipient in recipients.iter().filter(|_| !*is_down) {
            let Some(mailbox) = mailboxes.get_mut(recipient) else { continue };
            for _ in 0..usize::from(rng.f64() >= *faults) + usize::from(rng.f64() < *faults / 2.0) {
                let place = if rng.f64() < *faults { rng.usize(..=mailbox.len()) } else { mailbox.len() };
                mailbox.insert(place, message.clone());
            }
        }
    }

    fn receive(&mut self) -> Option<Vec<u8>> {
        self.broker.wires().mailboxes.get_mut(&self.address)?.pop_front()
    }
}
