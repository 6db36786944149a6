//! How many times a call runs, and who hears of it if it cannot.

use netschema_runtime::*;

use crate::game::*;

#[test]
fn reliable_runs_exactly_once() {
    for seed in 0..8 {
        let mut game @ Match { alice, bob, unit, .. } = Match::new(seed, rough());
        for n in 0..60 {
            Fire { n }.send(game.sim.client(alice), unit).unwrap();
            Warn { n }.send(game.sim.server(), unit).unwrap();
            Chat { text: n.to_string() }.send(game.sim.client(alice)).unwrap();
            game.sim.step();
        }
        game.settle();
        assert_eq!(game.server_log(), numbered("Fire", 0..60));
        assert_eq!(game.log(alice), numbered("Warn", 0..60));
        assert_eq!(game.log(bob), numbered("Chat", 0..60));
    }
}

#[test]
fn unreliable_runs_at_most_once() {
    let mut game @ Match { alice, bob, unit, .. } = Match::new(1, rough().duplication(0.5));
    for n in 0..200 {
        Aim { n }.send(game.sim.client(alice), unit).unwrap();
        Spark { n }.send(game.sim.server(), unit).unwrap();
        game.sim.step();
    }
    game.settle();
    let mut aims = game.server_log();
    aims.retain(|line| line.starts_with("Aim"));
    for mut log in [aims, game.log(bob)] {
        let ran = log.len();
        log.sort();
        log.dedup();
        assert_eq!(log.len(), ran);
        assert!((80..200).contains(&ran), "{ran} of 200 ran");
    }
}

#[test]
fn send_names_the_rpc_and_what_is_wrong() {
    let mut game @ Match { alice, bob, unit, .. } = Match::clean();
    let kind = |result: Result<Sent, CallError>| result.unwrap_err().kind;
    let error = Fire { n: 0 }.send(game.sim.client(bob), unit).unwrap_err();
    assert_eq!(error.to_string(), format!("cannot call `Fire`: {}", CallErrorKind::NotAllowed));
    assert_eq!(kind(Wake { n: 0 }.send(game.sim.client(alice), unit)), CallErrorKind::WrongTarget(unit));
    assert!(matches!(kind(Chat { text: "x".repeat(21) }.send(game.sim.client(alice))), CallErrorKind::Value(_)));
    let stray = game.spawn();
    assert_eq!(kind(Poke { n: 0 }.send(game.sim.client(alice), stray)), CallErrorKind::NoSuchObject(stray));
    assert_eq!(kind(Warn { n: 0 }.send(game.sim.server(), stray)), CallErrorKind::NoRecipient);
    game.sim.client(alice).disconnect();
    assert_eq!(kind(Fire { n: 0 }.send(game.sim.client(alice), unit)), CallErrorKind::NotConnected);
}

#[test]
fn a_call_to_an_owner_that_loses_sight_in_that_tick_is_reported() {
    let mut game @ Match { alice, unit, .. } = Match::clean();
    let server = game.sim.server();
    Warn { n: 1 }.send(server, unit).unwrap();
    server.set_owner(unit, None).unwrap();
    server.set_visible(alice, unit, Some(false)).unwrap();
    game.settle();
    assert_eq!(game.server_log(), ["Warn failed: OutOfView"]);
}

#[test]
fn a_call_to_a_client_that_leaves_in_that_tick_is_reported() {
    let mut game @ Match { alice, unit, .. } = Match::clean();
    game.sim.client(alice).disconnect();
    let now = game.sim.now();
    game.sim.client(alice).send(now);
    Warn { n: 1 }.send(game.sim.server(), unit).unwrap();
    game.sim.server().receive(now);
    game.settle();
    assert_eq!(game.server_log().last().unwrap(), "Warn failed: NoRecipient");
}

#[test]
fn a_megabyte_arrives_whole_and_stalls_nothing_else() {
    let mut game @ Match { bob, unit, .. } = Match::new(3, sim::Link::new().loss(0.02));
    let bytes = (0..1 << 20).map(|index: u32| (index % 251) as u8).collect();
    let upload = Upload { name: "map".into(), about: unit, bytes };
    upload.send(game.sim.server()).unwrap();
    game.sim.step();
    game.set_health(unit, 5);
    Hit { n: 1 }.send(game.sim.server(), unit).unwrap();
    let calls = game.client_calls(bob);
    assert!(matches!(&calls[..], [GameClientRpc::Hit(_), GameClientRpc::Upload(call)] if call.args == upload));
}

#[test]
fn references_and_tokens_are_relayed() {
    let mut game @ Match { alice, bob, .. } = Match::new(4, rough());
    let secret = game.spawn();
    game.sim.server().set_visible(bob, secret, Some(false)).unwrap();
    let upload = Upload { name: "épée".into(), about: secret, bytes: vec![7; 5000] };
    upload.send(game.sim.client(alice)).unwrap();
    assert!(matches!(&game.client_calls(bob)[..], [GameClientRpc::Upload(call)] if call.args == upload));
}
