//! Owners' writes and inputs between builds.

use netschema_runtime::{ClientEvent, Error, InputError, Predicted, ValueErrorKind};

use crate::rig::both_routes;
use crate::{new, old};

#[test]
fn an_owners_write_leaves_what_the_owner_lacks_or_cannot_name() {
    both_routes::<new::Game, old::Game>(|game, client| {
        let id = game.server.spawn(&(new::Aim { angle: 700, lean: 8, class: new::Class::Rogue },)).unwrap();
        game.server.set_owner(id, Some(client)).unwrap();
        game.settle();
        let read = game.client.get::<old::Aim>(id).unwrap();
        assert_eq!(read, old::Aim { angle: 359, zoom: 0, class: old::Class::Other });

        game.client.set(id, &old::Aim { angle: 90, zoom: 2, ..read }).unwrap();
        game.settle();
        assert_eq!(game.server.get(id), Some(new::Aim { angle: 90, lean: 8, class: new::Class::Rogue }));
        game.client.set(id, &old::Aim { angle: 90, zoom: 2, class: old::Class::Mage }).unwrap();
        game.settle();
        assert_eq!(game.server.get(id), Some(new::Aim { angle: 90, lean: 8, class: new::Class::Wizard }));
        assert!(!game.on_client.iter().any(|event| matches!(event, ClientEvent::Corrected { .. })));
    });
}

#[test]
fn a_write_that_the_server_cannot_hold_is_an_error() {
    both_routes::<old::Game, new::Game>(|game, client| {
        let id = game.server.spawn(&(old::Aim { zoom: 4, ..Default::default() },)).unwrap();
        game.server.set_owner(id, Some(client)).unwrap();
        game.settle();
        let Err(Error::Value(error)) = game.client.set(id, &new::Aim { angle: 400, ..Default::default() }) else {
            panic!("the write was taken");
        };
        assert_eq!((error.kind(), error.field()), (&ValueErrorKind::ServerBuild, "angle"));

        game.client.set(id, &new::Aim { angle: 300, lean: 1, class: new::Class::Rogue }).unwrap();
        game.settle();
        assert_eq!(game.server.get(id), Some(old::Aim { angle: 300, zoom: 4, class: old::Class::Other }));
    });
}

#[test]
fn an_old_input_arrives_with_the_servers_defaults_and_its_pulse_once() {
    both_routes::<new::Game, old::Game>(|game, client| {
        let mut jumps = 0;
        for frame in 0..150 {
            game.client.input(&old::Controls { forward: -1, jump: frame == 100 }).unwrap();
            game.step();
            jumps += u32::from(game.server.input::<new::Controls>(client).is_some_and(|input| input.value.jump));
        }
        let read = game.server.input(client).map(|input| input.value);
        assert_eq!((read, jumps), (Some(new::Controls { forward: -1, jump: false, sprint: true }), 1));
    });
}

#[test]
fn a_new_input_must_fit_and_an_unknown_one_is_ignored() {
    both_routes::<old::Game, new::Game>(|game, client| {
        for _ in 0..60 {
            let error = game.client.input(&new::Controls { forward: 5, ..Default::default() });
            assert!(matches!(error, Err(InputError::Value(_))));
            game.client.input(&new::Controls { forward: 1, ..Default::default() }).unwrap();
            assert_eq!(game.client.input(&new::Gestures { point: 1 }), Ok(0));
            game.step();
        }
        assert_eq!(game.server.input(client).map(|input| input.value), Some(old::Controls { forward: 1, jump: false }));
    });
}

#[test]
fn prediction_runs_ahead_of_another_builds_server() {
    both_routes::<new::Game, old::Game>(|game, client| {
        let id = game.server.spawn(&(new::Transform::default(),)).unwrap();
        game.server.set_owner(id, Some(client)).unwrap();
        game.settle();
        let mut predicted = Predicted::<old::Place>::new(id);
        for _ in 0..150 {
            game.client.input(&old::Controls { forward: 1, jump: false }).unwrap();
            predicted
                .update(&mut game.client, |it, input: &old::Controls, _| it.at[0] += f32::from(input.forward) / 2.0);
            game.step();
            let forward = game.server.input::<new::Controls>(client).map_or(0, |input| input.value.forward);
            game.server.modify(id, |it: &mut new::Transform| it.at[0] += f32::from(forward) / 2.0).unwrap();
        }
        let lead = predicted.get().unwrap().at[0] - game.server.get::<new::Transform>(id).unwrap().at[0];
        assert!((0.0..8.0).contains(&lead) && predicted.get().unwrap().at[0] > 60.0, "{lead}");
    });
}
