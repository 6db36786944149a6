//! Seeded games of writes, corrections and changes of owner, under every fault.

use std::collections::BTreeMap;

use fastrand::Rng;
use netschema_runtime::sim::Direction;
use netschema_runtime::{ClientEvent, ClientId, NetId, ServerConfig, ServerEvent, State, WriteVerdict};

use crate::fixture::*;

const POSE: netschema_runtime::StateId = <Pose as State<Race>>::ID;

/// A cart's place is an era, which only the server advances, and a step within it, which only the owner does.
const ERA: i32 = 500;

struct Play {
    game: Game,
    rng: Rng,
    carts: Vec<NetId>,
    /// What each client must read of a cart, having written it and not been told otherwise.
    expected: BTreeMap<(ClientId, NetId), Pose>,
    /// The gear of each cart that each client has followed through its events alone.
    gears: BTreeMap<(ClientId, NetId), u8>,
    /// The last place of each cart on the server.
    places: BTreeMap<NetId, i32>,
    honks: [usize; 2],
}

impl Play {
    fn clients(&self) -> [ClientId; 2] {
        [self.game.alice, self.game.bob]
    }

    fn server_acts(&mut self, index: usize) {
        let (cart, clients) = (self.carts[index], self.clients());
        let server = self.game.sim.server();
        match self.rng.u32(..400) {
            0..8 => {
                let x = (server.get::<Pose>(cart).unwrap().x / ERA + 1) * ERA;
                server.set(cart, &Pose { x, gear: self.rng.u8(..4) }).unwrap();
                self.places.insert(cart, x);
            }
            8..20 => server.set_owner(cart, clients.get(self.rng.usize(..3)).copied()).unwrap(),
            20..24 => _ = server.remove::<Load>(cart).unwrap(),
            24..40 => server.set(cart, &noise(self.rng.u64(..), 20)).unwrap(),
            40..46 => server.set_visible(clients[self.rng.usize(..2)], cart, Some(self.rng.bool())).unwrap(),
            46 => {
                server.despawn(cart).unwrap();
                self.carts[index] = server.spawn(&Cart::default()).unwrap();
            }
            _ => {}
        }
    }

    fn client_acts(&mut self, id: ClientId) {
        let (client, rng) = (self.game.sim.client(id), &mut self.rng);
        for cart in client.objects().collect::<Vec<_>>() {
            if client.can_set::<Pose>(cart) && rng.u8(..4) > 0 {
                let old: Pose = client.get(cart).unwrap();
                let pose = Pose { x: old.x + 1, gear: if rng.u8(..8) == 0 { rng.u8(..6) } else { old.gear } };
                client.set(cart, &pose).unwrap();
                self.expected.insert((id, cart), pose);
                self.gears.insert((id, cart), pose.gear);
            }
            if client.can_set::<Load>(cart) && rng.u8(..4) == 0 {
                let mut load: Load = client.get(cart).unwrap();
                match rng.u8(..20) {
                    0 => load = noise(rng.u64(..), rng.usize(..1_600)),
                    1 => load.label = format!("load {}", rng.u8(..4)).as_str().into(),
                    _ => load.bytes.insert(rng.usize(..=load.bytes.len()), rng.u8(..)),
                }
                client.set(cart, &load).unwrap();
            }
        }
        if client.contains(self.carts[0]) && rng.u8(..8) == 0 {
            Honk { x: 0 }.send(client, self.carts[0]).unwrap();
            self.honks[0] += 1;
        }
    }

    fn check_client(&mut self, client: ClientId) {
        for event in self.game.events(client) {
            match event {
                ClientEvent::Corrected { id, state: POSE, .. } | ClientEvent::OwnerChanged { id, .. } => {
                    self.expected.remove(&(client, id));
                }
                ClientEvent::Despawned { id, .. } => {
                    self.expected.remove(&(client, id));
                    self.gears.remove(&(client, id));
                }
                ClientEvent::Notify { id, change: RaceNotify::Pose(PoseChange::Gear { old, new }), .. } => {
                    let Some(gear) = self.gears.get_mut(&(client, id)) else { continue };
                    assert_eq!(std::mem::replace(gear, new), old);
                }
                ClientEvent::Disconnected { reason, .. } => panic!("{reason}"),
                _ => {}
            }
        }
        for (cart, pose) in self.game.sim.client(client).iter::<Pose>() {
            assert_eq!(self.expected.get(&(client, cart)).unwrap_or(&pose), &pose);
            assert_eq!(*self.gears.entry((client, cart)).or_insert(pose.gear), pose.gear);
        }
    }

    fn check(&mut self) {
        self.clients().into_iter().for_each(|client| self.check_client(client));
        let events = self.game.server_events();
        self.honks[1] += events.iter().filter(|event| matches!(event, ServerEvent::Rpc(_))).count();
        for (cart, pose) in self.game.sim.server().iter::<Pose>() {
            // A stale write would be from an earlier era, or an earlier step.
            assert!(self.places.insert(cart, pose.x) <= Some(pose.x) && pose.gear < 4, "{cart} is at {pose:?}");
        }
    }
}

fn play(seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let mut game = Game::with(seed, rough(rng.f64() * 0.3), ServerConfig::new().client_cache(rng.usize(..3)));
    let result = game.sim.server().validate_writes::<Pose>(|write| match write.new.gear {
        4 => WriteVerdict::Refuse,
        5 => WriteVerdict::Amend(Pose { gear: 0, ..write.new }),
        _ => WriteVerdict::Accept,
    });
    result.unwrap();
    let carts = (0..4).map(|_| game.sim.server().spawn(&Cart::default()).unwrap()).collect::<Vec<_>>();
    let carts = [&[game.cart], &carts[..]].concat();
    let (expected, gears, places) = Default::default();
    let mut play = Play { game, rng, carts, expected, gears, places, honks: [0; 2] };

    for _ in 0..400 {
        // The first cart is the target of calls, which must all run. It only changes hands.
        if play.rng.u8(..16) == 0 {
            let owner = play.clients()[play.rng.usize(..2)];
            play.game.sim.server().set_owner(play.carts[0], Some(owner)).unwrap();
        }
        (1..play.carts.len()).for_each(|index| play.server_acts(index));
        for client in play.clients() {
            play.client_acts(client);
            if play.rng.u8(..100) == 0 {
                play.game.sim.drop_next(client, if play.rng.bool() { Direction::Up } else { Direction::Down }, 20);
            }
        }
        play.game.sim.step();
        play.check();
    }
    play.game.settle();
    play.check();
    assert_eq!(play.honks[0], play.honks[1]);
    for client in play.clients() {
        for cart in play.game.sim.client(client).objects().collect::<Vec<_>>() {
            let seen = (play.game.sim.client(client).get::<Pose>(cart), play.game.sim.client(client).get::<Load>(cart));
            assert_eq!(seen, (play.game.sim.server().get(cart), play.game.sim.server().get(cart)));
        }
    }
}

#[test]
fn both_ends_agree_whatever_races() {
    for seed in netschema_tests::seeds(0..6) {
        println!("seed {seed}");
        play(seed);
    }
}
