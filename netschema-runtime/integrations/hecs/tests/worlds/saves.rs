//! Loading a saved world into entities.

use netschema_hecs::{MapKey, Parent, Replicate};
use netschema_runtime::ServerConfig;

use crate::session::{Friends, Score, Session, lossy, score};

#[test]
fn a_loaded_world_has_its_entities_and_links_and_reaches_the_clients() {
    let (mut first, mut save) = (Session::new(1, ServerConfig::new(), &[]), Vec::new());
    let door = first.world.spawn((Replicate, MapKey(7), score(5)));
    let door_id = first.id_of(door);
    let guard = first.world.spawn((Replicate, Friends(vec![door_id]), Parent(door)));
    let guard_id = first.id_of(guard);
    first.export().unwrap();
    first.sim.server().save(&mut save).unwrap();

    let mut second = Session::new(2, ServerConfig::new(), &[lossy()]);
    let (door, stale) =
        (second.world.spawn((Replicate, MapKey(7), score(1), "mesh")), second.world.spawn((Replicate, score(3))));
    second.settle();
    let loaded = second.exporter.load(&mut second.world, second.sim.server(), &save[..]).unwrap();
    second.settle();

    let [door_id, guard_id] = [door_id, guard_id].map(|id| loaded.id(id).unwrap());
    assert!(!second.world.contains(stale) && second.world.get::<&&str>(door).is_ok() && second.id_of(door) == door_id);
    let [door, guard] = [door_id, guard_id].map(|id| second.replica(id).unwrap());
    assert_eq!((second.remote::<Score>(door), second.remote(guard)), (Some(score(5)), Some(Friends(vec![door_id]))));
    assert_eq!((second.remote(guard), second.remotes[0].importer.entities().iter().count()), (Some(Parent(door)), 2));
}
