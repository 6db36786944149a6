//! Calls arrive as messages and events.

use bevy_app::{FixedUpdate, Update};
use bevy_ecs::prelude::*;
use netschema_bevy::{ClientCall, NetWorld, Owner, Replicate, ServerCall};
use netschema_runtime::{Caller, Server, ServerConfig};

use crate::game::*;
use crate::session::{Log, Session, log, lossy};

#[test]
fn a_last_call_finds_its_entity_with_its_last_state() {
    for seed in 0..4 {
        let mut session = Session::new(seed, ServerConfig::new(), World::serve);
        let alice = session.connect(lossy());
        session.server.add_systems(
            FixedUpdate,
            move |mut shots: MessageReader<ServerCall<Fire>>,
                  mut healths: Query<&mut Health>,
                  mut server: NonSendMut<Server<Game>>,
                  mut commands: Commands|
                  -> Result {
                for shot in shots.read() {
                    let entity = shot.entity.ok_or("no target")?;
                    assert_eq!(shot.caller, Caller::Client(alice));
                    healths.get_mut(entity)?.points -= shot.args.power;
                    Hit { damage: shot.args.power }.send(&mut server, shot.target)?;
                    commands.entity(entity).despawn();
                }
                Ok(())
            },
        );
        session.clients[0].init_resource::<Log>().add_systems(
            Update,
            |mut hits: MessageReader<ClientCall<Hit>>, healths: Query<&Health>, mut log: ResMut<Log>| {
                for hit in hits.read() {
                    log.0.push(format!(
                        "{}, {} left",
                        hit.args.damage,
                        healths.get(hit.entity.unwrap()).unwrap().points
                    ));
                }
            },
        );
        let (_, id) = session.spawn((Replicate, health(100), Owner(alice)));
        session.settle();
        Fire { power: 25 }.send(session.client(0), id).unwrap();
        session.settle();
        assert_eq!(log(&session.clients[0]), ["25, 75 left"]);
        assert!(!session.has_replica(id));
    }
}

#[test]
fn observers_keep_the_order_across_rpcs() {
    let mut session = Session::pair(ServerConfig::new());
    session.clients[0]
        .init_resource::<Log>()
        .add_observer(|hit: On<ClientCall<Hit>>, mut log: ResMut<Log>| log.0.push(format!("hit {}", hit.args.damage)))
        .add_observer(|_: On<ClientCall<Heal>>, mut log: ResMut<Log>| log.0.push("heal".into()));
    let (_, id) = session.spawn(Replicate);
    Hit { damage: 1 }.send(session.runtime(), id).unwrap();
    Heal.send(session.runtime(), id).unwrap();
    Hit { damage: 2 }.send(session.runtime(), id).unwrap();
    session.settle();
    assert_eq!(log(&session.clients[0]), ["hit 1", "heal", "hit 2"]);
}

#[test]
fn a_party_hears_what_was_said_in_it_although_systems_handle_the_calls_later() {
    let mut session = Session::new(1, ServerConfig::new(), World::serve);
    let [speaker, listeners @ ..] = [(); 4].map(|()| session.connect(lossy()));
    let (_, hero) = session.spawn((Replicate, Owner(speaker), health(1)));
    session.runtime().set_audience(hero, "party", Some(0)).unwrap();
    for (party, listener) in (0..).zip(listeners) {
        session.runtime().set_client_audience(listener, "party", &[party]).unwrap();
        session.clients[1 + party as usize].init_resource::<Log>().add_systems(
            Update,
            |mut said: MessageReader<ClientCall<Say>>, mut log: ResMut<Log>| {
                log.0.extend(said.read().map(|call| call.args.number.to_string()))
            },
        );
    }
    // A shot stands for a change of party.
    session.server.add_systems(
        FixedUpdate,
        |mut joins: MessageReader<ServerCall<Fire>>, mut server: NonSendMut<Server<Game>>| {
            for join in joins.read() {
                server.set_audience(join.target, "party", Some(join.args.power.into())).unwrap();
            }
        },
    );
    session.settle();
    for number in 0..6 {
        Say { number }.send(session.client(0), hero).unwrap();
        Fire { power: (number + 1) % 3 }.send(session.client(0), hero).unwrap();
    }
    session.settle();
    assert_eq!([1, 2, 3].map(|index| log(&session.clients[index])), [["0", "3"], ["1", "4"], ["2", "5"]]);
}
