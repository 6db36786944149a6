//! Runs an origin, its edges and their players in turn on one thread, and times each.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use netschema_nats::{Nats, NatsBus};
use netschema_runtime::mirror::{Address, Bus, Edge, MirrorConfig};
use netschema_runtime::transport::quic::{Identity, QuicClient, QuicServer, Trust};
use netschema_runtime::{Client, ClientConfig, ClientEvent, Server, ServerConfig};

use crate::world::{Controls, Field, World};

const TICK: Duration = Duration::from_nanos(1_000_000_000 / 30);
const WARM_UP_TICKS: usize = 30;
const TICKS: usize = 90;
const MAX_JOIN_TICKS: usize = 1000;
/// How many players send before the sockets are read, so that none overflows.
const BURST: usize = 100;

type Outcome<T> = Result<T, Box<dyn Error>>;

#[derive(Clone, Copy)]
pub(crate) struct Scenario {
    pub objects: usize,
    pub players: usize,
    pub edges: usize,
    /// Whether each player gives an input in every tick, or only watches.
    pub inputs: bool,
}

pub(crate) struct Costs {
    pub origin_ms: f64,
    pub edge_ms: f64,
    /// What the origin publishes to all edges, what it publishes to single edges, and what it receives.
    pub bytes: [usize; 3],
    pub in_view: usize,
}

struct Counted {
    bus: NatsBus,
    bytes: Arc<[AtomicUsize; 3]>,
}

impl Bus for Counted {
    fn max_message_bytes(&self) -> usize {
        self.bus.max_message_bytes()
    }

    fn publish(&mut self, to: Address, message: Vec<u8>) {
        self.bytes[usize::from(to != Address::Edges)].fetch_add(message.len(), Ordering::Relaxed);
        self.bus.publish(to, message);
    }

    fn receive(&mut self) -> Option<Vec<u8>> {
        self.bus.receive().inspect(|message| _ = self.bytes[2].fetch_add(message.len(), Ordering::Relaxed))
    }
}

struct Rig {
    world: World,
    origin: Server<Field>,
    edges: Vec<Edge<Field>>,
    players: Vec<Client<Field>>,
    inputs: bool,
    /// The game's clock, which waits for the slowest part.
    now: Instant,
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}

impl Rig {
    /// Runs a tick, and gives the time of the origin and that of all edges.
    fn step(&mut self) -> Outcome<[Duration; 2]> {
        let Self { world, origin, edges, players, inputs, now } = self;
        let [mut on_origin, mut on_edges] = [Duration::ZERO; 2];
        *now += TICK;
        timed(&mut on_origin, || {
            origin.receive(*now);
            world.step(origin).map(|()| origin.send(*now))
        })?;
        // The time for NATS to deliver, which nobody spends working.
        thread::sleep(Duration::from_millis(5));
        timed(&mut on_edges, || edges.iter_mut().for_each(|edge| edge.update(*now)));
        for players in players.chunks_mut(BURST) {
            for player in players {
                player.receive(*now);
                while let Some(event) = player.poll_event() {
                    if let ClientEvent::Disconnected { reason, .. } = event {
                        return Err(format!("a player was disconnected: {reason}").into());
                    }
                }
                if *inputs && player.id().is_some() {
                    player.input(&Controls { heading: origin.tick().0 as u8 })?;
                }
                player.send(*now);
            }
            timed(&mut on_edges, || edges.iter_mut().for_each(|edge| edge.update(*now)));
            if edges.is_empty() {
                timed(&mut on_origin, || origin.receive(*now));
            }
        }
        thread::sleep(Duration::from_millis(2));
        Ok([on_origin, on_edges])
    }

    fn until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) -> Outcome<()> {
        for _ in 0..MAX_JOIN_TICKS {
            if holds(self) {
                return Ok(());
            }
            self.step()?;
        }
        Err(format!("gave up waiting until {what}").into())
    }
}

pub(crate) fn measure(url: &str, Scenario { objects, players, edges, inputs }: Scenario) -> Outcome<Costs> {
    let nats = || Nats::new(url, format!("capacity-{}", std::process::id()));
    let (config, bytes) = (ServerConfig::new().max_clients(players), Arc::<[AtomicUsize; 3]>::default());
    let mut origin = match edges {
        0 => Server::new(config.clone()),
        _ => Server::origin(
            config.clone(),
            Counted { bus: nats().origin_bus()?, bytes: bytes.clone() },
            MirrorConfig::new(),
        ),
    };
    let world = World::new(&mut origin, objects)?;
    let edges = (0..edges).map(|_| nats().edge(config.clone())).collect::<Result<_, _>>()?;
    let mut rig = Rig { world, origin, edges, players: Vec::new(), inputs, now: Instant::now() };
    rig.until("the edges serve", |rig| rig.edges.iter().all(Edge::is_serving))?;

    let (identity, mut addresses) = (Identity::self_signed()?, Vec::new());
    for index in 0..rig.edges.len().max(1) {
        let quic = QuicServer::bind("127.0.0.1:0", &identity)?;
        addresses.push(quic.local_addr());
        match rig.edges.get_mut(index) {
            Some(edge) => edge.listen(quic),
            None => rig.origin.listen(quic)?,
        }
    }
    for (count, address) in (1..=players).zip(addresses.iter().cycle()) {
        let quic = QuicClient::connect(address, Trust::pinned(identity.hash()))?;
        rig.players.push(Client::connect(quic, ClientConfig::new()));
        if count % (BURST / 2) == 0 {
            rig.step()?;
        }
    }
    rig.until("the players have joined", |rig| rig.origin.clients().count() == players)?;
    (0..WARM_UP_TICKS).try_for_each(|_| rig.step().map(drop))?;

    bytes.iter().for_each(|count| count.store(0, Ordering::Relaxed));
    let mut ticks = (0..TICKS).map(|_| rig.step()).collect::<Outcome<Vec<_>>>()?;
    if rig.origin.clients().count() != players || rig.edges.iter().any(|edge| edge.stats().snapshots != 1) {
        return Err("a player or an edge was lost on the way".into());
    }
    let [origin_ms, edges_ms] = [0, 1].map(|part| {
        ticks.sort_unstable_by_key(|tick| tick[part]);
        ticks[TICKS / 2][part].as_secs_f64() * 1e3
    });
    Ok(Costs {
        origin_ms,
        edge_ms: edges_ms / rig.edges.len().max(1) as f64,
        bytes: bytes.each_ref().map(|count| count.load(Ordering::Relaxed) / TICKS),
        in_view: rig.players.iter().map(|player| player.objects().count()).sum::<usize>() / players.max(1),
    })
}
