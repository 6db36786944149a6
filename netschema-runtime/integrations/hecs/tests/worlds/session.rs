//! A protocol, and a server's world with its clients'.

use std::time::Duration;

use hecs::{Component, Entity, World};
use netschema_hecs::{Exporter, Importer, Refusals};
use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{ClientEvent, ClientId, NetId, Object, Replicated, Rpc, Server, ServerConfig, protocol};

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub(crate) struct Score {
    pub value: u8,
    #[net(skip)]
    pub shown: u8,
}

pub(crate) fn score(value: u8) -> Score {
    Score { value, shown: 0 }
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub(crate) struct Friends(#[net(max = 3)] pub Vec<NetId>);

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub(crate) struct Asleep;

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
#[net(authority = owner)]
pub(crate) struct Cursor(#[net(range = 0..=60_000)] pub u16);

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub(crate) struct Chest {
    #[net(conditional)]
    pub secret: u8,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
#[net(singleton)]
pub(crate) struct Clock {
    #[net(interpolate)]
    pub seconds: u16,
    #[net(skip)]
    pub is_flashing: bool,
}

/// The tick in which it was written, and a place that is relative to the parent.
#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub(crate) struct Track {
    #[net(step = 0.01, interpolate)]
    pub tick: f32,
    #[net(step = 0.01, interpolate)]
    pub x: f32,
    #[net(step = 0.01, interpolate, audience = owner)]
    pub secret_tick: f32,
}

#[derive(Object)]
pub(crate) struct Team {
    pub score: Score,
}

#[derive(Rpc)]
#[net(to = all, reliable, out_of_view = drop)]
pub(crate) struct Cheer;

#[derive(Rpc)]
#[net(to = owner, reliable)]
pub(crate) struct Welcome;

#[derive(Rpc)]
#[net(on = Chest, to = all, reliable, out_of_view = drop)]
pub(crate) struct Sparkle;

#[derive(Rpc)]
#[net(from = any, to = server, reliable)]
pub(crate) struct Buy;

#[derive(Rpc)]
#[net(to = server, reliable)]
pub(crate) struct Grab {
    pub item: Option<NetId>,
}

protocol! {
    pub(crate) Game {
        objects: [Team], states: [Clock, Score, Friends, Asleep, Cursor, Chest, Track], rpcs: [Cheer, Welcome, Sparkle, Buy, Grab],
    }
}

pub(crate) fn lossy() -> Link {
    Link::new().latency(Duration::from_millis(75)).jitter(Duration::from_millis(30)).loss(0.2)
}

pub(crate) struct Remote {
    pub id: ClientId,
    pub world: World,
    pub importer: Importer<Game>,
    /// Those of the last step.
    pub events: Vec<ClientEvent<Game>>,
}

pub(crate) struct Session {
    pub sim: Simulation<Game>,
    pub world: World,
    pub exporter: Exporter<Game>,
    pub remotes: Vec<Remote>,
}

impl Session {
    pub(crate) fn new(seed: u64, config: ServerConfig, links: &[Link]) -> Self {
        let mut sim = Simulation::with_server(seed, Server::new(config));
        let connect = |&link| Remote {
            id: sim.connect(link).unwrap(),
            world: World::new(),
            importer: Importer::new(),
            events: Vec::new(),
        };
        let remotes = links.iter().map(connect).collect();
        Self { sim, world: World::new(), exporter: Exporter::new(), remotes }
    }

    pub(crate) fn export(&mut self) -> Result<(), Refusals> {
        self.exporter.export(&mut self.world, self.sim.server())
    }

    pub(crate) fn step(&mut self) {
        self.export().unwrap();
        self.exchange();
    }

    /// The rest of a step, after the server's export.
    pub(crate) fn exchange(&mut self) {
        self.transmit();
        self.exporter.import(&mut self.world, self.sim.server());
    }

    /// An exchange that leaves the server's events to be polled.
    pub(crate) fn transmit(&mut self) {
        for remote in &mut self.remotes {
            remote.importer.export(&mut remote.world, self.sim.client(remote.id)).unwrap();
        }
        self.sim.step();
        for remote in &mut self.remotes {
            remote.events = remote.importer.import(&mut remote.world, self.sim.client(remote.id));
        }
    }

    /// Steps until the peers have been quiet for a while.
    pub(crate) fn settle(&mut self) {
        let mut quiet = 0;
        let is_quiet = (0..2000).any(|_| {
            self.step();
            let is_settled = self.remotes.iter().all(|remote| self.sim.client(remote.id).is_settled());
            quiet = if is_settled && self.sim.server().is_settled() { quiet + 1 } else { 0 };
            quiet == 3
        });
        assert!(is_quiet);
    }

    pub(crate) fn id_of(&mut self, entity: Entity) -> NetId {
        self.exporter.id_of(&mut self.world, self.sim.server(), entity).unwrap()
    }

    /// An object's entity on the first client.
    pub(crate) fn replica(&self, id: NetId) -> Option<Entity> {
        self.remotes[0].importer.entities().entity(id)
    }

    /// A component of an entity on the first client.
    pub(crate) fn remote<C: Component + Clone>(&self, entity: Entity) -> Option<C> {
        self.remotes[0].world.get::<&C>(entity).ok().map(|component| C::clone(&component))
    }
}
