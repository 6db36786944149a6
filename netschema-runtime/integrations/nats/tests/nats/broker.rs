//! Clusters on a `nats-server` of the test's own.

use std::thread;
use std::time::Instant;

use netschema_nats::Nats;
use netschema_runtime::mirror::MirrorConfig;
use netschema_tests::cluster::{Cluster, PATIENCE, TICK, config};
use netschema_tests::nats_server::NatsServer;

pub(crate) struct Broker {
    pub server: NatsServer,
    pub mirror: MirrorConfig,
}

impl Broker {
    pub(crate) fn start(settings: &str) -> Self {
        Self { server: NatsServer::start(settings), mirror: MirrorConfig::new().timeout(PATIENCE / 2) }
    }

    pub(crate) fn world(&self, name: &str) -> Nats {
        Nats::new(&self.server.url(), name).mirror(self.mirror)
    }

    /// An origin with two edges.
    pub(crate) fn cluster(&self, world: &str) -> Cluster {
        cluster_on(|| self.world(world))
    }
}

/// An origin that runs by the real clock.
pub(crate) fn origin_on(nats: Nats) -> Cluster {
    Cluster::new(nats.origin(config()).unwrap(), |last| {
        thread::sleep(TICK.saturating_sub(last.elapsed()));
        Instant::now()
    })
}

/// An origin with two edges.
pub(crate) fn cluster_on(nats: impl Fn() -> Nats) -> Cluster {
    let mut cluster = origin_on(nats());
    (0..2).for_each(|_| _ = cluster.add_edge(nats().edge(config()).unwrap()));
    cluster
}

/// Has `count` players join the edges in turn.
pub(crate) fn fill(cluster: &mut Cluster, count: usize) {
    let players: Vec<usize> = (0..count).map(|player| cluster.connect(player % 2)).collect();
    cluster.until("all have joined", |cluster| players.iter().all(|&player| cluster.has_hero(player)));
}

/// Has two more players join, and checks that everyone's calls and state get through and that nobody has been lost.
#[track_caller]
pub(crate) fn expect_play(cluster: &mut Cluster) {
    fill(cluster, 2);
    (0..5).for_each(|round| cluster.play(round));
    cluster.expect_whispers(5);
    cluster.expect_convergence();
    assert!(cluster.left.is_empty() && cluster.sites.iter().all(|site| site.edge.stats().snapshots == 1));
}
