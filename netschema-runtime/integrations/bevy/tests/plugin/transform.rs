//! Bevy's `Transform`, replicated and predicted with no code of the game's.

use std::time::Duration;

use bevy_app::{App, FixedUpdate, Update};
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use glam::{Quat, Vec3};
use netschema_bevy::*;
use netschema_runtime::sim::Link;
use netschema_runtime::{Client, NetId};

use crate::game::{Game, Pad, Stunned};
use crate::session::{Session, rough};

fn replicate(app: &mut App) {
    app.add_plugins(TransformReplicationPlugin::new());
}

fn transform(session: &mut Session, id: NetId) -> Transform {
    *session.replica(id).get().unwrap()
}

#[test]
fn a_transform_arrives_whole_and_moves_in_every_frame() {
    let mut session = Session::timed(1, World::serve).with(replicate);
    session.server.add_systems(FixedUpdate, |mut all: Query<&mut Transform, Without<Stunned>>| {
        all.iter_mut().for_each(|mut transform| transform.translation.x += 1.0);
    });
    session.connect(Link::new().latency(Duration::from_millis(40)));
    let start =
        Transform::from_xyz(1.5, -2.25, 900.0).with_rotation(Quat::from_rotation_y(2.0)).with_scale(Vec3::splat(3.0));
    let (entity, id) = session.spawn((Replicate, start, Stunned));
    session.settle();
    let seen = transform(&mut session, id);
    assert!(seen.translation.abs_diff_eq(start.translation, 1e-3) && seen.scale == start.scale, "{seen:?}");
    assert!(seen.rotation.abs_diff_eq(start.rotation, 3e-4), "{seen:?}");

    session.world().entity_mut(entity).remove::<Stunned>();
    let mut path = Vec::new();
    for _ in 0..400 {
        session.frame_of(Duration::from_millis(8));
        path.push(transform(&mut session, id).translation.x);
    }
    assert!(path[200..].windows(2).all(|pair| (0.15..0.35).contains(&(pair[1] - pair[0]))), "{path:?}");
}

#[test]
fn the_last_transform_arrives_and_either_component_can_lead() {
    let mut session = Session::timed(2, World::serve).with(replicate);
    session.connect(rough());
    let state = NetTransform::from_transform(&Transform::from_xyz(7.0, 0.0, 0.0));
    let (entity, id) = session.spawn((Replicate, state, Transform::IDENTITY));
    session.settle();
    assert_eq!(session.world().get::<Transform>(entity).unwrap().translation.x, 7.0);
    session.world().get_mut::<NetTransform>(entity).unwrap().translation.x = 8.0;
    session.settle();
    assert_eq!(session.world().get::<Transform>(entity).unwrap().translation.x, 8.0);

    let replica = session.replica(id).id();
    session.world().entity_mut(entity).insert((Transform::from_xyz(9.0, 0.0, 0.0), TornOff));
    session.settle();
    assert_eq!(session.remote().get::<Transform>(replica).unwrap().translation.x, 9.0);
}

#[test]
fn a_step_that_moves_the_transform_is_predicted_exactly() {
    #[derive(Resource, Default)]
    struct Rollbacks(usize);

    let mut session = Session::timed(3, World::serve).with(|app| {
        replicate(app);
        app.add_plugins(PredictionPlugin::<Game, NetTransform, Pad>::new()).init_resource::<Rollbacks>();
        app.add_systems(PredictedStep, |mut players: Query<&mut Transform, With<PlayerInput<Pad>>>| {
            for mut transform in &mut players {
                transform.rotate_y(0.01);
                let forward = transform.forward();
                transform.translation += *forward / 3.0;
            }
        });
        app.add_systems(Update, |client: If<NonSendMut<Client<Game>>>| _ = client.into_inner().input(&Pad::default()));
        app.add_systems(Update, |mut new: MessageReader<RolledBack>, mut all: ResMut<Rollbacks>| {
            all.0 += new.read().count()
        });
    });
    let me = session.connect(Link::new().latency(Duration::from_millis(75)));
    let (entity, id) = session.spawn((Replicate, Predict, Owner(me), Transform::from_xyz(0.1234567, 0.0, 0.0)));
    session.play(1);
    session.replica(id).insert(Predict);
    session.play(3);
    let server = *session.world().get::<Transform>(entity).unwrap();
    let lead = (transform(&mut session, id).translation - server.translation).dot(*server.forward());
    assert!((0.5..5.0).contains(&lead), "{lead}");
    assert_eq!(session.remote().resource::<Rollbacks>().0, 0);
}
