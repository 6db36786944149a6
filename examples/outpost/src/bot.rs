//! A client's side of the game. It is always of the released build.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use netschema_runtime::transport::quic::{QuicClient, Trust};
use netschema_runtime::{Client, ClientConfig, ClientEvent, ElementChange, NetId, PredictedSet};

use crate::cable::{Cable, Plug};
use crate::released::{
    Body, Controls, MapLoaded, Outpost, OutpostClientRpc, OutpostKind, OutpostNotify, Sheet, Stock, StockChange,
};
use crate::{BOLT_SPEED, TIMEOUT, tickets};

/// Loading blocks a bot for longer than the server would otherwise wait for it.
const LOADING_TIME: Duration = TIMEOUT.saturating_add(Duration::from_secs(1));

pub(crate) struct Bot {
    pub name: &'static str,
    pub client: Client<Outpost>,
    pub plug: Plug,
    pub controls: Controls,
    /// What it has seen, in order.
    pub diary: Vec<String>,
    bodies: PredictedSet<Body>,
    /// The map that it is loading, and when that will be done.
    loading: Option<(u8, Instant)>,
}

impl Bot {
    pub(crate) fn connect(name: &'static str, address: SocketAddr, trust: Trust) -> Result<Self> {
        let plug = Plug::default();
        let shared = plug.clone();
        let connect = move || {
            ensure!(!shared.is_pulled(), "the network is down");
            Ok(Cable(QuicClient::connect(address, trust.clone())?, shared.clone()))
        };
        let config = ClientConfig::new().credentials(tickets::issue(name)).timeout(TIMEOUT);
        let mut client = Client::connect(connect()?, config);
        client.reconnect_with(connect);
        let (controls, diary, bodies) = (Controls::default(), Vec::new(), PredictedSet::new());
        Ok(Self { name, client, plug, controls, diary, bodies, loading: None })
    }

    pub(crate) fn count(&self, entry: &str) -> usize {
        self.diary.iter().filter(|other| other.starts_with(entry)).count()
    }

    pub(crate) fn hero_of(&self, name: &str) -> Option<(NetId, Sheet)> {
        let mut sheets = self.client.objects().filter_map(|id| Some((id, self.client.get::<Sheet>(id)?)));
        sheets.find(|(_, sheet)| sheet.name == name)
    }

    pub(crate) fn chests(&self) -> impl Iterator<Item = (NetId, Stock)> {
        self.client.objects().filter_map(|id| Some((id, self.client.get(id)?)))
    }

    pub(crate) fn frame(&mut self, now: Instant) -> Result<()> {
        let loaded = self.loading.take_if(|(_, done)| now >= *done);
        if let Some((map, _)) = loaded.filter(|_| self.hero_of(self.name).is_some()) {
            MapLoaded { map }.send(&mut self.client)?;
        }
        if self.loading.is_some() {
            return Ok(());
        }
        self.client.receive(now);
        while let Some(event) = self.client.poll_event() {
            let entry = self.handle(event, now);
            self.diary.extend(entry);
        }
        if let Some((hero, _)) = self.hero_of(self.name).filter(|_| self.client.render_time().is_some()) {
            self.play(hero)?;
        }
        self.client.send(now);
        Ok(())
    }

    fn play(&mut self, hero: NetId) -> Result<()> {
        self.client.input(&self.controls).context("cannot give the input")?;
        self.controls.fire = false;
        self.bodies.insert(hero);
        self.bodies.update(&mut self.client, |bodies, controls: &Controls, _| {
            bodies.iter_mut().for_each(|(_, body)| body.x += i32::from(body.speed));
            let Some(body) = bodies.get_mut(hero) else { return };
            body.x += i32::from(controls.walk);
            if controls.fire {
                let bolt = Body { x: body.x, speed: BOLT_SPEED };
                bodies.spawn(bolt);
            }
        });
        Ok(())
    }

    /// Returns the event's entry in the diary.
    fn handle(&mut self, event: ClientEvent<Outpost>, now: Instant) -> Option<String> {
        Some(match event {
            ClientEvent::Synced { .. } => "is in sync".to_owned(),
            ClientEvent::Held { .. } => "is held".to_owned(),
            ClientEvent::Reconnecting { reason, .. } => format!("has lost the connection: {reason}"),
            ClientEvent::Reconnected { .. } => "is back".to_owned(),
            ClientEvent::Disconnected { reason, .. } => format!("is disconnected: {reason}"),
            ClientEvent::Spawned { kind: Some(OutpostKind::Hero), .. } => "sees a hero arrive".to_owned(),
            ClientEvent::Spawned { predicted: Some(_), .. } => "sees its predicted bolt confirmed".to_owned(),
            ClientEvent::Spawned { kind: Some(OutpostKind::Bolt), .. } => "sees a bolt".to_owned(),
            ClientEvent::Notify { change: OutpostNotify::Stock(StockChange::Purses(change)), .. } => {
                let ElementChange::Removed { value, .. } = change else { return None };
                format!("sees a purse of {value} taken")
            }
            ClientEvent::CallFailed { error, .. } => format!("is told: {error}"),
            ClientEvent::Rpc(OutpostClientRpc::Say(call)) => format!("hears: {}", call.args.text),
            ClientEvent::Rpc(OutpostClientRpc::Announce(call)) => format!("reads: {}", call.args.text),
            ClientEvent::Rpc(OutpostClientRpc::LoadMap(call)) => {
                self.loading = Some((call.args.map, now + LOADING_TIME));
                format!("loads map {}", call.args.map)
            }
            _ => return None,
        })
    }
}
