//! Writes that nobody overrules.

use netschema_runtime::sim::{Direction, Link};
use netschema_runtime::{Bandwidth, ClientConfig, Error, ServerConfig, State};

use crate::fixture::*;

#[test]
fn a_write_is_read_at_once_and_reaches_everyone() {
    let mut game = Game::new();
    game.drive(7);
    assert_eq!(game.places(), [0, 7, 0]);
    game.settle();
    assert_eq!(game.places(), [7; 3]);
    assert!(game.events(game.alice).is_empty());
}

#[test]
fn echoes_never_overwrite_newer_writes() {
    let mut game = Game::with(2, rough(0.2), ServerConfig::new());
    for x in 1..=100 {
        game.drive(x);
        game.sim.step();
        let (alice, mut own) = (game.sim.client(game.alice), at(0));
        assert!(alice.read_into(game.cart, &mut own));
        assert_eq!(own, at(x));
        assert_eq!(alice.iter::<Pose>().collect::<Vec<_>>(), [(game.cart, at(x))]);
        assert_eq!(alice.changed::<Pose>().count(), 0);
    }
    game.settle();
    assert_eq!(game.places(), [100; 3]);
}

#[test]
fn a_value_that_comes_back_while_another_is_unacknowledged_wins() {
    let mut game = Game::new();
    game.drive(1);
    game.settle();
    game.sim.drop_next(game.alice, Direction::Down, 3);
    game.drive(2);
    game.sim.step();
    game.drive(1);
    game.settle();
    assert_eq!(game.places(), [1; 3]);
}

#[test]
fn a_write_that_is_not_allowed_says_why() {
    let Game { mut sim, alice, bob, cart } = Game::new();
    assert_eq!(sim.client(bob).set(cart, &at(1)), Err(Error::NotOwner(cart)));
    assert_eq!(sim.client(alice).set(cart, &Health::default()), Err(Error::ServerAuthority { state: "Health" }));
    assert_eq!(sim.client(alice).set(cart, &Load::default()), Err(Error::NoSuchState { id: cart, state: "Load" }));
    assert!(sim.client(alice).can_set::<Pose>(cart));
    assert!(!sim.client(bob).can_set::<Pose>(cart) && !sim.client(alice).can_set::<Health>(cart));

    sim.server().set(cart, &Load::default()).unwrap();
    sim.server().set(cart, &Plate { number: 5, dirt: 0 }).unwrap();
    sim.settle().unwrap();
    assert!(matches!(sim.client(alice).set(cart, &noise(0, 400_001)), Err(Error::Value(_))));
    let once = Error::Once { state: "Plate", field: "number" };
    assert_eq!(sim.client(alice).set(cart, &Plate { number: 6, dirt: 1 }), Err(once));
    assert!(sim.client(alice).is_settled());
    sim.client(alice).set(cart, &Plate { number: 5, dirt: 1 }).unwrap();

    sim.server().despawn(cart).unwrap();
    sim.settle().unwrap();
    assert_eq!(sim.client(alice).set(cart, &at(1)), Err(Error::NoSuchObject(cart)));
    sim.client(alice).disconnect();
    assert_eq!(sim.client(alice).set(cart, &at(1)), Err(Error::NotConnected));
}

#[test]
fn a_server_that_takes_only_inputs_takes_no_writes() {
    let Game { mut sim, alice, cart, .. } = Game::with(1, slow(), ServerConfig::new().inputs_only(true));
    assert_eq!(sim.client(alice).set(cart, &at(1)), Err(Error::InputsOnly));
    assert!(!sim.client(alice).can_set::<Pose>(cart));
}

#[test]
fn a_number_out_of_range_is_an_error_that_changes_nothing() {
    let mut game = Game::new();
    game.drive(100_000);
    let error = game.sim.client(game.alice).set(game.cart, &at(200_000)).unwrap_err();
    assert!(error.to_string().starts_with("`Pose.x`: 200000 is outside its range"), "{error}");
    game.settle();
    assert_eq!(game.places(), [100_000; 3]);
}

#[test]
fn the_server_lists_each_written_state_once_in_its_tick() {
    let mut game = Game::with(1, Link::new(), ServerConfig::new());
    let now = game.sim.now();
    game.drive(1);
    game.sim.client(game.alice).send(now);
    game.drive(2);
    game.sim.step();
    assert_eq!(game.sim.server().written::<Pose>().collect::<Vec<_>>(), [(game.cart, at(2))]);
    assert_eq!(game.sim.server().writes().collect::<Vec<_>>(), [(game.cart, <Pose as State<Race>>::ID)]);
    assert_eq!(game.sim.server().written::<Load>().count(), 0);
    game.sim.server().set(game.cart, &at(3)).unwrap();
    game.sim.step();
    assert_eq!(game.sim.server().writes().count(), 0);
}

#[test]
fn an_owner_writes_a_state_that_it_is_sent_nothing_of() {
    let mut game = Game::new();
    game.sim.server().set(game.cart, &Gaze { yaw: 9 }).unwrap();
    game.settle();
    for yaw in [40, 0] {
        game.sim.client(game.alice).set(game.cart, &Gaze { yaw }).unwrap();
        game.settle();
        for client in [game.alice, game.bob] {
            assert_eq!(game.sim.client(client).get(game.cart), Some(Gaze { yaw }));
        }
    }
}

#[test]
fn steady_motion_costs_a_few_bytes_and_an_equal_write_none() {
    // The bytes that Alice sends in a hundred ticks, while she drives twenty carts at `speed`.
    let cost = |speed: Option<i32>| {
        let mut game = Game::new();
        let carts: Vec<_> = (0..20).map(|_| game.sim.server().spawn(&Cart::default()).unwrap()).collect();
        carts.iter().for_each(|&cart| game.sim.server().set_owner(cart, Some(game.alice)).unwrap());
        game.settle();
        let before = game.sim.traffic(game.alice, Direction::Up).bytes;
        for tick in 0..100 {
            for (&cart, speed) in carts.iter().zip(speed.into_iter().cycle()) {
                game.sim.client(game.alice).set(cart, &at(speed * tick)).unwrap();
            }
            game.sim.step();
        }
        game.sim.traffic(game.alice, Direction::Up).bytes - before
    };
    assert_eq!(cost(Some(0)), cost(None));
    let moving = cost(Some(700));
    assert!(moving < 20 * 100 * 6, "{moving} bytes");
}

#[test]
fn large_values_arrive_whole_and_are_then_edited_cheaply() {
    let mut game = Game::with(3, rough(0.1), ServerConfig::new());
    game.sim.server().set(game.cart, &Load::default()).unwrap();
    game.settle();
    let mut load = Load::default();
    for len in (1_120..1_150).step_by(3).chain([120_000]) {
        load = noise(len as u64, len);
        game.sim.client(game.alice).set(game.cart, &load).unwrap();
        game.quiet();
        assert!(game.sim.client(game.bob).get(game.cart) == Some(load.clone()), "{len} bytes");
    }
    let before = game.sim.traffic(game.alice, Direction::Up).bytes;
    for index in 0..12 {
        load.bytes[index * 1000] ^= 1;
        game.sim.client(game.alice).set(game.cart, &load).unwrap();
        game.sim.step();
    }
    game.settle();
    assert!(game.sim.server().get(game.cart) == Some(load));
    assert!(game.sim.traffic(game.alice, Direction::Up).bytes - before < 3_000);
}

#[test]
fn writes_outlast_an_outage_of_acknowledgements() {
    let mut game = Game::new();
    game.drive(1);
    game.settle();
    game.sim.set_link(game.alice, slow().loss(1.0), slow());
    for x in 2..=200 {
        game.drive(x * x);
        game.sim.step();
    }
    game.sim.set_link(game.alice, slow(), slow());
    for x in 0..20 {
        game.drive(x);
        game.sim.step();
    }
    game.settle();
    assert_eq!(game.places(), [19; 3]);
}

#[test]
fn no_object_starves_on_a_thin_uplink() {
    let mut game = Game::new();
    let config = ClientConfig::new().bandwidth(Bandwidth::UpTo(1_500));
    let thin = game.sim.connect_with(slow(), config, |_| {}).unwrap();
    let carts: Vec<_> = (0..100).map(|_| game.sim.server().spawn(&Cart::default()).unwrap()).collect();
    carts.iter().for_each(|&cart| game.sim.server().set_owner(cart, Some(thin)).unwrap());
    game.settle();
    for tick in 1..=120 {
        carts.iter().for_each(|&cart| game.sim.client(thin).set(cart, &at(tick)).unwrap());
        game.sim.step();
    }
    let oldest = carts.iter().map(|&cart| game.sim.server().get::<Pose>(cart).unwrap().x).min().unwrap();
    assert!((60..115).contains(&oldest), "{oldest}");
}
