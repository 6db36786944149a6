//! Joins that take many ticks.

use std::time::Instant;

use fastrand::Rng;
use netschema_runtime::interest::{Axes, Bitmasks, Proximity, Region, Rooms, Viewpoint};
use netschema_runtime::mirror::Address;
use netschema_runtime::{NetId, Relevance, Server};
use netschema_tests::cluster::*;
use netschema_tests::world::noise;

use crate::random::act;

/// What one tick may spend at the rate of [`world`].
const ALLOWANCE: usize = 100_000;

/// A world of scrolls with no edge yet, on a bus whose messages are as large as those of NATS.
fn world(count: u64, bytes: usize) -> (Broker, Cluster) {
    let mut broker = Broker::new(0);
    (broker.mirror, broker.max_message_bytes) = (broker.mirror.snapshot_rate(30 * ALLOWANCE), 1 << 20);
    let cluster = filled(&broker, count, bytes);
    (broker, cluster)
}

fn filled(broker: &Broker, count: u64, bytes: usize) -> Cluster {
    let mut cluster = broker.cluster(config(), 0);
    (0..count).for_each(|seed| _ = cluster.origin.spawn(&(Scroll { bytes: noise(seed, bytes) },)).unwrap());
    cluster.step();
    cluster
}

fn start_edges(broker: &Broker, cluster: &mut Cluster, count: usize) {
    cluster.sites.extend((0..count).map(|_| Site { edge: broker.edge(), is_stalled: false }));
}

fn all_serve(cluster: &Cluster) -> bool {
    cluster.sites.iter().all(|site| site.edge.is_serving())
}

fn objects_on(cluster: &Cluster, site: usize) -> usize {
    cluster.sites[site].edge.server().objects().count()
}

/// The bytes that the origin publishes in each tick, until every edge serves.
fn bytes_until_all_serve(broker: &Broker, cluster: &mut Cluster) -> Vec<usize> {
    let mut bytes = Vec::new();
    broker.wires().bytes_to_edges = 0;
    cluster.until("every edge serves", |cluster| {
        bytes.push(std::mem::take(&mut broker.wires().bytes_to_edges));
        all_serve(cluster)
    });
    bytes
}

#[track_caller]
fn expect_exact_copies(cluster: &mut Cluster) {
    cluster.until("all is settled", |cluster| cluster.origin.is_settled());
    let contents = |server: &Server<Realm>| {
        let states =
            |id| (server.get::<Place>(id), server.get::<Sheet>(id), server.get::<Aim>(id), server.get::<Scroll>(id));
        Vec::from_iter(server.objects().map(|id| (id, server.owner(id), server.parent(id), states(id))))
    };
    for site in &cluster.sites {
        assert!(contents(site.edge.server()) == contents(&cluster.origin));
        assert_eq!(site.edge.stats().snapshots, 1);
    }
}

#[test]
fn by_default_a_large_world_is_encoded_over_several_ticks() {
    // A thirtieth of 16 MiB, at 5 bytes for each element and more than 100 for each object.
    for (count, bytes, most) in [(500, 1000, 112), (10_000, 8, 3000)] {
        let mut broker = Broker::new(0);
        broker.max_message_bytes = 1 << 20;
        let (mut cluster, mut before) = (filled(&broker, count, bytes), 0);
        start_edges(&broker, &mut cluster, 1);
        cluster.until("the edge serves", |cluster| {
            let new = objects_on(cluster, 0) - std::mem::replace(&mut before, objects_on(cluster, 0));
            assert!(new <= most && (new == 0 || new > most / 2 || before == count as usize), "{new} objects in a tick");
            all_serve(cluster)
        });
        expect_exact_copies(&mut cluster);
    }
}

/// Encoding an object allocates, so this counts the work even for objects that take few bytes to send.
#[test]
fn a_ticks_work_for_snapshots_grows_neither_with_the_world_nor_with_the_edges() {
    let most_allocations = |objects, edges| {
        let ((broker, mut cluster), now, mut most) = (world(objects, 0), Instant::now(), 0);
        for tick in 1.. {
            start_edges(&broker, &mut cluster, usize::from(tick <= edges));
            cluster.sites.iter_mut().for_each(|site| site.edge.update(now + tick * TICK));
            let tick = allocation_counter::measure(|| {
                cluster.origin.receive(now + tick * TICK);
                cluster.origin.send(now + tick * TICK);
            });
            most = most.max(tick.count_total);
            if all_serve(&cluster) {
                break;
            }
        }
        most
    };
    let (small, large) = (most_allocations(1000, 1), most_allocations(10_000, 6));
    assert!(large < small + small / 4, "{small} and {large}");
}

#[test]
fn edges_that_join_at_once_share_one_allowance_and_the_encoding() {
    let ticks = [1, 8].map(|edges| {
        let (broker, mut cluster) = world(500, 1000);
        start_edges(&broker, &mut cluster, edges);
        let bytes = bytes_until_all_serve(&broker, &mut cluster);
        assert!(bytes.iter().all(|&bytes| bytes <= ALLOWANCE), "{bytes:?}");
        expect_exact_copies(&mut cluster);
        bytes.len()
    });
    assert!(ticks[0] > 20 && ticks[1] < 3 * ticks[0], "{ticks:?}");
}

#[test]
fn the_ticks_after_a_large_value_make_up_for_it() {
    const BYTES: usize = 3 * ALLOWANCE;
    let (broker, mut cluster) = world(3, BYTES);
    start_edges(&broker, &mut cluster, 3);
    let bytes = bytes_until_all_serve(&broker, &mut cluster);
    let parts = Vec::from_iter((0..bytes.len()).filter(|&tick| bytes[tick] > 1000));
    assert!(bytes.iter().all(|&bytes| bytes < BYTES + BYTES / 4), "{bytes:?}");
    assert!(parts.len() == 9 && parts.windows(2).all(|pair| pair[1] - pair[0] >= 14), "{parts:?}");
    expect_exact_copies(&mut cluster);
}

#[test]
fn what_was_lost_of_snapshots_is_sent_again_within_the_allowance() {
    let mut broker = Broker::new(0);
    broker.mirror = broker.mirror.snapshot_rate(30 * ALLOWANCE);
    let mut cluster = filled(&broker, 200, 1000);
    start_edges(&broker, &mut cluster, 8);
    cluster.run(3);
    broker.wires().is_down = true;
    cluster.run(30);
    broker.wires().is_down = false;
    broker.wires().faults = 0.02;
    let bytes = bytes_until_all_serve(&broker, &mut cluster);
    assert!(bytes.iter().all(|&bytes| bytes < ALLOWANCE + ALLOWANCE / 10), "{bytes:?}");
    expect_exact_copies(&mut cluster);
}

#[test]
fn an_edge_that_stalls_or_leaves_midway_holds_up_no_other() {
    let (broker, mut cluster) = world(1000, 1000);
    start_edges(&broker, &mut cluster, 3);
    cluster.run(5);
    assert!((1..1000).contains(&objects_on(&cluster, 0)) && !cluster.origin.is_settled());
    cluster.sites.pop();
    cluster.sites[1].is_stalled = true;
    cluster.until("the first serves", |cluster| cluster.sites[0].edge.is_serving());
    assert_eq!(cluster.origin.edges().count(), 2);
    let waiting = &broker.wires().mailboxes[&Address::Edge(cluster.sites[1].edge.id())].clone();
    assert!((14..=16).contains(&waiting.iter().filter(|message| message.len() > 1000).count()));
    cluster.sites[1].is_stalled = false;
    cluster.until("the second serves", all_serve);
    expect_exact_copies(&mut cluster);
}

/// One random change to who sees what.
fn change_rule(origin: &mut Server<Realm>, things: &[NetId], rng: &mut Rng) {
    let [id, other] = [(); 2].map(|()| rng.choice(things.iter().copied()).unwrap_or_default());
    match rng.u8(..9) {
        0 => origin.interest::<Rooms>().unwrap().set_object(id, &[rng.u64(..2)][..rng.usize(..=1)]),
        1 => origin.interest::<Bitmasks>().unwrap().set_object(id, rng.bool().then(|| rng.u64(1..4))),
        2 => _ = origin.set_relevance(id, [Relevance::Always, Relevance::Interest, Relevance::Owner][rng.usize(..3)]),
        3 => _ = origin.set_audience(id, "guild", rng.bool().then(|| rng.u32(..2))),
        4 => _ = origin.set_position(id, rng.bool().then(|| [rng.f32() * 200.0, 0.0, 0.0])),
        5 => _ = origin.set_extent(id, Region::sphere(rng.f32() * 50.0)),
        6 => _ = origin.remove::<Place>(id),
        _ => _ = origin.set_dependency(id, (rng.u8(..4) > 0).then_some(other)),
    }
}

/// Joins a player who has the same rules as every other such player.
fn add_observer(cluster: &mut Cluster, site: usize) -> usize {
    let player = cluster.join(site);
    let (client, origin) = (cluster.players[player].id(), &mut cluster.origin);
    origin.set_viewpoints(client, &[Viewpoint::at([80.0, 0.0, 0.0]).seeing(Region::sphere(60.0))]).unwrap();
    origin.set_client_audience(client, "guild", &[1]).unwrap();
    origin.interest::<Rooms>().unwrap().set_client(client, &[1]);
    origin.interest::<Bitmasks>().unwrap().set_client(client, 1);
    player
}

#[test]
fn edges_that_join_under_churn_end_with_the_origins_world_and_rules() {
    for seed in netschema_tests::seeds(0..20) {
        println!("seed {seed}");
        let (mut broker, mut rng, mut things) = (Broker::new(seed), Rng::with_seed(seed), Vec::new());
        broker.mirror = broker.mirror.snapshot_rate(30 * rng.usize(1500..6000));
        let mut cluster = broker.pair();
        cluster.origin.add_interest(Proximity::new(Axes::Xy, 20.0));
        cluster.origin.add_interest_filter(Rooms::new());
        cluster.origin.add_interest_filter(Bitmasks::new());
        things.extend((0..150).map(|_| cluster.origin.spawn(&Hero::default()).unwrap()));
        // These have no kind, and so can lose their position.
        things.extend((0..30).map(|_| cluster.origin.spawn(&(Place::default(), Sheet::default())).unwrap()));
        broker.wires().faults = [0.0, 0.05, 0.15][rng.usize(..3)];
        let (mut round, mut rounds_midway) = (0, 0);
        while round < 40 || !all_serve(&cluster) {
            for _ in 0..if round == 0 { 200 } else { rng.usize(..12) } {
                act(&mut cluster, &mut things, &mut rng);
                change_rule(&mut cluster.origin, &things, &mut rng);
            }
            match round {
                5 => start_edges(&broker, &mut cluster, 2),
                12 | 30 => start_edges(&broker, &mut cluster, 1),
                20 => drop(cluster.sites.remove(rng.usize(2..5))),
                _ => assert!(round < 2000, "the edges never serve"),
            }
            if let Some(site) = cluster.sites.get_mut(2) {
                site.is_stalled ^= rng.u8(..8) == 0;
            }
            cluster.play(round);
            let is_midway = |site: &Site| !site.edge.is_serving() && site.edge.server().objects().count() > 0;
            (round, rounds_midway) = (round + 1, rounds_midway + u32::from(cluster.sites.iter().any(is_midway)));
        }
        assert!(rounds_midway > 10);
        cluster.sites[2].is_stalled = false;
        cluster.expect_whispers(round);

        let observers = [0, 2, 3, 4].map(|site| add_observer(&mut cluster, site));
        expect_exact_copies(&mut cluster);
        let views = observers.map(|player| {
            let client = &cluster.players[player].client;
            Vec::from_iter(things.iter().filter_map(|&id| Some((id, client.get::<Sheet>(id)?))))
        });
        assert!((1..things.len()).contains(&views[0].len()));
        views.iter().for_each(|view| assert_eq!(view, &views[0]));
        assert!(cluster.left.is_empty());
    }
}
