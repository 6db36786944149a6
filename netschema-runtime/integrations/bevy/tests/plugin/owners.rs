//! Owners, and the states that they write.

use bevy_ecs::prelude::*;
use netschema_bevy::{Mine, NetWorld, Owner, Replicate, TornOff};
use netschema_runtime::sim::Link;
use netschema_runtime::{OnLeave, ServerConfig};

use crate::game::*;
use crate::session::{Session, lossy};

#[test]
fn an_owners_component_flows_back_and_is_never_fought_over() {
    let mut session = Session::new(3, ServerConfig::new(), World::serve);
    let alice = session.connect(lossy());
    let (entity, id) = session.spawn((Replicate, Owner(alice), Aim::default()));
    session.settle();
    for _ in 0..60 {
        session.replica(id).get_mut::<Aim>().unwrap().degrees += 1;
        session.step();
    }
    session.settle();
    assert_eq!(session.world().get(entity), Some(&Aim { degrees: 60 }));
}

#[test]
fn the_servers_change_between_ticks_overrules_a_write_in_flight() {
    let mut session = Session::pair(ServerConfig::new());
    let alice = session.client_id(0);
    let (entity, id) = session.spawn((Replicate, Owner(alice), Aim::default()));
    session.settle();
    session.replica(id).insert(Aim { degrees: 1 });
    session.frame();
    session.world().entity_mut(entity).insert(Aim { degrees: 180 });
    session.settle();
    assert_eq!(session.world().get(entity), Some(&Aim { degrees: 180 }));
    assert_eq!(session.replica(id).get(), Some(&Aim { degrees: 180 }));
}

#[test]
fn a_change_that_comes_too_late_to_be_written_is_undone() {
    let mut session = Session::pair(ServerConfig::new());
    let alice = session.client_id(0);
    let (entity, id) = session.spawn((Replicate, Owner(alice), Aim::default()));
    session.settle();
    session.world().entity_mut(entity).remove::<Owner>();
    session.replica(id).insert(Aim { degrees: 1 });
    session.settle();
    assert_eq!(session.replica(id).get(), Some(&Aim::default()));
}

#[test]
fn a_child_has_its_parents_owner_on_both_sides() {
    let mut session = Session::pair(ServerConfig::new());
    let alice = session.client_id(0);
    let (parent, _) = session.spawn((Replicate, Owner(alice)));
    let (child, id) = session.spawn((Replicate, ChildOf(parent)));
    session.settle();
    assert!(session.world().get(child) == Some(&Owner(alice)) && session.replica(id).contains::<Mine>());
    session.world().entity_mut(parent).remove::<Owner>();
    session.settle();
    assert!(session.world().get::<Owner>(child).is_none() && !session.replica(id).contains::<Mine>());
}

#[test]
fn entities_go_the_way_of_their_objects_when_the_owner_leaves() {
    let mut session = Session::pair(ServerConfig::new().on_leave(OnLeave::Despawn));
    let bob = session.connect(Link::new());
    let [gone, kept, torn] = [None, Some(OnLeave::Keep), Some(OnLeave::TearOff)].map(|on_leave| {
        let (entity, id) = session.spawn((Replicate, Owner(bob)));
        session.runtime().set_on_leave(id, on_leave).unwrap();
        entity
    });
    session.settle();
    session.client(1).disconnect();
    session.settle();
    let world = session.world();
    assert!(world.get_entity(gone).is_err() && world.entity(torn).contains::<TornOff>());
    assert!(world.entity(kept).contains::<Replicate>() && !world.entity(kept).contains::<Owner>());
    assert_eq!(session.client(0).objects().count(), 1);
}
