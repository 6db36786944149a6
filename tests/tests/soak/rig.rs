//! A server, the residents who stay for the whole soak, and visitors who come and go, all on lossy links.

use std::time::{Duration, Instant};

use netschema_runtime::mirror::Edge;
use netschema_runtime::sim::{LinkId, Network};
use netschema_runtime::transport::Transport;
use netschema_runtime::{Server, ServerConfig};
use netschema_tests::cluster::{Broker, TICK};
use netschema_tests::world::rough;

use crate::PATIENCE;
use crate::host::Host;
use crate::player::Player;
use crate::protocol::*;

const LOSS: f64 = 0.15;

/// A visitor comes this often, and plays for a fifth of the time.
const VISIT_TICKS: u64 = 250;

const OUTAGE_TICKS: u32 = 240;

/// Outlasts an outage. An origin keeps the frames of twice this time.
pub const EDGE_TIMEOUT: Duration = Duration::from_secs(12);

/// Long enough for the server to free the past versions of objects at rest, and for an origin to keep only empty frames.
const REST_TICKS: u64 = 750;

pub fn config() -> ServerConfig {
    ServerConfig::new().timeout(PATIENCE).request_timeout(PATIENCE)
}

pub struct Rig {
    pub host: Host,
    pub edge: Option<(Edge<Soak>, Broker)>,
    pub residents: Vec<Player>,
    pub visits: u64,
    visitor: Option<Player>,
    /// The visitors' links.
    network: Network,
    resident_links: Vec<(Network, LinkId)>,
    rng: fastrand::Rng,
    pub now: Instant,
}

impl Rig {
    pub fn new(mut server: Server<Soak>, seed: u64) -> Self {
        let (mut rng, now) = (fastrand::Rng::with_seed(seed), Instant::now());
        let network = Network::new(rng.u64(..), now);
        server.listen(network.server_transport()).unwrap();
        let (edge, residents, visits, visitor, resident_links) = Default::default();
        Self { host: Host::new(server), edge, residents, visits, visitor, network, resident_links, rng, now }
    }

    /// The server's end of a new link, and the player on the other.
    pub fn link(&mut self) -> (impl Transport + use<>, Player) {
        let network = Network::new(self.rng.u64(..), self.now);
        let (id, transport) = network.connect(rough(LOSS));
        self.resident_links.push((network.clone(), id));
        (network.server_transport(), Player::new(transport))
    }

    /// Cuts the residents' links, and then the edge's, for longer than chance ever will. Queues keep their largest size,
    /// so they would otherwise grow with each new record of bad luck, which looks like a leak.
    pub fn fill_queues(&mut self) {
        self.resident_links.iter().for_each(|(network, id)| network.outage(*id, self.now + TICK * OUTAGE_TICKS));
        (0..2 * OUTAGE_TICKS).for_each(|_| self.step());
        for is_down in [true, false] {
            self.edge.iter().for_each(|(_, broker)| broker.wires().is_down = is_down);
            (0..OUTAGE_TICKS).for_each(|_| self.step());
        }
    }

    pub fn step(&mut self) {
        self.now += TICK;
        self.host.step(self.now);
        if let Some((edge, broker)) = &mut self.edge {
            edge.update(self.now);
            broker.wires().stream.clear();
        }
        self.residents.iter_mut().chain(&mut self.visitor).for_each(|player| player.step(self.now));
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) {
        let deadline = self.now + PATIENCE;
        while !holds(self) {
            assert!(self.now < deadline, "it never came about that {what}");
            self.step();
        }
    }

    /// Plays for at least so many ticks, in which each resident must be sent calls and have its own arrive.
    pub fn play(&mut self, ticks: u64) {
        let progress = |rig: &Self| -> Vec<_> {
            let accounts =
                rig.residents.iter().map(|player| (player, &rig.host.accounts[&player.client.id().unwrap()]));
            accounts.map(|(it, account)| [it.downs, account.ups, account.inputs, it.answers, account.answers]).collect()
        };
        let before = progress(self);
        self.set_active(true);
        (0..ticks.div_ceil(VISIT_TICKS)).for_each(|_| self.visit());
        let least = [ticks / 2, ticks / 2, ticks / 2, ticks / 50, ticks / 50];
        for (before, after) in before.iter().zip(progress(self)) {
            assert!((0..5).all(|at| after[at] - before[at] >= least[at]), "only from {before:?} to {after:?}");
        }
    }

    fn visit(&mut self) {
        let end = self.host.server.tick().0 + VISIT_TICKS;
        self.visitor = Some(Player::new(self.network.connect(rough(LOSS)).1));
        self.until("the visitor has played", |rig| rig.visitor.as_ref().unwrap().downs > VISIT_TICKS / 5);
        self.visitor.as_mut().unwrap().client.disconnect();
        self.until("the visitor has gone", |rig| rig.host.accounts.len() == rig.residents.len());
        self.until("its time is over", |rig| rig.host.server.tick().0 >= end);
        (self.visitor, self.visits) = (None, self.visits + 1);
    }

    fn set_active(&mut self, is_active: bool) {
        self.host.is_active = is_active;
        self.residents.iter_mut().for_each(|player| player.is_active = is_active);
    }

    /// Stops the game until the next [`play`](Self::play), and waits until nothing is under way.
    pub fn rest(&mut self) {
        self.set_active(false);
        self.until("all is settled", |rig| {
            rig.host.server.is_settled() && rig.residents.iter().all(|player| player.client.is_settled())
        });
        (0..REST_TICKS).for_each(|_| self.step());
    }

    /// Wakes the sleeper and stops the game. Every call must then have run, and every resident have the server's world.
    pub fn expect_convergence(&mut self) {
        self.host.stamp(self.host.sleeper);
        self.rest();
        let Host { server, accounts, .. } = &self.host;
        for Player { client, downs, ups, .. } in &self.residents {
            let account = &accounts[&client.id().unwrap()];
            assert_eq!((*downs, *ups), (account.downs, account.ups));
            assert_eq!(client.objects().count(), server.objects().count());
            server.objects().for_each(|id| assert_eq!(client.inspect(id), server.inspect(id)));
        }
    }
}
