//! A client's side: a bot that runs at the ball, and predicts every player and the ball together.

use anyhow::Result;
use netschema_runtime::{Client, ClientEvent, NetId, PredictedSet};
use rapier2d::prelude::Vector;

use crate::physics::{self, Thing};
use crate::referee::Observations;
use crate::schema::{Body, Controls, Pitch, Runner};

pub(crate) struct Player {
    me: NetId,
    ball: NetId,
    things: PredictedSet<Thing>,
    pub seen: Observations,
}

impl Player {
    pub(crate) fn new(me: NetId, ball: NetId) -> Self {
        Self { me, ball, things: PredictedSet::new(), seen: Observations::default() }
    }

    pub(crate) fn frame(&mut self, client: &mut Client<Pitch>, is_running: bool) -> Result<()> {
        while let Some(event) = client.poll_event() {
            if let ClientEvent::Spawned { id, .. } = event {
                self.things.insert(id);
            }
        }
        let toward_ball = self.drawn(client, self.ball).zip(self.drawn(client, self.me)).map(|(ball, me)| ball - me);
        let push = toward_ball.filter(|_| is_running).unwrap_or_default().normalize_or_zero();
        client.input(&Controls { push: push.into() })?;

        let rollback = self.things.update(client, |things, controls: &Controls, _| {
            // The other players are taken to keep pushing as they last did.
            if let Some((_, runner)) = things.get_mut(self.me) {
                *runner = Some(Runner { push: controls.push });
            }
            physics::step(things.iter_mut().map(|(_, thing)| thing));
        });

        self.seen.rollbacks += u32::from(rollback.is_some());
        if let (Some(drawn), Some((predicted, _)), Some(interpolated)) =
            (self.drawn(client, self.ball), self.things.get(self.ball), client.sample::<Body>(self.ball))
        {
            self.seen.record_ball(self.things.tick(), drawn, predicted.position.into(), interpolated.position.into());
        }
        Ok(())
    }

    /// Where a game would draw an object in this frame.
    fn drawn(&self, client: &Client<Pitch>, id: NetId) -> Option<Vector> {
        self.things.sample(client, id).map(|(body, _)| body.position.into())
    }

    pub(crate) fn predictions(&self) -> impl Iterator<Item = (NetId, &Body)> {
        self.things.iter().map(|(id, (body, _))| (id, body))
    }
}
