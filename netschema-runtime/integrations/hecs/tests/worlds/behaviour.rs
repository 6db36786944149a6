//! What comparing settled worlds does not show.

use netschema_hecs::{Cached, MapKey, Owner, Parent, Replicate, TornOff};
use netschema_runtime::sim::Link;
use netschema_runtime::{ClientEvent, Error, NetId, OnLeave, ServerConfig};

use crate::session::*;

fn pair(config: ServerConfig) -> Session {
    Session::new(1, config, &[Link::new()])
}

fn show(session: &mut Session, id: NetId, visible: bool) {
    session.sim.server().set_visible(session.remotes[0].id, id, Some(visible)).unwrap();
    session.settle();
}

#[test]
fn a_cached_entity_is_reused_with_its_skip_fields_until_it_is_evicted() {
    let mut session = pair(ServerConfig::new().client_cache(1));
    let [entity, other] = [1, 2].map(|value| session.world.spawn((score(value), Asleep)));
    let [id, other] = [entity, other].map(|entity| session.id_of(entity));
    session.settle();
    let replica = session.replica(id).unwrap();
    session.remotes[0].world.get::<&mut Score>(replica).unwrap().shown = 7;

    show(&mut session, id, false);
    assert_eq!(session.remote(replica), Some(Cached));
    session.world.exchange_one::<Asleep, _>(entity, score(3)).unwrap();
    show(&mut session, id, true);
    assert_eq!(session.remote(replica), Some(Score { value: 3, shown: 7 }));
    assert_eq!((session.remote::<Cached>(replica), session.remote::<Asleep>(replica)), (None, None));

    show(&mut session, id, false);
    show(&mut session, other, false);
    assert!(!session.remotes[0].world.contains(replica));
}

#[test]
fn a_last_call_finds_its_entity_with_its_last_state() {
    let mut session = pair(ServerConfig::new());
    let entity = session.world.spawn((score(1),));
    let id = session.id_of(entity);
    session.settle();
    session.world.exchange_one::<Replicate, _>(entity, score(2)).unwrap();
    Cheer.send(session.sim.server(), id).unwrap();
    let mut heard = Vec::new();
    for _ in 0..10 {
        session.step();
        let calls = session.remotes[0].events.iter().filter(|event| matches!(event, ClientEvent::Rpc(_)));
        heard.extend(calls.map(|_| session.remote(session.replica(id)?)));
    }
    assert_eq!(heard, [Some(score(2))]);
    assert!(session.remotes[0].world.is_empty());
}

#[test]
fn a_torn_off_family_stays_and_clearing_takes_the_rest() {
    let mut session = pair(ServerConfig::new());
    let parent = session.world.spawn((Replicate,));
    let child = session.world.spawn((Parent(parent), score(1)));
    session.world.spawn((Replicate,));
    let ids = [parent, child].map(|entity| session.id_of(entity));
    session.settle();
    let replicas = ids.map(|id| session.replica(id).unwrap());
    session.world.insert_one(parent, TornOff).unwrap();
    session.world.insert_one(child, score(2)).unwrap();
    session.settle();
    assert_eq!((session.remote(replicas[1]), session.remote(replicas[1])), (Some(score(2)), Some(Parent(replicas[0]))));

    let Remote { importer, world, .. } = &mut session.remotes[0];
    importer.clear(world);
    assert_eq!((world.len(), world.query_mut::<&TornOff>().into_iter().count()), (2, 2));
}

#[test]
fn a_map_entity_is_bound_and_outlives_the_view() {
    let mut session = pair(ServerConfig::new());
    let door = session.remotes[0].world.spawn((MapKey(7), score(0)));
    let entity = session.world.spawn((MapKey(7), score(9)));
    let id = session.id_of(entity);
    for visible in [true, false, true] {
        show(&mut session, id, visible);
        assert_eq!((session.replica(id), session.remote(door)), (visible.then_some(door), Some(score(9))));
    }
    session.world.despawn(entity).unwrap();
    session.world.spawn((Replicate, MapKey(7), score(4)));
    session.settle();
    let scores: Vec<_> = session.remotes[0].world.query_mut::<&Score>().into_iter().cloned().collect();
    assert_eq!(scores, [score(4)]);
}

#[test]
fn an_owners_writes_flow_back_until_it_leaves_with_its_entities() {
    let mut session = pair(ServerConfig::new().on_leave(OnLeave::Despawn));
    let alice = session.remotes[0].id;
    let entity = session.world.spawn((Owner(alice), Cursor(0)));
    session.world.spawn((Replicate, Parent(entity)));
    let id = session.id_of(entity);
    session.settle();
    for _ in 0..20 {
        session.remotes[0].world.get::<&mut Cursor>(session.replica(id).unwrap()).unwrap().0 += 1;
        session.step();
    }
    session.settle();
    assert_eq!(*session.world.get::<&Cursor>(entity).unwrap(), Cursor(20));
    session.sim.client(alice).disconnect();
    session.settle();
    assert!(session.world.is_empty());
}

#[test]
fn a_refusal_names_its_entity_and_holds_up_nothing_else() {
    let mut session = pair(ServerConfig::new());
    let entity = session.world.spawn((Friends(vec![NetId::NONE; 4]), score(5)));
    let id = session.id_of(entity);
    let refusals = session.export().unwrap_err();
    assert!(matches!(&refusals.0[..], [only] if only.entity == entity && matches!(only.error, Error::Value(_))));
    assert_eq!(session.sim.server().get(id), Some(score(5)));
}

#[test]
fn a_number_outside_its_range_is_refused_on_either_side() {
    let mut session = pair(ServerConfig::new());
    let alice = session.remotes[0].id;
    let entity = session.world.spawn((Cursor(1), Owner(alice)));
    let id = session.id_of(entity);
    session.settle();
    let replica = session.replica(id).unwrap();
    session.world.insert_one(entity, Cursor(u16::MAX)).unwrap();
    assert!(session.export().unwrap_err().to_string().contains("`Cursor.0`: 65535 is outside"));

    let Remote { world, importer, .. } = &mut session.remotes[0];
    world.insert_one(replica, Cursor(u16::MAX)).unwrap();
    let refusals = importer.export(world, session.sim.client(alice)).unwrap_err();
    assert!(refusals.to_string().contains("`Cursor.0`: 65535 is outside"));
    session.sim.settle().unwrap();
    assert_eq!(session.sim.server().get(id), Some(Cursor(1)));
}
