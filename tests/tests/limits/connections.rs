//! Joining, silence, packets and events.

use std::time::{Duration, Instant};

use netschema_runtime::sim::{Direction, Link, SimError};
use netschema_runtime::transport::{Capacity, PeerId, Transport, TransportEvent, memory};
use netschema_runtime::*;

use crate::calls::flood;
use crate::game::*;

const HOUR: Duration = Duration::from_secs(3600);

#[test]
fn the_tick_rate_is_brought_into_range() {
    let rates = [0, 1, 1000, 1001].map(|rate| Server::<Game>::new(ServerConfig::new().tick_rate(rate)).tick_rate());
    assert_eq!(rates, [1, 1, 1000, 1000]);
}

#[test]
fn only_so_many_connections_wait_to_join() {
    let mut sim = Sim::with_server(1, Server::new(ServerConfig::new().max_clients(1).screen_joins(true)));
    let connect = |_| Client::<Game>::connect(sim.transport(Link::new()), ClientConfig::new());
    let mut clients: Vec<_> = (0..1 + 256 + 1).map(connect).collect();
    for _ in 0..5 {
        for client in &mut clients {
            client.receive(sim.now());
            client.send(sim.now());
        }
        sim.step();
    }
    let asked = server_events(&mut sim).into_iter().filter(|event| matches!(event, ServerEvent::JoinRequested { .. }));
    assert_eq!(asked.count(), 1 + 256);
    let told: Vec<_> = clients.iter_mut().filter_map(Client::poll_event).collect();
    assert!(matches!(told[..], [ClientEvent::Disconnected { reason: DisconnectReason::Full, .. }]), "{told:?}");
}

#[test]
fn a_client_with_long_credentials_does_not_dial() {
    let join = |len| Sim::new(1).connect_with(Link::new(), ClientConfig::new().credentials(noise(1, len)), |_| {});
    assert!(join(16 << 10).is_ok());
    assert!(matches!(join((16 << 10) + 1), Err(SimError::NotJoined(DisconnectReason::Refused(_)))));
}

#[test]
fn a_long_reason_is_cut() {
    for len in [250, 251] {
        let (mut sim, client) = usual_pair();
        sim.server().kick(client, "x".repeat(len)).unwrap();
        sim.settle().unwrap();
        assert_eq!(ending(&mut sim, client), Some(DisconnectReason::Kicked("x".repeat(250))));
    }
}

#[test]
fn a_reason_is_repeated_only_so_long() {
    let (mut sim, client) = usual_pair();
    sim.outage(client, HOUR);
    sim.server().kick(client, "bye").unwrap();
    run(&mut sim, 90);
    assert!(!sim.server().is_settled());
    sim.step();
    assert!(sim.server().is_settled());
}

#[test]
fn a_stall_does_not_use_up_the_time_for_which_a_reason_is_repeated() {
    let (mut sim, client) = usual_pair();
    sim.outage(client, HOUR);
    sim.server().kick(client, "bye").unwrap();
    sim.step();
    let later = sim.now() + Duration::from_secs(4);
    sim.server().receive(later);
    sim.server().send(later);
    assert!(!sim.server().is_settled());
}

#[test]
fn neither_end_sends_more_than_its_bandwidth() {
    let (mut sim, client) = usual_pair();
    let hoard = (Hoard::of(4_000_000),);
    (0..2).for_each(|_| _ = sim.server().spawn(&hoard).unwrap());
    flood(|| Upload::of(1 << 16).send(sim.client(client)));
    run(&mut sim, 75);
    let sent = |sim: &mut Sim| [Direction::Down, Direction::Up].map(|way| sim.traffic(client, way).bytes as f64);
    let before = sent(&mut sim);
    run(&mut sim, 30);
    for ((after, before), rate) in sent(&mut sim).into_iter().zip(before).zip([2e6, 5e5]) {
        assert!(((after - before) / rate - 1.0).abs() < 0.01, "{} of {rate}", after - before);
    }
}

#[test]
fn a_large_event_counts_for_several() {
    for (bytes, count) in [(255, 12), (256, 6), (512, 4)] {
        let mut server = Server::<Game>::new(ServerConfig::new().max_events(12));
        assert_eq!(flood(|| Upload::of(bytes).send(&mut server)), count);
    }
}

#[test]
fn a_client_that_polls_nothing_stays_connected_within_its_timeout() {
    let (mut sim, client) = pair(ServerConfig::new(), ClientConfig::new().max_events(3).timeout(Duration::MAX));
    (0..3).for_each(|_| _ = sim.server().spawn(&(Dot::default(),)).unwrap());
    let id = sim.server().spawn(&(Dot::default(),)).unwrap();
    // The packets are too few to use up the window, and too many to leave a pause for a keep-alive.
    sim.server().set_rate(id, Some(7.0)).unwrap();
    for x in 0..=20_000 {
        sim.server().set(id, &Dot { x }).unwrap();
        sim.step();
    }
    assert_eq!(ending(&mut sim, client), None);
    sim.settle().unwrap();
    assert_eq!(sim.client(client).get(id), Some(Dot { x: 20_000 }));
}

#[test]
fn a_long_timeout_does_not_outlast_the_counters() {
    for (ticks, ends) in [(16_000, false), (16_384, true)] {
        let (mut sim, client) = pair(ServerConfig::new().timeout(HOUR), ClientConfig::new().timeout(HOUR));
        mute(&mut sim, client);
        run(&mut sim, ticks);
        sim.set_link(client, Link::new(), Link::new());
        run(&mut sim, 500);
        assert_eq!(ending(&mut sim, client), ends.then_some(DisconnectReason::TimedOut));
    }
}

#[test]
fn a_peer_that_acknowledges_nothing_is_sent_only_pings_after_half_of_that() {
    let (mut sim, client) = pair(unlimited(), ClientConfig::new());
    sim.set_link(client, Link::new().datagram_bytes(256), Link::new().loss(1.0));
    sim.server().spawn(&(Hoard::of(2_000_000),)).unwrap();
    run(&mut sim, 90);
    assert!((8192..8192 + 20).contains(&sim.server().stats(client).unwrap().packets_sent));
}

/// A link whose datagrams are of any size.
struct Narrowed(memory::MemoryTransport, usize);

impl Transport for Narrowed {
    fn receive(&mut self, now: Instant, report: &mut dyn FnMut(TransportEvent<'_>)) {
        self.0.receive(now, report);
    }

    fn capacity(&mut self, peer: PeerId) -> Capacity {
        let mut capacity = self.0.capacity(peer);
        capacity.datagram_bytes = self.1;
        capacity
    }

    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        self.0.send(peer, datagram);
    }

    fn flush(&mut self, _: Instant) {}

    fn close(&mut self, _: PeerId) {}
}

#[test]
fn a_transport_with_tiny_datagrams_is_sent_nothing() {
    for (bytes, is_used) in [(256, true), (255, false)] {
        let ((near, _far), now) = (memory::pair(), Instant::now());
        let mut client = Client::<Game>::connect(Narrowed(near, bytes), ClientConfig::new());
        client.receive(now);
        client.send(now);
        assert_eq!(client.stats().unwrap().packets_sent > 0, is_used);
    }
}

#[test]
fn huge_datagrams_are_not_filled() {
    let (mut sim, client) = pair(unlimited(), ClientConfig::new());
    sim.set_link(client, Link::new().datagram_bytes(65_535), Link::new());
    sim.record(client);
    sim.server().spawn(&(Hoard::of(100_000),)).unwrap();
    sim.settle().unwrap();
    let largest = sim.recorded(client, Direction::Down).iter().map(Vec::len).max().unwrap();
    assert!((16_300..=16_384).contains(&largest), "{largest}");
}

#[test]
fn a_simulation_that_cannot_settle_gives_up() {
    let (mut sim, _) =
        pair(ServerConfig::new().tick_rate(10), ClientConfig::new().max_events(3).timeout(Duration::MAX));
    for _ in 0..4 {
        sim.server().spawn(&(Dot::default(),)).unwrap();
        sim.step();
    }
    let start = sim.elapsed();
    assert_eq!((sim.settle(), sim.elapsed() - start), (Err(SimError::Unsettled), Duration::from_secs(600)));
}
