//! How far an origin and its edges may fall out of step.

use std::time::Instant;

use netschema_runtime::DisconnectReason;
use netschema_runtime::mirror::{Address, Edge, EdgeError, EdgeEvent};
use netschema_tests::cluster::*;
use netschema_tests::world::noise;

/// Two players on two edges, of which only the backlog is a bound.
fn with_backlog(bytes: usize) -> (Broker, Cluster) {
    let mut broker = Broker::new(0);
    broker.mirror = broker.mirror.timeout(PATIENCE).max_backlog_bytes(bytes);
    let cluster = broker.pair();
    (broker, cluster)
}

fn interruption(edge: &mut Edge<Realm>) -> Option<EdgeError> {
    std::iter::from_fn(|| edge.poll_event()).find_map(|event| match event {
        EdgeEvent::Interrupted(error) => Some(error),
        _ => None,
    })
}

/// Has the first player whisper these numbers to the second.
fn whisper(cluster: &mut Cluster, numbers: std::ops::Range<u32>) {
    let to = cluster.players[1].id();
    numbers.for_each(|number| _ = Whisper { number }.send(&mut cluster.players[0].client, to).unwrap());
}

#[track_caller]
fn expect_heard(cluster: &mut Cluster, count: u32) {
    let heard = |cluster: &Cluster| cluster.players[1].whispers.values().flatten().copied().collect::<Vec<_>>();
    cluster.until("all whispers arrive", |cluster| heard(cluster).len() >= count as usize);
    assert!(heard(cluster).into_iter().eq(0..count) && cluster.left.is_empty());
}

#[test]
fn an_edge_holds_back_its_players_at_half_of_its_backlog() {
    let (broker, mut cluster) = with_backlog(40_000);
    broker.wires().is_down = true;
    // Their notes would take twice the backlog.
    for tick in 0..100 {
        whisper(&mut cluster, 30 * tick..30 * (tick + 1));
        cluster.step();
    }
    assert!(cluster.players[0].client.stats().unwrap().queued_bytes > 0);
    broker.wires().is_down = false;
    cluster.run(2);
    assert_eq!(interruption(&mut cluster.sites[0].edge), None);
    expect_heard(&mut cluster, 3000);
}

#[test]
fn an_edge_that_gets_past_its_backlog_all_the_same_starts_again() {
    let (broker, mut cluster) = with_backlog(2000);
    broker.wires().is_down = true;
    whisper(&mut cluster, 0..500);
    cluster.run(3);
    assert_eq!(interruption(&mut cluster.sites[0].edge), Some(EdgeError::FellBehind));
    assert!(matches!(cluster.players[0].ended, Some(DisconnectReason::Edge(_))));
    broker.wires().is_down = false;
    cluster.until("it serves again", |cluster| cluster.sites[0].edge.is_serving());
    assert_eq!((cluster.left.len(), cluster.players[1].ended.as_ref()), (1, None));
}

#[test]
fn a_gap_is_repaired_only_while_the_origin_has_its_ticks() {
    for (ticks, is_repaired) in [(14, true), (22, false)] {
        let (broker, mut cluster) = with_backlog(20_000);
        let id = cluster.origin.spawn(&(Scroll::default(),)).unwrap();
        broker.wires().is_down = true;
        for tick in 0..ticks {
            cluster.origin.set(id, &Scroll { bytes: noise(tick, 1000) }).unwrap();
            cluster.step();
        }
        broker.wires().is_down = false;
        cluster.run(30);
        match interruption(&mut cluster.sites[0].edge) {
            None => assert!(is_repaired && cluster.left.is_empty()),
            Some(error) => assert!(!is_repaired && error.to_string().contains("missed more"), "{error}"),
        }
        assert_eq!(cluster.sites[0].edge.server().get::<Scroll>(id), cluster.origin.get(id));
    }
}

#[test]
fn an_edge_may_be_only_so_many_ticks_behind() {
    let most = 2 * 30 * TIMEOUT.as_secs() as usize;
    for (ticks, falls_behind) in [(most, false), (most + 1, true)] {
        let mut cluster = Broker::new(0).cluster(config(), 1);
        // No time passes, so nothing times out.
        let now = Instant::now();
        (0..ticks).for_each(|_| cluster.origin.send(now));
        cluster.sites[0].edge.update(now);
        assert_eq!(interruption(&mut cluster.sites[0].edge), falls_behind.then_some(EdgeError::FellBehind));
    }
}

#[test]
fn an_origin_that_does_not_poll_holds_back_its_edges_and_loses_nothing() {
    let mut broker = Broker::new(0);
    broker.mirror = broker.mirror.max_backlog_bytes(20_000);
    let mut cluster = broker.cluster(config().max_events(10), 2);
    (0..2).for_each(|site| _ = cluster.join(site));
    cluster.is_behind = true;
    // Whispers alone would not fill its queue, since it relays them without being polled.
    while (Double { number: 1 }).send(&mut cluster.origin).is_ok() {}
    for tick in 0..200 {
        whisper(&mut cluster, 10 * tick..10 * (tick + 1));
        cluster.step();
    }
    assert_eq!(cluster.players[1].whispers.values().flatten().count(), 0);
    assert!(cluster.players[0].client.call_load().calls > 0, "the player is held back too");
    cluster.is_behind = false;
    expect_heard(&mut cluster, 2000);
}

#[test]
fn an_origins_last_ticks_reach_the_players_even_behind_the_word_that_it_has_stopped() {
    let broker = Broker::new(0);
    let mut cluster = broker.pair();
    let (hero, now) = (cluster.hero(0), Instant::now());
    for score in 1..=3 {
        cluster.origin.set(hero, &Sheet { score, ..Sheet::default() }).unwrap();
        Cheer { score }.send(&mut cluster.origin, hero).unwrap();
        cluster.origin.send(now);
    }
    cluster.origin = netschema_runtime::Server::new(config());
    let address = Address::Edge(cluster.sites[1].edge.id());
    let late = Vec::from_iter(broker.wires().mailboxes.get_mut(&address).unwrap().drain(..6));
    cluster.step();
    broker.wires().mailboxes.get_mut(&address).unwrap().extend(late);
    cluster.run(10);
    for (player, site) in cluster.players.iter().zip(&mut cluster.sites) {
        assert_eq!(player.cheers, [1, 2, 3]);
        assert!(player.ended.is_some());
        assert_eq!(interruption(&mut site.edge), Some(EdgeError::OriginStopped));
    }
}

#[test]
fn an_origin_answers_only_so_many_edges() {
    let (broker, now) = (Broker::new(0), Instant::now());
    let mut origin = broker.origin::<Realm>(config());
    (0..4097).for_each(|_| broker.edge::<Realm>().update(now));
    origin.receive(now);
    assert_eq!(origin.edges().count(), 4096);
}

#[test]
fn a_flood_on_the_bus_is_read_a_part_at_a_time() {
    let broker = Broker::new(0);
    let mut origin = broker.origin::<Realm>(config());
    broker.wires().mailboxes.insert(Address::Origin, vec![Vec::new(); 65_537].into());
    origin.receive(Instant::now());
    assert_eq!(broker.wires().mailboxes[&Address::Origin].len(), 1);
}

#[test]
fn an_edge_keeps_only_its_latest_events() {
    let broker = Broker::new(0);
    let mut cluster = broker.cluster(config(), 1);
    for _ in 0..32 {
        cluster.origin = broker.origin(config());
        cluster.until("it is interrupted", |cluster| !cluster.sites[0].edge.is_serving());
        cluster.until("it serves again", |cluster| cluster.sites[0].edge.is_serving());
    }
    let events = Vec::from_iter(std::iter::from_fn(|| cluster.sites[0].edge.poll_event()));
    assert!(events.len() == 64 && matches!(events[..], [EdgeEvent::Interrupted(_), .., EdgeEvent::Serving]));
}
