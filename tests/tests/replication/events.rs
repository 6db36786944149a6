//! What a client is told, and when.

use netschema_runtime::sim::{Direction, Link, Simulation};
use netschema_runtime::{Bandwidth, ClientConfig, ClientEvent, ClientId, EndReason, Error, ServerConfig, State};
use netschema_tests::world::*;

fn script(sim: &mut Simulation<World>, client: ClientId) -> Vec<String> {
    let (mut log, mut expected) = (Vec::new(), Vec::new());
    let id = sim.server().spawn_placed(77, &unit_at(1, 2)).unwrap();
    type Step<'a> = &'a dyn Fn(&mut netschema_runtime::Server<World>);
    let steps: [Step<'_>; 6] = [
        &|_| {},
        &|server| server.set(id, &Frozen).unwrap(),
        &|server| server.set_owner(id, Some(client)).unwrap(),
        &|server| assert!(server.remove::<Frozen>(id).unwrap()),
        &|server| _ = Shout { number: 4 }.send(server, id).unwrap(),
        &|server| server.despawn(id).unwrap(),
    ];
    let mut ticks = Vec::new();
    for step in steps {
        step(sim.server());
        expected.push(sim.server().tick());
        sim.settle().unwrap();
    }
    let frozen = <Frozen as State<World>>::ID;
    for event in client_events(sim, client) {
        let (line, tick) = match event {
            ClientEvent::Connected { client: me, .. } => (format!("connected {}", me == client), None),
            ClientEvent::Synced { .. } => ("synced".into(), None),
            ClientEvent::Spawned { kind, owner, key, tick, .. } => {
                (format!("spawned {kind:?} {owner:?} {key:?}"), Some(tick))
            }
            ClientEvent::StateAdded { state, tick, .. } => (format!("added {}", state == frozen), Some(tick)),
            ClientEvent::OwnerChanged { owner, tick, .. } => (format!("mine {}", owner == Some(client)), Some(tick)),
            ClientEvent::StateRemoved { state, tick, .. } => (format!("removed {}", state == frozen), Some(tick)),
            ClientEvent::Rpc(WorldClientRpc::Shout(call)) => (format!("shout {}", call.args.number), Some(call.tick)),
            ClientEvent::Despawned { reason, tick, .. } => (format!("{reason:?}"), Some(tick)),
            other => panic!("{other:?}"),
        };
        log.push(line);
        ticks.extend(tick);
    }
    assert_eq!(ticks, expected);
    log
}

#[test]
fn each_change_has_its_event_and_its_tick_and_the_host_is_an_ordinary_client() {
    let (mut remote, mut hosted) = (simulation(1, ServerConfig::new()), simulation(1, ServerConfig::new()));
    let (guest, host) = (remote.connect(Link::new().latency(ms(80))).unwrap(), hosted.connect_host().unwrap());
    let log = script(&mut remote, guest);
    let expected = [
        "connected true",
        "spawned Some(Unit) None Some(77)",
        "synced",
        "added true",
        "mine true",
        "removed true",
        "shout 4",
        "Destroyed",
    ];
    assert_eq!(log, expected);
    assert_eq!(script(&mut hosted, host), log);
}

#[test]
fn the_first_sync_ends_after_all_that_was_there_on_joining() {
    for seed in 0..5 {
        let mut sim = simulation(seed, ServerConfig::new());
        (0..2000).for_each(|x| _ = sim.server().spawn(&unit_at(x, x)).unwrap());
        let client = sim.connect(rough(0.3)).unwrap();
        sim.settle().unwrap();
        let events = client_events(&mut sim, client);
        assert!(matches!(events[..], [ClientEvent::Connected { .. }, .., ClientEvent::Synced { .. }]));
        assert_eq!(events.len(), 2002);
    }
}

#[test]
fn an_end_has_a_reason_and_its_object_can_be_read_until_it_is_polled() {
    let mut sim = simulation(1, ServerConfig::new());
    let client = sim.connect(rough(0.3)).unwrap();
    let [destroyed, hidden, torn] = [(); 3].map(|()| sim.server().spawn(&Unit::default()).unwrap());
    sim.settle().unwrap();
    client_events(&mut sim, client);
    [destroyed, hidden, torn].into_iter().for_each(|id| sim.server().set(id, &Body { at: [9, 9] }).unwrap());
    sim.server().despawn(destroyed).unwrap();
    sim.server().set_visible(client, hidden, Some(false)).unwrap();
    sim.server().tear_off(torn).unwrap();
    sim.settle().unwrap();

    let (client, mut ends) = (sim.client(client), Vec::new());
    assert_eq!(client.iter::<Body>().count(), 0);
    while let Some(ClientEvent::Despawned { id, reason, .. }) = client.poll_event() {
        ends.push((id, reason, client.get::<Body>(id).unwrap().at));
    }
    ends.sort_by_key(|end| end.0);
    assert_eq!(
        ends,
        [
            (destroyed, EndReason::Destroyed, [9, 9]),
            (hidden, EndReason::OutOfView, [0, 0]),
            (torn, EndReason::TornOff, [9, 9])
        ]
    );
    assert!(ends.iter().all(|end| client.get::<Body>(end.0).is_none()));
}

#[test]
fn changed_lists_only_the_states_that_changed() {
    let mut sim = simulation(1, ServerConfig::new());
    let client = sim.connect(Link::new()).unwrap();
    let [a, b] = [(); 2].map(|()| sim.server().spawn(&Unit::default()).unwrap());
    sim.step();
    assert_eq!(sim.client(client).changed::<Body>().count(), 2);
    sim.server().set(a, &Body { at: [1, 0] }).unwrap();
    sim.server().set(b, &Stats { x: 1, ..Stats::default() }).unwrap();
    sim.step();
    assert_eq!(sim.client(client).changed().collect::<Vec<_>>(), [(a, Body { at: [1, 0] })]);
    assert_eq!(sim.client(client).changed::<Stats>().map(|(id, _)| id).collect::<Vec<_>>(), [b]);
    sim.step();
    assert_eq!(sim.client(client).changed::<Body>().count(), 0);
}

#[test]
fn a_kind_keeps_its_states_and_a_map_key_names_one_object() {
    let mut sim = simulation(1, ServerConfig::new());
    let id = sim.server().spawn_placed(5, &Unit::default()).unwrap();
    assert_eq!(sim.server().remove::<Body>(id), Err(Error::StateOfKind { state: "Body", kind: "Unit" }));
    assert_eq!(sim.server().spawn_placed(5, &Unit::default()), Err(Error::KeyInUse { key: 5, holder: id }));
    sim.server().despawn(id).unwrap();
    assert!(sim.server().spawn_placed(5, &Unit::default()).is_ok());
}

#[test]
fn unpolled_events_hold_back_the_sender_and_none_is_dropped() {
    let mut sim = simulation(1, ServerConfig::new());
    let config = ClientConfig::new().max_events(10).timeout(ms(60_000));
    let client = sim.connect_with(Link::new().latency(ms(20)), config, |_| {}).unwrap();
    for _ in 0..900 {
        sim.server().spawn(&Unit::default()).unwrap();
        sim.step();
    }
    assert!(sim.client(client).objects().count() <= 10 && !sim.client(client).has_ended());
    let mut spawns = 0;
    for _ in 0..600 {
        spawns +=
            client_events(&mut sim, client).iter().filter(|event| matches!(event, ClientEvent::Spawned { .. })).count();
        sim.step();
    }
    assert_eq!(spawns, 900);
}

#[test]
fn a_client_that_polls_nothing_does_not_make_the_server_keep_every_destroyed_object() {
    let mut sim = simulation(1, ServerConfig::new().bandwidth(Bandwidth::Unlimited));
    let client = sim.connect_with(Link::new(), ClientConfig::new().max_events(10), |_| {}).unwrap();
    let (mut alive, mut slots) = (Vec::new(), Vec::new());
    for _ in 0..160 {
        alive.drain(..).for_each(|id| sim.server().despawn(id).unwrap());
        alive.extend((0..100).map(|_| sim.server().spawn(&(Frozen,)).unwrap()));
        // The lowest free slots are used first, so this counts the objects that are kept.
        slots.extend(alive.iter().map(|id| id.to_bits() as u32).max());
        sim.step();
    }
    assert_eq!(slots[..120].iter().max(), slots.iter().max());

    for _ in 0..100 {
        client_events(&mut sim, client);
        sim.step();
    }
    alive.sort_unstable();
    assert_eq!(seen(&mut sim, client), alive);
}

#[test]
fn slowness_costs_bounded_memory() {
    let mut sim = simulation(1, ServerConfig::new());
    let client = sim.connect_with(Link::new(), ClientConfig::new().max_events(10), |_| {}).unwrap();
    let id = sim.server().spawn(&Unit::default()).unwrap();
    for _ in 0..20 {
        (0..500).for_each(|number| _ = Shout { number }.send(sim.server(), id).unwrap());
        sim.step();
        server_events(&mut sim);
    }
    assert_eq!(sim.server().call_load(client).unwrap().calls, 4096);
    assert!(client_events(&mut sim, client).len() < 500, "it took more than a packet past its limit");

    sim.server().kick(client, "too slow").unwrap();
    sim.settle().unwrap();
    assert!(sim.server().call_load(client).is_none());
    let events = client_events(&mut sim, client);
    let [.., ClientEvent::Disconnected { reason, .. }] = &events[..] else { panic!("{events:?}") };
    assert_eq!(reason.to_string(), "kicked: too slow");
}

#[test]
fn a_last_state_follows_an_audience_that_was_entered_and_left() {
    let mut sim = simulation(1, ServerConfig::new());
    let client = sim.connect(Link::new().latency(ms(100))).unwrap();
    let id = sim.server().spawn(&(Stats::default(), Spy)).unwrap();
    sim.server().set_audience(id, "team", Some(1)).unwrap();
    sim.settle().unwrap();
    sim.server().set_client_audience(client, "team", &[1]).unwrap();
    sim.step();
    sim.server().set_client_audience(client, "team", &[]).unwrap();
    sim.drop_next(client, Direction::Down, 1);
    sim.step();
    sim.server().despawn(id).unwrap();
    sim.settle().unwrap();
    assert!(sim.client(client).get::<Stats>(id).is_some());
    assert_eq!(sim.client(client).get::<Spy>(id), None);
}
