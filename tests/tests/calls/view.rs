//! Calls for a client that lacks their target.

use netschema_runtime::*;

use crate::game::*;

fn with_bob_away(seed: u64) -> Match {
    let mut game = Match::new(seed, if seed == 0 { sim::Link::new() } else { rough() });
    game.show_bob(false);
    game.catch_up();
    game
}

#[test]
fn out_of_view_is_a_choice() {
    for seed in 0..6 {
        let mut game @ Match { bob, unit, .. } = with_bob_away(seed);
        let server = game.sim.server();
        Hit { n: 1 }.send(server, unit).unwrap();
        Toll { n: 2 }.send(server, unit).unwrap();
        Unlock { n: 3 }.send(server, unit).unwrap();
        game.sim.step();
        assert_eq!(game.sim.server().call_counts().skipped, 1);
        assert_eq!(game.sim.server().call_load(bob).unwrap().queued, 1);
        game.wait(2.0);
        assert_eq!(game.log(bob), ["Toll 2"]);
        game.show_bob(true);
        game.settle();
        assert_eq!(game.log(bob), ["spawned", "Unlock 3"]);
    }
}

#[test]
fn a_queued_call_expires_and_lets_those_behind_it_go() {
    let mut game @ Match { bob, unit, .. } = with_bob_away(0);
    Unlock { n: 1 }.send(game.sim.server(), unit).unwrap();
    Toll { n: 2 }.send(game.sim.server(), unit).unwrap();
    game.wait(2.9);
    assert_eq!(game.log(bob), NOTHING);
    game.wait(0.3);
    assert_eq!(game.log(bob), ["Toll 2"]);
    assert_eq!(game.server_log(), ["Toll 2", "Unlock failed: Expired"]);
    game.show_bob(true);
    game.settle();
    assert_eq!(game.log(bob), ["spawned"]);
}

#[test]
fn a_queued_call_holds_up_no_other_caller_and_fails_with_its_target() {
    let mut game @ Match { alice, bob, unit, .. } = with_bob_away(0);
    let carol = game.sim.connect(sim::Link::new()).unwrap();
    game.sim.server().set_visible(carol, unit, Some(false)).unwrap();
    Unlock { n: 1 }.send(game.sim.client(alice), unit).unwrap();
    game.settle();
    Toll { n: 2 }.send(game.sim.server(), unit).unwrap();
    game.settle();
    assert_eq!(game.log(bob), ["Toll 2"]);
    game.sim.server().despawn(unit).unwrap();
    game.settle();
    let mut log = game.log(alice);
    log.sort();
    assert_eq!(log, ["Toll 2", "Unlock failed: NoSuchObject", "despawned"], "one notice for both recipients");
}

#[test]
fn the_calls_queued_for_one_client_are_bounded() {
    let mut game @ Match { bob, unit, .. } = with_bob_away(0);
    for n in 0..4100 {
        Unlock { n }.send(game.sim.server(), unit).unwrap();
        if n % 1000 == 0 {
            game.sim.step();
        }
    }
    game.sim.step();
    assert_eq!(game.server_log(), ["Unlock failed: QueueFull"; 4]);
    game.show_bob(true);
    game.settle();
    assert_eq!(game.log(bob)[1..], numbered("Unlock", 0..4096));
}

#[test]
fn a_reliable_multicast_runs_on_an_object_in_the_background() {
    let config = ServerConfig::new().levels(Levels::new(0, 0));
    let mut game @ Match { alice, bob, unit, .. } = Match::with(5, rough(), config, &ClientConfig::new());
    assert_eq!(game.sim.client(bob).level(unit), Some(Level::Background));
    Hit { n: 1 }.send(game.sim.server(), unit).unwrap();
    Whisper { n: 2 }.send(game.sim.server(), unit).unwrap();
    game.settle();
    assert_eq!(game.log(bob), ["Hit 1"]);
    assert_eq!(game.log(alice), ["Hit 1", "Whisper 2"], "an owner has its objects in the foreground");
}

#[test]
fn leaving_view_waits_for_accepted_calls() {
    for seed in 0..6 {
        let mut game @ Match { bob, unit, .. } = Match::new(seed, rough());
        Hit { n: 1 }.send(game.sim.server(), unit).unwrap();
        game.sim.step();
        game.show_bob(false);
        game.settle();
        assert_eq!(game.log(bob), ["Hit 1", "despawned"]);
    }
}
