//! Which changes raise `notify` events, and what those hold.

use netschema_runtime::{ClientConfig, ClientEvent, ClientId, Level, Levels, ServerConfig, ServerEvent, WriteVerdict};

use crate::fixture::*;

fn edit(game: &mut Game, change: impl FnOnce(&mut Health)) {
    let mut health = game.sim.server().get(game.cart).unwrap();
    change(&mut health);
    game.sim.server().set(game.cart, &health).unwrap();
}

fn describe(change: &RaceNotify) -> String {
    match change {
        RaceNotify::Health(HealthChange::Points { old, new }) => format!("points {old} {new}"),
        RaceNotify::Health(HealthChange::Fuel { old, new }) => format!("fuel {old} {new}"),
        RaceNotify::Health(HealthChange::Glow { old, new }) => format!("glow {old} {new}"),
        RaceNotify::Health(HealthChange::Dents { old, new }) => format!("dents {old} {new}"),
        RaceNotify::Health(HealthChange::Log { old, new }) => format!("log {old} {new}"),
        RaceNotify::Pose(PoseChange::Gear { old, new }) => format!("gear {old} {new}"),
        other => format!("{other:?}"),
    }
}

/// Settles, and gives the changes that a client is told of.
fn told(game: &mut Game, client: ClientId) -> Vec<String> {
    game.settle();
    let change = |event| if let ClientEvent::Notify { change, .. } = event { Some(describe(&change)) } else { None };
    game.events(client).into_iter().filter_map(change).collect()
}

fn told_bob(game: &mut Game) -> Vec<String> {
    told(game, game.bob)
}

const NOTHING: [&str; 0] = [];

#[test]
fn each_change_keeps_its_values_until_it_is_polled() {
    let mut game = Game::new();
    edit(&mut game, |health| (health.points, health.armour, health.log) = (9, 1, "a".into()));
    game.sim.step();
    edit(&mut game, |health| health.armour = 2);
    game.sim.step();
    edit(&mut game, |health| (health.points, health.log) = (4, "ab".into()));
    game.sim.server().despawn(game.cart).unwrap();
    assert_eq!(told_bob(&mut game), ["log  a", "points 0 9", "log a ab", "points 9 4"]);
}

#[test]
fn an_event_follows_the_whole_update_and_precedes_calls_and_the_end() {
    let mut game = Game::new();
    edit(&mut game, |health| health.points = 1);
    game.sim.server().spawn(&Cart::default()).unwrap();
    Crash {}.send(game.sim.server(), game.cart).unwrap();
    game.settle();
    let events = game.events(game.bob);
    assert!(matches!(events[..], [ClientEvent::Spawned { .. }, ClientEvent::Notify { .. }, ClientEvent::Rpc(_)]));

    edit(&mut game, |health| health.points = 0);
    game.sim.server().despawn(game.cart).unwrap();
    game.settle();
    assert!(matches!(game.events(game.bob)[..], [ClientEvent::Notify { .. }, ClientEvent::Despawned { .. }]));
}

#[test]
fn a_spawn_a_new_state_and_a_return_raise_none() {
    for cache in [0, 8] {
        let mut game = Game::with(1, slow(), ServerConfig::new().client_cache(cache));
        game.sim.server().spawn(&(Health { points: 3, ..Health::default() },)).unwrap();
        game.sim.server().set(game.cart, &noise(1, 5)).unwrap();
        assert_eq!(told_bob(&mut game), NOTHING);
        game.sim.server().set_visible(game.bob, game.cart, Some(false)).unwrap();
        game.settle();
        edit(&mut game, |health| health.points = 7);
        game.sim.server().set_visible(game.bob, game.cart, None).unwrap();
        assert_eq!(told_bob(&mut game), NOTHING);
        edit(&mut game, |health| health.points = 8);
        assert_eq!(told_bob(&mut game), ["points 7 8"]);
    }
}

#[test]
fn a_change_of_audience_raises_none() {
    let mut game = Game::new();
    let (alice, bob) = (game.alice, game.bob);
    edit(&mut game, |health| health.fuel = 5);
    assert_eq!(told(&mut game, alice), ["fuel 0 5"]);
    edit(&mut game, |health| (health.fuel, health.points) = (6, 1));
    game.sim.server().set_owner(game.cart, Some(bob)).unwrap();
    assert_eq!(told(&mut game, alice), ["points 0 1"]);
    assert_eq!(told(&mut game, bob), ["points 0 1"]);
    edit(&mut game, |health| health.fuel = 7);
    assert_eq!(told(&mut game, bob), ["fuel 6 7"]);
}

#[test]
fn switching_a_condition_raises_none() {
    let mut game = Game::new();
    edit(&mut game, |health| health.glow = 5);
    assert_eq!(told_bob(&mut game), ["glow 0 5"]);
    game.sim.server().set_condition::<Health>(game.cart, "glow", false).unwrap();
    game.settle();
    edit(&mut game, |health| health.glow = 6);
    game.settle();
    game.sim.server().set_condition::<Health>(game.cart, "glow", true).unwrap();
    assert_eq!(told_bob(&mut game), NOTHING);
    assert_eq!(game.sim.client(game.bob).get::<Health>(game.cart).unwrap().glow, 6);
}

#[test]
fn catching_up_at_a_nearer_level_raises_none() {
    let mut game = Game::with(1, slow(), ServerConfig::new().levels(Levels::new(1, 0).rank_every(1)));
    let rival = game.sim.server().spawn(&Cart::default()).unwrap();
    let rank = |game: &mut Game, priority, level| {
        game.sim.server().set_priority(rival, priority).unwrap();
        game.settle();
        assert_eq!(game.sim.client(game.bob).level(game.cart), Some(level));
    };
    rank(&mut game, 10.0, Level::Background);
    edit(&mut game, |health| (health.dents, health.points) = (5, 1));
    assert_eq!(told_bob(&mut game), ["points 0 1"]);
    rank(&mut game, 0.1, Level::Foreground);
    assert_eq!(told_bob(&mut game), NOTHING);
    edit(&mut game, |health| health.dents = 6);
    assert_eq!(told_bob(&mut game), ["dents 5 6"]);
}

#[test]
fn an_owners_write_is_news_to_all_but_the_owner() {
    let mut game = Game::new();
    let alice = game.alice;
    game.sim.client(alice).set(game.cart, &Pose { x: 0, gear: 2 }).unwrap();
    assert_eq!(told_bob(&mut game), ["gear 0 2"]);
    assert_eq!(told(&mut game, alice), NOTHING);
    let [ServerEvent::Notify { id, client, change, .. }] = &game.server_events()[..] else { panic!() };
    assert_eq!((*id, *client, &*describe(change)), (game.cart, alice, "gear 0 2"));
}

#[test]
fn a_correction_is_a_change_from_what_the_owner_wrote() {
    let mut game = Game::new();
    let alice = game.alice;
    game.sim.server().validate_writes(|_| WriteVerdict::Amend(Pose { x: 0, gear: 3 })).unwrap();
    game.sim.client(alice).set(game.cart, &Pose { x: 0, gear: 9 }).unwrap();
    assert_eq!(told(&mut game, alice), ["gear 9 3"]);
    assert_eq!(told_bob(&mut game), ["gear 0 3"]);
    let [ServerEvent::Notify { change, .. }] = &game.server_events()[..] else { panic!() };
    assert_eq!(describe(change), "gear 0 3");
}

#[test]
fn large_values_fill_a_clients_queue_sooner() {
    // How many of twenty changes a client that does not poll takes in.
    let taken = |len: usize| {
        let mut game = Game::new();
        let idler = game.sim.connect_with(slow(), ClientConfig::new().max_events(100), |_| {}).unwrap();
        game.settle();
        for count in 1..=20 {
            edit(&mut game, |health| health.log = "x".repeat(len + count));
            game.steps(8);
        }
        game.events(idler).iter().filter(|event| matches!(event, ClientEvent::Notify { .. })).count()
    };
    assert_eq!(taken(0), 20);
    assert_eq!(taken(4_000), 2);
}

#[test]
fn large_values_hold_back_an_owner_whose_server_does_not_poll() {
    let mut game = Game::with(1, slow(), ServerConfig::new().max_events(100));
    let mut load = noise(1, 4_000);
    game.sim.server().set(game.cart, &load).unwrap();
    game.quiet();
    for byte in 0..20 {
        load.bytes.push(byte);
        game.sim.client(game.alice).set(game.cart, &load).unwrap();
        game.steps(2);
    }
    assert_eq!(game.server_events().len(), 1);
    game.steps(90);
    assert!(game.sim.server().get(game.cart) == Some(load));
}
