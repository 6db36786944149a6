//! What the game's step function is given.

use std::fmt;

use crate::client::session::PredictedSpawns;
use crate::{NetId, Tick};

/// One run of the game's step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// The tick in which the server runs it.
    pub tick: Tick,
    /// Whether this tick has been predicted before, so that its sounds and effects have been played.
    pub is_replay: bool,
}

/// The objects of a [`PredictedSet`](crate::PredictedSet) in one step, by ascending id. Predicted spawns that the server
/// has yet to confirm come last.
pub struct PredictedObjects<'a, S> {
    objects: &'a mut [(NetId, S)],
    spawned: &'a mut Vec<(NetId, S)>,
    /// `None` in a replay.
    spawns: Option<&'a mut PredictedSpawns>,
    tick: Tick,
}

impl<'a, S> PredictedObjects<'a, S> {
    /// What the step spawns is added to `spawned`.
    pub(super) fn new(
        objects: &'a mut [(NetId, S)],
        spawned: &'a mut Vec<(NetId, S)>,
        spawns: Option<&'a mut PredictedSpawns>,
        step: Step,
    ) -> Self {
        Self { objects, spawned, spawns: spawns.filter(|_| !step.is_replay), tick: step.tick }
    }

    /// One object, if it exists in this step.
    pub fn get(&self, id: NetId) -> Option<&S> {
        self.find(id).map(|index| &self.objects[index].1)
    }

    /// Every object that exists in this step.
    pub fn iter(&self) -> impl Iterator<Item = (NetId, &S)> {
        self.objects.iter().map(|(id, state)| (*id, state))
    }

    fn find(&self, id: NetId) -> Option<usize> {
        self.objects.binary_search_by_key(&id, |&(id, _)| id).ok()
    }

    /// Like [`get`](Self::get), for changing the object.
    pub fn get_mut(&mut self, id: NetId) -> Option<&mut S> {
        self.find(id).map(|index| &mut self.objects[index].1)
    }

    /// Like [`iter`](Self::iter), for changing the objects.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (NetId, &mut S)> {
        self.objects.iter_mut().map(|(id, state)| (*id, state))
    }

    /// Predicts that the server spawns an object in this tick, and returns a provisional id for it. `state` is its state at
    /// the end of the tick, and it takes part in the steps from the next tick on.
    ///
    /// If the server [confirms](crate::Server::confirm_spawn) the spawn, the object goes on under the server's id, and its
    /// [`Spawned`](crate::ClientEvent::Spawned) event names the provisional id. Otherwise it leaves the set, with a
    /// [`SpawnWithdrawn`](crate::ClientEvent::SpawnWithdrawn) event.
    ///
    /// In a replay, the set still has the object from the first time, so this does nothing and returns `None`. It also
    /// returns `None` while 1,024 spawns are waiting for the server.
    pub fn spawn(&mut self, state: S) -> Option<NetId> {
        // The server may also spawn it one tick earlier, as when the client has mispredicted the end of a cooldown.
        let id = self.spawns.as_mut()?.predict(self.tick, Tick(self.tick.0.saturating_sub(1)))?;
        self.spawned.push((id, state));
        Some(id)
    }
}

impl<S: fmt::Debug> fmt::Debug for PredictedObjects<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.objects.iter().map(|(id, state)| (id, state))).finish()
    }
}
