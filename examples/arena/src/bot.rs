//! A client: receive, handle events, read the world, give an input, send.

use std::f32::consts::FRAC_PI_2;
use std::net::SocketAddr;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use netschema_runtime::transport::Transport;
use netschema_runtime::transport::quic::{CertificateHash, QuicClient, Trust};
use netschema_runtime::{Client, ClientConfig, ClientEvent, NetId};

use crate::digest;
use crate::schema::{
    Arena, ArenaClientRpc, Body, Controls, Fighter, Gun, KnockedOut, MAX_HEALTH, Report, Stock, Supply,
};

/// In metres: a bot fires within the first, and circles its enemy within the second.
const FIRING_RANGE: f32 = 14.0;
const CIRCLING_RANGE: f32 = 7.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    Joining,
    Playing(NetId),
    AwaitingVerdict,
    Done,
}

pub(crate) struct Bot {
    client: Client<Arena>,
    pub(crate) phase: Phase,
    /// Whoever defeated this bot last.
    grudge: NetId,
    /// Where it goes while it sees nobody.
    waypoint: Body,
    rng: fastrand::Rng,
}

impl Bot {
    pub(crate) fn connect(server: SocketAddr, pin: CertificateHash, number: u16) -> Result<Self> {
        Ok(Self::new(QuicClient::connect(server, Trust::pinned(pin))?, number))
    }

    pub(crate) fn new(transport: impl Transport, number: u16) -> Self {
        let client = Client::connect(transport, ClientConfig::new().credentials(format!("bot-{number}")));
        let mut rng = fastrand::Rng::with_seed(number.into());
        Self { client, phase: Phase::Joining, grudge: NetId::NONE, waypoint: Body::anywhere(&mut rng), rng }
    }

    pub(crate) fn tick(&mut self, now: Instant) -> Result<()> {
        self.client.receive(now);
        while let Some(event) = self.client.poll_event() {
            self.handle(event)?;
        }
        if let Phase::Playing(me) = self.phase {
            self.play(me)?;
        }
        self.client.send(now);
        Ok(())
    }

    fn handle(&mut self, event: ClientEvent<Arena>) -> Result<()> {
        match event {
            ClientEvent::Spawned { id, owner: Some(owner), .. } if self.client.id() == Some(owner) => {
                self.phase = Phase::Playing(id);
            }
            ClientEvent::Rpc(ArenaClientRpc::Defeated(call)) if self.phase == Phase::Playing(call.target) => {
                self.grudge = call.args.by;
            }
            ClientEvent::Rpc(ArenaClientRpc::TimeUp(_)) => self.phase = Phase::AwaitingVerdict,
            ClientEvent::Rpc(ArenaClientRpc::Whistle(call)) => {
                Report { digest: digest::of_client(&self.client, call.target) }.send(&mut self.client, call.target)?;
            }
            ClientEvent::Rpc(ArenaClientRpc::Verdict(call)) => {
                ensure!(call.args.matches, "its world differs from the server's");
                self.phase = Phase::Done;
                self.client.disconnect();
            }
            ClientEvent::Disconnected { reason, .. } if self.phase != Phase::Done => bail!(reason),
            _ => {}
        }
        Ok(())
    }

    fn play(&mut self, me: NetId) -> Result<()> {
        let (Some(body), Some(fighter)) = (self.client.get::<Body>(me), self.client.get::<Fighter>(me)) else {
            return Ok(());
        };
        let enemy = self.enemy(me, &body);
        let heading = match (self.needed_supply(me, &fighter, &body), &enemy) {
            (Some(supply), _) => body.heading_to(&supply),
            (None, Some(enemy)) if body.distance_to(enemy) > CIRCLING_RANGE => body.heading_to(enemy),
            (None, Some(enemy)) => body.heading_to(enemy) + FRAC_PI_2,
            (None, None) => body.heading_to(&self.waypoint),
        };
        if body.distance_to(&self.waypoint) < CIRCLING_RANGE {
            self.waypoint = Body::anywhere(&mut self.rng);
        }
        let target = enemy.filter(|enemy| body.distance_to(enemy) < FIRING_RANGE);
        let fire = target.is_some() && self.rng.u8(..18) == 0;
        let wobble = if fire { (self.rng.f32() - 0.5) * 0.6 } else { 0.0 };
        let aim = target.map_or(heading, |target| body.heading_to(&target) + wobble);
        self.client.input(&Controls { run: [heading.cos(), heading.sin()], aim, fire })?;
        Ok(())
    }

    fn enemy(&self, me: NetId, body: &Body) -> Option<Body> {
        let others = self.client.iter::<Fighter>().filter(|&(id, _)| id != me);
        self.body_if_up(self.grudge).or_else(|| nearest(body, others.filter_map(|(id, _)| self.body_if_up(id))))
    }

    fn needed_supply(&self, me: NetId, fighter: &Fighter, body: &Body) -> Option<Body> {
        let needed = self.client.iter::<Stock>().filter(|(_, stock)| match stock.supply {
            Supply::Health => fighter.health < MAX_HEALTH / 2,
            Supply::Ammo => self.client.get::<Gun>(me).is_some_and(|gun| gun.ammo == 0),
        });
        nearest(body, needed.filter_map(|(id, _)| self.client.get::<Body>(id)))
    }

    /// Where another player is shown, which is what the server judges a shot by.
    fn body_if_up(&self, player: NetId) -> Option<Body> {
        self.client.sample::<Body>(player).filter(|_| self.client.get::<KnockedOut>(player).is_none())
    }
}

fn nearest(to: &Body, bodies: impl Iterator<Item = Body>) -> Option<Body> {
    bodies.min_by(|a, b| to.distance_to(a).total_cmp(&to.distance_to(b)))
}
