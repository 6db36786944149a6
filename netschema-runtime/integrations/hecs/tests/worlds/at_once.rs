//! After `id_of`, a call sees what the game has done to an entity earlier in its tick.

use hecs::{Entity, World};
use netschema_hecs::{MapKey, Owner, Parent, Replicate};
use netschema_runtime::sim::Link;
use netschema_runtime::{ClientEvent, ClientId, ServerConfig};

use crate::session::*;

/// How many calls each client runs in the next seconds.
fn calls_heard(session: &mut Session) -> Vec<usize> {
    let mut heard = vec![0; session.remotes.len()];
    for _ in 0..90 {
        session.step();
        for (heard, remote) in heard.iter_mut().zip(&session.remotes) {
            *heard += remote.events.iter().filter(|event| matches!(event, ClientEvent::Rpc(_))).count();
        }
    }
    heard
}

#[test]
fn a_call_reaches_the_owner_that_its_entity_has_just_been_given() {
    /// Takes each client's hero and a child of the first hero, and returns an entity that it gave to the second client.
    type Change = fn(&mut World, [Entity; 3], ClientId) -> Entity;
    let changes: [Change; 6] = [
        |world, _, second| world.spawn((Owner(second),)),
        |world, _, second| {
            let parent = world.spawn((Replicate, Owner(second)));
            world.spawn((Parent(parent),))
        },
        |world, [hero, ..], second| world.insert_one(hero, Owner(second)).map(|()| hero).unwrap(),
        |world, [hero, _, child], second| world.insert_one(hero, Owner(second)).map(|()| child).unwrap(),
        |world, [_, other, child], _| world.insert_one(child, Parent(other)).map(|()| child).unwrap(),
        |world, [.., child], second| world.exchange_one::<Parent, _>(child, Owner(second)).map(|_| child).unwrap(),
    ];
    for change in changes {
        let mut session = Session::new(1, ServerConfig::new(), &[lossy(); 2]);
        let clients = [0, 1].map(|index| session.remotes[index].id);
        let [hero, other] = clients.map(|client| session.world.spawn((Replicate, Owner(client))));
        let child = session.world.spawn((Replicate, Parent(hero)));
        session.settle();
        let entity = change(&mut session.world, [hero, other, child], clients[1]);
        let id = session.id_of(entity);
        Welcome.send(session.sim.server(), id).unwrap();
        assert_eq!(calls_heard(&mut session), [0, 1]);
    }
}

#[test]
fn a_new_state_takes_calls_and_conditions_before_it_is_sent() {
    let mut session = Session::new(1, ServerConfig::new(), &[lossy()]);
    let old = session.world.spawn((Replicate, MapKey(7)));
    session.settle();
    session.world.despawn(old).unwrap();
    let chest = session.world.spawn((MapKey(7), Chest { secret: 7 }));
    let id = session.id_of(chest);
    session.sim.server().set_condition::<Chest>(id, "secret", false).unwrap();
    Sparkle.send(session.sim.server(), id).unwrap();
    assert_eq!(calls_heard(&mut session), [1]);
    assert_eq!(session.remote(session.replica(id).unwrap()), Some(Chest { secret: 0 }));

    session.world.remove_one::<Chest>(chest).unwrap();
    session.id_of(chest);
    Sparkle.send(session.sim.server(), id).unwrap_err();
}

#[test]
fn asking_for_an_id_before_the_import_keeps_an_owners_write() {
    let mut session = Session::new(1, ServerConfig::new(), &[Link::new()]);
    let entity = session.world.spawn((Owner(session.remotes[0].id), Cursor(0)));
    let id = session.id_of(entity);
    session.settle();
    let replica = session.replica(id).unwrap();
    session.remotes[0].world.insert_one(replica, Cursor(5)).unwrap();
    for _ in 0..5 {
        session.transmit();
        session.id_of(entity);
    }
    assert_eq!(session.sim.server().get(id), Some(Cursor(5)));
}
