//! A call's recipients are those at its place in its caller's order.

use std::iter;

use netschema_runtime::interest::Rooms;
use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{CallErrorKind, ClientEvent, ClientId, NetId, Relevance, Server, ServerEvent};
use netschema_tests::world::{client_events, rough, run};

use crate::game::*;

/// A player whose hero is in party 0 and room 0, and a listener in each of three parties and rooms.
fn parties(seed: u64, link: Link) -> (Simulation<Game>, ClientId, NetId, [ClientId; 3]) {
    let (mut sim, [me, listeners @ ..]) = with_clients::<4>(seed, link);
    let hero = spawn_at(&mut sim, 0.0);
    let server = sim.server();
    server.add_interest(Rooms::new());
    server.set_owner(hero, Some(me)).unwrap();
    for (party, listener) in (0..).zip(listeners) {
        server.set_client_audience(listener, "party", &[party]).unwrap();
        server.interest::<Rooms>().unwrap().set_client(listener, &[party.into()]);
    }
    join(server, hero, 0);
    sim.settle().unwrap();
    (sim, me, hero, listeners)
}

fn join(server: &mut Server<Game>, hero: NetId, party: u32) {
    server.set_audience(hero, "party", Some(party)).unwrap();
    server.interest::<Rooms>().unwrap().set_object(hero, &[party.into()]);
}

fn handle(server: &mut Server<Game>, event: ServerEvent<Game>) {
    if let ServerEvent::Rpc(GameServerRpc::Join(call)) = event {
        join(server, call.target, call.args.0);
    }
}

/// The ways in which a game takes its events.
const POLLS: [fn(&mut Server<Game>); 3] = [
    |server| {
        while let Some(event) = server.poll_event() {
            handle(server, event);
        }
    },
    |server| {
        let events: Vec<_> = iter::from_fn(|| server.poll_event_for_later()).collect();
        events.into_iter().for_each(|event| handle(server, event));
    },
    |server| {
        while let Some(event) = server.tick().0.is_multiple_of(5).then(|| server.poll_event()).flatten() {
            handle(server, event);
        }
    },
];

/// Has a player make calls with `say` between changes of party, and checks that each party heard its own.
fn play(seed: u64, poll: fn(&mut Server<Game>), say: fn(&mut Simulation<Game>, ClientId, NetId, u32)) {
    let (mut sim, me, hero, listeners) = parties(seed, if seed == 0 { Link::new() } else { rough(0.2) });
    let (mut rng, mut party, mut said) = (fastrand::Rng::with_seed(seed), 0, [(); 3].map(|()| Vec::new()));
    for number in 0..60 {
        if rng.bool() {
            say(&mut sim, me, hero, number);
            said[party as usize].push(number);
        } else {
            party = rng.u32(..3);
            Join(party).send(sim.client(me), hero).unwrap();
        }
        if rng.u8(..4) == 0 {
            sim.step();
            poll(sim.server());
        }
    }
    for _ in 0..200 {
        sim.step();
        poll(sim.server());
    }
    assert_eq!(listeners.map(|listener| heard(&mut sim, listener)), said, "seed {seed}");
}

#[test]
fn a_party_hears_what_a_player_said_while_in_it() {
    for (seed, poll) in (0..10).flat_map(|seed| POLLS.map(|poll| (seed, poll))) {
        play(seed, poll, |sim, me, hero, number| _ = Say(number).send(sim.client(me), hero).unwrap());
    }
}

#[test]
fn a_room_sees_what_a_player_did_while_in_it() {
    for (seed, poll) in (0..10).flat_map(|seed| POLLS.map(|poll| (seed, poll))) {
        play(seed, poll, |sim, me, hero, number| _ = Wave(number).send(sim.client(me), hero).unwrap());
    }
}

#[test]
fn the_servers_call_goes_to_the_party_as_it_is_at_that_line() {
    let (mut sim, _, hero, [old, new, joiner]) = parties(1, Link::new());
    let server = sim.server();
    Say(1).send(server, hero).unwrap();
    server.set_client_audience(joiner, "party", &[0]).unwrap();
    Say(2).send(server, hero).unwrap();
    server.set_client_audience(old, "party", &[]).unwrap();
    Say(3).send(server, hero).unwrap();
    server.set_audience(hero, "party", Some(1)).unwrap();
    Say(4).send(server, hero).unwrap();
    server.set_audience(hero, "party", None).unwrap();
    Say(5).send(server, hero).unwrap();
    server.set_audience(hero, "party", Some(1)).unwrap();
    sim.settle().unwrap();
    assert_eq!([old, new, joiner].map(|client| heard(&mut sim, client)), [vec![1, 2], vec![4], vec![2, 3]]);
}

#[test]
fn calls_after_a_handover_go_by_the_new_owner() {
    [false, true].into_iter().for_each(hand_over);
}

fn hand_over(is_handled_later: bool) {
    let (mut sim, me, hero, [heir, ..]) = parties(1, Link::new());
    Tell(1).send(sim.client(me), hero).unwrap();
    Join(0).send(sim.client(me), hero).unwrap();
    Tell(2).send(sim.client(me), hero).unwrap();
    Say(3).send(sim.client(me), hero).unwrap();
    sim.server().set_visible(me, hero, Some(true)).unwrap();
    for _ in 0..10 {
        sim.step();
        let (server, mut joins) = (sim.server(), 0);
        while let Some(event) = if is_handled_later { server.poll_event_for_later() } else { server.poll_event() } {
            joins += u32::from(matches!(event, ServerEvent::Rpc(GameServerRpc::Join(_))));
            if joins > 0 && !is_handled_later {
                server.set_owner(hero, Some(heir)).unwrap();
            }
        }
        if joins > 0 {
            server.set_owner(hero, Some(heir)).unwrap();
        }
    }
    assert_eq!(heard(&mut sim, heir), [2]);
    let outcome = |event| match event {
        ClientEvent::Rpc(call) => Some(Ok(number_of(&call))),
        ClientEvent::CallFailed { error, .. } => Some(Err((error.rpc, error.kind))),
        _ => None,
    };
    let outcomes: Vec<_> = client_events(&mut sim, me).into_iter().filter_map(outcome).collect();
    assert_eq!(outcomes, [Ok(1), Err(("Say", CallErrorKind::NotAllowed))]);
}

#[test]
fn a_deferred_call_still_comes_before_its_callers_leaving() {
    let (mut sim, me, hero, _) = parties(1, Link::new());
    POLLS[0](sim.server());
    Wave(1).send(sim.client(me), hero).unwrap();
    Join(1).send(sim.client(me), hero).unwrap();
    sim.step();
    sim.server().kick(me, "bye").unwrap();
    let mut order = Vec::new();
    for _ in 0..3 {
        order
            .extend(iter::from_fn(|| sim.server().poll_event()).map(|event| matches!(event, ServerEvent::Left { .. })));
        run(&mut sim, 1);
    }
    assert_eq!(order, [false, true]);
}

#[test]
fn a_call_does_not_reach_a_client_that_is_shown_its_target_only_afterwards() {
    let shows: [fn(&mut Server<Game>, ClientId, NetId); 4] = [
        |server, _, hero| server.interest::<Rooms>().unwrap().set_object(hero, &[0, 1]),
        |server, client, _| server.interest::<Rooms>().unwrap().set_client(client, &[0]),
        |server, client, hero| server.set_visible(client, hero, Some(true)).unwrap(),
        |server, _, hero| server.set_relevance(hero, Relevance::Always).unwrap(),
    ];
    for (show, is_child) in shows.into_iter().flat_map(|show| [(show, false), (show, true)]) {
        let (mut sim, _, hero, [old, new, _]) = parties(1, Link::new());
        let target = if is_child { spawn_at(&mut sim, 0.0) } else { hero };
        sim.server().set_parent(target, is_child.then_some(hero)).unwrap();
        sim.settle().unwrap();
        let server = sim.server();
        Wave(1).send(server, target).unwrap();
        Hum(2).send(server, target).unwrap();
        show(server, new, hero);
        Wave(3).send(server, target).unwrap();
        sim.settle().unwrap();
        assert_eq!([old, new].map(|client| heard(&mut sim, client)), [vec![1, 2, 3], vec![3]]);
    }
}

#[test]
fn a_call_on_a_new_object_goes_by_the_rules_that_it_has_at_the_end_of_its_first_tick() {
    let (mut sim, _, _, listeners) = parties(1, Link::new());
    let id = spawn_at(&mut sim, 0.0);
    Wave(1).send(sim.server(), id).unwrap();
    join(sim.server(), id, 1);
    sim.settle().unwrap();
    assert_eq!(listeners.map(|client| heard(&mut sim, client)), [vec![], vec![1], vec![]]);
}

#[test]
fn an_unreliable_call_does_not_reach_the_next_room() {
    for poll in POLLS {
        let (mut sim, me, hero, [_, new, _]) = parties(1, Link::new());
        Hum(1).send(sim.client(me), hero).unwrap();
        Join(1).send(sim.client(me), hero).unwrap();
        for _ in 0..20 {
            sim.step();
            poll(sim.server());
        }
        assert_eq!((sim.client(new).contains(hero), heard(&mut sim, new)), (true, vec![]));
    }
}

/// The most ticks that a call for the server waits, if so many follow a multicast in each of so many ticks.
fn longest_wait(pairs: u32, ticks: u32, poll: fn(&mut Server<Game>) -> Option<ServerEvent<Game>>) -> u32 {
    let (mut sim, me, hero, [listener, ..]) = parties(1, Link::new());
    let (mut handled, mut longest) = (0, 0);
    for tick in 0..ticks + 20 {
        for _ in (0..pairs).filter(|_| tick < ticks) {
            Wave(tick).send(sim.client(me), hero).unwrap();
            Join(tick).send(sim.client(me), hero).unwrap();
        }
        sim.step();
        while let Some(event) = poll(sim.server()) {
            if let ServerEvent::Rpc(GameServerRpc::Join(call)) = event {
                handled += 1;
                // A steady stream is judged once it has settled.
                longest = longest.max(if ticks > 1 && tick < 20 { 0 } else { tick - call.args.0 });
            }
        }
    }
    assert_eq!([handled, heard(&mut sim, listener).len() as u32], [pairs * ticks; 2]);
    longest
}

#[test]
fn calls_that_alternate_in_every_frame_do_not_fall_behind() {
    for poll in [Server::poll_event, Server::poll_event_for_later] {
        assert_eq!(longest_wait(3, 200, poll), 0);
    }
}

#[test]
fn a_burst_of_alternating_calls_is_not_spread_over_many_ticks() {
    for poll in [Server::poll_event, Server::poll_event_for_later] {
        assert!(longest_wait(500, 1, poll) < 12);
    }
}
