//! What is sent when not everything can be.

use std::collections::BTreeMap;

use netschema_runtime::interest::Viewpoint;
use netschema_runtime::sim::{Direction, Link, Simulation};
use netschema_runtime::{Bandwidth, ClientEvent, ClientId, NetId, ServerConfig};
use netschema_tests::world::*;

/// Changes every object unpredictably on each of `ticks`. Returns the bytes a second, and each object's updates.
fn churn(sim: &mut Simulation<World>, client: ClientId, ids: &[NetId], ticks: u32) -> (u64, BTreeMap<NetId, u32>) {
    let (before, mut updates) = (sim.traffic(client, Direction::Down).bytes, BTreeMap::new());
    let mut rng = fastrand::Rng::with_seed(sim.server().tick().0);
    for _ in 0..ticks {
        ids.iter()
            .for_each(|&id| sim.server().set(id, &Body { at: [rng.i16(-5000..5000), rng.i16(-5000..5000)] }).unwrap());
        sim.step();
        client_events(sim, client);
        sim.client(client).changed::<Body>().for_each(|(id, _)| *updates.entry(id).or_default() += 1);
    }
    ((sim.traffic(client, Direction::Down).bytes - before) * 30 / u64::from(ticks), updates)
}

fn crowd(link: Link, bandwidth: u32, objects: usize) -> (Simulation<World>, ClientId, Vec<NetId>) {
    let mut sim = simulation(1, ServerConfig::new().bandwidth(Bandwidth::UpTo(bandwidth)));
    let client = sim.connect(link).unwrap();
    let ids = (0..objects).map(|_| sim.server().spawn(&(Body::default(),)).unwrap()).collect();
    (sim, client, ids)
}

#[test]
fn nothing_starves_on_a_kilobyte_a_second_and_important_objects_update_more_often() {
    let (mut sim, client, ids) = crowd(Link::new().latency(ms(50)), 1000, 1000);
    let important = &ids[500..510];
    important.iter().for_each(|&id| sim.server().set_priority(id, 10.0).unwrap());
    let (rate, updates) = churn(&mut sim, client, &ids, 900);
    assert!((900..=1020).contains(&rate), "{rate} bytes a second");
    let of = |id| updates.get(id).copied().unwrap_or(0);
    let others = || ids.iter().filter(|id| !important.contains(id)).map(of);
    assert!(others().min() >= Some(2), "{:?}", others().min());
    assert!(important.iter().map(of).min().unwrap() > 5 * others().max().unwrap(), "{:?}", others().max());
}

#[test]
fn a_slow_object_is_sent_although_its_turns_fall_between_a_tight_budgets_packets() {
    for period in 2..=6u8 {
        let mut sim = simulation(1, ServerConfig::new().tick_rate(144).bandwidth(Bandwidth::UpTo(2000)));
        let client = sim.connect(Link::new().latency(ms(20))).unwrap();
        let ids = Vec::from_iter((0..200).map(|_| sim.server().spawn(&(Body::default(),)).unwrap()));
        let (busy, slow) = ids.split_at(16);
        slow.iter().for_each(|&id| sim.server().set_rate(id, Some(144.0 / f32::from(period))).unwrap());
        churn(&mut sim, client, busy, 400);
        slow.iter().for_each(|&id| sim.server().set(id, &Body { at: [1, 1] }).unwrap());
        churn(&mut sim, client, busy, 600);
        let waiting = slow.iter().filter(|&&id| sim.client(client).get(id) != Some(Body { at: [1, 1] })).count();
        assert_eq!(waiting, 0, "with a period of {period}");
    }
}

#[test]
fn the_budget_backs_off_under_congestion_and_recovers() {
    let wide = Link::new().latency(ms(40));
    let (mut sim, client, ids) = crowd(wide, 1_000_000, 600);
    churn(&mut sim, client, &ids, 60);
    let (free, _) = churn(&mut sim, client, &ids, 60);
    assert!(free > 60_000, "{free}");

    sim.set_link(client, wide.bandwidth(15_000), wide);
    churn(&mut sim, client, &ids, 150);
    let dropped = sim.traffic(client, Direction::Down).dropped;
    let (narrow, _) = churn(&mut sim, client, &ids, 300);
    assert!((11_000..16_500).contains(&narrow), "{narrow}");
    assert_eq!(sim.traffic(client, Direction::Down).dropped, dropped);
    let stats = sim.server().stats(client).unwrap();
    assert!(stats.round_trip < ms(400) && stats.budget < Some(20_000) && stats.queued_objects > 0, "{stats:?}");

    sim.set_link(client, wide, wide);
    churn(&mut sim, client, &ids, 120);
    let (again, _) = churn(&mut sim, client, &ids, 60);
    assert!(again > free * 9 / 10, "{again} after {free}");
}

#[test]
fn the_budget_does_not_collapse_under_random_loss_and_jitter() {
    for loss in [0.03, 0.25] {
        let (mut sim, client, ids) = crowd(Link::new().latency(ms(60)).jitter(ms(30)).loss(loss), 50_000, 600);
        churn(&mut sim, client, &ids, 60);
        let (rate, _) = churn(&mut sim, client, &ids, 240);
        assert!((45_000..51_000).contains(&rate), "{rate} at {loss}");
    }
}

#[test]
fn a_world_of_ten_megabytes_joins_over_a_slow_link_nearest_first_with_readable_progress() {
    let mut sim = simulation(1, ServerConfig::new());
    let mut distances = BTreeMap::new();
    // Half of it is in values that fit a packet and half in larger ones, in an order unrelated to distance.
    for (number, len) in (0..5500).map(|number| (number, if number % 11 == 0 { 10_000 } else { 1000 })) {
        let x = (number * 2003 % 5000) as i16;
        distances
            .insert(sim.server().spawn(&(Body { at: [x, 0] }, Cargo { bytes: noise(number, len) })).unwrap(), (x, len));
    }
    let client = sim.connect(Link::new().latency(ms(50)).loss(0.01).bandwidth(400_000).queue(100_000)).unwrap();
    sim.server().set_viewpoints(client, &[Viewpoint::at([0.0; 3])]).unwrap();

    let (mut arrivals, mut progress) = (Vec::new(), vec![0.0]);
    while progress.last() < Some(&1.0) {
        assert!(progress.len() < 30 * 45, "the link needs 25 seconds");
        sim.step();
        progress.push(sim.client(client).sync_progress());
        for event in client_events(&mut sim, client) {
            if let ClientEvent::Spawned { id, .. } = event {
                arrivals.push(distances[&id]);
            }
        }
    }
    assert!(progress.is_sorted() && (0.3..0.7).contains(&progress[progress.len() / 2]));
    assert_eq!(arrivals.len(), 5500);
    // Large values travel beside the small ones, so each kind is in order by itself.
    for size in [1000, 10_000] {
        let distances: Vec<_> = arrivals.iter().filter(|(_, len)| *len == size).map(|&(x, _)| x as usize).collect();
        let tenths: Vec<_> =
            distances.chunks(distances.len() / 10).map(|tenth| tenth.iter().sum::<usize>() / tenth.len()).collect();
        assert!(tenths.is_sorted() && tenths[0] < 400, "{tenths:?}");
    }
}
