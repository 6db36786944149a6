//! No link shows an object that its own rules hide.

use netschema_runtime::interest::{Axes, Bitmasks, Proximity, Region, Rooms, Viewpoint, Visibility};
use netschema_runtime::sim::Link;
use netschema_runtime::{NetId, Relevance, Server};
use netschema_tests::world::seen;

use crate::game::*;

/// Each way of linking a secret object to a public one.
const LINKS: [fn(&mut Server<Game>, NetId, NetId); 4] = [
    |server, public, secret| server.set_parent(secret, Some(public)).unwrap(),
    |server, public, secret| server.set_dependency(public, Some(secret)).unwrap(),
    |server, public, secret| server.set_batch(secret, Some(public)).unwrap(),
    |server, public, secret| {
        server.set_parent(secret, Some(public)).and(server.set_batch(secret, Some(public))).unwrap()
    },
];

#[test]
fn no_link_shows_what_is_hidden_filtered_or_only_for_its_owner() {
    for (link, reason, shows_public) in (0..24).map(|case| (LINKS[case % 4], case / 4 % 3, case >= 12)) {
        let (mut sim, [rival]) = with_clients(1, Link::new());
        sim.server().add_interest_filter(Rooms::new());
        let [public, secret] = [(); 2].map(|()| spawn_at(&mut sim, 0.0));
        let server = sim.server();
        match reason {
            0 => server.set_visible(rival, secret, Some(false)).unwrap(),
            1 => server.set_relevance(secret, Relevance::Owner).unwrap(),
            _ => server.interest::<Rooms>().unwrap().set_object(secret, &[7]),
        }
        link(server, public, secret);
        server.set_visible(rival, public, shows_public.then_some(true)).unwrap();
        sim.settle().unwrap();
        assert_eq!(seen(&mut sim, rival), [public]);
        let why = sim.server().explain(rival, secret).unwrap();
        assert!(matches!(
            (reason, &why),
            (0, Visibility::Hidden) | (1, Visibility::OwnerOnly) | (2, Visibility::FilteredBy(_))
        ));

        sim.server().set_visible(rival, secret, Some(true)).unwrap();
        sim.settle().unwrap();
        assert_eq!(seen(&mut sim, rival), [public, secret]);
    }
}

#[test]
fn an_owner_has_its_whole_batch_from_one_tick_while_a_rival_has_the_public_part() {
    let (mut sim, [me, rival]) = with_clients(3, netschema_tests::world::rough(0.2));
    let (seat, hand) = (spawn_at(&mut sim, 0.0), sim.server().spawn(&Hand::default()).unwrap());
    [seat, hand].into_iter().for_each(|id| sim.server().set_owner(id, Some(me)).unwrap());
    sim.server().set_batch(hand, Some(seat)).unwrap();
    for worth in 0..100 {
        [seat, hand].into_iter().for_each(|id| sim.server().set(id, &Loot { worth, trap: 0 }).unwrap());
        sim.step();
        assert_eq!(sim.client(me).get::<Loot>(seat), sim.client(me).get::<Loot>(hand));
        assert!(!sim.client(rival).contains(hand));
    }
    sim.settle().unwrap();
    assert_eq!([me, rival].map(|client| sim.client(client).get::<Loot>(seat).unwrap().worth), [99, 99]);
}

#[test]
fn a_batch_overrides_distance_and_no_other_handler() {
    let (mut sim, [client]) = with_clients(1, Link::new());
    let [leader, far, in_room] = [0.0, 900.0, 900.0].map(|x| spawn_at(&mut sim, x));
    let server = sim.server();
    server.add_interest(Proximity::new(Axes::Xz, 20.0));
    server.add_interest(Rooms::new());
    server.set_viewpoints(client, &[Viewpoint::at([0.0; 3]).seeing(Region::sphere(60.0))]).unwrap();
    server.interest::<Rooms>().unwrap().set_object(in_room, &[7]);
    [far, in_room].into_iter().for_each(|member| server.set_batch(member, Some(leader)).unwrap());
    sim.settle().unwrap();
    assert_eq!(seen(&mut sim, client), [leader, far]);

    sim.server().interest::<Rooms>().unwrap().set_client(client, &[7]);
    sim.settle().unwrap();
    assert_eq!(seen(&mut sim, client), [leader, far, in_room]);
}

#[test]
fn a_member_of_a_batch_gives_away_neither_its_leader_nor_its_parent() {
    let (mut sim, [client]) = with_clients(1, Link::new());
    let [secret, own, public, child] = [(); 4].map(|()| spawn_at(&mut sim, 0.0));
    let server = sim.server();
    server.add_interest(Rooms::new());
    server.interest::<Rooms>().unwrap().set_object(secret, &[7]);
    server.set_owner(own, Some(client)).unwrap();
    server.set_batch(own, Some(secret)).unwrap();
    server.set_parent(child, Some(secret)).unwrap();
    server.set_batch(child, Some(public)).unwrap();
    sim.settle().unwrap();
    assert_eq!(seen(&mut sim, client), [own, public]);
    assert_eq!(sim.server().explain(client, child), Ok(Visibility::Follows(secret)));
}

#[test]
fn a_batch_stays_as_hidden_when_its_leader_is_destroyed() {
    for reason in 0..5 {
        let (mut sim, [friend, stranger]) = with_clients(1, Link::new());
        let leader =
            if reason == 0 { spawn_at(&mut sim, 900.0) } else { sim.server().spawn_blank(None, None).unwrap() };
        let server = sim.server();
        let member = server.spawn(&(Loot::default(),)).unwrap();
        server.add_interest(Proximity::new(Axes::Xz, 20.0));
        server.add_interest(Rooms::new());
        server.add_interest_filter(Bitmasks::new());
        server.interest::<Rooms>().unwrap().set_client(friend, &[7]);
        server.interest::<Bitmasks>().unwrap().set_client(friend, 1);
        match reason {
            0 => {}
            1 => server.set_relevance(leader, Relevance::Owner).unwrap(),
            2 => server.interest::<Rooms>().unwrap().set_object(leader, &[7]),
            3 => server.interest::<Bitmasks>().unwrap().set_object(leader, Some(1)),
            _ => server.set_visible(stranger, leader, Some(false)).unwrap(),
        }
        server.set_batch(member, Some(leader)).unwrap();
        sim.settle().unwrap();
        sim.server().despawn(leader).unwrap();
        sim.settle().unwrap();
        assert_eq!([friend, stranger].map(|client| sim.client(client).contains(member)), [reason >= 2, false]);
    }
}

#[test]
fn a_dependency_that_joins_a_batch_does_not_bring_the_batch() {
    let (mut sim, [client]) = with_clients(1, Link::new());
    let [rider, vehicle, leader, mate] = [(); 4].map(|()| spawn_at(&mut sim, 0.0));
    let server = sim.server();
    server.add_interest(Rooms::new());
    server.interest::<Rooms>().unwrap().set_object(leader, &[7]);
    server.set_dependency(rider, Some(vehicle)).unwrap();
    [vehicle, mate].into_iter().for_each(|member| server.set_batch(member, Some(leader)).unwrap());
    sim.settle().unwrap();
    assert_eq!(seen(&mut sim, client), [rider, vehicle]);
}
