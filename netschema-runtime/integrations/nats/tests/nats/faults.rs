use std::time::Duration;

use netschema_runtime::DisconnectReason;

use crate::broker::{Broker, fill};

#[test]
fn the_players_of_a_killed_edge_are_reported_gone_and_can_join_the_other() {
    let Some(mut broker) = Broker::start("") else { return };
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

#[test]
fn a_restart_of_nats_loses_and_repeats_nothing() {
    let Some(mut broker) = Broker::start("") else { return };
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

#[test]
fn an_edge_that_stalls_catches_up() {
    let Some(broker) = Broker::start("") else { return };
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
