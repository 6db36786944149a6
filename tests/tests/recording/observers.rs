//! An observer's recording has what a client with its rules would have, and nothing else.

use std::time::Instant;

use netschema_runtime::interest::{Axes, Proximity, Rooms};
use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{ClientEvent, Relevance, Server, ServerConfig};
use netschema_tests::world::{client_events, run};

use crate::old;
use crate::random::Game;
use crate::rich::{Effect, Fire, Hero, Rich, RichClientRpc, Wave};
use crate::rig::{Viewer, dump};

fn calls(events: &[ClientEvent<Rich>]) -> Vec<String> {
    let text = |event: &ClientEvent<Rich>| format!("{event:?}").split(", by_owner").next().map(str::to_owned);
    events.iter().filter(|event| matches!(event, ClientEvent::Rpc(_))).filter_map(text).collect()
}

#[test]
fn an_observer_has_what_a_client_with_the_same_rules_has() {
    for seed in 0..6 {
        let mut server = Server::<Rich>::new(ServerConfig::new());
        server.validate_calls::<Fire>(|_, _| true);
        let mut sim = Simulation::with_server(seed, server);
        let client = sim.connect(Link::new()).unwrap();
        let (recording, observer) = sim.server().record_observer(Vec::new()).unwrap();
        let (mut game, mut expected) = (Game::new(seed, sim.server(), &[client, observer]), Vec::new());
        for _ in 0..20 {
            for _ in 0..10 {
                game.step(sim.server());
                sim.step();
            }
            // A rate and a large value reach a live client a little later.
            run(&mut sim, 8);
            expected.push((sim.client(client).tick(), dump(sim.client(client))));
        }

        let mut viewer = Viewer::<Rich>::new(&recording.finish().unwrap());
        let (recorded, live) = (calls(&viewer.play_to_end()), calls(&client_events(&mut sim, client)));
        assert_eq!(recorded.iter().find(|call| !live.contains(call)), None, "seed {seed}");
        // A call that waits for its target is never recorded.
        let missed = live.iter().find(|call| !recorded.contains(call) && !call.contains("Rally"));
        assert!(missed.is_none() && live.len() > 30, "seed {seed}: {missed:?}");
        for (tick, dump_of_client) in expected {
            viewer.seek(tick);
            assert_eq!(dump(&viewer.client), dump_of_client, "seed {seed}, {tick}");
        }
    }
}

/// A match in which everything that depends on `secret` is hidden from the observer, and the server's own recording of it.
fn secretive(secret: u8) -> [Vec<u8>; 2] {
    let mut sim = Simulation::<old::Game>::new(1);
    let server = sim.server();
    server.add_interest(Proximity::new(Axes::Xy, 10.0));
    server.add_interest_filter(Rooms::new());
    let ((recording, observer), everything) =
        (server.record_observer(Vec::new()).unwrap(), server.record(Vec::new()).unwrap());
    let hero = server.spawn(&old::Hero::default()).unwrap();
    let [hidden, roomed, private] = [(); 3].map(|()| server.spawn(&old::Crate::default()).unwrap());
    server.set_audience(hero, "team", Some(2)).unwrap();
    server.set_client_audience(observer, "team", &[1]).unwrap();
    server.set_condition::<old::Vitals>(hero, "aura", false).unwrap();
    server.set_visible(observer, hidden, Some(false)).unwrap();
    server.interest::<Rooms>().unwrap().set_object(roomed, &[7]);
    server.set_relevance(private, Relevance::Owner).unwrap();

    for tick in 0..60u8 {
        let (server, value) = (sim.server(), tick / (1 + secret));
        server.set(hero, &old::Vitals { mana: tick / 10, orders: value, aura: value, ..Default::default() }).unwrap();
        server.set(hero, &old::Place { at: [90.0, f32::from(tick / 7)] }).unwrap();
        for id in [hidden, roomed, private] {
            server.set(id, &old::Place { at: [value.into(), 0.0] }).unwrap();
        }
        if value % 3 == 0 {
            old::Wave {}.send(server).unwrap();
        }
        sim.step();
    }
    [recording, everything].map(|recording| recording.finish().unwrap())
}

#[test]
fn nothing_hidden_changes_a_single_byte_of_an_observers_file() {
    let ([for_players, whole], [other_for_players, other_whole]) = (secretive(1), secretive(4));
    assert!(for_players == other_for_players && whole != other_whole);

    let mut viewer = Viewer::<old::Game>::new(&for_players);
    viewer.play_to_end();
    let heroes = Vec::from_iter(viewer.client.iter::<old::Vitals>().map(|(_, it)| (it.mana, it.orders, it.aura)));
    assert_eq!((viewer.client.objects().count(), heroes), (1, vec![(5, 0, 0)]));
}

#[test]
fn an_observer_takes_no_players_place_and_leaves_with_its_recording() {
    let mut sim = Simulation::<old::Game>::with_server(1, Server::new(ServerConfig::new().max_clients(1)));
    let id = sim.server().spawn(&old::Crate::default()).unwrap();
    let (recording, observer) = sim.server().record_observer(Vec::new()).unwrap();
    let client = sim.connect(Link::new()).unwrap();
    sim.settle().unwrap();
    assert!(sim.server().clients().eq([client]) && sim.server().explain(observer, id).is_ok());

    drop(recording);
    sim.settle().unwrap();
    sim.step();
    assert!(sim.server().set_visible(observer, id, Some(true)).is_err() && sim.client(client).contains(id));
}

#[test]
fn an_observer_gets_a_call_whose_target_it_sees_unless_a_later_rule_showed_it() {
    let mut server = Server::<Rich>::new(ServerConfig::new());
    let (recording, observer) = server.record_observer(Vec::new()).unwrap();
    let [regrouped, shown_first, shown_later] = [(); 3].map(|()| server.spawn(&Hero::default()).unwrap());
    [shown_first, shown_later].into_iter().for_each(|id| server.set_visible(observer, id, Some(false)).unwrap());
    server.set_client_audience(observer, "team", &[1]).unwrap();
    server.send(Instant::now());

    server.set_visible(observer, shown_first, None).unwrap();
    [regrouped, shown_first, shown_later]
        .into_iter()
        .for_each(|id| _ = Wave(Effect::None).send(&mut server, id).unwrap());
    server.set_audience(regrouped, "team", Some(1)).unwrap();
    server.set_visible(observer, shown_later, None).unwrap();
    server.send(Instant::now());

    let events = Viewer::<Rich>::new(&recording.finish().unwrap()).play_to_end();
    let target = |event| if let ClientEvent::Rpc(RichClientRpc::Wave(call)) = event { Some(call.target) } else { None };
    assert_eq!(Vec::from_iter(events.into_iter().filter_map(target)), [regrouped, shown_first]);
}
