//! Objects that leave a client's view and come back.

use netschema_runtime::sim::{Direction, Link};
use netschema_runtime::{ClientEvent, EndReason, ServerConfig};
use netschema_tests::world::*;

#[test]
fn an_object_returns_as_itself_for_what_has_changed_and_audiences_apply_afresh() {
    let mut sim = simulation(1, ServerConfig::new().client_cache(8));
    let client = sim.connect(Link::new().latency(ms(50))).unwrap();
    let (stats, cargo) = (Stats { plan: "left flank".into(), ..Stats::default() }, Cargo { bytes: noise(1, 20_000) });
    let id = sim.server().spawn(&(stats.clone(), cargo.clone())).unwrap();
    sim.server().set_audience(id, "team", Some(1)).unwrap();
    sim.server().set_client_audience(client, "team", &[1]).unwrap();
    sim.settle().unwrap();
    client_events(&mut sim, client);

    sim.server().set_visible(client, id, Some(false)).unwrap();
    sim.server().set_client_audience(client, "team", &[]).unwrap();
    for x in 0..2000 {
        sim.server().set(id, &Stats { x, ..stats.clone() }).unwrap();
        sim.step();
    }
    assert!(matches!(client_events(&mut sim, client)[..], [ClientEvent::Despawned { reason: EndReason::Cached, .. }]));
    assert!(sim.client(client).get::<Stats>(id).is_none());

    let before = sim.traffic(client, Direction::Down).bytes;
    sim.server().set_visible(client, id, None).unwrap();
    sim.settle().unwrap();
    assert!(sim.traffic(client, Direction::Down).bytes - before < 50);
    assert!(
        matches!(client_events(&mut sim, client)[..], [ClientEvent::Spawned { id: same, returned: true, .. }] if same == id)
    );
    assert_eq!(sim.client(client).get(id), Some(Stats { x: 1999, ..Stats::default() }));
    assert!(sim.client(client).get(id) == Some(cargo));
}

#[test]
fn the_server_evicts_the_oldest_and_the_destroyed() {
    let mut sim = simulation(1, ServerConfig::new().client_cache(2));
    let client = sim.connect(rough(0.2)).unwrap();
    let ids = [(); 3].map(|()| sim.server().spawn(&Unit::default()).unwrap());
    sim.settle().unwrap();
    for id in ids {
        sim.server().set_visible(client, id, Some(false)).unwrap();
        sim.settle().unwrap();
    }
    sim.server().despawn(ids[2]).unwrap();
    sim.settle().unwrap();
    let evicted = |event| if let ClientEvent::Evicted { id, .. } = event { Some(id) } else { None };
    assert_eq!(client_events(&mut sim, client).into_iter().filter_map(evicted).collect::<Vec<_>>(), [ids[0], ids[2]]);

    for (id, expected) in [(ids[0], false), (ids[1], true)] {
        sim.server().set_visible(client, id, None).unwrap();
        sim.settle().unwrap();
        assert!(
            matches!(client_events(&mut sim, client)[..], [ClientEvent::Spawned { returned, .. }] if returned == expected)
        );
    }
}
