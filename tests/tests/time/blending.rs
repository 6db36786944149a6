//! What each type is between two values.

use std::collections::BTreeMap;
use std::f32::consts::{FRAC_1_SQRT_2, PI, TAU};

use netschema_runtime::sim::{Frames, Link, Simulation};
use netschema_runtime::{ClientConfig, Replicated};

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
struct Limb {
    #[net(range = 0.0..=10.0, step = 1.0, interpolate)]
    reach: f32,
    #[net(range = 0.0..=10.0, step = 1.0)]
    grip: f32,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
enum Stance {
    #[default]
    Idle,
    Reaching(Limb),
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
struct Pose {
    #[net(step = 0.5, interpolate)]
    position: [f32; 3],
    #[net(angle, bits = 12, interpolate)]
    yaw: f32,
    #[net(quat, bits = 14, interpolate)]
    rotation: [f32; 4],
    #[net(quat, interpolate)]
    exact_rotation: [f32; 4],
    #[net(unit, bits = 14, interpolate)]
    gaze: [f32; 3],
    #[net(interpolate)]
    charge: i64,
    #[net(interpolate)]
    far: f64,
    #[net(interpolate)]
    glow: Option<f32>,
    #[net(interpolate)]
    lamp: Option<f32>,
    #[net(interpolate)]
    whole: Limb,
    #[net(interpolate)]
    wave: [[u8; 20]; 20],
    arm: Limb,
    stance: Stance,
    #[net(max = 4)]
    legs: Vec<Limb>,
    #[net(max = 4)]
    tails: Vec<Limb>,
    #[net(max = 4)]
    props: BTreeMap<u8, Limb>,
    #[net(max = 8)]
    name: String,
    #[net(skip)]
    local: u8,
}

netschema_runtime::protocol! {
    Posing { states: [Pose] }
}

fn about_z(angle: f32) -> [f32; 4] {
    [0.0, 0.0, (angle / 2.0).sin(), (angle / 2.0).cos()]
}

/// The pose at a fraction of the way, where only that is 0 or 1 is ever set.
fn pose(t: f32) -> Pose {
    let (limb, is_end) = (Limb { reach: 2.0 + 4.0 * t, grip: 1.0 + t.floor() }, t == 1.0);
    let fixed = Limb { reach: 2.0 + 4.0 * t.floor(), ..limb };
    Pose {
        position: [t, -8.0 * t, 3.0],
        yaw: (TAU - 0.5 + 1.5 * t) % TAU,
        rotation: about_z(PI * (0.75 + 0.75 * t)),
        exact_rotation: about_z(2.0 * t).map(|part| if is_end { -part } else { part }),
        gaze: [(PI / 2.0 * t).cos() * FRAC_1_SQRT_2, (PI / 2.0 * t).sin(), (PI / 2.0 * t).cos() * FRAC_1_SQRT_2],
        charge: i64::MIN + (100.0 - 100.0 * t).round() as i64,
        far: if is_end { f64::INFINITY } else { 1.0 },
        glow: Some(t),
        lamp: (!is_end).then_some(5.0),
        whole: Limb { grip: 1.0 + t, ..limb },
        wave: [[(200.0 * t).round() as u8; 20]; 20],
        arm: limb.clone(),
        stance: Stance::Reaching(limb.clone()),
        legs: vec![limb.clone(); 2],
        tails: vec![fixed.clone(); 1 + usize::from(is_end)],
        props: [(1, limb), (2 + u8::from(is_end), fixed)].into(),
        name: if is_end { "after" } else { "before" }.into(),
        local: 9,
    }
}

/// Every number in the pose, with each rotation on the side where its last part is positive.
fn numbers(pose: &Pose) -> Vec<f32> {
    let Stance::Reaching(stance) = &pose.stance else { panic!("{pose:?}") };
    let limbs = [&pose.whole, &pose.arm, stance].into_iter().chain(&pose.legs).chain(&pose.tails);
    let limbs = limbs.chain(pose.props.values()).flat_map(|limb| [limb.reach, limb.grip]);
    let rotations = [pose.rotation, pose.exact_rotation].map(|[_, _, z, w]| [z * w, w * w]);
    let wholes = [(pose.charge - i64::MIN) as f32 / 100.0, f32::from(pose.wave[19][19]) / 200.0];
    let others = [pose.yaw.sin(), pose.yaw.cos(), pose.far as f32, pose.glow.unwrap(), pose.lamp.unwrap()];
    [&pose.position[..], &pose.gaze, rotations.as_flattened(), &wholes, &others]
        .concat()
        .into_iter()
        .chain(limbs)
        .collect()
}

#[test]
fn each_field_goes_by_its_type_and_the_rest_wait() {
    let mut sim = Simulation::<Posing>::new(1);
    sim.connect_at(Link::new(), ClientConfig::new(), Frames::per_second(600)).unwrap();
    let id = sim.server().spawn(&(pose(0.0),)).unwrap();
    (0..40).for_each(|_| sim.step_frames(|_, client| _ = client.sample::<Pose>(id)));
    let start = sim.server().tick().0 as f64 - 1.0;
    sim.server().set(id, &(pose(1.0))).unwrap();
    let (mut shown, mut frames) = (Pose { local: 9, ..Pose::default() }, 0);
    for _ in 0..5 {
        sim.step_frames(|_, client| {
            let t = (client.render_time().unwrap().as_ticks() - start) as f32;
            assert!(client.sample_into(id, &mut shown));
            assert_eq!(client.sample(id), Some(Pose { local: 0, ..shown.clone() }));
            if (0.0..0.99).contains(&t) {
                frames += 1;
                assert_eq!((shown.name.as_str(), shown.local, shown.tails.len()), ("before", 9, 1));
                let (got, wanted) = (numbers(&shown), numbers(&pose(t)));
                assert!(got.iter().zip(&wanted).all(|(a, b)| (a - b).abs() < 0.04), "at {t}:\n{got:?}\n{wanted:?}");
            }
        });
    }
    assert!(frames > 15 && shown.name == "after", "{frames}");
}
