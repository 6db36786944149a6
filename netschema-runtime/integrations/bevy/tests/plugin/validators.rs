//! A validator sees what the handlers of earlier calls have done, and a host's writes pass it too.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use bevy_app::{App, FixedPreUpdate, FixedUpdate, PostUpdate, PreUpdate, Update};
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemState;
use netschema_bevy::{
    Mine, NetClientEvent, NetEntities, NetEntity, NetPlugin, NetServerEvent, NetSystems, NetWorld, Owner, Replicate,
    ServerCall,
};
use netschema_runtime::sim::Link;
use netschema_runtime::{Call, Client, ClientEvent, NetId, Server, ServerConfig, ServerEvent, WriteVerdict};

use crate::game::*;
use crate::session::{Log, Session, host, log, lossy};

pub(crate) fn can_pay<R>(server: &Server<Game>, call: &Call<R>) -> bool {
    server.get::<Gold>(call.target).is_some_and(|gold| gold.0 > 0)
}

pub(crate) fn read<R: Send + Sync + 'static>(mut calls: MessageReader<ServerCall<R>>, mut purses: Query<&mut Gold>) {
    calls.read().for_each(|call| purses.get_mut(call.entity.unwrap()).unwrap().0 -= 1);
}

fn observe<R: Send + Sync + 'static>(call: On<ServerCall<R>>, mut purses: Query<&mut Gold>) {
    purses.get_mut(call.entity.unwrap()).unwrap().0 -= 1;
}

fn read_exclusively<R: Send + Sync + 'static>(
    world: &mut World,
    calls: &mut SystemState<MessageReader<ServerCall<R>>>,
) {
    let purses: Vec<_> = calls.get_mut(world).unwrap().read().map(|call| call.entity.unwrap()).collect();
    purses.into_iter().for_each(|purse| world.get_mut::<Gold>(purse).unwrap().0 -= 1);
}

/// The ways in which a game takes one gold for each `R`.
fn handlers<R: Send + Sync + 'static>() -> [fn(&mut App) -> &mut App; 7] {
    [
        |app| app.add_observer(observe::<R>),
        |app| app.add_systems(FixedUpdate, read::<R>),
        |app| app.add_systems(Update, read::<R>),
        |app| app.add_systems(PreUpdate, read::<R>),
        |app| app.add_systems(FixedUpdate, read_exclusively::<R>),
        |app| app.add_observer(|_: On<ServerCall<R>>| {}).add_systems(Update, read::<R>),
        |app| {
            let reader = read::<R>.after(NetSystems::ServerReceive);
            app.add_observer(|_: On<ServerCall<R>>| {}).add_systems(FixedPreUpdate, reader)
        },
    ]
}

#[test]
fn gold_is_spent_once_whichever_rpcs_and_handlers_spend_it() {
    for (seed, (buy, cast)) in (0..).zip(handlers::<Buy>().into_iter().zip(handlers::<Cast>().into_iter().rev())) {
        let mut session = Session::timed(seed, host);
        session.runtime().validate_calls::<Buy>(can_pay);
        session.runtime().validate_calls::<Cast>(can_pay);
        cast(buy(&mut session.server));
        session.connect(lossy());
        let [(first, shared), (second, spells)] = [5, 2].map(|gold| session.spawn((Replicate, Gold(gold))));
        session.settle();
        for _ in 0..6 {
            Buy.send(session.client(0), shared).unwrap();
            Cast.send(session.client(0), shared).unwrap();
            Buy.send(session.host_client(), shared).unwrap();
            Cast.send(session.client(0), spells).unwrap();
        }
        session.play(4);
        assert_eq!([first, second].map(|purse| session.world().get::<Gold>(purse).unwrap().0), [0, 0], "{seed}");
        assert_eq!(session.runtime().call_counts().refused, 24 - 7, "{seed}");
    }
}

/// A server whose `players` each have a hero with 100 gold.
fn crowd(players: usize) -> (Session, Vec<NetId>) {
    let mut session = Session::new(1, ServerConfig::new(), World::serve);
    let clients = Vec::from_iter((0..players).map(|_| session.connect(Link::new())));
    let heroes = clients.into_iter().map(|client| session.spawn((Replicate, Owner(client), Gold(100))).1).collect();
    session.settle();
    (session, heroes)
}

fn gold(session: &mut Session) -> i32 {
    let world = session.world();
    world.query::<&Gold>().iter(world).map(|gold| gold.0).sum()
}

#[test]
fn an_item_that_a_handler_despawns_is_grabbed_once() {
    for is_observed in [false, true] {
        let (mut session, heroes) = crowd(6);
        let (_, item) = session.spawn(Replicate);
        session.runtime().validate_calls::<Grab>(|server, call| server.contains(call.args.item.unwrap()));
        let grab = |call: &ServerCall<Grab>, entities: &NetEntities, commands: &mut Commands| {
            commands.entity(entities.entity(call.args.item.unwrap()).unwrap()).despawn();
            commands.entity(call.entity.unwrap()).insert(Gold(101));
        };
        if is_observed {
            session.server.add_observer(
                move |call: On<ServerCall<Grab>>, entities: Res<NetEntities>, mut commands: Commands| {
                    grab(&call, &entities, &mut commands);
                },
            );
        } else {
            session.server.add_systems(
                FixedUpdate,
                move |mut calls: MessageReader<ServerCall<Grab>>,
                      entities: Res<NetEntities>,
                      mut commands: Commands| {
                    calls.read().for_each(|call| grab(call, &entities, &mut commands));
                },
            );
        }
        for (index, &hero) in heroes.iter().enumerate() {
            Grab { item: Some(item) }.send(session.client(index), hero).unwrap();
        }
        session.settle();
        assert_eq!(gold(&mut session), 601);
    }
}

#[test]
fn a_call_on_an_entity_that_an_observer_has_despawned_is_refused() {
    let (mut session, heroes) = crowd(1);
    session.server.add_observer(|call: On<ServerCall<Buy>>, mut commands: Commands| {
        commands.entity(call.entity.unwrap()).despawn();
    });
    (0..3).for_each(|_| _ = Buy.send(session.client(0), heroes[0]).unwrap());
    session.settle();
    assert_eq!(session.runtime().call_counts().refused, 2);
}

/// How many of the calls that each of `players` makes at once are handled in the tick of their arrival.
fn handled_at_once(players: usize, calls: usize, add_handler: fn(&mut App) -> &mut App) -> i32 {
    let (mut session, heroes) = crowd(players);
    session.runtime().validate_calls::<Buy>(can_pay);
    add_handler(&mut session.server);
    let before = gold(&mut session);
    for (index, &hero) in heroes.iter().enumerate() {
        (0..calls).for_each(|_| _ = Buy.send(session.client(index), hero).unwrap());
    }
    while gold(&mut session) == before {
        session.step();
    }
    before - gold(&mut session)
}

#[test]
fn observed_calls_wait_for_nothing() {
    assert_eq!(handled_at_once(2, 50, handlers::<Buy>()[0]), 100);
}

#[test]
fn unrelated_calls_wait_for_each_other_only_while_they_are_few() {
    assert_eq!([4, 5].map(|players| handled_at_once(players, 1, handlers::<Buy>()[1])), [1, 5]);
}

#[test]
fn unreliable_calls_that_outrun_their_reader_stay_fresh() {
    let (mut session, heroes) = crowd(1);
    let newest = Arc::new(AtomicU32::new(0));
    let seen = Arc::clone(&newest);
    session.runtime().validate_calls::<Nudge>(move |_, call| {
        seen.store(call.args.number, Ordering::Relaxed);
        true
    });
    session.server.add_systems(FixedUpdate, read::<Nudge>);
    for number in 0..150 {
        Nudge { number }.send(session.client(0), heroes[0]).unwrap();
        if number % 3 == 2 {
            session.step();
        }
    }
    // The last three calls are on their way. The call that ran was the oldest of three new calls and eight that waited.
    assert_eq!((newest.load(Ordering::Relaxed), gold(&mut session)), (150 - 3 - (3 + 8), 100 - 49));
}

#[test]
fn a_write_is_validated_against_changes_between_ticks() {
    let (mut session, heroes) = crowd(1);
    let entity = session.world().resource::<NetEntities>().entity(heroes[0]).unwrap();
    session.world().entity_mut(entity).insert(Aim::default());
    let may_aim = |gold: Option<Gold>| if gold == Some(Gold(0)) { WriteVerdict::Refuse } else { WriteVerdict::Accept };
    session.runtime().validate_writes::<Aim>(move |write| may_aim(write.get(write.id))).unwrap();
    session.settle();
    session.replica(heroes[0]).insert(Aim { degrees: 1 });
    session.frame();
    session.world().get_mut::<Gold>(entity).unwrap().0 = 0;
    session.settle();
    assert_eq!(session.world().get(entity), Some(&Aim::default()));
}

fn limit_aim(server: &mut Server<Game>) {
    let validated = server.validate_writes::<Aim>(|write| match write.new.degrees {
        ..=90 => WriteVerdict::Accept,
        91..=180 => WriteVerdict::Amend(Aim { degrees: 90 }),
        _ => WriteVerdict::Refuse,
    });
    validated.unwrap();
}

#[test]
fn a_hosts_writes_pass_the_validator_and_the_servers_do_not() {
    let mut session = Session::timed(1, host);
    limit_aim(session.runtime());
    session.connect(lossy());
    session.server.init_resource::<Log>().add_systems(
        Update,
        |mut server: MessageReader<NetServerEvent<Game>>,
         mut client: MessageReader<NetClientEvent<Game>>,
         mut log: ResMut<Log>| {
            let refusals = server.read().filter(|event| matches!(event.0, ServerEvent::WriteRefused { .. }));
            log.0.extend(refusals.map(|_| "WriteRefused".into()));
            for event in client.read() {
                if let ClientEvent::Corrected { cause, .. } = event.0 {
                    log.0.push(format!("{cause:?}"));
                }
            }
        },
    );
    let me = session.host_client().id().unwrap();
    let (entity, id) = session.spawn((Replicate, Owner(me), Aim::default()));
    session.settle();
    let assert_everywhere = |session: &mut Session, degrees| {
        session.settle();
        let copies = [session.world().get(entity).cloned(), session.host_client().get(id), session.client(0).get(id)];
        assert_eq!(copies, [(); 3].map(|()| Some(Aim { degrees })));
    };
    for (written, kept) in [(10, 10), (500, 10), (100, 90)] {
        session.world().entity_mut(entity).insert(Aim { degrees: written });
        assert_everywhere(&mut session, kept);
    }
    assert_eq!(log(&session.server), ["WriteRefused", "Refused", "Amended"]);

    session.server.add_systems(FixedUpdate, (|mut aim: Single<&mut Aim>| aim.degrees = 500).run_if(run_once));
    assert_everywhere(&mut session, 500);
}

#[test]
fn a_hosts_writes_are_not_rounded() {
    let mut session = Session::new(1, ServerConfig::new(), host);
    session.settle();
    let me = session.host_client().id().unwrap();
    let (entity, id) = session.spawn((Replicate, Owner(me), Lean(0.0)));
    session.settle();
    for _ in 0..40 {
        session.world().get_mut::<Lean>(entity).unwrap().0 += 0.25;
        session.step();
    }
    assert_eq!(session.runtime().get(id), Some(Lean(10.0)));
}

#[test]
fn a_hosts_writes_pass_the_validator_when_frames_are_ticks() {
    let (mut app, mut server) = (App::new(), Server::new(ServerConfig::new()));
    limit_aim(&mut server);
    host(app.add_plugins(NetPlugin::<Game>::new().tick_in(PreUpdate, PostUpdate)).world_mut(), server);
    (0..10).for_each(|_| app.update());
    let me = app.world().non_send::<Client<Game>>().id().unwrap();
    let id = app.world_mut().spawn((Replicate, Owner(me), Aim::default())).get::<NetEntity>().unwrap().id();
    app.add_systems(Update, |mut aim: Single<&mut Aim, With<Mine>>| aim.degrees = 100);
    (0..10).for_each(|_| app.update());
    assert_eq!(app.world().non_send::<Server<Game>>().get(id), Some(Aim { degrees: 90 }));
}
