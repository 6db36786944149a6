//! However entities are removed or disabled, clients keep exactly those that the server has.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use netschema_bevy::{NetEntities, NetWorld, Owner, Replicate};
use netschema_runtime::ServerConfig;

use crate::game::*;
use crate::session::{Session, host, lossy};

/// A disabling component of the game's own.
#[derive(Component)]
struct Dormant;

fn with_dormant() -> Session {
    let mut session = Session::new(1, ServerConfig::new(), host);
    session.world().register_disabling_component::<Dormant>();
    session.connect(lossy());
    session.remote().register_disabling_component::<Dormant>();
    session
}

fn replicas(session: &mut Session) -> usize {
    session.remote().resource::<NetEntities>().iter().count()
}

#[test]
fn no_way_of_removing_an_entity_leaves_its_object() {
    let removals: [fn(EntityWorldMut); 6] = [
        |entity| entity.despawn(),
        |mut entity| _ = entity.clear(),
        |mut entity| _ = entity.retain::<Health>(),
        |mut entity| _ = entity.take::<Replicate>(),
        |mut entity| _ = entity.remove_with_requires::<(Replicate, Health)>(),
        |mut entity| {
            entity.retain::<(Replicate, Health)>();
            entity.despawn();
        },
    ];
    let disablings: [fn(&mut EntityWorldMut); 3] =
        [|_| {}, |entity| _ = entity.insert(Disabled), |entity| _ = entity.insert(Dormant)];
    let mut session = with_dormant();
    for (remove, disable) in removals.into_iter().flat_map(|remove| disablings.map(|disable| (remove, disable))) {
        let (entity, id) = session.spawn((Replicate, health(9)));
        session.settle();
        let replica = session.replica(id).id();
        disable(&mut session.replica(id));
        disable(&mut session.world().entity_mut(entity));
        remove(session.world().entity_mut(entity));
        session.settle();
        assert_eq!((session.runtime().objects().count(), replicas(&mut session)), (0, 0));
        assert!(session.remote().get_entity(replica).is_err());
    }
}

#[test]
fn an_entity_that_loses_only_its_id_has_one_object() {
    let mut session = Session::pair(ServerConfig::new());
    let (entity, old_id) = session.spawn((Replicate, health(9)));
    session.settle();
    session.world().entity_mut(entity).retain::<(Replicate, Health)>();
    session.settle();
    assert!(replicas(&mut session) == 1 && !session.has_replica(old_id));
}

#[test]
fn entities_that_the_game_disables_in_its_own_way_stay_equal() {
    let mut session = with_dormant();
    let alice = session.client_id(0);
    let (parent, parent_id) = session.spawn((Replicate, Dormant));
    let (entity, id) = session.spawn((Replicate, Dormant, health(9), Aim::default()));
    session.settle();
    session.replica(id).insert(Dormant);
    session.world().entity_mut(parent).insert(Owner(alice));
    session.world().entity_mut(entity).insert((health(1), ChildOf(parent), Turret::default(), AimsAt(parent)));
    session.settle();
    session.replica(id).insert(Aim { degrees: 5 });
    session.settle();
    let parent = session.replica(parent_id).id();
    let replica = session.replica(id);
    assert_eq!(
        (replica.get(), replica.get(), replica.get()),
        (Some(&health(1)), Some(&ChildOf(parent)), Some(&AimsAt(parent)))
    );
    assert_eq!(session.world().get(entity), Some(&Aim { degrees: 5 }));

    session.remote().go_offline::<Game>();
    assert_eq!(replicas(&mut session), 0);
}

#[test]
fn a_replica_on_a_local_bone_outlives_the_bones_replica() {
    for leaves_view in [false, true] {
        let mut session = Session::pair(ServerConfig::new());
        let [(knight, knight_id), (sword, sword_id)] = [1, 2].map(|points| session.spawn((Replicate, health(points))));
        session.settle();
        let knight_replica = session.replica(knight_id).id();
        let arm = session.remote().spawn(ChildOf(knight_replica)).id();
        let hand = session.remote().spawn(ChildOf(arm)).id();
        session.replica(sword_id).insert(ChildOf(hand));
        if leaves_view {
            session.show(knight_id, false);
        } else {
            session.world().despawn(knight);
            session.settle();
        }
        session.world().entity_mut(sword).insert(health(3));
        session.settle();
        assert_eq!(session.replica(sword_id).get(), Some(&health(3)));
        assert!([knight_replica, arm, hand].iter().all(|&entity| session.remote().get_entity(entity).is_err()));
    }
}
