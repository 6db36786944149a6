//! One client's flood fails only its own calls, and a game that polls nothing is not stuck in silence.

use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::*;
use netschema_tests::world::{client_events, ms, run, server_events};

#[derive(Replicated, Clone, Debug)]
struct Clock(u32);

#[derive(Replicated, Clone, Debug)]
struct Words {
    is_honest: bool,
    #[net(max = 20_000)]
    text: Vec<u8>,
}

#[derive(Rpc, Clone, Debug)]
#[net(to = others, reliable, global, from = any)]
struct Emote(Words);

#[derive(Rpc, Clone, Debug)]
#[net(to = others, unreliable, global, from = any, unordered)]
struct Hum(Words);

#[derive(Rpc, Clone, Debug)]
#[net(to = others, reliable, from = any, out_of_view = queue, unordered, expires = 60)]
struct Mark(Words);

#[derive(Rpc, Clone, Debug)]
#[net(to = server, reliable, global)]
struct Report(Words);

protocol! { Game { states: [Clock], rpcs: [Emote, Hum, Mark, Report] } }

fn words(is_honest: bool, bytes: usize) -> Words {
    Words { is_honest, text: vec![7; bytes] }
}

type Make = fn(&mut Client<Game>, NetId, Words) -> Result<Sent, CallError>;

const EMOTE: Make = |client, _, words| Emote(words).send(client);
const HUM: Make = |client, _, words| Hum(words).send(client);
const MARK: Make = |client, target, words| Mark(words).send(client, target);

/// How many of an honest client's 30 calls reach a distant listener in good time, while others make `per_tick` calls each.
fn heard_during(flooders: usize, flood: Make, per_tick: usize, bytes: usize, honest_call: Make) -> usize {
    let mut sim = Simulation::<Game>::new(1);
    let [honest, listener] = [50, 100].map(|one_way| sim.connect(Link::new().latency(ms(one_way))).unwrap());
    let flooders: Vec<_> = (0..flooders).map(|_| sim.connect(Link::new().latency(ms(5))).unwrap()).collect();
    let (clock, target) = (sim.server().spawn(&(Clock(0),)).unwrap(), sim.server().spawn(&(Clock(0),)).unwrap());
    sim.server().set_visible(listener, target, Some(false)).unwrap();
    sim.server().set_bandwidth(listener, Bandwidth::UpTo(100_000)).unwrap();
    sim.settle().unwrap();
    let mut heard = 0;
    for tick in 0..140 {
        if tick < 90 {
            for &flooder in &flooders {
                (0..per_tick).for_each(|_| _ = flood(sim.client(flooder), target, words(false, bytes)));
            }
            if tick % 3 == 0 {
                honest_call(sim.client(honest), target, words(true, 20)).unwrap();
            }
        } else if tick == 100 {
            sim.server().set_visible(listener, target, None).unwrap();
        }
        sim.server().set(clock, &Clock(tick)).unwrap();
        sim.step();
        let age = tick - sim.client(listener).get::<Clock>(clock).unwrap().0;
        assert!(age < 15, "the listener's state is {age} ticks old");
        server_events(&mut sim);
        flooders.iter().for_each(|&flooder| drop(client_events(&mut sim, flooder)));
        let failures =
            client_events(&mut sim, honest).into_iter().filter(|event| matches!(event, ClientEvent::CallFailed { .. }));
        assert_eq!(failures.count(), 0);
        let is_honest = |event: &ClientEvent<Game>| match event {
            ClientEvent::Rpc(GameClientRpc::Emote(call)) => call.args.0.is_honest,
            ClientEvent::Rpc(GameClientRpc::Hum(call)) => call.args.0.is_honest,
            ClientEvent::Rpc(GameClientRpc::Mark(call)) => call.args.0.is_honest,
            _ => false,
        };
        heard += client_events(&mut sim, listener).iter().filter(|event| is_honest(event)).count();
    }
    heard
}

#[test]
fn a_flood_of_relayed_calls_fails_only_the_flooders() {
    for (flooders, per_tick, bytes) in [(1, 600, 0), (4, 100, 0), (1, 5, 20_000), (1, 20, 900)] {
        assert_eq!(heard_during(flooders, EMOTE, per_tick, bytes, EMOTE), 30);
    }
    assert_eq!(heard_during(2, MARK, 200, 0, MARK), 30);
}

#[test]
fn a_flood_of_unreliable_calls_leaves_room_for_other_calls_and_for_state() {
    for honest_call in [EMOTE, HUM] {
        assert_eq!(heard_during(1, HUM, 1000, 0, honest_call), 30);
        assert_eq!(heard_during(1, HUM, 20, 500, honest_call), 30);
    }
}

#[test]
fn a_flood_does_not_fill_the_servers_event_queue_for_others() {
    let mut sim = Simulation::<Game>::with_server(1, Server::new(ServerConfig::new().max_events(1000)));
    let [flooder, honest] = [(); 2].map(|()| sim.connect(Link::new()).unwrap());
    (0..3000).for_each(|_| _ = Report(words(false, 0)).send(sim.client(flooder)).unwrap());
    run(&mut sim, 30);
    Report(words(true, 0)).send(sim.client(honest)).unwrap();
    run(&mut sim, 5);
    let is_honest = |event: &_| matches!(event, ServerEvent::Rpc(GameServerRpc::Report(call)) if call.args.0.is_honest);
    assert!(server_events(&mut sim).iter().any(is_honest));
}

#[test]
fn a_server_that_polls_nothing_relays_without_end() {
    let mut sim = Simulation::<Game>::with_server(1, Server::new(ServerConfig::new().max_events(50)));
    let [caller, listener] = [(); 2].map(|()| sim.connect(Link::new()).unwrap());
    for _ in 0..400 {
        Emote(words(true, 0)).send(sim.client(caller)).unwrap();
        sim.step();
    }
    sim.settle().unwrap();
    assert_eq!(
        client_events(&mut sim, listener).iter().filter(|event| matches!(event, ClientEvent::Rpc(_))).count(),
        400
    );
}

#[test]
fn a_client_that_polls_nothing_ends_with_a_reason_that_says_what_to_do() {
    let mut sim = Simulation::<Game>::new(1);
    let [idle, slow] =
        [(); 2].map(|()| sim.connect_with(Link::new(), ClientConfig::new().max_events(100), |_| {}).unwrap());
    for tick in 0..450 {
        sim.server().spawn(&(Clock(tick),)).unwrap();
        sim.step();
        if tick % 200 == 199 {
            client_events(&mut sim, slow);
        }
    }
    let reason = sim.client(idle).disconnect_reason().cloned();
    assert_eq!((&reason, sim.client(slow).disconnect_reason()), (&Some(DisconnectReason::ClientNotPolling), None));
    assert!(reason.unwrap().to_string().contains("call `Client::poll_event`"));
    let is_told = |event: &_| matches!(event, ServerEvent::Left { reason: DisconnectReason::ClientNotPolling, .. });
    assert!(server_events(&mut sim).iter().any(is_told));
}

#[test]
fn a_client_that_an_unpolled_server_holds_back_ends_with_a_reason() {
    let mut sim = Simulation::<Game>::with_server(1, Server::new(ServerConfig::new().max_events(100)));
    let [caller, watcher] = [(); 2].map(|()| sim.connect(Link::new()).unwrap());
    for _ in 0..400 {
        _ = Report(words(true, 0)).send(sim.client(caller));
        sim.step();
    }
    assert_eq!(sim.client(caller).disconnect_reason(), Some(&DisconnectReason::ServerNotPolling));
    assert_eq!(sim.client(watcher).disconnect_reason(), None);
}
