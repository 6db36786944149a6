//! The four parties that decode what a peer sends them.

use std::hint::black_box;
use std::time::{Duration, Instant};

use netschema_runtime::mirror::{Edge, EdgeId, MirrorConfig, testing};
use netschema_runtime::transport::memory;
use netschema_runtime::{Client, ClientConfig, Levels, OnLeave, Server, ServerConfig};

use super::Outcome;
use super::host::Host;
use super::player::Player;
use super::port::Port;
use super::protocol::other::Other;
use super::protocol::{Body, Rich, Sheet};

/// Who is given a tape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Server,
    Client,
    Origin,
    Edge,
}

impl Side {
    pub(super) fn peer(self) -> Self {
        match self {
            Self::Server => Self::Client,
            Self::Client => Self::Server,
            Self::Origin => Self::Edge,
            Self::Edge => Self::Origin,
        }
    }

    pub(super) fn is_on_bus(self) -> bool {
        matches!(self, Self::Origin | Self::Edge)
    }

    /// The most memory that a tape may make it take, with its game.
    pub(super) fn max_bytes(self) -> u64 {
        match self {
            // A client's index of slots can take 16 MiB, and twice that while it is moved to a place twice as large.
            Self::Client => 52 << 20,
            Self::Server | Self::Origin | Self::Edge => 8 << 20,
        }
    }
}

enum Game {
    Host(Box<Host>),
    Player(Box<Player>),
    Stranger(Box<Client<Other>>),
    /// Its player comes once it is serving.
    Edge(Box<Edge<Rich>>, Option<Box<Player>>),
}

pub struct End {
    pub port: Port,
    pub outcome: Outcome,
    game: Game,
    seed: u8,
}

impl End {
    pub fn new(side: Side, seed: u8) -> Self {
        let port = Port::default();
        let game = match side {
            Side::Server => Game::Host(Host::new(Server::new(config(seed)), Some(port.clone()), seed).into()),
            Side::Origin => {
                let mut origin = Server::origin(config(seed), port.clone(), MirrorConfig::new());
                testing::set_run(&mut origin, 1);
                Game::Host(Host::new(origin, None, seed).into())
            }
            Side::Client if seed.is_multiple_of(8) => {
                Game::Stranger(Client::connect(port.clone(), ClientConfig::new()).into())
            }
            Side::Client => Game::Player(Player::new(port.clone(), seed).into()),
            Side::Edge => {
                Game::Edge(Edge::new(EdgeId(1), config(seed), port.clone(), MirrorConfig::new()).into(), None)
            }
        };
        Self { port, outcome: Outcome::default(), game, seed }
    }

    /// Plays a tick, and gives what was sent in it.
    pub fn step(&mut self, now: Instant) -> Vec<Vec<u8>> {
        match &mut self.game {
            Game::Host(host) => host.step(now, &mut self.outcome),
            Game::Player(player) => player.step(now, &mut self.outcome),
            Game::Stranger(client) => {
                client.receive(now);
                std::iter::from_fn(|| client.poll_event()).for_each(|event| self.outcome.note(&event));
                black_box((client.samples::<Body>().count(), client.iter::<Sheet>().count()));
                client.send(now);
            }
            Game::Edge(edge, player) => {
                edge.update(now);
                std::iter::from_fn(|| edge.poll_event()).for_each(|event| self.outcome.note(&event));
                if player.is_none() && edge.is_serving() {
                    let (near, far) = memory::pair();
                    edge.listen(near);
                    *player = Some(Player::new(far, self.seed).into());
                }
                player.iter_mut().for_each(|player| player.step(now, &mut self.outcome));
            }
        }
        let sent = self.port.take_sent();
        self.outcome.sent.push(sent.iter().map(Vec::len).sum());
        sent
    }
}

fn config(seed: u8) -> ServerConfig {
    let config = ServerConfig::new().client_cache(2).rewind_window(Duration::from_millis(200));
    let config = config.on_leave(OnLeave::Despawn).screen_joins(seed.is_multiple_of(3)).compatible_clients(seed > 0);
    if seed.is_multiple_of(5) { config.levels(Levels::new(2, 2)) } else { config }
}
