//! The server's side. It gives each client a player, and does what the client asks for.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use netschema_runtime::transport::Transport;
use netschema_runtime::{ClientId, NetId, Server, ServerConfig, ServerEvent, Tick};

use crate::cable::Cable;
use crate::samples::{everything, watched_after, watched_before};
use crate::schema::{
    Action, Ask, Body, Conformance, ConformanceServerRpc, Controls, Even, Marker, Mirror, Player, Private, Prop, Round,
    STRIDE, Sample, Seen, Show, Verdict,
};

/// Ticks a second.
pub const TICK_RATE: u32 = 60;

const MAX_CLIENTS: usize = 16;
const TEAM: u32 = 3;
const HOLD_TICKS: u64 = 20;

/// A server and its players.
pub struct Game {
    server: Server<Conformance>,
    players: BTreeMap<ClientId, NetId>,
    props: Vec<NetId>,
    /// The tick in which each held client is released.
    holds: BTreeMap<ClientId, Tick>,
    cables: Vec<Sender<Option<SocketAddr>>>,
}

impl Game {
    /// A game that listens nowhere yet. It refuses the credentials `refuse me`, and accepts all others.
    pub fn new(compatible_clients: bool) -> Result<Self> {
        let config = ServerConfig::new().tick_rate(TICK_RATE).max_clients(MAX_CLIENTS).screen_joins(true);
        let mut server = Server::new(config.keep_seats(Duration::from_secs(10)).compatible_clients(compatible_clients));
        server.validate_calls::<Even>(|_, call| call.args.number.is_multiple_of(2));
        server.set_singleton(&Round { number: 1 })?;
        Ok(Self { server, players: BTreeMap::new(), props: Vec::new(), holds: BTreeMap::new(), cables: Vec::new() })
    }

    /// Accepts clients on one more transport.
    pub fn listen(&mut self, transport: impl Transport) -> Result<()> {
        let (sender, cuts) = mpsc::channel();
        self.cables.push(sender);
        Ok(self.server.listen(Cable::new(transport, cuts))?)
    }

    /// Whether a client has asked the server to stop, and every client has been told.
    pub fn is_finished(&self) -> bool {
        self.server.has_shut_down()
    }

    /// Runs one tick.
    pub fn tick(&mut self, now: Instant) -> Result<()> {
        self.server.receive(now);
        while let Some(event) = self.server.poll_event() {
            self.handle(event)?;
        }
        let (tick, server) = (self.server.tick(), &mut self.server);
        for (client, _) in self.holds.extract_if(.., |_, until| *until <= tick) {
            server.set_held(client, false)?;
        }
        for (&client, &player) in &self.players {
            let controls = server.input::<Controls>(client).map(|input| input.value).unwrap_or_default();
            server.modify_snapped(player, |body: &mut Body| step(body, &controls))?;
            let matches = server.get::<Mirror>(player).is_some_and(|it| it.value == everything(player, client));
            server.modify(player, |seen: &mut Seen| {
                *seen =
                    Seen { mirror_matches: matches, run: controls.run, jumps: seen.jumps + u32::from(controls.jump) }
            })?;
        }
        server.send(now);
        Ok(())
    }

    fn handle(&mut self, event: ServerEvent<Conformance>) -> Result<()> {
        let server = &mut self.server;
        match event {
            ServerEvent::JoinRequested { client, credentials, .. } if credentials == b"refuse me" => {
                server.refuse(client, "as you wish")?;
            }
            ServerEvent::JoinRequested { client, .. } => server.accept(client)?,
            ServerEvent::Joined { client, .. } => self.add_player(client)?,
            ServerEvent::Left { client, .. } => {
                self.holds.remove(&client);
                self.players
                    .remove(&client)
                    .filter(|&it| server.contains(it))
                    .map(|it| server.despawn(it))
                    .transpose()?;
            }
            ServerEvent::Rpc(ConformanceServerRpc::Perform(call)) => {
                self.perform(call.args.action, call.caller.client().context("no caller")?, call.target)?;
            }
            ServerEvent::Rpc(ConformanceServerRpc::Check(call)) => {
                let matches = call.args.value == everything(call.target, call.caller.client().unwrap_or_default());
                call.reply(server, &if matches { String::new() } else { format!("{:?}", call.args.value) })?;
            }
            ServerEvent::Rpc(ConformanceServerRpc::Echo(call)) => call.reply(server, &call.args.value)?,
            ServerEvent::Answered(answer) => {
                if let (Some(reply), Some(owner)) = (answer.get::<Ask>(), server.owner(answer.target())) {
                    let matches = reply.is_ok_and(|reply| reply == everything(answer.target(), owner));
                    Verdict { matches }.send(server, answer.target())?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn add_player(&mut self, client: ClientId) -> Result<()> {
        let private = Private { mine: 1, theirs: 1, shared: 1, switched: 1, fixed: 1, slow: 1, near: 1 };
        let server = &mut self.server;
        let player = server.spawn(&Player { watched: watched_before(), private, ..Player::default() })?;
        server.set(player, &Sample { value: everything(player, client) })?;
        server.set_owner(player, Some(client))?;
        server.set_condition::<Private>(player, "switched", false)?;
        server.set_audience(player, "team", Some(TEAM))?;
        server.set_client_audience(client, "team", &[TEAM])?;
        self.players.insert(client, player);
        Ok(())
    }

    fn perform(&mut self, action: Action, client: ClientId, player: NetId) -> Result<()> {
        let server = &mut self.server;
        match action {
            Action::Change => {
                server.set(player, &watched_after())?;
                server.modify_singleton(|round: &mut Round| round.number += 1)?;
            }
            Action::AddMarker => server.set(player, &Marker)?,
            Action::RemoveMarker => _ = server.remove::<Marker>(player)?,
            Action::Correct => server.correct(player, &Mirror::default())?,
            Action::Push => server.modify_snapped(player, |body: &mut Body| shift(body, [100.0, 0.0]))?,
            Action::Props(count) => {
                self.props.drain(..).try_for_each(|prop| server.despawn(prop))?;
                for index in 0..count {
                    let body = Body { position: [index % 100, index / 100].map(f32::from), heading: 0.0 };
                    self.props.push(server.spawn_placed(index.into(), &Prop { body })?);
                }
            }
            Action::Quiz => {
                Show { value: everything(player, client) }.send(server, player)?;
                Ask { number: 42 }.send(server, player)?;
            }
            Action::Hold => {
                server.set_held(client, true)?;
                self.holds.insert(client, Tick(server.tick().0 + HOLD_TICKS));
            }
            Action::Cut => self.cables.iter().for_each(|cable| _ = cable.send(server.address_of(client))),
            Action::Kick => server.kick(client, "goodbye")?,
            Action::Finish => server.shut_down("finished"),
        }
        Ok(())
    }
}

fn step(body: &mut Body, controls: &Controls) {
    shift(body, controls.run.map(|axis| axis * STRIDE));
}

fn shift(body: &mut Body, by: [f32; 2]) {
    body.position = [0, 1].map(|axis| (body.position[axis] + by[axis]).clamp(-1024.0, 1024.0));
}
