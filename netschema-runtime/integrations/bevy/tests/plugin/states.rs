//! Components follow the server's.

use bevy_app::Update;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use netschema_bevy::{InView, Interpolated, Kind, NetClientEvent, NetWorld, Replicate};
use netschema_runtime::sim::Link;
use netschema_runtime::{Client, ClientEvent, ServerConfig};

use crate::game::*;
use crate::session::{Log, Session, log, lossy};

#[test]
fn only_a_changed_component_is_touched_and_it_keeps_its_skip_fields() {
    let mut session = Session::pair(ServerConfig::new());
    let (entity, id) = session.spawn((Replicate, health(9), Label::default()));
    session.settle();
    session.replica(id).get_mut::<Health>().unwrap().flashes = 3;
    let before = session.replica(id).get_ref::<Label>().unwrap().last_changed();

    session.world().entity_mut(entity).insert((health(8), Label::default()));
    session.settle();
    assert_eq!(session.replica(id).get(), Some(&Health { points: 8, flashes: 3 }));
    assert_eq!(session.replica(id).get_ref::<Label>().unwrap().last_changed(), before);
}

#[test]
fn changes_many_frames_before_a_tick_are_not_missed() {
    let mut session = Session::pair(ServerConfig::new());
    let (entity, id) = session.spawn((Replicate, health(9), Stunned));
    let (other, other_id) = session.spawn(Replicate);
    session.settle();
    session.world().entity_mut(entity).remove::<Stunned>().insert(health(1));
    session.world().despawn(other);
    (0..5).for_each(|_| session.frame());
    session.settle();
    assert!(!session.replica(id).contains::<Stunned>() && !session.has_replica(other_id));
    assert_eq!(session.replica(id).get(), Some(&health(1)));
}

#[test]
fn an_entity_that_the_server_disables_still_replicates() {
    let mut session = Session::pair(ServerConfig::new());
    let (entity, id) = session.spawn((Replicate, Disabled, health(9), Stunned));
    session.settle();
    session.world().entity_mut(entity).remove::<Stunned>().insert(health(1));
    session.settle();
    assert_eq!(
        (session.replica(id).get().cloned(), session.replica(id).contains::<Stunned>()),
        (Some(health(1)), false)
    );
}

#[test]
fn an_observer_of_in_view_sees_the_whole_entity_and_the_client() {
    let mut session = Session::pair(ServerConfig::new());
    session.clients[0].init_resource::<Log>().add_observer(
        |added: On<Add<InView>>,
         players: Query<(&Kind<GameKind>, &Position, &ChildOf)>,
         _: NonSend<Client<Game>>,
         mut log: ResMut<Log>| {
            log.0
                .extend(players.get(added.entity).map(|(kind, position, _)| format!("{:?} at {}", kind.0, position.x)));
        },
    );
    let (parent, _) = session.spawn(Replicate);
    session.spawn((Replicate, Kind(GameKind::Player), Position { x: 2.0 }, ChildOf(parent)));
    session.settle();
    assert_eq!(log(&session.clients[0]), ["Player at 2"]);
}

#[test]
fn a_notify_field_raises_a_message() {
    let mut session = Session::pair(ServerConfig::new());
    session.clients[0].init_resource::<Log>().add_systems(
        Update,
        |mut events: MessageReader<NetClientEvent<Game>>, mut log: ResMut<Log>| {
            for NetClientEvent(event) in events.read() {
                if let ClientEvent::Notify { change: GameNotify::Health(HealthChange::Points { old, new }), .. } = event
                {
                    log.0.push(format!("{old} to {new}"));
                }
            }
        },
    );
    let (entity, _) = session.spawn((Replicate, health(9)));
    session.settle();
    session.world().entity_mut(entity).insert(health(4));
    session.settle();
    assert_eq!(log(&session.clients[0]), ["9 to 4"]);
}

#[test]
fn entities_marked_before_the_server_starts_replicate_and_a_new_client_starts_afresh() {
    let mut session = Session::new(1, ServerConfig::new(), |world, server| {
        world.spawn((Replicate, health(9)));
        world.serve(netschema_runtime::Server::<Game>::new(ServerConfig::new()));
        world.serve(server);
    });
    session.connect(Link::new());
    let client = session.new_client(Link::new());
    session.remote().join(client);
    let healths = |world: &mut World| world.query::<&Health>().iter(world).cloned().collect::<Vec<_>>();
    assert_eq!(healths(session.remote()), []);
    session.settle();
    assert_eq!(healths(session.remote()), [health(9)]);
}

#[test]
fn an_interpolated_entity_moves_steadily_and_plays_to_its_end() {
    let mut session = Session::new(5, ServerConfig::new(), World::serve);
    session.connect(lossy());
    let (entity, id) = session.spawn((Replicate, Position::default(), health(1)));
    session.settle();
    assert!(!session.replica(id).contains::<Interpolated<Health>>());
    let mut drawn = Vec::new();
    for tick in 1..=120 {
        match tick {
            ..=60 => session.world().get_mut::<Position>(entity).unwrap().x += 1.0,
            61 => assert!(session.world().despawn(entity)),
            _ => {}
        }
        session.step();
        let remote = session.remote();
        drawn.extend(remote.query::<&Interpolated<Position>>().iter(remote).map(|position| position.x));
    }
    assert!(drawn.is_sorted() && drawn.iter().any(|x| x.fract() != 0.0), "{drawn:?}");
    assert!(drawn.last() >= Some(&59.0) && !session.has_replica(id), "{drawn:?}");
}
