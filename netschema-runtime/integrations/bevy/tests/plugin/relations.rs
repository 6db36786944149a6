//! A `ref` field and its relationship.

use netschema_bevy::{NetEntity, Replicate};
use netschema_runtime::ServerConfig;

use crate::game::*;
use crate::session::Session;

#[test]
fn a_relationship_comes_and_goes_with_its_target() {
    let mut session = Session::pair(ServerConfig::new());
    let (target, target_id) = session.spawn(Replicate);
    let (_, id) = session.spawn((Replicate, Turret::default(), AimsAt(target)));
    for visible in [false, true, false, true] {
        session.show(target_id, visible);
        let expected = visible.then(|| AimsAt(session.replica(target_id).id()));
        assert_eq!(session.replica(id).get(), expected.as_ref());
        assert_eq!(session.replica(id).get(), Some(&Turret { target: Some(target_id) }));
    }
}

#[test]
fn on_the_server_either_side_leads() {
    let mut session = Session::pair(ServerConfig::new());
    let (first, first_id) = session.spawn(Replicate);
    let (turret, id) = session.spawn((Replicate, Turret { target: Some(first_id) }));
    session.step();
    assert_eq!(session.world().get(turret), Some(&AimsAt(first)));

    let second = session.world().spawn_empty().id();
    session.world().entity_mut(turret).insert(AimsAt(second));
    session.settle();
    assert_eq!(session.replica(id).get(), Some(&Turret { target: None }));
    session.world().entity_mut(second).insert(Replicate);
    session.settle();
    let second_id = session.world().get::<NetEntity>(second).unwrap().id();
    assert_eq!(session.replica(id).get(), Some(&Turret { target: Some(second_id) }));

    session.world().entity_mut(turret).remove::<AimsAt>();
    session.settle();
    assert!(session.replica(id).get() == Some(&Turret { target: None }) && !session.replica(id).contains::<AimsAt>());

    session.world().entity_mut(turret).insert(AimsAt(first));
    session.settle();
    session.world().entity_mut(turret).remove::<Turret>();
    session.settle();
    assert!(session.world().get::<AimsAt>(turret).is_none() && !session.replica(id).contains::<AimsAt>());
}
