//! What becomes of a leaving client's objects.

use netschema_runtime::{ClientEvent, EndReason, NetId, OnLeave, ServerConfig, ServerEvent};

use crate::fixture::*;

fn game(default: OnLeave) -> Game {
    Game::with(1, slow(), ServerConfig::new().on_leave(default))
}

fn spawn(game: &mut Game, parent: Option<NetId>, on_leave: Option<OnLeave>) -> NetId {
    let server = game.sim.server();
    let id = server.spawn(&Cart::default()).unwrap();
    server.set_owner(id, Some(game.alice)).unwrap();
    server.set_parent(id, parent).unwrap();
    server.set_on_leave(id, on_leave).unwrap();
    id
}

/// Alice leaves. Gives what the server says that she owned.
fn leave(game: &mut Game) -> Vec<NetId> {
    game.quiet();
    game.sim.client(game.alice).disconnect();
    game.settle();
    let Ok([ServerEvent::Left { objects, .. }]) = <[_; 1]>::try_from(game.server_events()) else { panic!() };
    objects
}

fn ends(game: &mut Game) -> Vec<(NetId, EndReason)> {
    game.settle();
    let end = |event| if let ClientEvent::Despawned { id, reason, .. } = event { Some((id, reason)) } else { None };
    let mut ends: Vec<_> = game.events(game.bob).into_iter().filter_map(end).collect();
    ends.sort_by_key(|&(id, _)| id);
    ends
}

#[test]
fn objects_are_kept_by_default() {
    let mut game = Game::new();
    assert_eq!(game.sim.server().owned_by(game.alice), [game.cart]);
    assert_eq!(leave(&mut game), [game.cart]);
    assert_eq!(ends(&mut game), []);
    assert_eq!(game.sim.client(game.bob).owner(game.cart), None);
    assert_eq!(game.sim.server().owned_by(game.alice), []);
}

#[test]
fn an_object_overrides_the_default_and_a_child_follows_its_parent() {
    let mut game = game(OnLeave::Despawn);
    let cart = game.cart;
    let wheel = spawn(&mut game, Some(cart), None);
    let house = spawn(&mut game, None, Some(OnLeave::Keep));
    let door = spawn(&mut game, Some(house), None);
    let key = spawn(&mut game, Some(house), Some(OnLeave::Despawn));
    let wreck = spawn(&mut game, None, Some(OnLeave::TearOff));
    assert_eq!(leave(&mut game), [cart, wheel, house, door, key, wreck]);
    let destroyed = [cart, wheel, key].map(|id| (id, EndReason::Destroyed));
    assert_eq!(ends(&mut game), [&destroyed[..], &[(wreck, EndReason::TornOff)]].concat());
}

#[test]
fn the_game_can_read_and_save_objects_in_the_tick_that_it_hears() {
    let mut game = game(OnLeave::Despawn);
    let [heirloom, relic] = [(); 2].map(|()| spawn(&mut game, None, None));
    game.drive(7);
    leave(&mut game);
    assert_eq!(game.sim.server().get(game.cart), Some(at(7)));
    game.sim.server().set_owner(heirloom, Some(game.bob)).unwrap();
    game.sim.server().set_on_leave(relic, Some(OnLeave::Keep)).unwrap();
    assert_eq!(ends(&mut game), [(game.cart, EndReason::Destroyed)]);
}

#[test]
fn an_object_given_to_a_client_that_has_gone_unannounced_is_treated_as_its_own() {
    let mut game = game(OnLeave::Despawn);
    game.sim.server().kick(game.alice, "").unwrap();
    let late = spawn(&mut game, None, None);
    let [ServerEvent::Left { objects, .. }] = &game.server_events()[..] else { panic!() };
    assert_eq!(*objects, [game.cart, late]);
    game.settle();
    assert_eq!(game.sim.server().objects().count(), 0);
}
