//! Matches the objects that a client has predicted with those that the server spawns.
//!
//! The server tags each such object with its tick and its place in that tick. That is usually the tick and the place of
//! the prediction. A late input or a call makes the server spawn in another tick, so the nearest prediction is taken.

use std::collections::VecDeque;

use crate::client::event::{Event, Events};
use crate::replicate::input::HISTORY_TICKS;
use crate::world::store::SpawnTag;
use crate::{NetId, Tick};

/// The most predicted spawns that are remembered. No more can be predicted while this many are pending.
const MAX_SPAWNS: usize = 1024;

/// What has become of a predicted spawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SpawnOutcome {
    Pending,
    Confirmed(NetId),
    Withdrawn,
}

#[derive(Clone, Copy, Debug)]
struct Spawn {
    id: NetId,
    tick: Tick,
    tag: SpawnTag,
    /// The first tick in which the server can have spawned it.
    earliest: Tick,
    outcome: SpawnOutcome,
}

#[derive(Debug, Default)]
pub(crate) struct PredictedSpawns {
    /// Oldest first. A spawn stays for a while after its outcome, so that its set can look the outcome up.
    spawns: VecDeque<Spawn>,
    count: u32,
    /// For how many ticks after its own a spawn may stay pending.
    patience: u64,
}

impl PredictedSpawns {
    /// Records a spawn that is predicted for `tick`, and returns its provisional id.
    pub(crate) fn predict(&mut self, tick: Tick, earliest: Tick) -> Option<NetId> {
        if self.spawns.len() == MAX_SPAWNS {
            self.spawns.remove(self.spawns.iter().position(|spawn| spawn.outcome != SpawnOutcome::Pending)?);
        }
        self.count = self.count.checked_add(1).unwrap_or(1);
        let id = NetId::provisional(self.count);
        let tag = SpawnTag::new(tick, self.spawns.iter().filter(|spawn| spawn.tick == tick).count());
        self.spawns.push_back(Spawn { id, tick, tag, earliest, outcome: SpawnOutcome::Pending });
        Some(id)
    }

    pub(crate) fn outcome(&self, id: NetId) -> SpawnOutcome {
        self.spawns.iter().find(|spawn| spawn.id == id).map_or(SpawnOutcome::Withdrawn, |spawn| spawn.outcome)
    }

    /// Takes an object that arrived in the tick `arrived`, and returns the provisional id that it replaces.
    pub(super) fn confirm(&mut self, id: NetId, tag: SpawnTag, arrived: Tick) -> Option<NetId> {
        let tick = Some(tag.tick(arrived)).filter(|_| !tag.is_none())?;
        let could_be = |spawn: &&mut Spawn| match spawn.outcome {
            SpawnOutcome::Pending => (spawn.earliest.0..=spawn.tick.0 + self.patience).contains(&tick.0),
            // An object that comes too late for its own prediction must not take that of another.
            SpawnOutcome::Withdrawn => spawn.tag == tag,
            SpawnOutcome::Confirmed(_) => false,
        };
        let distance = |spawn: &&mut Spawn| (spawn.tick.0.abs_diff(tick.0), spawn.tag.place().abs_diff(tag.place()));
        let nearest = self.spawns.iter_mut().filter(could_be).min_by_key(distance)?;
        (nearest.outcome == SpawnOutcome::Pending).then(|| {
            nearest.outcome = SpawnOutcome::Confirmed(id);
            nearest.id
        })
    }

    /// Withdraws the spawns whose objects should have arrived by the tick `heard`.
    pub(super) fn expire(&mut self, heard: Tick, patience: u64, events: &mut Events) {
        self.patience = patience;
        self.withdraw_if(|tick| heard.since(tick) > patience, events);
        while self.spawns.pop_front_if(|spawn| heard.since(spawn.tick) > patience + HISTORY_TICKS).is_some() {}
    }

    /// Withdraws the pending spawns of some ticks.
    pub(crate) fn withdraw_if(&mut self, is_void: impl Fn(Tick) -> bool, events: &mut Events) {
        for spawn in
            self.spawns.iter_mut().filter(|spawn| spawn.outcome == SpawnOutcome::Pending && is_void(spawn.tick))
        {
            spawn.outcome = SpawnOutcome::Withdrawn;
            events.push(Event::SpawnWithdrawn(spawn.id));
        }
    }
}
