//! The predicted step, on a server, a host and remote clients whose frames are uneven.

use std::time::Duration;

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_time::Time;
use netschema_bevy::*;
use netschema_runtime::sim::Link;
use netschema_runtime::{Client, NetId, Server};

use crate::game::{Game, Gold, Pad, Position, health};
use crate::session::{Session, host, rough};

/// A player walks right at this many metres a second, which is not a whole number of its steps in a tick.
const SPEED: f32 = 14.0;

#[derive(Resource, Default)]
struct Player {
    pad: Pad,
    rollbacks: u32,
    steps: Vec<u64>,
}

/// The server does not let anyone fire.
#[derive(Resource)]
struct Ceasefire;

/// A projectile has `Gold`, which is how far it flies in a tick.
fn walk(mut players: Query<(&mut Position, &PlayerInput<Pad>), Without<Gold>>, time: Res<Time>) {
    for (mut position, pad) in &mut players {
        position.x += pad.given_at as f32 * SPEED * time.delta_secs();
    }
}

fn fly(mut shots: Query<(&mut Position, &Gold), With<Predict>>) {
    shots.iter_mut().for_each(|(mut position, speed)| position.x += speed.0 as f32);
}

fn fire(players: Query<(&Position, &PlayerInput<Pad>), Without<Gold>>, mut commands: Commands) {
    for (position, pad) in players.iter().filter(|(_, pad)| pad.fire) {
        commands.spawn((PredictedSpawn(pad.client), position.clone(), Gold(2)));
    }
}

fn count(step: Res<CurrentStep>, mut player: ResMut<Player>) {
    player.steps.extend((!step.is_replay).then_some(step.tick.0));
}

fn play(client: If<NonSendMut<Client<Game>>>, mut player: ResMut<Player>, mut rollbacks: MessageReader<RolledBack>) {
    _ = client.into_inner().input(&player.pad);
    player.pad.fire = false;
    player.rollbacks += rollbacks.read().count() as u32;
}

fn setup(app: &mut App) {
    app.add_plugins(PredictionPlugin::<Game, (Position, Option<Gold>), Pad>::new()).init_resource::<Player>();
    app.add_systems(PredictedStep, (walk, fly, fire.run_if(not(resource_exists::<Ceasefire>)), count).chain());
    app.add_systems(Update, play);
    app.add_observer(|added: On<Add<Mine>>, mut commands: Commands| _ = commands.entity(added.entity).insert(Predict));
}

fn start(seed: u64, link: Link) -> (Session, Entity, NetId) {
    let mut session = Session::timed(seed, World::serve).with(setup);
    let me = session.connect(link);
    let (entity, id) = session.spawn((Replicate, Predict, Owner(me), Position::default(), health(9)));
    session.play(4);
    (session, entity, id)
}

fn slow() -> Link {
    Link::new().latency(Duration::from_millis(75))
}

fn player(session: &mut Session) -> Mut<'_, Player> {
    session.remote().resource_mut()
}

fn drawn(session: &mut Session, id: NetId) -> f32 {
    session.replica(id).get::<Interpolated<Position>>().unwrap().x
}

fn shots(session: &mut Session) -> Vec<(Entity, f32, bool)> {
    let mut shots = session.remote().query_filtered::<(Entity, &Interpolated<Position>, Has<NetEntity>), With<Gold>>();
    shots.iter(session.remote()).map(|(entity, drawn, is_confirmed)| (entity, drawn.x, is_confirmed)).collect()
}

#[test]
fn a_player_moves_at_once_and_is_never_rolled_back() {
    let (mut session, entity, id) = start(1, slow());
    player(&mut session).pad.given_at = 1;
    (0..3).for_each(|_| session.frame_of(Duration::from_millis(30)));
    assert!(drawn(&mut session, id) > 0.0);
    assert_eq!(session.world().get::<Position>(entity).unwrap().x, 0.0);
    let mut last = 0.0;
    for _ in 0..300 {
        session.step();
        let x = drawn(&mut session, id);
        assert!(x >= last && x <= session.replica(id).get::<Position>().unwrap().x, "{x} after {last}");
        last = x;
    }
    player(&mut session).pad.given_at = 0;
    session.play(1);
    let end = session.world().get::<Position>(entity).unwrap().x;
    assert!(end > 50.0 && drawn(&mut session, id) == end, "{end}");
    assert_eq!(player(&mut session).rollbacks, 0);
    assert!(player(&mut session).steps.is_sorted_by(|a, b| a < b), "a tick is new only once");
}

#[test]
fn a_correction_is_replayed_at_once_and_drawn_smoothly() {
    let (mut session, entity, id) = start(2, slow());
    session.world().entity_mut(entity).insert((Position { x: 20.0 }, health(3)));
    let mut path = Vec::new();
    for _ in 0..120 {
        session.frame_of(Duration::from_millis(10));
        path.push((session.replica(id).get::<Position>().unwrap().x, drawn(&mut session, id)));
    }
    assert!(path.iter().all(|(newest, _)| [0.0, 20.0].contains(newest)) && path[119] == (20.0, 20.0), "{path:?}");
    assert!(path.windows(2).all(|pair| (0.0..2.5).contains(&(pair[1].1 - pair[0].1))), "{path:?}");
    assert_eq!(player(&mut session).rollbacks, 1);
    assert_eq!(session.replica(id).get(), Some(&health(3)), "a state that is not predicted is updated as usual");
}

#[test]
fn an_entity_follows_the_server_once_it_is_unowned_or_unmarked() {
    for is_unmarked in [false, true] {
        let (mut session, entity, id) = start(3, rough());
        player(&mut session).pad.given_at = 1;
        session.play(1);
        if is_unmarked {
            session.replica(id).remove::<Predict>();
            session.world().entity_mut(entity).remove::<Predict>();
        } else {
            session.world().entity_mut(entity).remove::<Owner>();
        }
        session.play(2);
        let end = session.world().get::<Position>(entity).unwrap().clone();
        assert_eq!(
            (session.replica(id).get::<Position>().cloned(), drawn(&mut session, id)),
            (Some(end.clone()), end.x)
        );
    }
}

#[test]
fn a_predicted_spawn_becomes_the_servers_object_without_a_jump_or_a_double() {
    for seed in 0..6 {
        let (mut session, entity, _) = start(seed, if seed == 0 { slow() } else { rough() });
        player(&mut session).pad.fire = true;
        let mut path = Vec::new();
        for frame in 0..100 {
            // A rollback replays the tick of the spawn.
            if frame == 0 {
                session.world().get_mut::<Position>(entity).unwrap().x = 0.25;
            }
            session.frame_of(Duration::from_millis(16));
            let now = shots(&mut session);
            assert!(now.len() == 1 || (frame < 3 && now.is_empty()), "seed {seed}, frame {frame}: {now:?}");
            path.extend(now);
        }
        let is_steady =
            |pair: &[(Entity, f32, bool)]| pair[0].0 == pair[1].0 && (0.0..1.5).contains(&(pair[1].1 - pair[0].1));
        assert!(path.windows(2).all(is_steady), "seed {seed}: {path:?}");
        assert!(!path[0].2 && path[path.len() - 1].2, "seed {seed}: it is confirmed in the end");
        let shot = session.remote().entity(path[0].0);
        assert!(shot.contains::<Mine>() && shot.contains::<InView>());
    }
}

#[test]
fn a_refused_spawn_is_despawned_and_so_is_one_that_waits_when_the_game_ends() {
    let (mut session, ..) = start(4, slow());
    session.world().insert_resource(Ceasefire);
    for leaves in [false, true] {
        player(&mut session).pad.fire = true;
        (0..4).for_each(|_| session.frame_of(Duration::from_millis(20)));
        assert_eq!(shots(&mut session).len(), 1);
        if leaves {
            session.remote().go_offline::<Game>()
        } else {
            session.play(2)
        }
        assert_eq!(shots(&mut session), []);
    }
}

#[test]
fn a_spawn_that_a_call_asks_for_is_paired_too() {
    let (mut session, ..) = start(5, slow());
    let shot = (PredictedSpawn(session.client_id(0)), Position::default(), Gold(2));
    let predicted = session.remote().spawn(shot.clone()).id();
    (0..5).for_each(|_| session.frame_of(Duration::from_millis(20)));
    let (_, id) = session.spawn(shot);
    session.play(2);
    assert_eq!((session.replica(id).id(), shots(&mut session).len()), (predicted, 1));
}

#[test]
fn a_host_runs_each_step_once() {
    let mut session = Session::timed(6, host).with(setup);
    session.settle();
    let me = session.host_client().id().unwrap();
    let (entity, _) = session.spawn((Replicate, Predict, Owner(me), Position::default()));
    session.play(1);
    session.world().resource_mut::<Player>().pad = Pad { given_at: 1, fire: true };
    session.play(2);
    assert!(session.world().get::<Interpolated<Position>>(entity).unwrap().x > 20.0);
    assert_eq!(session.world().query::<&Gold>().iter(session.server.world()).count(), 1);
    let tick = session.world().non_send::<Server<Game>>().tick().0;
    let steps = &session.server.world().resource::<Player>().steps;
    assert!(steps.is_sorted_by(|a, b| *a + 1 == *b) && steps.last() == Some(&(tick - 1)), "{steps:?}");
}
