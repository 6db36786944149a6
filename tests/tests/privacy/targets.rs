//! An object that leaves a view is not updated past that tick, even while a call on it waits.

use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{ClientConfig, ClientEvent, Server, ServerConfig};
use netschema_tests::world::{client_events, rough, run};

use crate::game::*;

#[test]
fn a_client_that_takes_no_events_reads_nothing_that_was_written_after_the_hiding() {
    let mut sim = Simulation::<Game>::new(1);
    let cheat = sim.connect_with(Link::new(), ClientConfig::new().max_events(1), |_| {}).unwrap();
    let spy = spawn_at(&mut sim, 0.0);
    for _ in 0..30 {
        sim.step();
        client_events(&mut sim, cheat);
    }
    spawn_at(&mut sim, 0.0);
    run(&mut sim, 2);
    sim.server().set(spy, &Loot { worth: 1, trap: 0 }).unwrap();
    Wave(5).send(sim.server(), spy).unwrap();
    sim.step();
    sim.server().set_visible(cheat, spy, Some(false)).unwrap();
    let mut calls = Vec::new();
    for worth in 2..260 {
        sim.server().set(spy, &Loot { worth, trap: 0 }).unwrap();
        sim.step();
        assert!(sim.client(cheat).get::<Loot>(spy).is_none_or(|loot| loot.worth <= 1));
        if worth > 200 {
            calls.extend(heard(&mut sim, cheat));
        }
    }
    assert_eq!((calls, sim.client(cheat).contains(spy)), (vec![5], false));
}

#[test]
fn a_call_runs_on_the_state_of_its_tick_although_its_target_is_hidden_before_that_arrives() {
    for seed in 0..60 {
        let config = ServerConfig::new().client_cache(seed as usize % 2 * 10);
        let mut sim = Simulation::<Game>::with_server(seed, Server::new(config));
        let client = sim.connect(rough(0.4)).unwrap();
        let spy = spawn_at(&mut sim, 0.0);
        let (mut rng, mut is_visible) = (fastrand::Rng::with_seed(seed), true);
        let (mut visible_in, mut made, mut ran) = (Vec::new(), Vec::new(), Vec::new());
        for worth in 1..400 {
            if worth < 200 {
                is_visible ^= rng.u8(..4) == 0;
                sim.server().set_visible(client, spy, Some(is_visible)).unwrap();
                sim.server().set(spy, &Loot { worth, trap: 0 }).unwrap();
                visible_in.extend(is_visible.then_some(worth));
                if rng.u8(..5) == 0 {
                    if rng.bool() { Wave(worth).send(sim.server(), spy) } else { Flash(worth).send(sim.server(), spy) }
                        .unwrap();
                    made.extend(is_visible.then_some(worth));
                }
            }
            sim.step();
            let client = sim.client(client);
            while let Some(event) = client.poll_event() {
                let ClientEvent::Rpc(call) = event else { continue };
                let read = client.get::<Loot>(spy).expect("a call has its target").worth;
                assert!(matches!(call, GameClientRpc::Flash(_)) || read >= number_of(&call), "seed {seed}");
                ran.push(number_of(&call));
            }
            assert!(client.get::<Loot>(spy).is_none_or(|loot| visible_in.contains(&loot.worth)), "seed {seed}");
        }
        sim.settle().unwrap();
        ran.extend(heard(&mut sim, client));
        ran.sort_unstable();
        assert_eq!((ran, sim.client(client).contains(spy)), (made, is_visible), "seed {seed}");
    }
}
