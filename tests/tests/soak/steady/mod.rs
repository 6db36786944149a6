//! Each kind of work, repeated without chance, so that a leak is traced to the work that causes it.

mod protocol;
mod town;

use std::time::Instant;

use netschema_runtime::interest::{Axes, Bitmasks, Proximity, Region, Rooms, Viewpoint};
use netschema_runtime::mirror::{Address, Edge};
use netschema_runtime::sim::{Direction, Network};
use netschema_runtime::transport::quic::{Identity, QuicClient, QuicServer, Trust};
use netschema_runtime::transport::{PeerId, Transport, TransportEvent, memory};
use netschema_runtime::{Client, ClientConfig, ClientId, Levels, OnLeave, Server};
use protocol::*;
use town::{Counts, Town, config, link};

use crate::heap;

/// The work here repeats itself every 128 ticks, so the heap is always measured at the same point of that cycle.
const WARM_UP_TICKS: u64 = 1152;
const TICKS: u64 = 1280;
const PERIODS: [u64; 4] = [TICKS, 2560, 5120, 10_240];

/// Does `work` in every tick, and returns how much has happened.
#[track_caller]
fn expect_flat(mut town: Town, mut work: impl FnMut(&mut Town, usize)) -> Counts {
    let mut turn = 0;
    let play = |ticks| {
        for _ in 0..ticks {
            work(&mut town, turn);
            town.step();
            turn += 1;
        }
    };
    heap::expect_flat(WARM_UP_TICKS, &PERIODS, play);
    assert!(town.residents.iter().all(|client| !client.has_ended()));
    town.counts
}

/// Ends the oldest object, by turns in either way, and spawns another.
fn replace_oldest(town: &mut Town, turn: usize) {
    let oldest = town.objects.pop_front().unwrap();
    // It may have ended with its parent.
    _ = if turn.is_multiple_of(2) { town.server.despawn(oldest) } else { town.server.tear_off(oldest) };
    town.spawn();
}

fn resident(town: &Town, turn: usize) -> ClientId {
    town.residents[turn % town.residents.len()].id().unwrap()
}

/// Now and then too large for a packet.
fn payload(turn: usize) -> Vec<u8> {
    (0..if turn.is_multiple_of(32) { 1500 } else { 1 }).map(|place| (place * 37) as u8).collect()
}

fn call_from_client(client: &mut Client<Steady>, other: ClientId, turn: usize) {
    let Some(target) = client.objects().nth(turn % 64) else { return };
    _ = Poke(payload(turn)).send(client, target);
    _ = Wave(payload(turn)).send(client, target);
    _ = Taunt(vec![]).send(client);
    _ = Chat(vec![]).send(client);
    _ = Buy(vec![]).send(client);
    _ = Beg(vec![]).send(client);
    _ = Trade(vec![]).send(client, other);
    _ = Nag(vec![]).send(client, other);
}

#[test]
fn despawns_leave_nothing_behind() {
    let counts = expect_flat(Town::new(config()), |town, turn| (0..4).for_each(|n| replace_oldest(town, turn + n)));
    assert!(counts.ends > 12 * TICKS, "{counts:?}");
}

#[test]
fn the_servers_calls_and_requests_leave_nothing_behind() {
    let counts = expect_flat(Town::new(config()), |town, turn| {
        replace_oldest(town, turn);
        let (client, target) = (resident(town, turn), town.objects[turn * 67 % 128]);
        let (hidden, server) = (town.objects[150], &mut town.server);
        server.set_visible(client, hidden, Some(false)).unwrap();
        server.set_owner(target, Some(client)).unwrap();
        server.set_audience(target, "guild", Some(1)).unwrap();
        server.set_client_audience(client, "guild", &[1]).unwrap();
        for target in [target, hidden] {
            Hit(vec![]).send(server, target).unwrap();
            Spark(payload(turn)).send(server, target).unwrap();
            Toll(vec![]).send(server, target).unwrap();
            Unlock(vec![]).send(server, target).unwrap();
        }
        Warn(payload(turn)).send(server, target).unwrap();
        Rally(vec![]).send(server, target).unwrap();
        Chat(vec![]).send(server).unwrap();
        Buy(vec![]).send(server).unwrap();
        Trade(vec![]).send(server, client).unwrap();
        Nag(vec![]).send(server, client).unwrap();
    });
    assert!(counts.calls > 20 * TICKS && counts.answers > 3 * TICKS, "{counts:?}");
}

#[test]
fn clients_calls_and_requests_leave_nothing_behind() {
    let counts = expect_flat(Town::new(config()), |town, turn| {
        replace_oldest(town, turn);
        let other = resident(town, turn + 1);
        call_from_client(&mut town.residents[turn % 3], other, turn);
    });
    assert!(counts.calls > 3 * TICKS && counts.answers > 4 * TICKS, "{counts:?}");
}

#[test]
fn writes_handovers_and_inputs_leave_nothing_behind() {
    let mut writes = 0;
    expect_flat(Town::new(config()), |town, turn| {
        replace_oldest(town, turn);
        let sheet = Sheet { health: (turn % 8) as f32, items: vec![1; turn % 8], title: ["a", "b"][turn % 2].into() };
        let (client, passing) = (resident(town, turn), town.objects[20]);
        let lasting = town.server.owned_by(client).into_iter().find(|id| !town.objects.contains(id)).unwrap();
        town.server.set_owner(passing, Some(client)).unwrap();
        town.server.set(passing, &sheet).unwrap();
        if turn.is_multiple_of(4) {
            town.server.remove::<Sheet>(lasting).unwrap();
            town.server.set(lasting, &Aim(0)).unwrap();
            town.server.teleport(lasting).unwrap();
        } else {
            town.server.set(lasting, &sheet).unwrap();
        }
        for client in &mut town.residents {
            _ = client.input(&Stick(turn as u8));
            let own: Vec<_> = client.objects().filter(|&id| client.can_set::<Aim>(id)).collect();
            own.into_iter().for_each(|id| client.set(id, &Aim(turn as u8)).unwrap());
        }
        writes += town.server.writes().count() as u64;
    });
    assert!(writes > 3 * TICKS, "{writes}");
}

#[test]
fn interest_and_links_leave_nothing_behind() {
    let mut town = Town::new(config().client_cache(16).levels(Levels::new(8, 16)));
    town.server.add_interest(Proximity::new(Axes::Xy, 8.0));
    town.server.add_interest(Rooms::new());
    town.server.add_interest(Bitmasks::new());
    let counts = expect_flat(town, |town, turn| {
        replace_oldest(town, turn);
        let (client, id, before) = (resident(town, turn), town.objects[199], town.objects[198]);
        // Cells, rooms, groups and keys are never used twice.
        let (server, x, number) = (&mut town.server, turn as i16, turn as u32);
        server.set(id, &Place([x, 0])).unwrap();
        server.set_extent(id, Region::sphere(1.0)).unwrap();
        server.set_viewpoints(client, &[Viewpoint::at([x.into(), 0.0, 0.0]).seeing(Region::sphere(40.0))]).unwrap();
        let rooms = server.interest::<Rooms>().unwrap();
        rooms.set_object(id, &[(number / 8).into()]);
        rooms.set_client(client, &[(number.saturating_sub(100) / 8).into()]);
        let masks = server.interest::<Bitmasks>().unwrap();
        masks.set_object(id, Some(1 << (turn % 64)));
        masks.set_client(client, 1 << (turn / 16 % 8));
        server.set_audience(id, "guild", Some(number)).unwrap();
        server.set_client_audience(client, "guild", &[number]).unwrap();
        server.set_priority(id, 2.0).unwrap();
        server.set_rate(id, Some(5.0)).unwrap();
        server.set_on_leave(id, Some(OnLeave::Keep)).unwrap();
        match turn % 8 {
            1 => server.set_parent(id, Some(before)).unwrap(),
            3 => server.set_dependency(id, Some(before)).unwrap(),
            5 => server.set_batch(id, Some(before)).unwrap(),
            _ => {}
        }
        let placed = server.spawn_placed(number.into(), &(Place::default(),)).unwrap();
        server.despawn(placed).unwrap();
    });
    assert!(counts.ends > 3 * TICKS, "{counts:?}");
}

/// Has a visitor `arrive` every few ticks, make calls, and leave by turns in each way.
#[track_caller]
fn expect_flat_with_visitors(mut town: Town, mut arrive: impl FnMut(&mut Town, usize)) {
    const VISIT_TICKS: usize = 16;
    town.server.add_interest(Rooms::new());
    let counts = expect_flat(town, |town, turn| {
        // The residents' records of the last 1,024 packets and calls fill in the warm-up if each tick brings one.
        Chat(vec![]).send(&mut town.server).unwrap();
        replace_oldest(town, turn);
        let (visit, other) = (turn / VISIT_TICKS, resident(town, turn));
        if turn.is_multiple_of(VISIT_TICKS) {
            arrive(town, visit);
            town.visitors.retain(|visitor| !visitor.has_ended());
        }
        let Some(visitor) = town.visitors.iter_mut().find(|visitor| visitor.id().is_some()) else { return };
        let client = visitor.id().unwrap();
        if turn % VISIT_TICKS == 12 {
            call_from_client(visitor, other, 1);
            _ = Nag(vec![]).send(&mut town.server, client);
            town.server.interest::<Rooms>().unwrap().set_client(client, &[visit as u64]);
        } else if turn % VISIT_TICKS == 14 {
            match visit / 2 % 4 {
                0 => visitor.disconnect(),
                1 => town.server.kick(client, "time is up").unwrap(),
                _ => town.visitors.retain(|visitor| visitor.id() != Some(client)),
            }
        }
    });
    let visits = TICKS / VISIT_TICKS as u64;
    assert!(counts.joins > visits && counts.leaves > visits, "{counts:?}");
}

#[test]
fn memory_links_that_have_ended_are_freed() {
    expect_flat_with_visitors(Town::new(config()), |town, visit| {
        let (near, far) = memory::pair();
        match visit % 2 {
            0 => town.server.listen(far).unwrap(),
            _ => town.edge.listen(far),
        }
        town.admit(near);
        // One that never joins.
        town.server.listen(memory::pair().0).unwrap();
    });
}

#[test]
fn simulated_links_that_have_ended_are_freed() {
    expect_flat_with_visitors(Town::new(config()), |town, _| {
        town.admit(town.networks[0].connect(link()).1);
        // One that never joins.
        drop(town.networks[0].connect(link()));
    });
}

#[test]
fn quic_connections_that_have_ended_are_freed() {
    let (identity, mut town) = (Identity::self_signed().unwrap(), Town::new(config()));
    let transport = QuicServer::bind("127.0.0.1:0", &identity).unwrap();
    let address = transport.local_addr();
    town.server.listen(transport).unwrap();
    expect_flat_with_visitors(town, |town, _| {
        town.admit(QuicClient::connect(address, Trust::pinned(identity.hash())).unwrap());
    });
}

#[test]
fn edges_that_have_stopped_leave_nothing_behind() {
    let mut passing = None;
    let counts = expect_flat(Town::new(config()), |town, turn| {
        replace_oldest(town, turn);
        if turn.is_multiple_of(32) {
            if let Some(id) = passing.take().map(|edge: Edge<Steady>| edge.id()) {
                town.broker.wires().mailboxes.remove(&Address::Edge(id));
            }
            town.visitors.clear();
            passing = Some(town.broker.edge());
        }
        let edge = passing.as_mut().unwrap();
        edge.update(town.now);
        if turn % 32 == 16 {
            let (near, far) = memory::pair();
            edge.listen(far);
            town.admit(near);
        }
    });
    assert!(counts.leaves > TICKS / 32, "{counts:?}");
}

#[test]
fn a_link_that_takes_the_place_of_an_ended_one_reaches_only_its_own_client() {
    let (mut server, now) = (Server::<Steady>::new(config()), Instant::now());
    let mut clients: Vec<Client<Steady>> = Vec::new();
    for round in 0..6 {
        let (near, far) = memory::pair();
        server.listen(far).unwrap();
        clients.push(Client::connect(near, ClientConfig::new()));
        if round % 2 == 1 {
            clients.remove(0);
        }
        for _ in 0..10 {
            server.receive(now);
            server.send(now);
            for client in &mut clients {
                client.receive(now);
                client.send(now);
            }
        }
        let mut joined: Vec<_> = server.clients().collect();
        joined.sort();
        assert_eq!(joined, Vec::from_iter(clients.iter().map(|client| client.id().unwrap())));
    }
}

#[test]
fn a_freed_link_keeps_its_traffic_until_many_more_have_ended() {
    let network = Network::new(1, Instant::now());
    let visit = || {
        let (server, (id, mut client)) = (network.server_transport(), network.connect(link()));
        let mut peer = PeerId(0);
        client.receive(Instant::now(), &mut |event| {
            if let TransportEvent::Connected { peer: own, .. } = event {
                peer = own;
            }
        });
        client.send(peer, b"bye");
        drop((server, client));
        id
    };
    let first = visit();
    (1..64).for_each(|_| _ = visit());
    network.set_link(first, link(), link());
    assert_eq!(network.traffic(first, Direction::Up).bytes, 3);
    visit();
    assert!(std::panic::catch_unwind(|| network.traffic(first, Direction::Up)).is_err());
}
