//! What cannot be replicated is reported once, and holds up nothing else.

use bevy_ecs::prelude::*;
use netschema_bevy::{Kind, MapKey, NetErrorKind, Owner, Replicate};
use netschema_runtime::{Error, ServerConfig};

use crate::game::*;
use crate::session::Session;

fn only_error(session: &mut Session, entity: Entity) -> NetErrorKind {
    session.settle();
    let mut errors = session.errors();
    assert!(errors.len() == 1 && errors[0].entity == entity, "{errors:?}");
    errors.remove(0).kind
}

#[test]
fn a_value_over_its_max_keeps_the_old_one() {
    let mut session = Session::pair(ServerConfig::new());
    let (entity, id) = session.spawn((Replicate, Label { text: "short".into() }));
    session.settle();
    session.world().entity_mut(entity).insert((Label { text: "far too long".into() }, Stunned));
    assert!(only_error(&mut session, entity).to_string().contains("Label.text"));
    assert!(session.replica(id).get::<Label>().unwrap().text == "short" && session.replica(id).contains::<Stunned>());
}

#[test]
fn a_number_outside_its_range_keeps_the_old_one_until_the_next_that_fits() {
    let mut session = Session::pair(ServerConfig::new());
    let (entity, id) = session.spawn((Replicate, Position { x: 1.0 }));
    session.settle();
    for x in [2000.0, f32::NAN] {
        session.world().entity_mut(entity).insert(Position { x });
        assert!(only_error(&mut session, entity).to_string().contains("Position.x"));
        assert_eq!(session.replica(id).get(), Some(&Position { x: 1.0 }));
    }
    session.world().entity_mut(entity).insert(Position { x: 2.0 });
    session.settle();
    assert_eq!(session.replica(id).get(), Some(&Position { x: 2.0 }));
}

#[test]
fn an_owner_is_told_of_a_number_outside_its_range() {
    let mut session = Session::pair(ServerConfig::new());
    let alice = session.client_id(0);
    let (entity, id) = session.spawn((Replicate, Owner(alice), Aim { degrees: 1 }));
    session.settle();
    let replica = session.replica(id).insert(Aim { degrees: u16::MAX }).id();
    assert!(only_error(&mut session, replica).to_string().contains("Aim.degrees"));
    assert_eq!(session.world().get(entity), Some(&Aim { degrees: 1 }));
}

#[test]
fn an_identity_cannot_be_late_shared_or_undone() {
    let mut session = Session::pair(ServerConfig::new());
    let (first, _) = session.spawn((Replicate, MapKey(7), Kind(GameKind::Player), Position::default()));
    let second = session.world().spawn((Replicate, MapKey(7))).id();
    assert!(matches!(only_error(&mut session, second), NetErrorKind::Refused(Error::KeyInUse { key: 7, .. })));
    session.world().entity_mut(first).insert(MapKey(8));
    assert_eq!(only_error(&mut session, first), NetErrorKind::LateIdentity);
    session.world().entity_mut(first).remove::<Position>();
    assert!(matches!(only_error(&mut session, first), NetErrorKind::Refused(Error::StateOfKind { .. })));
}

#[test]
fn a_child_cannot_have_its_own_owner_nor_be_its_own_ancestor() {
    let mut session = Session::pair(ServerConfig::new());
    let alice = session.client_id(0);
    let (parent, _) = session.spawn(Replicate);
    let (child, _) = session.spawn((Replicate, ChildOf(parent), Owner(alice)));
    assert!(matches!(only_error(&mut session, child), NetErrorKind::Refused(Error::HasParent { .. })));
    assert!(session.world().get::<Owner>(child).is_none());
    session.world().entity_mut(parent).insert(ChildOf(child));
    assert!(matches!(only_error(&mut session, parent), NetErrorKind::Refused(Error::BadLink { .. })));
}
