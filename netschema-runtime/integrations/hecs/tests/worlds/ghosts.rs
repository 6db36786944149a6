//! However entities are removed or cleared, clients keep exactly those that the server has.

use hecs::{Entity, World};
use netschema_hecs::{MapKey, Replicate, TornOff};
use netschema_runtime::{NetId, ServerConfig};

use crate::session::*;

fn pair() -> Session {
    Session::new(1, ServerConfig::new(), &[lossy()])
}

fn scores(world: &mut World) -> Vec<u8> {
    let mut scores: Vec<_> = world.query_mut::<&Score>().into_iter().map(|score| score.value).collect();
    scores.sort_unstable();
    scores
}

#[test]
fn a_new_level_replaces_the_old_one_although_its_handles_are_the_same() {
    let clearings: [fn(&mut World); 2] = [World::clear, |world| *world = World::new()];
    for (clear, asks_for_ids) in clearings.into_iter().flat_map(|clear| [(clear, false), (clear, true)]) {
        let mut session = pair();
        for level in [[1, 2, 3], [11, 12, 13], [21, 22, 23]] {
            clear(&mut session.world);
            // It has the handle of an old entity, whose object must be destroyed all the same.
            session.world.spawn((TornOff,));
            for (key, value) in (0..).zip(level) {
                let entity = session.world.spawn((Replicate, MapKey(key), score(value)));
                asks_for_ids.then(|| session.id_of(entity));
            }
            let last = session.world.spawn((Replicate,));
            session.settle();
            assert_eq!((scores(&mut session.remotes[0].world), session.remotes[0].world.len()), (level.into(), 4));
            session.world.despawn(last).unwrap();
        }
    }
}

#[test]
fn no_way_of_replacing_or_moving_an_entity_leaves_a_second_object() {
    let changes: [fn(&mut World, Entity); 4] = [
        |world, entity| world.spawn_at(entity, (Replicate, score(1))),
        |world, entity| _ = world.remove_one::<NetId>(entity).unwrap(),
        |world, entity| {
            let mut other = World::new();
            let moved = other.spawn(world.take(entity).unwrap());
            world.spawn(other.take(moved).unwrap());
        },
        |world, entity| {
            let id = *world.get::<&NetId>(entity).unwrap();
            world.spawn((id, Asleep));
        },
    ];
    for change in changes {
        let mut session = pair();
        let entity = session.world.spawn((Replicate, score(1)));
        session.settle();
        change(&mut session.world, entity);
        session.settle();
        session.world.query_mut::<&mut Score>().into_iter().for_each(|score| score.value = 2);
        session.settle();
        let remote = &mut session.remotes[0].world;
        assert_eq!((scores(remote), remote.len(), remote.query_mut::<&Asleep>().into_iter().count()), (vec![2], 1, 0));
    }
}

#[test]
fn an_entity_that_returns_from_another_world_is_replicated_again() {
    let (mut session, mut pool) = (pair(), World::new());
    let entity = session.world.spawn((Replicate, score(1)));
    session.settle();
    let pooled = pool.spawn(session.world.take(entity).unwrap());
    session.settle();
    assert!(session.remotes[0].world.is_empty());
    session.world.spawn(pool.take(pooled).unwrap());
    session.settle();
    assert_eq!(scores(&mut session.remotes[0].world), [1]);
}

#[test]
fn a_client_that_clears_its_world_keeps_its_own_new_entities() {
    let mut session = pair();
    let [changed, destroyed] = [1, 2].map(|value| session.world.spawn((Replicate, score(value))));
    session.settle();
    let remote = &mut session.remotes[0].world;
    remote.clear();
    remote.extend([(score(50),), (score(51),)]);
    session.world.insert_one(changed, score(3)).unwrap();
    session.world.despawn(destroyed).unwrap();
    session.settle();
    assert_eq!(scores(&mut session.remotes[0].world), [50, 51]);
    assert_eq!(session.remotes[0].importer.entities().iter().count(), 0);
}
