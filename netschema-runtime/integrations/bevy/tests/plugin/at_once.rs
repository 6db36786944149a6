//! A call sees what the game has done to the world earlier in its tick, and finds its entity wherever it is read.

use bevy_app::{First, FixedUpdate, Last, Update};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleLabel;
use bevy_time::{Fixed, Time};
use netschema_bevy::{ClientCall, MapKey, NetEntity, NetWorld, Owner, Replicate};
use netschema_runtime::{CallErrorKind, ClientId, NetId, Server, ServerConfig};

use crate::game::*;
use crate::session::{Log, Session, log, lossy};

/// Has `change` give an object to the second of two clients, calls the object's owner at once, and checks who hears it.
fn welcomes_the_second(change: fn(&mut Session, [Entity; 2], ClientId) -> NetId) {
    let mut session = Session::new(1, ServerConfig::new(), World::serve);
    let clients = [(); 2].map(|()| session.connect(lossy()));
    let heroes = clients.map(|client| session.spawn((Replicate, Owner(client))).0);
    for app in &mut session.clients {
        app.init_resource::<Log>().add_observer(|call: On<ClientCall<Welcome>>, mut log: ResMut<Log>| {
            log.0.push(call.entity.is_some().to_string());
        });
    }
    session.settle();
    let id = change(&mut session, heroes, clients[1]);
    Welcome.send(session.runtime(), id).unwrap();
    session.settle();
    assert_eq!([0, 1].map(|index| log(&session.clients[index]).join(" ")), ["", "true"]);
}

fn child_of(session: &mut Session, parent: Entity) -> (Entity, NetId) {
    let child = session.spawn((Replicate, ChildOf(parent)));
    session.settle();
    child
}

#[test]
fn a_call_reaches_the_owner_of_a_new_entity() {
    welcomes_the_second(|session, _, second| session.spawn((Replicate, Owner(second))).1);
    welcomes_the_second(|session, heroes, _| session.spawn((Replicate, ChildOf(heroes[1]))).1);
    welcomes_the_second(|session, _, second| {
        let parent = session.world().spawn(Owner(second)).id();
        let (_, id) = session.spawn((Replicate, ChildOf(parent)));
        session.world().entity_mut(parent).insert(Replicate);
        id
    });
}

#[test]
fn a_call_follows_a_change_of_owner_or_parent() {
    welcomes_the_second(|session, heroes, second| {
        session.world().entity_mut(heroes[0]).insert(Owner(second)).get::<NetEntity>().unwrap().id()
    });
    welcomes_the_second(|session, heroes, second| {
        let (_, id) = child_of(session, heroes[0]);
        session.world().entity_mut(heroes[0]).insert(Owner(second));
        id
    });
    welcomes_the_second(|session, heroes, _| {
        let (child, id) = child_of(session, heroes[0]);
        session.world().entity_mut(child).insert(ChildOf(heroes[1]));
        id
    });
    welcomes_the_second(|session, heroes, second| {
        let (child, id) = child_of(session, heroes[0]);
        session.world().entity_mut(child).insert(Owner(second)).remove::<ChildOf>();
        id
    });
}

#[test]
fn a_call_that_follows_a_removal_is_refused() {
    let mut session = Session::pair(ServerConfig::new());
    let alice = session.client_id(0);
    let (entity, id) = session.spawn((Replicate, Owner(alice), Chest::default()));
    session.settle();
    session.world().entity_mut(entity).remove::<(Owner, Chest)>();
    assert!(matches!(Welcome.send(session.runtime(), id).unwrap_err().kind, CallErrorKind::NoRecipient));
    assert!(matches!(Sparkle.send(session.runtime(), id).unwrap_err().kind, CallErrorKind::WrongTarget { .. }));
}

#[test]
fn a_new_state_takes_calls_and_conditions_before_it_is_sent() {
    let mut session = Session::pair(ServerConfig::new());
    session.clients[0].init_resource::<Log>().add_observer(
        |call: On<ClientCall<Sparkle>>, chests: Query<&Chest>, mut log: ResMut<Log>| {
            log.0.push(chests.get(call.entity.unwrap()).unwrap().secret.to_string());
        },
    );
    let announce = |server: &mut Server<Game>, id| {
        server.set_condition::<Chest>(id, "secret", false).unwrap();
        Sparkle.send(server, id).unwrap();
    };
    let (old, old_id) = session.spawn(Replicate);
    session.settle();
    session.world().entity_mut(old).insert(Chest { secret: 7 });
    announce(session.runtime(), old_id);
    session.server.add_observer(
        move |added: On<Add<NetEntity>>, objects: Query<&NetEntity>, mut server: NonSendMut<Server<Game>>| {
            announce(&mut server, objects.get(added.entity).unwrap().id());
        },
    );
    session.spawn((Replicate, Chest { secret: 7 }));
    session.settle();
    assert_eq!(log(&session.clients[0]), ["0", "0"]);
}

#[test]
fn an_entity_that_takes_over_a_key_has_its_id_at_once() {
    let mut session = Session::pair(ServerConfig::new());
    let (old, old_id) = session.spawn((Replicate, MapKey(7)));
    session.settle();
    session.world().despawn(old);
    let (_, id) = session.spawn((Replicate, MapKey(7)));
    session.settle();
    assert!(session.has_replica(id) && !session.has_replica(old_id));
}

#[test]
fn a_last_call_finds_its_entity_in_any_schedule() {
    for schedule in [First.intern(), FixedUpdate.intern(), Update.intern(), Last.intern()] {
        let mut session = Session::timed(2, World::serve);
        session.connect(lossy());
        session.clients[0].insert_resource(Time::<Fixed>::from_hz(5.0)).init_resource::<Log>().add_systems(
            schedule,
            |mut hits: MessageReader<ClientCall<Hit>>, healths: Query<&Health>, mut log: ResMut<Log>| {
                log.0.extend(hits.read().map(|hit| healths.contains(hit.entity.unwrap()).to_string()));
            },
        );
        let victims = [(); 10].map(|()| session.spawn((Replicate, health(1))));
        session.settle();
        for (entity, id) in victims {
            Hit { damage: 1 }.send(session.runtime(), id).unwrap();
            session.world().despawn(entity);
            (0..3).for_each(|_| session.step());
        }
        session.play(3);
        assert_eq!(log(&session.clients[0]), ["true"; 10], "{schedule:?}");
        assert!(victims.iter().all(|&(_, id)| !session.has_replica(id)));
    }
}
