//! A small game with a field of every audience and level, for the tests of the runtime.

use std::time::Duration;

use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{
    ClientEvent, ClientId, NetId, Object, Protocol, Replicated, Rpc, Server, ServerConfig, ServerEvent, Token,
};

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Body {
    #[net(each(range = -5000..=5000), position)]
    pub at: [i16; 2],
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Stats {
    pub x: u32,
    pub y: u32,
    #[net(audience = owner)]
    pub ammo: u16,
    #[net(audience = others)]
    pub bluff: u8,
    #[net(audience = owner | team, max = 40)]
    pub plan: String,
    #[net(audience = owner, max = 40)]
    pub password: Token,
    #[net(level = foreground)]
    pub face: u8,
    #[net(level = midground)]
    pub coat: u8,
    #[net(conditional)]
    pub aura: u8,
    #[net(max = 40)]
    pub title: Token,
    pub friend: NetId,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Pack {
    #[net(max = 4000)]
    pub items: Vec<u16>,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Cargo {
    #[net(max = 1_048_576)]
    pub bytes: Vec<u8>,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Birth {
    #[net(once)]
    pub seed: u32,
    pub age: u32,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Frozen;

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
#[net(audience = team)]
pub struct Spy;

#[derive(Object, Clone, Debug, Default)]
pub struct Unit {
    pub body: Body,
    pub stats: Stats,
}

#[derive(Object, Clone, Debug, Default)]
#[net(relevance = always, rate = 2, priority = 5)]
pub struct Beacon {
    pub body: Body,
}

#[derive(Object, Clone, Debug, Default)]
#[net(relevance = owner)]
pub struct Diary {
    pub stats: Stats,
}

#[derive(Rpc, Clone, Debug, PartialEq)]
#[net(to = all, reliable, out_of_view = drop)]
pub struct Shout {
    pub number: u32,
}

#[derive(Rpc, Clone, Debug, PartialEq)]
#[net(to = server, reliable, global)]
pub struct Report {
    pub number: u32,
}

#[derive(Rpc, Clone, Debug, PartialEq)]
#[net(to = all, unreliable)]
pub struct Spark {
    pub number: u32,
}

netschema_runtime::protocol! {
    pub World {
        objects: [Unit, Beacon, Diary],
        states: [Body, Stats, Pack, Cargo, Birth, Frozen, Spy],
        rpcs: [Shout, Report, Spark],
        audiences: [team],
    }
}

pub fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// A link with 100 ms of round trip and every kind of fault.
pub fn rough(loss: f64) -> Link {
    Link::new().latency(ms(50)).jitter(ms(20)).loss(loss).duplication(0.05).reordering(0.1, ms(80))
}

pub fn unit_at(x: i16, y: i16) -> Unit {
    Unit { body: Body { at: [x, y] }, stats: Stats::default() }
}

pub fn simulation(seed: u64, config: ServerConfig) -> Simulation<World> {
    Simulation::with_server(seed, Server::new(config))
}

pub fn run<P: Protocol>(sim: &mut Simulation<P>, ticks: usize) {
    (0..ticks).for_each(|_| sim.step());
}

pub fn client_events<P: Protocol>(sim: &mut Simulation<P>, client: ClientId) -> Vec<ClientEvent<P>> {
    std::iter::from_fn(|| sim.client(client).poll_event()).collect()
}

pub fn server_events<P: Protocol>(sim: &mut Simulation<P>) -> Vec<ServerEvent<P>> {
    std::iter::from_fn(|| sim.server().poll_event()).collect()
}

/// The objects that a client has, by ascending id.
pub fn seen<P: Protocol>(sim: &mut Simulation<P>, client: ClientId) -> Vec<NetId> {
    let mut ids: Vec<_> = sim.client(client).objects().collect();
    ids.sort_unstable();
    ids
}

/// Bytes that do not compress.
pub fn noise(seed: u64, len: usize) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| rng.u8(..)).collect()
}
