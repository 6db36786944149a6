//! A small game, and the conditions that it is played under.

use std::time::Duration;

use netschema_runtime::sim::{Frames, Link, Simulation};
use netschema_runtime::{ClientConfig, ClientId, Input, NetId, Object, Replicated, Rpc, Server, ServerConfig};

pub(crate) const TICK_RATE: u32 = 30;

#[derive(Replicated, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Body {
    #[net(range = -4096.0..=4096.0, step = 0.01, interpolate)]
    pub x: f32,
    pub hits: u8,
}

#[derive(Replicated, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Speed {
    #[net(range = -8.0..=8.0, step = 0.001)]
    pub x: f32,
    #[net(skip)]
    pub steps: u32,
}

/// A position that its owner writes.
#[derive(Replicated, Clone, Copy, Debug, Default, PartialEq)]
#[net(authority = owner)]
pub(crate) struct Hand {
    #[net(range = -8192.0..=8192.0, step = 0.01, interpolate)]
    pub x: f32,
}

/// The same, after a field that most clients are not sent.
#[derive(Replicated, Clone, Copy, Debug, Default, PartialEq)]
#[net(authority = owner)]
pub(crate) struct Scout {
    #[net(interpolate, audience = team)]
    pub aim: f32,
    #[net(interpolate)]
    pub x: f32,
}

/// A field for each reason for which one can start or stop being sent, and one that always is.
#[derive(Replicated, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Gauges {
    #[net(interpolate)]
    pub open: f32,
    #[net(interpolate, audience = team)]
    pub of_team: f32,
    #[net(interpolate, audience = owner)]
    pub of_owner: f32,
    #[net(interpolate, conditional)]
    pub switched: f32,
    #[net(interpolate, level = foreground)]
    pub near: f32,
}

#[derive(Object, Default)]
#[net(rate = 5)]
pub(crate) struct Barge {
    pub body: Body,
}

#[derive(Input, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Controls {
    #[net(range = -1.0..=1.0, bits = 6)]
    pub push: f32,
    #[net(pulse)]
    pub fire: bool,
    #[net(range = -4096.0..=4096.0, step = 0.01)]
    pub aim: f32,
}

#[derive(Input, Clone, Debug, Default, PartialEq)]
pub(crate) struct Typing {
    #[net(max = 4000)]
    pub line: String,
    #[net(max = 8, pulse)]
    pub keys: Vec<u8>,
}

#[derive(Input, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Pad {
    /// In milliseconds.
    pub given_at: u32,
    #[net(pulse)]
    pub press: u16,
}

#[derive(Rpc, Debug)]
#[net(global, to = server, reliable)]
pub(crate) struct Shoot {
    pub aim: f32,
}

netschema_runtime::protocol! {
    pub(crate) Game {
        objects: [Barge],
        states: [Body, Speed, Hand, Scout, Gauges],
        rpcs: [Shoot],
        inputs: [Controls, Typing, Pad],
        audiences: [team],
    }
}

pub(crate) type Sim = Simulation<Game>;

pub(crate) fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// A round trip of 150 ms.
pub(crate) fn clean() -> Link {
    Link::new().latency(ms(75))
}

/// With up to 30 ms of jitter and 5% loss besides, each way.
pub(crate) fn rough() -> Link {
    clean().jitter(ms(30)).loss(0.05)
}

/// Slower than the server, in step with it and faster, some uneven and some with a clock that drifts.
pub(crate) fn machines() -> impl Iterator<Item = (u64, Frames)> {
    let at = Frames::per_second;
    (1..).zip([at(12).uneven(0.2), at(30), at(30).drift(0.002), at(60).drift(-0.005), at(144).uneven(0.5).drift(0.005)])
}

pub(crate) fn start_with(config: ServerConfig, seed: u64, link: Link, frames: Frames) -> (Sim, ClientId) {
    let mut sim = Sim::with_server(seed, Server::new(config.tick_rate(TICK_RATE)));
    let client = sim.connect_at(link, ClientConfig::new(), frames).unwrap();
    (sim, client)
}

pub(crate) fn start(seed: u64, link: Link, frames: Frames) -> (Sim, ClientId) {
    start_with(ServerConfig::new(), seed, link, frames)
}

pub(crate) fn at(x: f32) -> Body {
    Body { x, hits: 0 }
}

/// Puts an object where one that moves half a metre in each tick is now.
pub(crate) fn move_steadily(sim: &mut Sim, id: NetId) {
    let x = sim.server().tick().0 as f32 / 2.0;
    sim.server().set(id, &at(x)).unwrap();
}
