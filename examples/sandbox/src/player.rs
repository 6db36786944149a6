//! A bot, which looks at its own copy of the world and answers with controls.

use anyhow::{Context, Result, bail, ensure};
use hecs::{Entity, World};
use netschema_hecs::{Importer, Interpolated, Owner};
use netschema_runtime::{CallError, Client, ClientEvent, ClientId, NetId};

use crate::rules::{PIT, REACH, distance};
use crate::yard::{Award, Carried, Controls, Hands, Place, Weight, Yard, YardClientRpc};

pub(crate) struct Player {
    pub id: ClientId,
    pub world: World,
    pub splashes: u32,
    importer: Importer<Yard>,
}

impl Player {
    pub(crate) fn new(id: ClientId) -> Self {
        Self { id, world: World::new(), splashes: 0, importer: Importer::new() }
    }

    /// All that goes between the client's `receive` and its `send`.
    pub(crate) fn frame(&mut self, client: &mut Client<Yard>, is_working: bool) -> Result<()> {
        for event in self.importer.import(&mut self.world, client) {
            match event {
                ClientEvent::Rpc(YardClientRpc::Splash(call)) => {
                    ensure!(self.importer.entities().entity(call.target).is_some(), "a splash came without its crate");
                    self.splashes += 1;
                }
                ClientEvent::Disconnected { reason, .. } => bail!("{} was disconnected: {reason}", self.id),
                _ => {}
            }
        }
        self.importer.sample::<Place>(&mut self.world, client);
        client.input(&self.decide().filter(|_| is_working).unwrap_or_default())?;
        Ok(())
    }

    fn worker(&self) -> Option<Entity> {
        let mut workers = self.world.query::<(Entity, &Owner)>().with::<&Hands>();
        workers.iter().find(|(_, owner)| owner.0 == self.id).map(|(worker, _)| worker)
    }

    /// Heads for the pit with a crate, and for the nearest crate without one, by where a person would see them drawn.
    fn decide(&self) -> Option<Controls> {
        let mut worker = self.world.query_one::<(&Place, &Hands)>(self.worker()?);
        let (&Place { at }, hands) = worker.get().ok()?;
        let mut crates = self.world.query::<&Interpolated<Place>>().with::<&Weight>().without::<&Carried>();
        let goal = match hands.holding {
            Some(_) => PIT,
            None => crates.iter().map(|place| place.at).min_by(|&a, &b| distance(at, a).total_cmp(&distance(at, b)))?,
        };
        // What it sees is a round trip old, so it slows down as it gets near.
        let far = distance(at, goal);
        Some(Controls { walk: [0, 1].map(|axis| (goal[axis] - at[axis]) / far.max(4.0)), grab: far <= REACH })
    }

    /// Makes a call, and returns the refusal that it must meet.
    pub(crate) fn try_to_cheat(&self, client: &mut Client<Yard>) -> Result<CallError> {
        let worker = *self.world.get::<&NetId>(self.worker().context("the player has no worker")?)?;
        Award { points: 100 }.send(client, worker).err().context("a call was accepted")
    }
}
