//! Values that are out of range, not numbers or too long.

use std::collections::HashMap;
use std::f32::consts::PI;

use netschema_runtime::{Replicated, ValueErrorKind, protocol};

use crate::shapes::{Effect, Everything, Shapes, Slot, everything};
use crate::{Watched, round_trip, single};

#[derive(Replicated, Clone, Debug, PartialEq)]
struct Body {
    #[net(range = -4.0..=4.0, step = 0.5)]
    at: [f32; 3],
    #[net(range = 1..=9)]
    lives: u8,
    #[net(max = 8, key(max = 4), each(step = 1.0, default = 7.0))]
    marks: HashMap<String, f64>,
    #[net(max = 4, each(max = 4))]
    paths: Vec<Vec<f32>>,
    #[net(quat, bits = 8)]
    turn: [f32; 4],
}

protocol!(Faults { states: [Body] });

fn body() -> Body {
    Body {
        at: [1.0, 2.0, 3.0],
        lives: 3,
        marks: [("b".into(), 20.0), ("c".into(), 30.0)].into(),
        paths: vec![vec![1.0], vec![2.0, 3.0]],
        turn: [0.0, 0.0, 1.0, 0.0],
    }
}

/// Values that do not fit, each with its error.
fn misfits() -> Vec<(Body, &'static str)> {
    vec![
        (Body { lives: 10, ..body() }, "`Body.lives`: 10 is outside its range of 1..=9"),
        (Body { lives: 0, ..body() }, "`Body.lives`: 0 is outside its range of 1..=9"),
        (Body { at: [0.0, 4.3, 0.0], ..body() }, "`Body.at`: 4.3 is outside its range of -4.0..=4.0"),
        (Body { at: [f32::NEG_INFINITY; 3], ..body() }, "`Body.at`: -inf is outside its range of -4.0..=4.0"),
        (Body { at: [0.0, 0.0, f32::NAN], ..body() }, "`Body.at`: it is not a number"),
        (Body { paths: vec![vec![], vec![f32::NAN]], ..body() }, "`Body.paths[1][0]`: it is not a number"),
        (
            Body { marks: [("a".into(), f64::INFINITY)].into(), ..body() },
            "`Body.marks[0]`: it is infinite, which its field does not allow",
        ),
        (Body { turn: [0.0, f32::NAN, 0.0, 1.0], ..body() }, "`Body.turn`: it is not a number"),
        (Body { turn: [0.0; 4], ..body() }, "`Body.turn`: its length is zero, so it is not a direction or a rotation"),
    ]
}

#[test]
fn a_number_that_does_not_fit_is_an_error_however_it_is_written() {
    let mut watched = Watched::<Faults>::new(body());
    for (mut misfit, message) in misfits() {
        let (server, id) = (watched.sim.server(), watched.id);
        assert_eq!(server.set(id, &misfit).unwrap_err().to_string(), message);
        assert_eq!(server.correct(id, &misfit).unwrap_err().to_string(), message);
        assert_eq!(server.modify(id, |body| *body = misfit.clone()).unwrap_err().to_string(), message);
        assert_eq!(server.spawn(&(misfit.clone(),)).unwrap_err().to_string(), message);
        assert_eq!(misfit.encode().unwrap_err().to_string(), message);
        assert_eq!(misfit.snap().unwrap_err().to_string(), message);
    }
    watched.sim.settle().unwrap();
    assert_eq!(Vec::from_iter(watched.sim.server().iter()), [(watched.id, body())]);
    assert_eq!(Vec::from_iter(watched.sim.client(watched.client).iter()), [(watched.id, body())]);
}

#[test]
fn half_a_step_outside_the_range_rounds_to_its_end() {
    let mut watched = Watched::<Faults>::new(body());
    assert_eq!(watched.send(&Body { at: [-4.25, 4.25, 4.1], ..body() }).at, [-4.0, 4.0, 4.0]);
}

#[test]
fn a_field_with_clamp_saturates_but_refuses_a_nan() {
    single!(Gold: i32, range = 0..=100, clamp);
    single!(Nibble: Option<u8>, bits = 4, clamp);
    single!(Levels: Vec<f64>, max = 4, each(range = 0..=1, bits = 4, clamp));
    single!(Corner: mint::Point2<f32>, range = (0..=1, 2..=3), step = 0.5, clamp);
    assert_eq!([120, -40].map(|gold| round_trip(&Gold(gold)).0), [100, 0]);
    assert_eq!(round_trip(&Nibble(Some(16))).0, Some(15));
    assert_eq!(round_trip(&Levels(vec![-1.0, f64::INFINITY])).0, [0.0, 1.0]);
    assert_eq!(round_trip(&Corner([9.0, -9.0].into())).0, [1.0, 2.0].into());
    assert_eq!(Levels(vec![f64::NAN]).snap().unwrap_err().kind(), &ValueErrorKind::NotANumber);
}

#[test]
fn an_angle_wraps_and_a_direction_needs_a_length() {
    single!(Yaw: f32, angle, bits = 2);
    single!(Aim: mint::Vector3<f32>, unit, bits = 8);
    assert_eq!(round_trip(&Yaw(-3.0 * PI)).0, PI);
    assert_eq!(Yaw(f32::INFINITY).snap().unwrap_err().kind(), &ValueErrorKind::Infinite);
    assert_eq!(Aim([0.0; 3].into()).snap().unwrap_err().kind(), &ValueErrorKind::ZeroLength);
}

#[test]
fn a_collection_over_its_max_is_an_error_that_changes_nothing() {
    let mut watched = Watched::<Shapes>::new(everything());
    let loot = Effect::Looting(vec![Slot { item: "a very long name indeed".into(), count: 1 }]);
    let too_long = Everything { flag: false, effects: vec![None, Some(loot)], ..everything() };
    assert_eq!(
        watched.sim.server().set(watched.id, &too_long).unwrap_err().to_string(),
        "`Everything.effects[1].Looting.0[0].item`: its length of 23 is over its `max` of 16",
    );
    assert_eq!(watched.sim.server().get(watched.id), Some(everything()));
    watched.assert_exact(&Everything { flag: false, ..everything() });
}

#[test]
fn keys_that_clamp_to_one_are_an_error() {
    single!(Ranks: HashMap<u8, u8>, max = 4, key(range = 0..=3, clamp));
    assert_eq!(Ranks([(3, 1), (4, 2)].into()).snap().unwrap_err().kind(), &ValueErrorKind::DuplicateKey);
}

#[test]
fn a_snapped_value_is_what_a_client_reads() {
    let mut value = Body { at: [0.3, -4.2, 1.1], lives: 9, turn: [0.1, -0.7, 0.2, 0.69], ..body() };
    let mut watched = Watched::<Faults>::new(value.clone());
    value.snap().unwrap();
    assert_eq!((value.at, value.lives), ([0.5, -4.0, 1.0], 9));
    assert_eq!(watched.seen::<Body>(), value);
    watched.assert_exact(&value);
}
