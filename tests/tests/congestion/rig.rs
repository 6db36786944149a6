//! A server and its clients, with a steady demand in one direction and machines that can stall.

use std::time::{Duration, Instant};

use fastrand::Rng;
use netschema_runtime::sim::{Direction, Link, LinkId, Network, Traffic};
use netschema_runtime::{Client, ClientConfig, ConnectionStats, NetId, Replicated, Server, ServerConfig};
use netschema_tests::world::ms;

/// About the bytes of one object's change.
const OBJECT_BYTES: u32 = 34;

#[derive(Replicated, Clone, Debug, Default)]
pub struct Noise([u64; 4]);

#[derive(Replicated, Clone, Debug, Default)]
#[net(authority = owner, audience = others)]
pub struct OwnNoise([u64; 4]);

netschema_runtime::protocol! { pub Game { states: [Noise, OwnNoise] } }

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stall {
    None,
    Server,
    Client,
}

#[derive(Clone, Copy, Debug)]
pub struct Setup {
    pub link: Link,
    /// The way that the demand goes, and its bytes a second.
    pub direction: Direction,
    pub demand: u32,
    pub tick_rate: u32,
    /// A client's frames a second. Each is up to 30% longer or shorter.
    pub frame_rate: u32,
    /// Who does not run for the last 0.7 of every 5 seconds.
    pub stall: Stall,
}

impl Setup {
    pub fn new(link: Link, demand: u32) -> Self {
        Self { link, direction: Direction::Down, demand, tick_rate: 30, frame_rate: 60, stall: Stall::None }
    }

    /// The same link and demand on different machines, and in both directions.
    pub fn on_all_machines(self) -> [Self; 5] {
        [
            self,
            Self { tick_rate: 10, ..self },
            Self { tick_rate: 240, frame_rate: 144, ..self },
            Self { tick_rate: 60, frame_rate: 12, ..self },
            Self { direction: Direction::Up, ..self },
        ]
    }
}

/// A link with a round trip of `rtt` milliseconds.
pub fn path(rtt: u64) -> Link {
    Link::new().latency(ms(rtt / 2))
}

pub fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

/// Runs `check` on each setup, with seeds that differ from one to the next, and reports all that fail.
pub fn for_each<T: Copy + std::fmt::Debug>(
    setups: impl IntoIterator<Item = T>,
    check: impl Fn(T, u64) -> Result<(), String>,
) {
    let mut failures = Vec::new();
    for (index, setup) in (0..).zip(setups) {
        for seed in netschema_tests::seeds(0..1).map(|seed| 1000 * seed + index) {
            failures.extend(check(setup, seed).err().map(|error| format!("{error} with seed {seed} of {setup:?}")));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// What one client's link did in the direction of the demand.
#[derive(Clone, Copy, Debug, Default)]
pub struct Report {
    /// Bytes a second.
    pub sent: f64,
    pub carried: f64,
    /// The share of datagrams.
    pub dropped: f64,
    /// The mean of the sender's statistic, in seconds.
    pub round_trip: f64,
    /// The highest of the sender's statistic.
    pub reported_loss: f32,
    /// The share of ticks in which the budget was below the demand.
    pub throttled: f64,
}

pub struct Player {
    pub client: Client<Game>,
    pub link: LinkId,
    next_frame: Duration,
    own: Vec<NetId>,
}

pub struct Rig {
    pub server: Server<Game>,
    pub network: Network,
    pub players: Vec<Player>,
    pub setup: Setup,
    objects: Vec<NetId>,
    start: Instant,
    ticks: u32,
    rng: Rng,
}

impl Rig {
    pub fn new(setup: Setup, seed: u64) -> Self {
        Self::with_config(setup, seed, ServerConfig::new())
    }

    pub fn with_config(setup: Setup, seed: u64, config: ServerConfig) -> Self {
        let (start, mut server) = (Instant::now(), Server::new(config.tick_rate(setup.tick_rate)));
        let network = Network::new(seed, start);
        server.listen(network.server_transport()).unwrap();
        let (players, objects, rng) = (Vec::new(), Vec::new(), Rng::with_seed(seed));
        let mut rig = Self { server, network, players, setup, objects, start, ticks: 0, rng };
        rig.join(setup.link);
        rig.set_demand(setup.demand);
        rig
    }

    /// Adds a client that shares the first one's bottleneck, and runs until it has joined.
    pub fn join(&mut self, link: Link) {
        let (link, transport) = self.network.connect(link);
        self.players.first().inspect(|first| self.network.share_bottleneck(link, first.link));
        let client = Client::connect(transport, ClientConfig::new());
        self.players.push(Player { client, link, next_frame: self.elapsed(), own: Vec::new() });
        while self.server.clients().count() < self.players.len() {
            assert!(self.elapsed() < secs(100), "a client could not join");
            self.step();
        }
    }

    /// Spawns objects until their changes take so many bytes a second.
    pub fn set_demand(&mut self, demand: u32) {
        self.setup.demand = demand;
        let count = |rate: u32| demand.div_ceil(OBJECT_BYTES * rate) as usize;
        if self.setup.direction == Direction::Down {
            let more = self.objects.len()..count(self.setup.tick_rate);
            return self.objects.extend(more.map(|_| self.server.spawn(&(Noise::default(),)).unwrap()));
        }
        for player in &mut self.players {
            for _ in player.own.len()..count(self.setup.frame_rate) {
                let id = self.server.spawn(&(OwnNoise::default(),)).unwrap();
                self.server.set_owner(id, player.client.id()).unwrap();
                player.own.push(id);
            }
        }
    }

    pub fn set_link(&mut self, link: Link) {
        self.network.set_link(self.players[0].link, link, link);
    }

    fn elapsed(&self) -> Duration {
        secs(self.ticks.into()) / self.setup.tick_rate
    }

    pub fn step(&mut self) {
        let Setup { stall, frame_rate, .. } = self.setup;
        let runs = |who, time: Duration| stall != who || time.as_millis() % 5000 < 4300;
        let (now, rng) = (self.elapsed(), &mut self.rng);
        if runs(Stall::Server, now) {
            self.server.receive(self.start + now);
            while self.server.poll_event().is_some() {}
            self.objects.iter().for_each(|&id| self.server.set(id, &Noise([(); 4].map(|()| rng.u64(..)))).unwrap());
            self.server.send(self.start + now);
        }
        self.ticks += 1;
        let (until, rng) = (self.elapsed(), &mut self.rng);
        for Player { client, next_frame, own, .. } in &mut self.players {
            while *next_frame < until {
                if runs(Stall::Client, *next_frame) {
                    client.receive(self.start + *next_frame);
                    while client.poll_event().is_some() {}
                    for &id in own.iter() {
                        if client.can_set::<OwnNoise>(id) {
                            client.set(id, &OwnNoise([(); 4].map(|()| rng.u64(..)))).unwrap();
                        }
                    }
                    client.send(self.start + *next_frame);
                }
                *next_frame += (secs(1) / frame_rate).mul_f64(0.7 + 0.6 * rng.f64());
            }
        }
    }

    fn sender_stats(&self, player: &Player) -> ConnectionStats {
        match self.setup.direction {
            Direction::Down => self.server.stats(player.client.id().unwrap()).unwrap(),
            Direction::Up => player.client.stats().unwrap(),
        }
    }

    /// Runs for `seconds`, and reports on the first client.
    pub fn run(&mut self, seconds: u32) -> Report {
        self.run_all(seconds)[0]
    }

    pub fn run_all(&mut self, seconds: u32) -> Vec<Report> {
        let traffic = |rig: &Self| -> Vec<Traffic> {
            rig.players.iter().map(|player| rig.network.traffic(player.link, rig.setup.direction)).collect()
        };
        let (before, ticks) = (traffic(self), seconds * self.setup.tick_rate);
        let mut reports = vec![Report::default(); self.players.len()];
        for _ in 0..ticks {
            self.step();
            for (report, player) in reports.iter_mut().zip(&self.players) {
                let stats = self.sender_stats(player);
                report.round_trip += stats.round_trip.as_secs_f64() / f64::from(ticks);
                report.reported_loss = report.reported_loss.max(stats.loss);
                report.throttled += f64::from(stats.budget < Some(self.setup.demand)) / f64::from(ticks);
            }
        }
        for ((report, before), after) in reports.iter_mut().zip(before).zip(traffic(self)) {
            report.sent = (after.bytes - before.bytes) as f64 / f64::from(seconds);
            report.carried = report.sent - (after.dropped_bytes - before.dropped_bytes) as f64 / f64::from(seconds);
            report.dropped = (after.dropped - before.dropped) as f64 / (after.datagrams - before.datagrams) as f64;
        }
        reports
    }
}

impl Report {
    /// At least 70% of a link of `capacity` is used, and at most 5% of the datagrams are dropped.
    pub fn uses(self, capacity: u32) -> Result<(), String> {
        self.expect(self.carried >= 0.7 * f64::from(capacity) && self.dropped <= 0.05)
    }

    pub fn expect(self, holds: bool) -> Result<(), String> {
        if holds { Ok(()) } else { Err(format!("{self:.3?}")) }
    }
}
