//! An owner that writes absurd values, or whose packets are corrupted on purpose.

use std::time::Instant;

use fastrand::Rng;
use netschema_runtime::interest::{Axes, Proximity, Region, Viewpoint};
use netschema_runtime::sim::Link;
use netschema_runtime::transport::{Capacity, PeerId, Transport, TransportEvent};
use netschema_runtime::{Client, ClientConfig, ServerConfig};

use crate::fixture::*;

/// Flips a few bits in each datagram that is long enough to hold writes, past its counters.
struct Mangler<T> {
    inner: T,
    rng: Rng,
}

impl<T: Transport> Transport for Mangler<T> {
    fn receive(&mut self, now: Instant, report: &mut dyn FnMut(TransportEvent<'_>)) {
        self.inner.receive(now, report);
    }

    fn capacity(&mut self, peer: PeerId) -> Capacity {
        self.inner.capacity(peer)
    }

    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        let mut bytes = datagram.to_vec();
        if bytes.len() > 40 {
            (0..self.rng.u8(..3)).for_each(|_| bytes[self.rng.usize(7..datagram.len())] ^= 1 << self.rng.u8(..8));
        }
        self.inner.send(peer, &bytes);
    }

    fn flush(&mut self, now: Instant) {
        self.inner.flush(now);
    }

    fn close(&mut self, peer: PeerId) {
        self.inner.close(peer);
    }
}

#[test]
fn corrupt_writes_touch_only_what_their_sender_may_write() {
    let mut taken = 0;
    for seed in 0..80 {
        let mut game = Game::with(seed, Link::new(), ServerConfig::new());
        let mangler = Mangler { inner: game.sim.transport(Link::new()), rng: Rng::with_seed(seed) };
        let mut mallory = Client::<Race>::connect(mangler, ClientConfig::new());
        let plate = Plate { number: 7, dirt: 0 };
        let own = game.sim.server().spawn(&(at(0), plate, Load::default(), Health::default())).unwrap();
        for tick in 0..30 {
            if let Some(id) = mallory.id().filter(|&id| game.sim.server().clients().any(|joined| joined == id)) {
                game.sim.server().set_owner(own, Some(id)).unwrap();
            }
            if mallory.can_set::<Pose>(own) {
                mallory.set(own, &at(tick * 3_000)).unwrap();
                mallory.set(own, &Plate { dirt: tick as u8, ..plate }).unwrap();
                mallory.set(own, &noise(tick as u64, 30)).unwrap();
            }
            mallory.send(game.sim.now());
            game.sim.step();
            mallory.receive(game.sim.now());
            taken += game.sim.server().writes().count();
        }
        game.steps(2);
        assert_eq!(game.places(), [0; 3]);
        let server = game.sim.server();
        assert_eq!(server.get(own), Some(Health::default()));
        assert_eq!(server.get::<Plate>(own).unwrap().number, 7);
        assert!(server.get::<Pose>(own).unwrap().x.abs() <= 100_000);
        let load = server.get::<Load>(own);
        assert_eq!(game.sim.client(game.bob).get(own), load);
    }
    assert!(taken > 500, "only {taken} writes got through");
}

#[test]
fn an_owner_that_flies_to_infinity_only_leaves_the_others_view() {
    let Game { mut sim, alice, bob, .. } = Game::new();
    let server = sim.server();
    server.add_interest(Proximity::new(Axes::Xyz, 10.0));
    let drone = server.spawn(&(Drone::default(),)).unwrap();
    server.set_owner(drone, Some(alice)).unwrap();
    server.set_viewpoints(alice, &[Viewpoint::following(drone).seeing(Region::sphere(50.0))]).unwrap();
    server.set_viewpoints(bob, &[Viewpoint::at([0.0; 3]).seeing(Region::sphere(50.0))]).unwrap();
    sim.settle().unwrap();
    for far in [f32::MAX, f32::INFINITY, f32::MIN, 3e10, f32::NEG_INFINITY, 1.0] {
        sim.client(alice).set(drone, &Drone { at: [far, -far, far] }).unwrap();
        sim.settle().unwrap();
        assert_eq!(sim.server().get(drone), Some(Drone { at: [far, -far, far] }));
        assert_eq!(sim.client(bob).contains(drone), far == 1.0, "at {far}");
    }
}
