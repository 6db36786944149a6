use netschema_runtime::transport::quic::{Identity, QuicClient, QuicServer, Trust};
use netschema_tests::cluster::Scroll;

use crate::broker::{Broker, fill};

#[ignore = "needs nats-server"]
#[test]
fn two_hundred_bots_on_two_edges_converge_and_their_calls_keep_their_order() {
    let broker = Broker::start("");
    let (mut cluster, identity) = (broker.cluster("arena"), Identity::self_signed().unwrap());
    let addresses = [0, 1].map(|site| {
        let quic = QuicServer::bind("127.0.0.1:0", &identity).unwrap();
        let address = quic.local_addr();
        cluster.sites[site].edge.listen(quic);
        address
    });
    // Each whispers to the next, who is on the other edge.
    for bot in 0..200 {
        cluster.connect_through(QuicClient::connect(addresses[bot % 2], Trust::pinned(identity.hash())).unwrap());
        cluster.run(usize::from(bot % 20 == 0));
    }
    cluster.until("all have joined", |cluster| (0..200).all(|bot| cluster.has_hero(bot)));
    assert!(cluster.sites.iter().all(|site| site.edge.server().clients().count() == 100));
    (0..20).for_each(|round| cluster.play(round));
    cluster.expect_whispers(20);
    cluster.expect_convergence();
    assert!(cluster.left.is_empty());
}

#[ignore = "needs nats-server"]
#[test]
fn a_late_edge_gets_a_world_that_is_larger_than_a_message() {
    let broker = Broker::start("max_payload: 4096");
    let mut cluster = broker.cluster("arena");
    let scroll = Scroll { bytes: (0..100_000).map(|byte| (byte * 7 % 251) as u8).collect() };
    let id = cluster.origin.spawn(&(scroll.clone(),)).unwrap();
    cluster.step();
    cluster.add_edge(broker.world("arena").edge(netschema_tests::cluster::config()).unwrap());
    cluster.until("each edge has it", |cluster| {
        cluster.sites.iter().all(|site| site.edge.server().get(id).as_ref() == Some(&scroll))
    });
}

#[ignore = "needs nats-server"]
#[test]
fn worlds_share_one_server() {
    let broker = Broker::start("");
    let mut worlds = [(broker.cluster("north"), 2), (broker.cluster("south"), 3)];
    for (cluster, players) in &mut worlds {
        fill(cluster, *players);
    }
    for round in 0..5 {
        worlds.iter_mut().for_each(|(cluster, _)| cluster.play(round));
    }
    for (cluster, players) in &mut worlds {
        cluster.expect_whispers(5);
        cluster.expect_convergence();
        assert_eq!((cluster.origin.edges().count(), cluster.origin.objects().count()), (2, *players));
    }
}
