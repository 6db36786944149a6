//! Who sees which objects and fields.

use netschema_runtime::interest::{Rooms, Visibility};
use netschema_runtime::sim::{Direction, Link};
use netschema_runtime::{ClientEvent, Error, ServerConfig};
use netschema_tests::world::*;

#[test]
fn an_owner_only_field_follows_the_owner_without_a_write() {
    let mut sim = simulation(1, ServerConfig::new());
    let [old, new] = [(); 2].map(|()| sim.connect(rough(0.3)).unwrap());
    let id = sim.server().spawn(&(Stats { ammo: 30, bluff: 7, ..Stats::default() },)).unwrap();
    for (owner, other) in [(old, new), (new, old)] {
        sim.server().set_owner(id, Some(owner)).unwrap();
        sim.settle().unwrap();
        let mut read = |client| {
            let stats = sim.client(client).get::<Stats>(id).unwrap();
            (stats.ammo, stats.bluff, sim.client(client).sees::<Stats>(id, "ammo"))
        };
        assert_eq!((read(owner), read(other)), ((30, 0, true), (0, 7, false)));
    }
}

#[test]
fn a_state_for_a_team_is_absent_for_others() {
    let mut sim = simulation(1, ServerConfig::new());
    let client = sim.connect(rough(0.2)).unwrap();
    let id = sim.server().spawn(&(Body::default(), Spy)).unwrap();
    sim.server().set_audience(id, "team", Some(3)).unwrap();
    for (teams, knows) in [(&[][..], false), (&[1, 3], true), (&[1], false)] {
        sim.server().set_client_audience(client, "team", teams).unwrap();
        sim.settle().unwrap();
        assert_eq!(sim.client(client).get::<Spy>(id).is_some(), knows);
    }
    assert_eq!(sim.server().set_audience(id, "taem", None), Err(Error::NoSuchAudience("taem".into())));
}

#[test]
fn only_the_outcome_of_a_ticks_changes_is_sent() {
    let mut sim = simulation(1, ServerConfig::new());
    sim.server().add_interest(Rooms::new());
    let client = sim.connect(rough(0.2)).unwrap();
    let [x, y, z, w] = [(); 4].map(|()| sim.server().spawn(&Unit::default()).unwrap());
    let rooms = sim.server().interest::<Rooms>().unwrap();
    rooms.set_client(client, &[1, 2]);
    rooms.set_object(w, &[1]);
    sim.server().set_visible(client, x, Some(false)).unwrap();
    sim.settle().unwrap();
    client_events(&mut sim, client);

    for (id, visible) in [(x, true), (y, false), (z, false), (z, true)] {
        sim.server().set_visible(client, id, Some(visible)).unwrap();
    }
    sim.server().interest::<Rooms>().unwrap().set_object(w, &[2]);
    sim.settle().unwrap();

    assert_eq!(seen(&mut sim, client), [x, z, w]);
    let events = client_events(&mut sim, client);
    let is_expected = |event: &_| {
        matches!(*event, ClientEvent::Spawned { id, .. } if id == x)
            || matches!(*event, ClientEvent::Despawned { id, .. } if id == y)
    };
    assert!(events.len() == 2 && events.iter().all(is_expected), "{events:?}");
}

#[test]
fn an_object_that_lives_and_dies_out_of_view_costs_no_byte() {
    let sent = |with_object: bool| {
        let mut sim = simulation(1, ServerConfig::new());
        let client = sim.connect(Link::new().latency(ms(50))).unwrap();
        sim.record(client);
        let id = with_object.then(|| sim.server().spawn(&Diary::default()).unwrap());
        for x in 0..40 {
            id.into_iter().for_each(|id| sim.server().set(id, &Stats { x, ..Stats::default() }).unwrap());
            sim.step();
        }
        id.into_iter().for_each(|id| sim.server().despawn(id).unwrap());
        run(&mut sim, 40);
        sim.recorded(client, Direction::Down)
    };
    assert_eq!(sent(true), sent(false));
}

#[test]
fn a_held_client_gets_nothing_until_it_is_released() {
    let mut sim = simulation(1, ServerConfig::new());
    let client = sim.connect(rough(0.1)).unwrap();
    sim.server().set_held(client, true).unwrap();
    let [kept, gone] = [(); 2].map(|()| sim.server().spawn(&Unit::default()).unwrap());
    Shout { number: 1 }.send(sim.server(), kept).unwrap();
    run(&mut sim, 600);
    sim.server().despawn(gone).unwrap();
    sim.server().set(kept, &Body { at: [5, 5] }).unwrap();
    sim.settle().unwrap();
    assert!(matches!(client_events(&mut sim, client)[..], [ClientEvent::Connected { .. }, ClientEvent::Held { .. }]));

    sim.server().set_held(client, false).unwrap();
    sim.settle().unwrap();
    assert!(matches!(client_events(&mut sim, client)[..], [ClientEvent::Spawned { .. }, ClientEvent::Synced { .. }]));
    assert_eq!(sim.client(client).iter().collect::<Vec<_>>(), [(kept, Body { at: [5, 5] })]);
}

#[test]
fn the_server_says_why_a_client_sees_an_object_or_not() {
    let mut sim = simulation(1, ServerConfig::new());
    sim.server().add_interest(Rooms::new());
    let client = sim.connect(Link::new()).unwrap();
    let server = sim.server();
    let [free, near, far, hidden, own, child] = [(); 6].map(|()| server.spawn(&Unit::default()).unwrap());
    let (beacon, diary) = (server.spawn(&Beacon::default()).unwrap(), server.spawn(&Diary::default()).unwrap());
    let rooms = server.interest::<Rooms>().unwrap();
    rooms.set_client(client, &[1]);
    [(near, 1), (far, 2), (beacon, 2), (own, 2)].into_iter().for_each(|(id, room)| rooms.set_object(id, &[room]));
    server.set_visible(client, hidden, Some(false)).unwrap();
    server.set_owner(own, Some(client)).unwrap();
    server.set_parent(child, Some(far)).unwrap();
    sim.settle().unwrap();

    let rooms = std::any::type_name::<Rooms>();
    for (id, why) in [
        (free, Visibility::Unclaimed),
        (near, Visibility::MatchedBy(rooms)),
        (far, Visibility::Unmatched(vec![rooms])),
        (hidden, Visibility::Hidden),
        (own, Visibility::Owned),
        (child, Visibility::Follows(far)),
        (beacon, Visibility::Always),
        (diary, Visibility::OwnerOnly),
    ] {
        assert_eq!(sim.client(client).contains(id), why.is_visible());
        assert_eq!(sim.server().explain(client, id), Ok(why));
    }
    assert_eq!(Visibility::Hidden.to_string(), "not seen, because it was hidden by hand");
}
