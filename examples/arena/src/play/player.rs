//! The player's client: it gives inputs, and predicts their own body and gun.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use macroquad::math::Vec2;
use netschema_runtime::{Client, ClientEvent, NetId, Predicted, Tick};

use crate::clock::TICK_SECONDS;
use crate::game::TRACER_TICKS;
use crate::schema::{Arena, ArenaClientRpc, ArenaKind, Body, Controls, Fighter, Gun, KnockedOut, Shot, Tracer};
use crate::step::step;

/// A rollback is faded out at this rate a second, unless it is of more metres than this, as a respawn is.
const FADE_RATE: f32 = 10.0;
const MAX_FADE: f32 = 4.0;

const NEWS_LASTS: Duration = Duration::from_secs(5);

pub(super) struct Player {
    pub(super) client: Client<Arena>,
    predicted: Predicted<(Body, Gun)>,
    /// What is left to fade out of the rollbacks so far.
    offset: Vec2,
    pub(super) rollbacks: u32,
    /// The player's own shots, which are shown before the server has heard of them.
    shots: Vec<(Tracer, Instant)>,
    /// The tick of each tracer that came from the server.
    tracers: HashMap<NetId, Tick>,
    pub(super) news: Vec<(String, Instant)>,
    now: Instant,
}

impl Player {
    pub(super) fn new(client: Client<Arena>) -> Self {
        Self {
            client,
            predicted: Predicted::new(NetId::NONE),
            offset: Vec2::ZERO,
            rollbacks: 0,
            shots: Vec::new(),
            tracers: HashMap::default(),
            news: Vec::new(),
            now: Instant::now(),
        }
    }

    pub(super) fn frame(&mut self, now: Instant, controls: &Controls) -> Result<()> {
        self.offset *= (-FADE_RATE * (now - self.now).as_secs_f32()).exp();
        self.now = now;
        self.client.receive(now);
        while let Some(event) = self.client.poll_event() {
            self.handle(event)?;
        }
        if self.client.id().is_some() {
            self.client.input(controls)?;
            self.predict();
        }
        self.client.send(now);

        self.shots.retain(|&(_, fired)| (now - fired).as_secs_f32() < TRACER_TICKS as f32 * TICK_SECONDS);
        self.tracers.retain(|&id, _| self.client.render_time_of(id).is_some());
        self.news.retain(|&(_, since)| now - since < NEWS_LASTS);
        Ok(())
    }

    fn handle(&mut self, event: ClientEvent<Arena>) -> Result<()> {
        match event {
            ClientEvent::Spawned { id, owner: Some(owner), .. } if self.client.id() == Some(owner) => {
                self.predicted = Predicted::new(id);
            }
            ClientEvent::Spawned { id, kind: Some(ArenaKind::Tracer), tick, .. } => _ = self.tracers.insert(id, tick),
            ClientEvent::Rpc(ArenaClientRpc::Defeated(call)) => {
                let name = |id| self.client.get::<Fighter>(id).map_or("someone".to_owned(), |fighter| fighter.name);
                self.news.push((format!("{} > {}", name(call.args.by), name(call.target)), self.now));
            }
            ClientEvent::Disconnected { reason, .. } => bail!(reason),
            _ => {}
        }
        Ok(())
    }

    fn predict(&mut self) {
        let (is_up, mut fired_from) = (self.is_up(), Vec::new());
        let rollback = self.predicted.update(&mut self.client, |(body, gun), controls, this| {
            if is_up && step(body, gun, controls) && !this.is_replay {
                fired_from.push(*body);
            }
        });
        if let Some(rollback) = rollback {
            self.rollbacks += 1;
            let offset = self.offset + Vec2::from(rollback.before.0.position) - Vec2::from(rollback.after.0.position);
            self.offset = if offset.length() < MAX_FADE { offset } else { Vec2::ZERO };
        }
        for body in fired_from {
            let (length, victim) = body.trace(self.others().filter(|&(id, _)| !self.is_shown_down(id)));
            let shot = Shot { shooter: self.id(), victim: victim.unwrap_or(NetId::NONE), length };
            self.shots.push((Tracer { body, shot }, self.now));
        }
    }

    pub(super) fn id(&self) -> NetId {
        self.predicted.id()
    }

    pub(super) fn is_up(&self) -> bool {
        self.client.get::<KnockedOut>(self.id()).is_none()
    }

    /// Where the player is to be drawn.
    pub(super) fn body(&self) -> Option<Body> {
        let (body, _) = self.predicted.sample(&self.client)?;
        Some(Body { position: (Vec2::from(body.position) + self.offset).into(), ..body })
    }

    pub(super) fn gun(&self) -> Gun {
        self.predicted.get().map(|&(_, gun)| gun).unwrap_or_default()
    }

    pub(super) fn fighter(&self) -> Fighter {
        self.client.get(self.id()).unwrap_or_default()
    }

    /// The other players, where they are to be drawn.
    pub(super) fn others(&self) -> impl Iterator<Item = (NetId, Body)> {
        let others = self.client.samples::<Fighter>().filter(|&(id, _)| id != self.id());
        others.filter_map(|(id, _)| Some((id, self.client.sample(id)?)))
    }

    pub(super) fn is_shown_down(&self, id: NetId) -> bool {
        self.client.sample::<KnockedOut>(id).is_some()
    }

    /// The shots to draw, each with its age from 0 to 1.
    pub(super) fn tracers(&self) -> impl Iterator<Item = (Tracer, f32)> {
        let own = self.shots.iter().map(|&(tracer, fired)| (tracer, (self.now - fired).as_secs_f32() / TICK_SECONDS));
        // A replay predicts nothing, so there the player's own shots are drawn like the others.
        let is_predicted = |shot: &Shot| shot.shooter == self.id() && self.client.replay().is_none();
        let others = self.client.samples::<Shot>().filter(move |(_, shot)| !is_predicted(shot));
        let others = others.filter_map(|(id, shot)| {
            let ticks = self.client.render_time_of(id)?.as_ticks() - self.tracers.get(&id)?.0 as f64;
            Some((Tracer { body: self.client.sample(id)?, shot }, ticks as f32))
        });
        own.chain(others).map(|(tracer, ticks)| (tracer, (ticks / TRACER_TICKS as f32).clamp(0.0, 1.0)))
    }
}
