//! Races that have caught out other systems' calls.

use std::time::Duration;

use netschema_runtime::sim::{Direction, Link};

use crate::game::*;

#[test]
fn a_spawn_and_a_call_whose_first_packet_is_lost() {
    let mut game @ Match { bob, .. } = Match::clean();
    game.sim.drop_next(bob, Direction::Down, 1);
    let id = game.spawn();
    Hit { n: 1 }.send(game.sim.server(), id).unwrap();
    game.sim.step();
    assert_eq!(game.log(bob), NOTHING);
    game.settle();
    assert_eq!(game.log(bob), ["spawned", "Hit 1"]);
}

#[test]
fn a_write_a_call_and_a_despawn_in_one_tick() {
    for seed in 0..12 {
        let mut game @ Match { alice, bob, unit, .. } = Match::new(seed, rough());
        game.set_health(unit, 75);
        Hit { n: 25 }.send(game.sim.server(), unit).unwrap();
        game.sim.server().despawn(unit).unwrap();
        assert_eq!(game.health_at_hits(bob), [(25, Some(75))]);
        game.settle();
        assert_eq!(game.log(alice), ["Hit 25", "despawned"]);
    }
}

#[test]
fn a_client_calls_as_the_server_destroys_the_target() {
    for seed in 0..6 {
        let mut game @ Match { alice, unit, .. } = Match::new(seed, rough());
        let other = game.spawn();
        game.catch_up();
        Fire { n: 1 }.send(game.sim.client(alice), unit).unwrap();
        Poke { n: 2 }.send(game.sim.client(alice), other).unwrap();
        game.sim.server().despawn(unit).unwrap();
        game.settle();
        assert_eq!(game.server_log(), ["Poke 2"]);
        let mut log = game.log(alice);
        log.sort();
        assert_eq!(log, ["Fire failed: NoSuchObject", "despawned"]);
    }
}

#[test]
fn a_handler_destroys_the_target_of_the_next_call() {
    let mut game @ Match { alice, unit, .. } = Match::clean();
    (0..2).for_each(|n| _ = Fire { n }.send(game.sim.client(alice), unit).unwrap());
    game.settle();
    game.sim.server().poll_event().unwrap();
    game.sim.server().despawn(unit).unwrap();
    assert_eq!(game.server_log(), NOTHING);
    game.settle();
    assert!(game.log(alice).contains(&"Fire failed: NoSuchObject".to_owned()));
}

#[test]
fn a_delayed_call_does_not_run_on_a_new_object_in_its_targets_slot() {
    let mut game @ Match { alice, unit, .. } = Match::clean();
    game.sim.set_link(alice, Link::new(), Link::new().reordering(1.0, Duration::from_secs(2)));
    Aim { n: 1 }.send(game.sim.client(alice), unit).unwrap();
    game.sim.step();
    game.sim.set_link(alice, Link::new(), Link::new());
    game.sim.server().despawn(unit).unwrap();
    game.wait(0.2);
    assert_eq!(game.sim.server().call_counts().refused, 0, "the call is still on its way");
    let heir = game.spawn();
    assert_eq!(heir.to_bits() as u32, unit.to_bits() as u32, "the slot is used again");
    game.sim.server().set_owner(heir, Some(alice)).unwrap();
    game.wait(2.0);
    assert_eq!(game.server_log(), NOTHING);
    assert_eq!(game.sim.server().call_counts().refused, 1);
}

#[test]
fn an_effect_never_runs_before_the_lost_call_written_above_it() {
    let mut game @ Match { bob, unit, .. } = Match::clean();
    game.sim.drop_next(bob, Direction::Down, 1);
    Hit { n: 1 }.send(game.sim.server(), unit).unwrap();
    game.sim.step();
    Spark { n: 2 }.send(game.sim.server(), unit).unwrap();
    game.sim.step();
    assert_eq!(game.log(bob), NOTHING);
    game.settle();
    assert_eq!(game.log(bob), ["Hit 1", "Spark 2"]);
}

#[test]
fn the_host_sees_what_a_remote_player_sees() {
    let [hosting, remote] = [true, false].map(|is_host| {
        let mut game = Match::new(9, rough());
        let player = if is_host { game.sim.connect_host() } else { game.sim.connect(rough()) }.unwrap();
        let body = game.spawn();
        game.sim.server().set_owner(body, Some(player)).unwrap();
        game.catch_up();
        Dance { n: 1 }.send(game.sim.client(player), body).unwrap();
        Fire { n: 2 }.send(game.sim.client(player), body).unwrap();
        Buy { n: 13 }.send(game.sim.client(player), body).unwrap();
        let mut on_server = Vec::new();
        for _ in 0..90 {
            game.sim.step();
            on_server.extend(game.server_log());
        }
        Warn { n: 3 }.send(game.sim.server(), body).unwrap();
        game.sim.server().despawn(body).unwrap();
        game.settle();
        (on_server, game.log(player))
    });
    assert_eq!(hosting, remote);
    assert_eq!(hosting.0, ["Dance 1", "Fire 2"]);
    assert_eq!(hosting.1, ["spawned", "spawned", "Dance 1", "Buy failed: Refused", "Warn 3", "despawned"]);
}
