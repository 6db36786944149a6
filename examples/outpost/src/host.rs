//! The server's side of the game. It is compiled once for each build of the schema.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use netschema_runtime::transport::Transport;
use netschema_runtime::{Call, ClientId, NetId, Server, ServerConfig, ServerEvent, save};

use super::{
    Announce, Body, Bolt, Chest, Controls, Hero, LoadMap, MapLoaded, Outpost, OutpostServerRpc, Sheet, Stock, Take,
};
use crate::story::Host;
use crate::tickets::{self, Account, Role};
use crate::{BOLT_SPEED, TIMEOUT};

/// A bolt that gets this far is gone.
const WALL_END: i32 = 400;

/// What the game attaches to each client.
#[derive(Debug)]
struct Session {
    account: Account,
    hero: Option<NetId>,
    open_chest: Option<NetId>,
    is_loading: bool,
}

pub(crate) struct Game {
    server: Server<Outpost>,
    map: u8,
    /// The client of each account that is logged in.
    logins: BTreeMap<&'static str, ClientId>,
}

impl Game {
    /// Starts from `save` if that file exists, and otherwise with the first map.
    pub(crate) fn start(transport: impl Transport, save: &Path) -> Result<Self> {
        let config = ServerConfig::new().screen_joins(true).max_clients(4).compatible_clients(true);
        let server = Server::new(config.timeout(TIMEOUT).keep_seats(Duration::from_secs(30)));
        let mut game = Self { server, map: 0, logins: BTreeMap::new() };
        if save.exists() {
            game.server.load(BufReader::new(File::open(save)?))?;
        } else {
            game.change_map()?;
        }
        game.server.listen(transport)?;
        Ok(game)
    }

    pub(crate) fn sheet_of(&self, name: &str) -> Option<(NetId, Sheet)> {
        let mut sheets = self.server.objects().filter_map(|id| Some((id, self.server.get::<Sheet>(id)?)));
        sheets.find(|(_, sheet)| sheet.name == name)
    }

    fn session(&mut self, client: Option<ClientId>) -> Result<&mut Session> {
        client.and_then(|client| self.server.client_data_mut(client)).context("every accepted client has a session")
    }

    fn handle(&mut self, event: ServerEvent<Outpost>) -> Result<()> {
        match event {
            ServerEvent::JoinRequested { client, credentials, .. } => match tickets::redeem(&credentials) {
                Some(account) => self.admit(client, account)?,
                None => self.server.refuse(client, "the ticket is not valid")?,
            },
            ServerEvent::Left { client, .. } | ServerEvent::JoinFailed { client, .. } => {
                self.logins.retain(|_, other| *other != client);
                self.release_loaded()?;
            }
            // Either the call or the client's report may have been lost with the connection.
            ServerEvent::Reconnected { client, .. } if self.session(Some(client))?.is_loading => {
                LoadMap { map: self.map }.send(&mut self.server, client)?;
            }
            ServerEvent::Rpc(OutpostServerRpc::Open(call)) => self.open(call.caller.client(), call.target)?,
            ServerEvent::Rpc(OutpostServerRpc::Take(call)) => self.take(&call)?,
            ServerEvent::Rpc(OutpostServerRpc::MapLoaded(call)) => self.on_map_loaded(&call)?,
            _ => {}
        }
        Ok(())
    }

    fn admit(&mut self, client: ClientId, account: Account) -> Result<()> {
        // A player whose game has crashed gets its place back, even on a full server.
        if let Some(ghost) = self.logins.insert(account.name, client) {
            self.server.kick(ghost, "logged in again")?;
        }
        self.server.accept(client)?;
        let hero = match account.role {
            Role::Player { party } => {
                let hero = self.hero_of(account.name)?;
                self.server.set_owner(hero, Some(client))?;
                self.server.set_client_audience(client, "party", &[party])?;
                Some(hero)
            }
            Role::Spectator { .. } => self.server.set_read_only(client, true).map(|()| None)?,
        };
        self.server.set_client_data(client, Session { account, hero, open_chest: None, is_loading: false })?;
        self.seat_spectators()
    }

    /// An account's hero, which stays in the world while its player is logged out.
    fn hero_of(&mut self, name: &str) -> Result<NetId> {
        if let Some((hero, _)) = self.sheet_of(name) {
            return Ok(hero);
        }
        Ok(self
            .server
            .spawn(&Hero { sheet: Sheet { name: name.to_owned(), ..Sheet::default() }, ..Hero::default() })?)
    }

    /// A spectator may have come before its player.
    fn seat_spectators(&mut self) -> Result<()> {
        for &client in self.logins.values() {
            if let Some(Role::Spectator { of }) = self.server.client_data(client).map(|it: &Session| it.account.role) {
                self.server.set_spectating(client, self.logins.get(of).copied())?;
            }
        }
        Ok(())
    }

    fn open(&mut self, client: Option<ClientId>, chest: NetId) -> Result<()> {
        let before = self.session(client)?.open_chest.replace(chest).filter(|&chest| self.server.contains(chest));
        let client = client.context("only clients open chests")?;
        if let Some(before) = before {
            self.server.set_in_audience(client, before, "looters", false)?;
        }
        Ok(self.server.set_in_audience(client, chest, "looters", true)?)
    }

    fn take(&mut self, call: &Call<Take>) -> Result<()> {
        let session = self.session(call.caller.client())?;
        let Some(hero) = session.hero.filter(|_| session.open_chest == Some(call.target)) else { return Ok(()) };
        let mut purse = 0;
        self.server
            .modify(call.target, |stock: &mut Stock| purse = stock.purses.drain(..stock.purses.len().min(1)).sum())?;
        self.server.modify(hero, |sheet: &mut Sheet| sheet.gold += purse)?;
        Ok(())
    }

    fn on_map_loaded(&mut self, call: &Call<MapLoaded>) -> Result<()> {
        // A slow client may report a map that has been replaced again.
        let is_old = call.args.map != self.map;
        self.session(call.caller.client())?.is_loading &= is_old;
        self.release_loaded()
    }

    /// A read-only client can report nothing, so a spectator is released when its player has loaded or left.
    fn release_loaded(&mut self) -> Result<()> {
        for client in Vec::from_iter(self.logins.values().copied()) {
            let reporter = match self.session(Some(client))?.account.role {
                Role::Player { .. } => Some(client),
                Role::Spectator { of } => self.logins.get(of).copied(),
            };
            if !reporter
                .and_then(|reporter| self.server.client_data(reporter))
                .is_some_and(|it: &Session| it.is_loading)
            {
                self.session(Some(client))?.is_loading = false;
                self.server.set_held(client, false)?;
            }
        }
        Ok(())
    }

    fn bolts(&self) -> Vec<(NetId, Body)> {
        let bodies = self.server.objects().filter_map(|id| Some((id, self.server.get::<Body>(id)?)));
        bodies.filter(|(_, body)| body.speed != 0).collect()
    }

    /// The clients predict this step, so it does the same things in the same order as theirs.
    fn step(&mut self) -> Result<()> {
        for (bolt, Body { x, speed }) in self.bolts() {
            match x + i32::from(speed) {
                WALL_END.. => self.server.despawn(bolt)?,
                x => self.server.set(bolt, &Body { x, speed })?,
            }
        }
        for (client, input) in Vec::from_iter(self.server.inputs::<Controls>()) {
            let Some(hero) = self.session(Some(client))?.hero else { continue };
            let x = self.server.get::<Body>(hero).context("a hero has a body")?.x + i32::from(input.value.walk);
            self.server.set(hero, &Body { x, speed: 0 })?;
            if input.value.fire {
                let bolt = self.server.spawn(&Bolt { body: Body { x, speed: BOLT_SPEED } })?;
                self.server.confirm_spawn(client, bolt)?;
            }
        }
        Ok(())
    }
}

impl Host for Game {
    fn tick(&mut self, now: Instant) -> Result<()> {
        self.server.receive(now);
        while let Some(event) = self.server.poll_event() {
            self.handle(event)?;
        }
        self.step()?;
        self.server.send(now);
        Ok(())
    }

    /// Replaces the chests in one tick. Each map has one more than the last, and they use the same keys again.
    fn change_map(&mut self) -> Result<()> {
        self.map += 1;
        for client in Vec::from_iter(self.server.clients()) {
            self.session(Some(client))?.is_loading = true;
            self.server.set_held(client, true)?;
            LoadMap { map: self.map }.send(&mut self.server, client)?;
        }
        for chest in Vec::from_iter(self.server.objects().filter(|&id| self.server.get::<Stock>(id).is_some())) {
            self.server.despawn(chest)?;
        }
        for key in 0..=self.map {
            self.server.spawn_placed(key.into(), &Chest { stock: Stock { purses: vec![10, 20, 30] } })?;
        }
        Ok(())
    }

    fn save_and_shut_down(&mut self, path: &Path) -> Result<()> {
        let (mut bytes, bolts) = (Vec::new(), self.bolts());
        self.server.save_where(&mut bytes, |id| bolts.iter().all(|&(bolt, _)| bolt != id))?;
        save::replace_file(path, &bytes)?;
        Announce { text: "back in a moment".to_owned() }.send(&mut self.server)?;
        self.server.shut_down("patch");
        Ok(())
    }

    fn has_shut_down(&self) -> bool {
        self.server.has_shut_down()
    }
}
