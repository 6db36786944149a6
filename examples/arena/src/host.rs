//! The server's loop: receive, handle events, step the game, send.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use netschema_runtime::interest::{Axes, Proximity, Region, Viewpoint};
use netschema_runtime::recording::Recording;
use netschema_runtime::transport::Transport;
use netschema_runtime::{ClientId, NetId, Server, ServerConfig, ServerEvent, Ticker};

use crate::clock::TICK_RATE;
use crate::game::Game;
use crate::geometry::{VIEW_MARGIN, VIEW_RADIUS};
use crate::meter::Meter;
use crate::schema::{Arena, MAX_NAME};
use crate::{referee, replay};

pub(crate) const MAX_PLAYERS: usize = 200;
const WAIT_FOR_PLAYERS: Duration = Duration::from_secs(60);
/// A player with more lag than this has to aim ahead.
const REWIND_WINDOW: Duration = Duration::from_secs(1);

pub(crate) struct Host {
    server: Server<Arena>,
    game: Game,
    /// The names of clients that were accepted and have yet to join.
    arriving: BTreeMap<ClientId, String>,
    players: BTreeMap<ClientId, NetId>,
    recording: Option<Recording<File>>,
}

impl Host {
    pub(crate) fn new(transport: impl Transport) -> Result<Self> {
        let mut server = Server::new(Self::config());
        server.listen(transport)?;
        Ok(Self::on(server))
    }

    pub(crate) fn config() -> ServerConfig {
        ServerConfig::new()
            .tick_rate(TICK_RATE)
            .max_clients(MAX_PLAYERS)
            .screen_joins(true)
            .rewind_window(REWIND_WINDOW)
    }

    pub(crate) fn on(mut server: Server<Arena>) -> Self {
        server.add_interest(Proximity::new(Axes::Xy, VIEW_RADIUS / 3.0).margin(VIEW_MARGIN));

        Self { server, game: Game::new(), arriving: BTreeMap::new(), players: BTreeMap::new(), recording: None }
    }

    /// Records the match, if there is a file to record it to.
    pub(crate) fn recorded(mut self, path: Option<&Path>) -> Result<Self> {
        self.recording = path.map(replay::create).transpose()?.map(|file| self.server.record(file)).transpose()?;
        Ok(self)
    }

    /// Waits for a player, plays for `seconds`, and then checks every client.
    pub(crate) fn run(mut self, seconds: u16) -> Result<()> {
        let mut ticker = Ticker::new(TICK_RATE);
        let opened = Instant::now();
        while self.players.is_empty() {
            ensure!(opened.elapsed() < WAIT_FOR_PLAYERS, "nobody joined within {} s", WAIT_FOR_PLAYERS.as_secs());
            self.tick(ticker.wait())?;
        }

        let mut meter = Meter::start(&self.server);
        for _ in 0..seconds {
            for _ in 0..TICK_RATE {
                let now = ticker.wait();
                self.tick(now)?;
                meter.count_tick(now.elapsed());
            }
            meter.print_row(&self.server, self.game.leader());
        }
        self.recording.map(Recording::finish).transpose()?;
        referee::check(&mut self.server, self.players)
    }

    pub(crate) fn tick(&mut self, now: Instant) -> Result<()> {
        self.server.receive(now);
        while let Some(event) = self.server.poll_event() {
            self.handle(event)?;
        }
        self.game.step(&mut self.server)?;
        self.server.send(now);
        Ok(())
    }

    fn handle(&mut self, event: ServerEvent<Arena>) -> Result<()> {
        let server = &mut self.server;
        match event {
            // A real game would check a ticket from its login service here. Nothing is sent until it accepts.
            ServerEvent::JoinRequested { client, credentials, .. } => match name_in(&credentials) {
                Some(name) => {
                    self.arriving.insert(client, name.to_owned());
                    server.accept(client)?;
                }
                None => server.refuse(client, format!("a name is 1 to {MAX_NAME} bytes of text"))?,
            },
            ServerEvent::Joined { client, .. } => {
                let player = self.game.add_player(server, client, self.arriving.remove(&client).unwrap_or_default())?;
                self.players.insert(client, player);
                // Only the owner is sent the gun, and only the owner's calls to this player are let through.
                server.set_owner(player, Some(client))?;
                server.set_viewpoints(client, &[Viewpoint::following(player).seeing(Region::sphere(VIEW_RADIUS))])?;
            }
            ServerEvent::BusError { message: advice, .. } => eprintln!("{advice}"),
            ServerEvent::JoinFailed { client, reason, .. } => {
                println!("{client} did not join: {reason}");
                self.arriving.remove(&client);
            }
            ServerEvent::Left { client, reason, .. } => {
                if let Some(player) = self.players.remove(&client) {
                    println!("{client} is gone: {reason}");
                    self.game.remove_player(server, player)?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

fn name_in(credentials: &[u8]) -> Option<&str> {
    let name = str::from_utf8(credentials).ok()?;
    ((1..=usize::from(MAX_NAME)).contains(&name.len()) && !name.contains(char::is_control)).then_some(name)
}
