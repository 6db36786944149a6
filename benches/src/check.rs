//! Compares what a client holds with the simulation.

use std::collections::VecDeque;

use anyhow::{Context, Result, ensure};
use netschema_runtime::{Client, Level, NetId, Server};
use netschema_workload::{Object, RANK_TICKS, TIERS, View, World, within};

use crate::schema::{Actor, Bench, Health, Stance, Transform};

/// The server judges distances by quantized positions, so it may differ from the simulation this close to a boundary.
pub(crate) const DOUBT_M: f32 = 0.03;

/// The moving objects in each of the last ticks, newest first.
pub(crate) type Past = VecDeque<Vec<Object>>;

/// How many ticks [`Past`] needs to have.
pub(crate) const PAST_TICKS: usize = (TIERS[1].1 + TIERS[2].1) as usize;

pub(crate) struct Truth<'a> {
    pub(crate) world: &'a World,
    pub(crate) past: &'a Past,
    pub(crate) ids: &'a [NetId],
    pub(crate) server: &'a Server<Bench>,
}

impl Truth<'_> {
    pub(crate) fn check(&self, client: &Client<Bench>, index: usize) -> Result<()> {
        for (number, (object, &id)) in self.world.objects.iter().zip(self.ids).enumerate() {
            let is_in_view = |doubt: f32| match self.world.workload.view {
                View::Within(radius) => within(self.world.objects[index].ground(), object.ground(), radius + doubt),
                View::Everything | View::Tiered => true,
            };
            match client.level(id).filter(|_| client.contains(id)) {
                None => ensure!(!is_in_view(-DOUBT_M), "it lacks {id}"),
                Some(level) => {
                    ensure!(is_in_view(DOUBT_M), "it should not have {id}");
                    self.check_values(client, number, level)?;
                }
            }
        }
        if self.world.workload.view == View::Tiered { self.check_ranks(client, index) } else { Ok(()) }
    }

    /// Whether an object's values are those of a tick recent enough for the level that the server has it at.
    fn check_values(&self, client: &Client<Bench>, number: usize, level: Level) -> Result<()> {
        let id = self.ids[number];
        let held = (client.get::<Transform>(id), client.get::<Health>(id), client.get::<Stance>(id));
        let is_held = |object: &Object| {
            let exact = Actor::from(object);
            matches!(&held, (Some(transform), Some(health), Some(stance)) if transform.is_quantized(&exact.transform)
                && (level > Level::Foreground || (*health == exact.health && *stance == exact.stance)))
        };
        let due = self.server.level(client.id().context("it is disconnected")?, id).context("the server disagrees")?;
        ensure!(due > Level::Foreground || level == due, "{id} should be in the foreground");
        // One that was just moved to a nearer level waits for that level's next turn.
        let ticks = TIERS[due as usize].1 + if level > due { TIERS[level as usize].1 } else { 0 };
        let mut recent = self.past.iter().take(ticks as usize).filter_map(|moving| moving.get(number));
        ensure!(is_held(&self.world.objects[number]) || recent.any(is_held), "{id} is {held:?} at {level:?}");
        Ok(())
    }

    /// Whether the levels hold the nearest objects of one of the last ticks.
    fn check_ranks(&self, client: &Client<Bench>, index: usize) -> Result<()> {
        let me = client.id().context("it is disconnected")?;
        let levels: Vec<_> =
            self.ids.iter().map(|&id| self.server.level(me, id)).collect::<Option<_>>().context("it lacks objects")?;
        let count = |level| levels.iter().filter(|&&own| own <= level).count();
        let (near, nearer) = (TIERS[0].0 + TIERS[1].0, TIERS[0].0);
        ensure!(
            [count(Level::Foreground), count(Level::Midground)] == [nearer, near].map(|most| most.min(levels.len())),
            "a level has the wrong count"
        );
        let is_ranked = |objects: &Vec<Object>| {
            let distance = |object: &Object| {
                (0..3).map(|axis| (object.position[axis] - objects[index].position[axis]).powi(2)).sum::<f32>().sqrt()
            };
            [Level::Foreground, Level::Midground].into_iter().all(|level| {
                let distances = |inside| {
                    objects
                        .iter()
                        .zip(&levels)
                        .filter(move |(_, own)| (**own <= level) == inside)
                        .map(|(object, _)| distance(object))
                };
                distances(true).fold(0.0, f32::max) <= distances(false).fold(f32::INFINITY, f32::min) + DOUBT_M
            })
        };
        ensure!(self.past.iter().take(RANK_TICKS as usize).any(is_ranked), "its levels are not by distance");
        Ok(())
    }
}
