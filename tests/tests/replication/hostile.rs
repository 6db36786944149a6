//! Datagrams that are corrupted, cut short, replayed or invented, on their way to a server or to a client.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use fastrand::Rng;
use netschema_runtime::sim::{Direction, Link, Simulation};
use netschema_runtime::transport::{Capacity, PeerId, Transport, TransportEvent};
use netschema_runtime::{
    Client, ClientConfig, ClientEvent, ClientId, DisconnectReason, NetId, ServerConfig, ServerEvent,
};
use netschema_tests::seeds;
use netschema_tests::world::*;

/// The bytes that hold a packet's number and round.
const COUNTER_BYTES: usize = 4;

const TICKS: u32 = 50;

#[derive(Clone, Copy, Debug)]
enum Harm {
    Corrupt,
    Truncate,
    Replay,
    /// Noise in the place of a datagram, or of all but its counters.
    Invent,
    /// A datagram that no correct peer would send, whatever came before.
    Violate,
}

struct Vandal {
    harm: Harm,
    /// How many datagrams pass unharmed at first.
    grace: usize,
    rng: Rng,
    past: Vec<Vec<u8>>,
    harmed: Arc<AtomicUsize>,
}

impl Vandal {
    fn pass(&mut self, datagram: &[u8], mut deliver: impl FnMut(&[u8])) {
        let (rng, mut bytes) = (&mut self.rng, datagram.to_vec());
        self.past.push(bytes.clone());
        if self.past.len() <= self.grace || rng.bool() {
            return deliver(datagram);
        }
        // Wrong counters mostly get a packet dropped unread, so they are mostly spared.
        let spared = if rng.u8(..8) == 0 { 0 } else { COUNTER_BYTES.min(bytes.len() - 1) };
        match self.harm {
            Harm::Corrupt => {
                (0..rng.u8(1..4)).for_each(|_| bytes[rng.usize(spared..datagram.len())] ^= 1 << rng.u8(..8))
            }
            Harm::Truncate => bytes.truncate(rng.usize(spared..datagram.len())),
            Harm::Replay => (0..3).for_each(|_| deliver(&self.past[rng.usize(..self.past.len())])),
            Harm::Invent => _ = bytes.splice(spared.., noise(rng.u64(..), rng.usize(..300))),
            Harm::Violate => bytes = vec![0xff; 8],
        }
        self.harmed.fetch_add(1, Relaxed);
        deliver(&bytes);
    }
}

/// A client's transport, with a vandal in one direction.
struct Tapped<T> {
    inner: T,
    direction: Direction,
    vandal: Vandal,
}

impl<T: Transport> Transport for Tapped<T> {
    fn receive(&mut self, now: Instant, report: &mut dyn FnMut(TransportEvent<'_>)) {
        self.inner.receive(now, &mut |event| match (event, self.direction) {
            (TransportEvent::Datagram { peer, bytes }, Direction::Down) => {
                self.vandal.pass(bytes, |bytes| report(TransportEvent::Datagram { peer, bytes }));
            }
            (event, _) => report(event),
        });
    }

    fn capacity(&mut self, peer: PeerId) -> Capacity {
        self.inner.capacity(peer)
    }

    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        match self.direction {
            Direction::Up => self.vandal.pass(datagram, |bytes| self.inner.send(peer, bytes)),
            Direction::Down => self.inner.send(peer, datagram),
        }
    }

    fn flush(&mut self, now: Instant) {
        self.inner.flush(now);
    }

    fn close(&mut self, peer: PeerId) {
        self.inner.close(peer);
    }
}

/// A busy world with a bystander, and a victim whose link is tapped.
struct Game {
    sim: Simulation<World>,
    rng: Rng,
    objects: Vec<NetId>,
    bystander: ClientId,
    victim: Client<World>,
    harmed: Arc<AtomicUsize>,
    /// Why the victim's connection ended, as the server and as the victim were told.
    reasons: [Option<DisconnectReason>; 2],
    /// The numbers of the reports that the victim made, and of those that reached the server.
    reports: [Vec<u32>; 2],
}

impl Game {
    fn new(seed: u64, direction: Direction, harm: Harm) -> Self {
        let mut sim = simulation(seed, ServerConfig::new().client_cache(2).timeout(Duration::from_secs(3)));
        let bystander = sim.connect(Link::new()).unwrap();
        let (mut rng, harmed) = (Rng::with_seed(seed), Arc::default());
        let vandal =
            Vandal { harm, grace: rng.usize(..25), rng: rng.fork(), past: Vec::new(), harmed: Arc::clone(&harmed) };
        let tapped = Tapped { inner: sim.transport(Link::new().latency(ms(30))), direction, vandal };
        let victim =
            Client::connect(tapped, ClientConfig::new().credentials(noise(seed, 150)).timeout(Duration::from_secs(3)));
        let objects = (0..6).map(|_| sim.server().spawn(&Unit::default()).unwrap()).collect();
        Self { sim, rng, objects, bystander, victim, harmed, reasons: [None, None], reports: Default::default() }
    }

    /// Plays for a while, and then for as long as either end could take to time out.
    fn play(seed: u64, direction: Direction, harm: Harm) -> Self {
        let mut game = Self::new(seed, direction, harm);
        for tick in 0..TICKS + 200 {
            if tick < TICKS {
                game.act(tick);
            }
            game.step();
            game.check_bystander(seed);
            if tick >= TICKS && game.reasons.iter().all(Option::is_some) {
                break;
            }
        }
        game
    }

    /// Gives both directions frames of every kind to carry.
    fn act(&mut self, tick: u32) {
        let (server, rng) = (self.sim.server(), &mut self.rng);
        for &id in &self.objects {
            server.set(id, &Body { at: [tick as i16 * 3, rng.i16(-9..9)] }).unwrap();
        }
        let place = rng.usize(..self.objects.len());
        let (id, victim) = (self.objects[place], server.clients().find(|&client| client != self.bystander));
        let (text, len) = (format!("rank {}", rng.u8(..5)), rng.usize(..1500));
        match rng.u8(..8) {
            0 => {
                server.set(id, &Stats { title: text.as_str().into(), plan: text, x: tick, ..Stats::default() }).unwrap()
            }
            1 => server.set(id, &Pack { items: (0..len % 20).map(|_| rng.u16(..4)).collect() }).unwrap(),
            2 => server.set(id, &Cargo { bytes: noise(tick.into(), len) }).unwrap(),
            3 => _ = server.remove::<Pack>(id).unwrap(),
            4 => server.set_owner(id, victim.filter(|_| rng.bool())).unwrap(),
            5 => victim.into_iter().for_each(|victim| server.set_visible(victim, id, Some(rng.bool())).unwrap()),
            6 => {
                Shout { number: tick }.send(server, id).unwrap();
                Spark { number: tick }.send(server, id).unwrap();
            }
            _ => {
                server.despawn(id).unwrap();
                self.objects[place] = server.spawn(&Unit::default()).unwrap();
            }
        }
        if (Report { number: tick }).send(&mut self.victim).is_ok() {
            self.reports[0].push(tick);
        }
    }

    fn step(&mut self) {
        self.victim.send(self.sim.now());
        self.sim.step();
        self.victim.receive(self.sim.now());
        // Whatever the victim has come to hold can be read.
        self.victim.iter::<Pack>().for_each(drop);
        self.victim.changed::<Cargo>().for_each(drop);
        self.victim.samples::<Body>().for_each(drop);
        self.victim.changed::<Stats>().for_each(drop);
        while let Some(event) = self.victim.poll_event() {
            if let ClientEvent::Disconnected { reason, .. } = event {
                assert_eq!(self.reasons[1].replace(reason), None);
            }
        }
        for event in server_events(&mut self.sim) {
            match event {
                ServerEvent::Left { reason, .. } | ServerEvent::JoinFailed { reason, .. } => {
                    assert_eq!(self.reasons[0].replace(reason), None);
                }
                ServerEvent::Rpc(WorldServerRpc::Report(call)) => self.reports[1].push(call.args.number),
                _ => {}
            }
        }
    }

    /// On its perfect link, the bystander has each tick's world by the end of that tick.
    fn check_bystander(&mut self, seed: u64) {
        assert!(!self.sim.client(self.bystander).has_ended(), "seed {seed}");
        for &id in &self.objects {
            let body = self.sim.server().get::<Body>(id);
            let copy = self.sim.client(self.bystander).get::<Body>(id);
            // An object that is on its way in pieces takes a round trip.
            assert!(copy == body || self.sim.server().get::<Cargo>(id).is_some(), "seed {seed}: {id}");
        }
    }
}

#[test]
fn bad_bytes_are_harmless() {
    for direction in [Direction::Up, Direction::Down] {
        for harm in [Harm::Corrupt, Harm::Truncate, Harm::Invent] {
            let mut violations = 0;
            for seed in seeds(0..15) {
                let Game { reasons: [server, victim], harmed, .. } = Game::play(seed, direction, harm);
                assert!(harmed.load(Relaxed) > 0);
                assert_eq!(server.is_some(), victim.is_some(), "{direction:?} {harm:?} {seed}: {server:?} {victim:?}");
                violations += usize::from(matches!(server, Some(DisconnectReason::Violation(_))));
            }
            assert!(violations > 0, "{direction:?} {harm:?} was never noticed");
        }
    }
}

#[test]
fn a_violator_is_disconnected_and_both_ends_learn_why() {
    let violation = Some(DisconnectReason::Violation("a datagram that is no packet".into()));
    for direction in [Direction::Up, Direction::Down] {
        for seed in seeds(0..6) {
            let mut game = Game::play(seed, direction, Harm::Violate);
            assert_eq!(game.reasons, [violation.clone(), violation.clone()], "{direction:?} {seed}");
            assert!(game.sim.server().clients().eq([game.bystander]));
        }
    }
}

#[test]
fn replayed_datagrams_change_nothing() {
    for direction in [Direction::Up, Direction::Down] {
        for seed in seeds(0..6) {
            let Game { mut sim, victim, reasons, reports: [made, arrived], .. } =
                Game::play(seed, direction, Harm::Replay);
            assert_eq!(reasons, [None, None], "{direction:?} {seed}");
            assert!(!made.is_empty() && made == arrived, "{direction:?} {seed}");
            for id in victim.objects() {
                assert_eq!(victim.get::<Body>(id), sim.server().get(id));
                assert_eq!(victim.get::<Cargo>(id), sim.server().get(id));
            }
        }
    }
}
