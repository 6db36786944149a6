//! Logins, reconnects, map changes, spectators and shutdowns, with entities.

use std::time::Duration;

use bevy_app::Update;
use bevy_ecs::prelude::*;
use netschema_bevy::{InView, MapKey, Mine, NetServerEvent, NetWorld, Owner, Replicate};
use netschema_runtime::{DisconnectReason, Server, ServerConfig, ServerEvent};

use crate::game::*;
use crate::session::{Log, Session, log, lossy, rough};

#[test]
fn a_system_gives_a_client_its_data_and_its_entity_as_it_accepts_it() {
    fn lobby(
        mut events: MessageReader<NetServerEvent<Game>>,
        mut server: NonSendMut<Server<Game>>,
        mut log: ResMut<Log>,
        mut commands: Commands,
    ) {
        for NetServerEvent(event) in events.read() {
            match *event {
                ServerEvent::JoinRequested { client, .. } => {
                    server.accept(client).unwrap();
                    server.set_client_data(client, "Ada").unwrap();
                    commands.spawn((Replicate, Owner(client), health(3)));
                }
                ServerEvent::Left { client, .. } => {
                    log.0.push(format!("{:?} left", server.client_data::<&str>(client)))
                }
                _ => {}
            }
        }
    }
    let mut session = Session::new(1, ServerConfig::new().screen_joins(true), World::serve);
    session.server.init_resource::<Log>().add_systems(Update, lobby);
    session.connect(lossy());
    assert_eq!(
        session.remote().query_filtered::<&Health, With<Mine>>().single(session.clients[0].world()).unwrap().points,
        3
    );
    session.client(0).disconnect();
    session.settle();
    assert_eq!(log(&session.server), [r#"Some("Ada") left"#]);

    session.start_to_connect(rough());
    while session.world().query::<&Owner>().iter(session.server.world()).count() == 0 {
        session.step();
    }
    session.outage(1, Duration::from_secs(60));
    session.play(12);
    assert_eq!(session.world().query::<&Owner>().iter(session.server.world()).count(), 0);
}

#[test]
fn entities_outlast_a_lost_connection() {
    let mut session = Session::new(2, ServerConfig::new().keep_seats(Duration::from_secs(60)), World::serve);
    let ada = session.connect(rough());
    let (hero, id) = session.spawn((Replicate, Owner(ada), health(1), Aim { degrees: 5 }));
    let (doomed, doomed_id) = session.spawn((Replicate, health(2)));
    session.settle();
    let entity = session.replica(id).id();

    session.outage(0, Duration::from_secs(15));
    session.play(12);
    assert!(session.client(0).is_reconnecting() && session.world().get(hero) == Some(&Owner(ada)));
    session.replica(id).insert(Aim { degrees: 6 });
    session.world().entity_mut(hero).insert((health(7), Stunned));
    session.world().despawn(doomed);
    session.settle();
    let replica = session.replica(id);
    assert_eq!((replica.id(), replica.get(), replica.get()), (entity, Some(&health(7)), Some(&Aim { degrees: 5 })));
    assert!(replica.contains::<Mine>() && replica.contains::<Stunned>() && !session.has_replica(doomed_id));

    session.replica(id).insert(Aim { degrees: 8 });
    session.settle();
    assert_eq!(session.world().get(hero), Some(&Aim { degrees: 8 }));
}

#[test]
fn the_entities_of_the_next_map_are_bound_under_the_same_keys() {
    let mut session = Session::new(3, ServerConfig::new(), World::serve);
    let (ada, mut placed) = (session.connect(lossy()), Vec::new());
    for map in 0..4 {
        session.runtime().set_held(ada, true).unwrap();
        placed.drain(..).for_each(|(entity, _)| _ = session.world().despawn(entity));
        session.play(1);
        placed.extend((0..20).map(|key| session.spawn((Replicate, MapKey(key), health(map)))));
        let loaded = Vec::from_iter((0..20).map(|key| session.remote().spawn((Replicate, MapKey(key))).id()));
        session.runtime().set_held(ada, false).unwrap();
        session.settle();
        assert_eq!(Vec::from_iter(placed.iter().map(|&(_, id)| session.replica(id).id())), loaded);
        assert_eq!(session.remote().query_filtered::<(), With<InView>>().iter(session.clients[0].world()).count(), 20);
    }
}

#[test]
fn a_spectator_has_the_players_secrets_and_none_of_its_entities() {
    let mut session = Session::new(4, ServerConfig::new(), World::serve);
    let (sam, ada) = (session.connect(lossy()), session.connect(lossy()));
    let (_, id) = session.spawn((Replicate, Owner(ada), Track { secret_tick: 2.0, ..Track::default() }));
    for (player, secret) in [(Some(ada), 2.0), (None, 0.0)] {
        session.runtime().set_spectating(sam, player).unwrap();
        session.settle();
        assert!(
            session.replica(id).get::<Track>().unwrap().secret_tick == secret
                && !session.replica(id).contains::<Mine>()
        );
    }
}

#[test]
fn a_shutdown_follows_the_last_call_and_the_state_that_it_needs() {
    let mut session = Session::new(5, ServerConfig::new(), World::serve);
    let ada = session.connect(lossy());
    let (hero, id) = session.spawn((Replicate, Owner(ada), health(1)));
    session.settle();
    session.world().entity_mut(hero).insert(health(9));
    Welcome.send(session.runtime(), id).unwrap();
    session.runtime().shut_down("patch");
    while !session.runtime().has_shut_down() {
        session.step();
    }
    assert_eq!(session.client(0).disconnect_reason(), Some(&DisconnectReason::ShutDown("patch".into())));
    assert_eq!(session.replica(id).get(), Some(&health(9)));
}
