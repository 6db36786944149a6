//! What becomes of a client's entity when its object ends.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use netschema_bevy::{InView, MapKey, NetEntity, Replicate, TornOff};
use netschema_runtime::ServerConfig;

use crate::game::*;
use crate::session::Session;

#[test]
fn a_cached_entity_is_disabled_with_its_local_children_then_reused_or_evicted() {
    let mut session = Session::pair(ServerConfig::new().client_cache(1));
    let (entity, id) = session.spawn((Replicate, health(9), Stunned));
    let (_, other) = session.spawn(Replicate);
    session.settle();
    let replica = session.replica(id).id();
    let mesh = session.remote().spawn(ChildOf(replica)).id();
    let switched_off = session.remote().spawn((ChildOf(replica), Disabled)).id();
    let disabled =
        |world: &mut World| [replica, mesh, switched_off].map(|entity| world.get::<Disabled>(entity).is_some());

    session.show(id, false);
    assert_eq!(disabled(session.remote()), [true; 3]);
    session.world().entity_mut(entity).remove::<Stunned>().insert(health(2));
    session.show(id, true);
    assert_eq!(disabled(session.remote()), [false, false, true]);
    let back = session.replica(id);
    assert_eq!((back.id(), back.get(), back.contains::<Stunned>()), (replica, Some(&health(2)), false));

    session.show(id, false);
    session.show(other, false);
    assert!([replica, mesh].iter().all(|&entity| session.remote().get_entity(entity).is_err()));
}

#[test]
fn a_torn_off_family_stays_with_its_last_state_and_outlives_its_parent() {
    let mut session = Session::pair(ServerConfig::new());
    let (tank, tank_id) = session.spawn(Replicate);
    let (turret, turret_id) = session.spawn((Replicate, ChildOf(tank), health(9)));
    let (barrel, barrel_id) = session.spawn((Replicate, ChildOf(turret)));
    session.settle();
    let replicas = [tank_id, turret_id, barrel_id].map(|id| session.replica(id).id());

    session.world().entity_mut(turret).insert((TornOff, health(0)));
    session.settle();
    assert!(session.world().get::<TornOff>(barrel).is_some() && session.world().get::<NetEntity>(barrel).is_none());
    session.world().despawn(tank);
    session.settle();
    let remote = session.remote();
    assert!(remote.get_entity(replicas[0]).is_err());
    assert_eq!((remote.get(replicas[1]), remote.get(replicas[2])), (Some(&health(0)), Some(&ChildOf(replicas[1]))));
    assert!(remote.get::<TornOff>(replicas[1]).is_some() && remote.get::<NetEntity>(replicas[1]).is_none());
}

#[test]
fn a_child_survives_its_parent_being_unmarked() {
    let mut session = Session::pair(ServerConfig::new());
    let (parent, parent_id) = session.spawn(Replicate);
    let (_, child) = session.spawn((Replicate, ChildOf(parent)));
    session.settle();
    let replica = session.replica(child).id();
    session.world().entity_mut(parent).remove::<Replicate>();
    session.settle();
    assert!(!session.has_replica(parent_id));
    assert_eq!((session.replica(child).id(), session.replica(child).contains::<ChildOf>()), (replica, false));
}

#[test]
fn a_map_entity_is_bound_outlives_the_view_and_dies_with_its_object() {
    let mut session = Session::pair(ServerConfig::new());
    let door = session.remote().spawn((Replicate, MapKey(7), Health { points: 1, flashes: 5 }, Stunned)).id();
    let (entity, id) = session.spawn((Replicate, MapKey(7), health(9)));
    let (_, unknown) = session.spawn((Replicate, MapKey(8)));
    session.settle();
    let bound = session.replica(id);
    assert_eq!(
        (bound.id(), bound.get(), bound.contains::<Stunned>()),
        (door, Some(&Health { points: 9, flashes: 5 }), false)
    );
    assert_eq!(session.replica(unknown).get(), Some(&MapKey(8)));

    session.show(id, false);
    assert!(!session.remote().entity(door).contains::<InView>());
    session.show(id, true);
    assert_eq!(session.replica(id).id(), door);
    session.world().despawn(entity);
    session.settle();
    assert!(session.remote().get_entity(door).is_err());
}

#[test]
fn a_key_passes_to_a_new_entity_within_one_tick() {
    let mut session = Session::pair(ServerConfig::new());
    let (old, _) = session.spawn((Replicate, MapKey(7), health(1)));
    session.settle();
    session.world().despawn(old);
    session.world().spawn((Replicate, MapKey(7), health(2)));
    session.settle();
    let remote = session.remote();
    assert_eq!(remote.query::<(&MapKey, &Health)>().single(remote).unwrap(), (&MapKey(7), &health(2)));
}

#[test]
fn the_game_may_despawn_a_replica_even_as_it_arrives() {
    let mut session = Session::pair(ServerConfig::new());
    session.clients[0]
        .add_observer(|added: On<Add<Health>>, mut commands: Commands| commands.entity(added.entity).despawn());
    let (entity, id) = session.spawn((Replicate, health(9), Stunned));
    session.settle();
    session.world().entity_mut(entity).insert((health(1), Label::default()));
    session.settle();
    assert!(!session.has_replica(id) && session.client(0).contains(id));
}
