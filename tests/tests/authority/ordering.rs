//! State first: a client's ordered call runs after all that it wrote to the target.

use netschema_runtime::sim::Direction;
use netschema_runtime::{ServerConfig, ServerEvent, WriteVerdict};

use crate::fixture::*;

/// Steps, and gives each call that ran as its argument and the cart's place then.
fn run(game: &mut Game, steps: usize) -> Vec<(i32, i32)> {
    let mut calls = Vec::new();
    for _ in 0..steps {
        game.sim.step();
        for event in game.server_events() {
            let x = match event {
                ServerEvent::Rpc(RaceServerRpc::Honk(call)) => call.args.x,
                ServerEvent::Rpc(RaceServerRpc::Flash(call)) => call.args.x,
                _ => continue,
            };
            calls.push((x, game.places()[0]));
        }
    }
    calls
}

fn honk(game: &mut Game, x: i32) {
    Honk { x }.send(game.sim.client(game.alice), game.cart).unwrap();
}

/// Alice writes, that packet is lost, and she calls in the next frame.
fn call_after_lost_write(game: &mut Game) {
    game.drive(5);
    game.sim.drop_next(game.alice, Direction::Up, 1);
    game.sim.step();
    honk(game, 5);
}

#[test]
fn a_call_follows_a_write_without_delay() {
    let mut game = Game::new();
    game.drive(5);
    honk(&mut game, 5);
    assert_eq!(run(&mut game, 3), [(5, 5)]);
}

#[test]
fn a_call_waits_for_a_lost_write() {
    let mut game = Game::new();
    call_after_lost_write(&mut game);
    assert_eq!(run(&mut game, 60), [(5, 5)]);
}

#[test]
fn a_call_waits_for_a_large_write() {
    let mut game = Game::with(4, rough(0.1), ServerConfig::new());
    game.sim.server().set(game.cart, &Load::default()).unwrap();
    game.settle();
    game.sim.client(game.alice).set(game.cart, &noise(1, 30_000)).unwrap();
    game.sim.step();
    game.drive(5);
    honk(&mut game, 5);
    assert_eq!(run(&mut game, 300), [(5, 5)]);
    assert!(game.sim.server().get(game.cart) == Some(noise(1, 30_000)));
}

/// An ECS hands over its changed components at the end of the frame, after the calls that its systems made.
#[test]
fn a_call_waits_for_what_is_written_later_in_its_frame() {
    let mut game = Game::with(4, rough(0.1), ServerConfig::new());
    game.sim.server().set(game.cart, &Load::default()).unwrap();
    game.settle();
    honk(&mut game, 5);
    game.drive(5);
    game.sim.client(game.alice).set(game.cart, &noise(1, 30_000)).unwrap();
    assert_eq!(run(&mut game, 300), [(5, 5)]);
}

#[test]
fn a_refused_or_overruled_write_counts_as_delivered() {
    let overrulings: [fn(&mut Game); 4] = [
        |game| game.sim.server().validate_writes::<Pose>(|_| WriteVerdict::Refuse).unwrap(),
        |game| game.sim.server().correct(game.cart, &at(0)).unwrap(),
        |game| game.sim.server().set_owner(game.cart, Some(game.bob)).unwrap(),
        |game| {
            game.sim.server().set_owner(game.cart, None).unwrap();
            game.sim.server().set_owner(game.cart, Some(game.alice)).unwrap();
        },
    ];
    for overrule in overrulings {
        let mut game = Game::new();
        call_after_lost_write(&mut game);
        overrule(&mut game);
        assert_eq!(run(&mut game, 60), [(5, 0)]);
        game.settle();
    }
}

#[test]
fn a_call_on_an_object_that_is_destroyed_stalls_nothing() {
    let mut game = Game::new();
    call_after_lost_write(&mut game);
    game.sim.server().despawn(game.cart).unwrap();
    game.settle();
    assert!(!game.server_events().iter().any(|event| matches!(event, ServerEvent::Rpc(_) | ServerEvent::Left { .. })));
}

#[test]
fn calls_never_run_ahead_of_writes_on_a_rough_link() {
    for seed in 0..8 {
        let (mut game, mut calls) = (Game::with(seed, rough(0.3), ServerConfig::new()), Vec::new());
        for x in 1..=40 {
            game.drive(x);
            calls.extend(run(&mut game, 1));
            honk(&mut game, x);
            Flash { x }.send(game.sim.client(game.alice), game.cart).unwrap();
            calls.extend(run(&mut game, 3));
        }
        calls.extend(run(&mut game, 200));
        assert!(calls.iter().all(|(called_at, place)| place >= called_at), "seed {seed}: {calls:?}");
        assert!((1..=40).all(|x| calls.iter().any(|&(called_at, _)| called_at == x)), "seed {seed}");
    }
}
