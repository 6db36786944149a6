use std::time::Duration;

use netschema_nats::Nats;
use netschema_runtime::DisconnectReason;
use netschema_tests::cluster::config;
use netschema_tests::nats_server::NatsServer;

use crate::broker::{Broker, expect_play, fill, origin_on};

#[ignore = "needs nats-server"]
#[test]
fn the_players_of_a_killed_edge_are_reported_gone_and_can_join_the_other() {
    let mut broker = Broker::start("");
    broker.mirror = broker.mirror.timeout(Duration::from_secs(5));
    let mut cluster = broker.cluster("arena");
    fill(&mut cluster, 6);
    // Like a process that is killed, it says no goodbye.
    cluster.sites[1].is_stalled = true;
    cluster.until("its players are gone", |cluster| cluster.left.len() == 3);
    let stranded: Vec<_> = cluster.players.extract_if(.., |player| cluster.left.contains_key(&player.id())).collect();
    assert!(stranded.iter().all(|player| matches!(cluster.left[&player.id()], DisconnectReason::Edge(_))));
    assert_eq!(cluster.origin.edges().collect::<Vec<_>>(), [cluster.sites[0].edge.id()]);

    stranded.iter().for_each(|_| _ = cluster.join(0));
    (0..5).for_each(|round| cluster.play(round));
    cluster.expect_whispers(5);
    cluster.expect_convergence();
    assert_eq!(cluster.origin.clients().count(), 6);
}

#[ignore = "needs nats-server"]
#[test]
fn a_restart_of_nats_loses_and_repeats_nothing() {
    let mut broker = Broker::start("");
    let mut cluster = broker.cluster("arena");
    fill(&mut cluster, 6);
    (0..10).for_each(|round| cluster.play(round));
    broker.server.kill();
    (10..40).for_each(|round| cluster.play(round));
    broker.server.resume();
    (40..60).for_each(|round| cluster.play(round));
    cluster.expect_whispers(60);
    cluster.expect_convergence();
    let mut stats = cluster.sites.iter().map(|site| site.edge.stats());
    assert!(cluster.left.is_empty() && stats.all(|stats| stats.gaps > 0 && stats.snapshots == 1));
}

#[ignore = "needs nats-server"]
#[test]
fn an_edge_that_stalls_catches_up() {
    let broker = Broker::start("");
    let mut cluster = broker.cluster("arena");
    fill(&mut cluster, 6);
    for round in 0..70 {
        cluster.sites[1].is_stalled = (5..60).contains(&round);
        cluster.play(round);
    }
    cluster.expect_whispers(70);
    cluster.expect_convergence();
    assert!(cluster.left.is_empty());
}

#[ignore = "needs nats-server"]
#[test]
fn a_frozen_server_costs_no_player_while_another_is_up() {
    let [first, second] = NatsServer::start_cluster();
    // Each has the default timeout, and learns of the other server from the one that it is given.
    let mut cluster = origin_on(Nats::new(&first.url(), "arena"));
    for server in [&first, &second] {
        cluster.add_edge(Nats::new(&server.url(), "arena").edge(config()).unwrap());
    }
    fill(&mut cluster, 4);
    first.freeze();
    expect_play(&mut cluster);
}

#[ignore = "needs nats-server"]
#[test]
fn a_frozen_server_that_is_tried_first_is_passed_over() {
    let [first, second] = NatsServer::start_cluster();
    first.freeze();
    let nats = Nats::new(&format!("{},{}", first.url(), second.url()), "arena");
    let mut cluster = origin_on(nats.options(|options| options.retain_servers_order()));
    cluster.add_edge(Nats::new(&second.url(), "arena").edge(config()).unwrap());
    let error = Nats::new(&first.url(), "arena").origin_bus().unwrap_err();
    assert!(error.to_string().contains("timed out"), "{error}");
}
