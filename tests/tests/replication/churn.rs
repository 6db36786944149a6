//! Objects that live briefly, and views whose members keep changing.

use std::collections::VecDeque;

use netschema_runtime::sim::{Direction, Link, Simulation};
use netschema_runtime::{Bandwidth, ClientEvent, ClientId, NetId, ServerConfig};
use netschema_tests::world::*;

fn start(latency_ms: u64) -> (Simulation<World>, ClientId) {
    let mut sim = simulation(1, ServerConfig::new().bandwidth(Bandwidth::Unlimited));
    let client = sim.connect(Link::new().latency(ms(latency_ms))).unwrap();
    sim.settle().unwrap();
    (sim, client)
}

fn bytes_down(sim: &mut Simulation<World>, client: ClientId) -> u64 {
    sim.traffic(client, Direction::Down).bytes
}

/// Where a projectile is at a tick.
fn flying(projectile: usize, tick: u64) -> Body {
    Body { at: [-900 + 7 * projectile as i16 + 3 * tick as i16, 900 - 11 * projectile as i16 - 2 * tick as i16] }
}

/// Moves the projectiles and runs a tick. The client must have each as it was in the tick of its last update.
fn fly(sim: &mut Simulation<World>, client: ClientId, ids: &[NetId]) {
    let tick = sim.server().tick().0;
    ids.iter().enumerate().for_each(|(index, &id)| sim.server().set(id, &flying(index, tick)).unwrap());
    sim.step();
    client_events(sim, client);
    for (index, &id) in ids.iter().enumerate() {
        let expected = sim.client(client).updated_at(id).map(|tick| flying(index, tick.0));
        assert_eq!(sim.client(client).get(id), expected);
    }
}

#[test]
fn heavy_churn_never_holds_back_a_client_that_keeps_up() {
    for (per_tick, latency_ms) in [(1000, 100), (300, 300), (150, 900)] {
        let (mut sim, client) = start(latency_ms);
        let mut alive = VecDeque::new();
        for tick in 0..220 {
            alive.extend((0..per_tick).map(|_| sim.server().spawn(&(Frozen,)).unwrap()));
            let ended = alive.len().saturating_sub(3 * per_tick);
            alive.drain(..ended).for_each(|id| sim.server().despawn(id).unwrap());
            sim.step();
            let events = client_events(&mut sim, client);
            let spawned = events.iter().filter(|event| matches!(event, ClientEvent::Spawned { .. })).count();
            assert!(tick < 30 || spawned > 0, "no spawn in tick {tick}, at {latency_ms} ms");
        }
    }
}

#[test]
fn a_new_object_is_sent_whole_only_once_on_a_good_link() {
    let (mut sim, client) = start(150);
    let ids: Vec<_> = (0..40).map(|_| sim.server().spawn(&(Body::default(),)).unwrap()).collect();
    let mut cost_of_a_tick = || {
        let before = bytes_down(&mut sim, client);
        fly(&mut sim, client, &ids);
        bytes_down(&mut sim, client) - before
    };
    let [whole, _, later @ ..] = [(); 8].map(|()| cost_of_a_tick());
    assert!(later.iter().all(|&bytes| 3 * bytes < whole), "{whole} bytes and then {later:?}");
}

#[test]
fn new_objects_catch_up_whichever_of_their_first_packets_are_lost() {
    for lost in 0..1u32 << 7 {
        let (mut sim, client) = start(60);
        let mut ids = Vec::new();
        for tick in 0..30 {
            if tick < 5 {
                ids.push(sim.server().spawn(&(Body::default(),)).unwrap());
            }
            sim.drop_next(client, Direction::Down, (lost >> tick & 1) as _);
            fly(&mut sim, client, &ids);
        }
        let now = sim.server().tick();
        let is_fresh = |&id: &NetId| sim.client(client).updated_at(id).is_some_and(|tick| now.since(tick) <= 4);
        assert!(ids.iter().all(is_fresh), "with the packets {lost:#b} lost");
    }
}

#[test]
fn scattered_slots_cost_no_more_than_adjacent_ones_once_they_are_acknowledged() {
    let cost = |stride: usize| {
        let (mut sim, client) = start(50);
        let all: Vec<_> = (0..100 * stride).map(|_| sim.server().spawn(&(Body::default(),)).unwrap()).collect();
        let moving: Vec<_> = all.into_iter().step_by(stride).collect();
        let mut before = 0;
        for tick in 0..80 {
            if tick == 30 {
                before = bytes_down(&mut sim, client);
            }
            let now = sim.server().tick().0;
            moving.iter().enumerate().for_each(|(index, &id)| sim.server().set(id, &flying(index, now)).unwrap());
            sim.drop_next(client, Direction::Down, (tick % 16 == 15).into());
            sim.step();
            client_events(&mut sim, client);
        }
        let cost = bytes_down(&mut sim, client) - before;
        (0..10).for_each(|_| fly(&mut sim, client, &moving));
        cost
    };
    let (adjacent, scattered) = (cost(1), cost(50));
    assert!(scattered <= adjacent, "{scattered} bytes against {adjacent}");
}

#[test]
fn scattered_objects_at_two_rates_keep_their_slots() {
    for latency_ms in [20, 50, 70, 100] {
        let (mut sim, client) = start(latency_ms);
        let all: Vec<_> = (0..400).map(|_| sim.server().spawn(&(Body::default(),)).unwrap()).collect();
        let moving: Vec<_> = all.into_iter().step_by(4).collect();
        moving.iter().step_by(2).for_each(|&id| sim.server().set_rate(id, Some(15.0)).unwrap());
        (0..60).for_each(|_| fly(&mut sim, client, &moving));
        assert!(moving.iter().all(|&id| sim.client(client).contains(id)));
    }
}
