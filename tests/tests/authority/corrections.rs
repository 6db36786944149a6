//! The server overrules owners, and nothing in flight undoes that.

use std::sync::mpsc;

use netschema_runtime::sim::Direction;
use netschema_runtime::{ClientEvent, Correction, Error, ServerEvent, WriteRefusal, WriteVerdict};

use crate::fixture::*;

/// Has Alice drive on from `from` for as long as her link is deep, so that it is full of her writes.
fn fill_link(game: &mut Game, from: i32) {
    for x in from..from + 3 {
        game.drive(x);
        game.sim.step();
    }
}

#[test]
fn writes_in_flight_never_undo_a_correction() {
    let mut game = Game::new();
    fill_link(&mut game, 1);
    game.sim.server().set(game.cart, &at(500)).unwrap();
    while game.corrections().is_empty() {
        game.drive(9);
        game.sim.step();
        assert_eq!(game.places()[0], 500);
    }
    assert_eq!(game.sim.client(game.alice).changed::<Pose>().collect::<Vec<_>>(), [(game.cart, at(500))]);
    game.settle();
    assert_eq!(game.places(), [500; 3]);
    game.drive(501);
    game.settle();
    assert_eq!(game.places(), [501; 3]);
    assert_eq!(game.corrections(), []);
}

#[test]
fn setting_the_same_value_corrects_only_when_asked_to() {
    let mut game = Game::new();
    game.drive(1);
    game.sim.server().set(game.cart, &at(0)).unwrap();
    game.settle();
    assert_eq!((game.places(), game.corrections()), ([1; 3], vec![]));

    game.drive(2);
    game.sim.server().correct(game.cart, &at(1)).unwrap();
    game.settle();
    assert_eq!((game.places(), game.corrections()), ([1; 3], vec![Correction::Overwritten]));
}

#[test]
fn a_correction_leaves_the_other_states_alone() {
    let mut game = Game::new();
    game.sim.server().set(game.cart, &Load::default()).unwrap();
    game.settle();
    game.drive(1);
    game.sim.client(game.alice).set(game.cart, &noise(1, 30)).unwrap();
    game.sim.server().set(game.cart, &at(500)).unwrap();
    game.settle();
    assert_eq!(game.places(), [500; 3]);
    assert_eq!(game.sim.client(game.bob).get(game.cart), Some(noise(1, 30)));
}

#[test]
fn writes_in_flight_never_survive_a_change_of_owner_and_back() {
    for ticks_away in 0..8 {
        let mut game = Game::new();
        game.sim.set_link(game.alice, slow(), slow().latency(ms(400)));
        fill_link(&mut game, 1);
        game.sim.server().set_owner(game.cart, Some(game.bob)).unwrap();
        game.steps(ticks_away);
        game.sim.server().set_owner(game.cart, Some(game.alice)).unwrap();
        game.settle();
        assert_eq!(game.places(), [0; 3]);
        // Alice is told either that she lost the cart, or that she had.
        let was_told = |event: &ClientEvent<Race>| match event {
            ClientEvent::Corrected { cause, .. } => *cause == Correction::Reassigned,
            other => matches!(other, ClientEvent::OwnerChanged { .. }),
        };
        assert!(game.events(game.alice).iter().any(was_told));
        game.drive(4);
        game.settle();
        assert_eq!(game.places(), [4; 3]);
    }
}

#[test]
fn a_child_changes_hands_with_its_parent() {
    let mut game = Game::new();
    let truck = game.sim.server().spawn(&Cart::default()).unwrap();
    game.sim.server().set_owner(truck, Some(game.bob)).unwrap();
    game.drive(1);
    game.sim.server().set_parent(game.cart, Some(truck)).unwrap();
    game.settle();
    assert_eq!(game.places(), [0; 3]);
    game.sim.client(game.bob).set(game.cart, &at(2)).unwrap();
    game.settle();
    assert_eq!(game.places(), [2; 3]);
}

#[test]
fn a_write_reaches_neither_a_state_added_anew_nor_a_new_object_in_the_slot() {
    let mut game = Game::new();
    game.sim.server().set(game.cart, &Load::default()).unwrap();
    game.quiet();
    game.sim.client(game.alice).set(game.cart, &noise(1, 30)).unwrap();
    game.sim.server().remove::<Load>(game.cart).unwrap();
    game.sim.server().set(game.cart, &Load::default()).unwrap();
    game.settle();
    assert_eq!(game.sim.server().get(game.cart), Some(Load::default()));
    assert_eq!(game.sim.client(game.alice).get(game.cart), Some(Load::default()));

    game.sim.set_link(game.alice, slow(), slow().reordering(1.0, ms(2_000)));
    fill_link(&mut game, 1);
    game.sim.set_link(game.alice, slow(), slow());
    game.sim.server().despawn(game.cart).unwrap();
    game.steps(12);
    let old = std::mem::replace(&mut game.cart, game.sim.server().spawn(&Cart::default()).unwrap());
    assert_eq!(old.to_bits() as u32, game.cart.to_bits() as u32);
    game.sim.server().set_owner(game.cart, Some(game.alice)).unwrap();
    game.steps(60);
    assert_eq!(game.places(), [0; 3]);
}

#[test]
fn a_refused_write_is_reported_at_both_ends_and_undone() {
    let mut game = Game::new();
    let no_thirteen = |x| if x == 13 { WriteVerdict::Refuse } else { WriteVerdict::Accept };
    game.sim.server().validate_writes::<Pose>(move |write| no_thirteen(write.new.x)).unwrap();
    fill_link(&mut game, 12);
    while game.corrections() != [Correction::Refused] {
        game.sim.step();
        assert!(game.places()[2] <= 12 && game.sim.elapsed() < ms(20_000));
    }
    assert_eq!(game.sim.client(game.alice).changed_objects::<Pose>().collect::<Vec<_>>(), [game.cart]);
    game.settle();
    assert_eq!(game.places(), [12; 3]);
    let [ServerEvent::WriteRefused { id, client, reason, .. }] = &game.server_events()[..] else { panic!() };
    assert_eq!((*id, *client, reason), (game.cart, game.alice, &WriteRefusal::Validator));
}

#[test]
fn a_validator_sees_the_world_and_can_amend() {
    let (mut game, (log, seen)) = (Game::new(), mpsc::channel());
    game.sim.server().set(game.cart, &Health { fuel: 5, ..Health::default() }).unwrap();
    let result = game.sim.server().validate_writes::<Pose>(move |write| {
        log.send((write.client, write.old.x, write.new.x, write.tick.since(write.since))).unwrap();
        let reach = write.old.x + i32::from(write.get::<Health>(write.id).unwrap().fuel);
        if write.new.x <= reach { WriteVerdict::Accept } else { WriteVerdict::Amend(at(reach)) }
    });
    result.unwrap();
    game.drive(3);
    game.steps(4);
    game.drive(50);
    game.settle();
    assert_eq!((game.places(), game.corrections()), ([8; 3], vec![Correction::Amended]));
    assert_eq!(seen.try_iter().skip(1).collect::<Vec<_>>(), [(game.alice, 3, 50, 4)]);
}

#[test]
fn an_amendment_that_cannot_be_stored_is_a_refusal() {
    let mut game = Game::new();
    game.sim.server().set(game.cart, &Plate::default()).unwrap();
    game.sim.server().validate_writes(|_| WriteVerdict::Amend(Plate { number: 1, dirt: 1 })).unwrap();
    game.quiet();
    game.sim.client(game.alice).set(game.cart, &Plate { number: 0, dirt: 9 }).unwrap();
    game.settle();
    assert_eq!(game.sim.client(game.alice).get(game.cart), Some(Plate::default()));
    let [ServerEvent::WriteRefused { reason, .. }] = &game.server_events()[..] else { panic!() };
    assert_eq!(*reason, WriteRefusal::Invalid(Error::Once { state: "Plate", field: "number" }));
}

#[test]
fn a_validator_for_a_state_that_owners_do_not_write_is_an_error() {
    let result = Game::new().sim.server().validate_writes::<Health>(|_| WriteVerdict::Accept);
    assert_eq!(result, Err(Error::ServerAuthority { state: "Health" }));
}

#[test]
fn a_correction_does_not_wait_for_the_rate() {
    let mut game = Game::new();
    game.sim.server().set_rate(game.cart, Some(0.5)).unwrap();
    for x in 1..4 {
        game.sim.server().set(game.cart, &at(x)).unwrap();
        game.steps(4);
        assert_eq!(game.corrections(), [Correction::Overwritten]);
    }
}

#[test]
fn a_correction_that_is_lost_does_not_wait_for_the_rate_either() {
    let mut game = Game::new();
    game.sim.server().set_rate(game.cart, Some(0.05)).unwrap();
    for x in 1..4 {
        game.sim.server().set(game.cart, &at(x)).unwrap();
        game.sim.drop_next(game.alice, Direction::Down, 1);
        game.steps(45);
        assert_eq!(game.corrections(), [Correction::Overwritten]);
    }
}
