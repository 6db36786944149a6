//! A replay has what the live client or the server had, at every tick and after any seek.

use std::collections::{BTreeMap, VecDeque};
use std::iter;
use std::time::{Duration, Instant};

use fastrand::Rng;
use netschema_runtime::sim::Simulation;
use netschema_runtime::transport::{Capacity, PeerId, Transport, TransportEvent};
use netschema_runtime::{Client, ClientConfig, ClientEvent, Levels, NetId, Server, ServerConfig, State, StateId, Tick};
use netschema_tests::world::rough;

use crate::random::Game;
use crate::rich::*;
use crate::rig::{Dump, TICK, Viewer, dump};

const SEEDS: u64 = 6;
const TICKS: usize = 400;

/// Lets one datagram through in each `receive`, so that the test sees the client after the last packet of every tick.
struct OneByOne<T>(T, VecDeque<(PeerId, Vec<u8>)>);

impl<T: Transport> Transport for OneByOne<T> {
    fn receive(&mut self, now: Instant, report: &mut dyn FnMut(TransportEvent<'_>)) {
        self.0.receive(now, &mut |event| match event {
            TransportEvent::Datagram { peer, bytes } => self.1.push_back((peer, bytes.to_vec())),
            other => report(other),
        });
        self.1
            .pop_front()
            .into_iter()
            .for_each(|(peer, bytes)| report(TransportEvent::Datagram { peer, bytes: &bytes }));
    }

    fn capacity(&mut self, peer: PeerId) -> Capacity {
        self.0.capacity(peer)
    }

    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        self.0.send(peer, datagram);
    }

    fn flush(&mut self, now: Instant) {
        self.0.flush(now);
    }

    fn close(&mut self, peer: PeerId) {
        self.0.close(peer);
    }
}

#[derive(Default)]
struct Match {
    client_file: Vec<u8>,
    on_client: BTreeMap<Tick, Dump>,
    events: Vec<String>,
    server_file: Vec<u8>,
    on_server: BTreeMap<Tick, Dump>,
}

/// The text of a call, or of a notification that the server caused.
fn story(event: &ClientEvent<Rich>) -> Option<String> {
    match event {
        ClientEvent::Rpc(call) => format!("{call:?}").split(", back:").next().map(str::to_owned),
        ClientEvent::Notify { id, change, .. } => {
            Some(format!("{id} {change:?}")).filter(|text| !text.contains("Hand"))
        }
        _ => None,
    }
}

/// The parts of an object that a server shows to anyone in its audience, whichever conditions are on.
macro_rules! public_line {
    ($end:expr, $id:expr) => {{
        let sheet = $end.get::<Sheet>($id).map(|sheet| (sheet.goods, sheet.secret));
        let states = ($end.get::<Body>($id), sheet, $end.get::<Hand>($id), $end.get::<Flags>($id));
        ($id, format!("{:?}", ($end.owner($id), $end.parent($id), states)))
    }};
}

fn play(seed: u64) -> Match {
    let config = ServerConfig::new().client_cache(2).levels(Levels::new(3, 3));
    let mut server = Server::<Rich>::new(config);
    server.validate_calls::<Fire>(|_, _| true);
    let (mut sim, mut rng, mut played) =
        (Simulation::with_server(seed, server), Rng::with_seed(seed), Match::default());
    let mut client =
        Client::<Rich>::connect(OneByOne(sim.transport(rough(0.15)), VecDeque::new()), ClientConfig::new());
    let recordings = [client.record(Vec::new()).unwrap(), sim.server().record(Vec::new()).unwrap()];

    let mut game: Option<Game> = None;
    for _ in 0..TICKS {
        let server = sim.server();
        if let Some(me) = client.id().filter(|&me| game.is_none() && server.clients().any(|id| id == me)) {
            game.insert(Game::new(seed, server, &[me])).player = Some(me);
        }
        game.iter_mut().for_each(|game| game.step(server));
        played.on_server.insert(server.tick(), server.objects().map(|id| public_line!(server, id)).collect());
        sim.step();

        for _ in 0..16 {
            let before = client.stats().map(|stats| stats.bytes_received);
            client.receive(sim.now());
            played.events.extend(iter::from_fn(|| client.poll_event()).filter_map(|event| story(&event)));
            if client.id().is_some() && client.stats().map(|stats| stats.bytes_received) != before {
                played.on_client.insert(client.tick(), dump(&client));
            }
        }
        if client.id().is_some() {
            for id in Vec::from_iter(client.objects().filter(|&id| client.can_set::<Hand>(id) && rng.bool())) {
                let goods = client.get::<Hand>(id).unwrap().goods.varied(&mut rng);
                client.set(id, &Hand { goods, reach: rng.f32() * 9.0 }).unwrap();
            }
            if rng.u8(..20) == 0 {
                Chat(word(&mut rng).into()).send(&mut client).unwrap();
            }
            played.events.extend(iter::from_fn(|| client.poll_event()).filter_map(|event| story(&event)));
            played.on_client.insert(client.tick(), dump(&client));
        }
        client.send(sim.now());
    }
    assert_eq!(client.disconnect_reason(), None);
    [played.client_file, played.server_file] = recordings.map(|recording| recording.finish().unwrap());
    played
}

/// What a game that copies objects by their events and changes would have, as an ECS does.
#[derive(Default, Debug, PartialEq)]
struct Entities(BTreeMap<NetId, (Option<NetId>, Option<Sheet>, bool)>);

impl Entities {
    fn entry(client: &Client<Rich>, id: NetId) -> (NetId, (Option<NetId>, Option<Sheet>, bool)) {
        (id, (client.parent(id), client.get(id), client.get::<Flags>(id).is_some()))
    }

    fn follow(&mut self, client: &mut Client<Rich>) {
        const FLAGS: StateId = <Flags as State<Rich>>::ID;
        for (id, sheet) in client.changed::<Sheet>() {
            self.0.entry(id).and_modify(|entity| entity.1 = Some(sheet));
        }
        while let Some(event) = client.poll_event() {
            match event {
                ClientEvent::Spawned { id, parent, .. } => {
                    let (id, mut entity) = Self::entry(client, id);
                    entity.0 = parent;
                    assert!(self.0.insert(id, entity).is_none(), "{id} has arrived twice");
                }
                ClientEvent::Despawned { id, .. } => assert!(self.0.remove(&id).and(client.inspect(id)).is_some()),
                ClientEvent::ParentChanged { id, parent, .. } => self.0.get_mut(&id).unwrap().0 = parent,
                ClientEvent::StateAdded { id, state: FLAGS, .. } => self.0.get_mut(&id).unwrap().2 = true,
                ClientEvent::StateRemoved { id, state: FLAGS, .. } => self.0.get_mut(&id).unwrap().2 = false,
                _ => {}
            }
        }
        assert_eq!(*self, Self(client.objects().map(|id| Self::entry(client, id)).collect()));
    }
}

fn check(file: &[u8], live: &BTreeMap<Tick, Dump>, describe: fn(&Client<Rich>) -> Dump, seed: u64) -> Vec<String> {
    let agrees = |client: &Client<Rich>| {
        let (_, expected) = live.range(..=client.tick()).next_back().unwrap();
        assert_eq!(describe(client), *expected, "seed {seed}, {}", client.tick());
    };
    let (mut viewer, mut events) = (Viewer::<Rich>::new(file), Vec::new());
    let ticks = viewer.replay().ticks();
    for tick in ticks.start().0..=ticks.end().0 {
        events.extend(viewer.frame(TICK).iter().filter_map(story));
        assert_eq!(viewer.client.tick(), Tick(tick));
        agrees(&viewer.client);
    }

    let (mut viewer, mut entities, mut rng) = (Viewer::<Rich>::new(file), Entities::default(), Rng::with_seed(seed));
    for _ in 0..150 {
        let sought = (rng.u8(..4) == 0).then(|| Tick(rng.u64(ticks.start().0..=ticks.end().0)));
        sought.into_iter().for_each(|tick| viewer.replay().seek(tick));
        viewer.replay().set_speed([0.25, 1.0, 4.0][rng.usize(..3)]);
        viewer.receive(Duration::from_millis(rng.u64(1..80)));
        assert!(sought.is_none_or(|tick| viewer.client.tick() == tick));
        entities.follow(&mut viewer.client);
        agrees(&viewer.client);
        assert!(viewer.client.samples::<Body>().all(|(_, body)| body.at.iter().all(|axis| axis.is_finite())));
    }
    events
}

#[test]
fn a_replay_equals_the_live_client_and_the_server_at_every_tick_and_after_seeks() {
    for seed in 0..SEEDS {
        let played = play(seed);
        assert!(played.events.len() > 50 && played.on_client.values().any(|dump| dump.len() > 5), "seed {seed}");
        assert_eq!(check(&played.client_file, &played.on_client, dump, seed), played.events, "seed {seed}");

        let describe = |client: &Client<Rich>| client.objects().map(|id| public_line!(client, id)).collect();
        let events = check(&played.server_file, &played.on_server, describe, seed);
        assert!(events.iter().any(|it| it.starts_with("Rally")) && !events.iter().any(|it| it.starts_with("Quiz")));
    }
}
