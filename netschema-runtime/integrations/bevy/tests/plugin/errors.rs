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
