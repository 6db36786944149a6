//! The plugin's place in the schedules, and its clock.

use std::time::Instant;

use bevy_app::{App, FixedFirst, FixedPreUpdate, FixedUpdate};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{InternedScheduleLabel, ScheduleLabel};

use crate::Role;

/// The schedules that begin and end a tick.
#[derive(Resource, Clone, Copy, Debug)]
pub(crate) struct TickSchedules {
    pub start: InternedScheduleLabel,
    pub end: InternedScheduleLabel,
}

impl TickSchedules {
    /// Whether the ticks are the steps of Bevy's fixed timestep.
    pub(crate) fn is_fixed(self) -> bool {
        [FixedFirst.intern(), FixedPreUpdate.intern(), FixedUpdate.intern()].contains(&self.start)
    }
}

/// The schedules that keep the server and the world equal. The plugin runs them as often as a tick needs.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ServerSchedule {
    /// Ends and spawns objects, and sets their parents and owners.
    Reshape,
    /// Reconciles relationships with their `ref` fields.
    Relate,
    WriteStates,
    /// Copies owners' writes into their components.
    ReadWrites,
}

/// Runs before and after each predicted step, to copy between states and the components that stand for them.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct AroundStep;

/// The part of [`NetSystems::Predict`] in which a client runs its steps.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PredictOnClient;

/// The systems that sample states. They end [`NetSystems::ClientReceive`], but for those that use the samples.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Sample;

/// The plugin's systems, to order the game's against.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NetSystems {
    /// At the start of a tick, the server receives and writes its messages.
    ServerReceive,
    /// The [`PredictedStep`](crate::PredictedStep) runs. On a server that is right after `ServerReceive`, and on a
    /// remote client in `PostUpdate`, before `ClientSend`.
    Predict,
    /// At the end of a tick, the server takes the entities' changes and sends them.
    ServerSend,
    /// In `PreUpdate`, the client receives, updates its entities and writes its messages.
    ClientReceive,
    /// In `PostUpdate`, the client sends.
    ClientSend,
    /// In `Last`, entities that are [`Ending`](crate::Ending) are despawned, disabled or let go.
    ClientEnd,
}

/// The steps within one of the client's [`NetSystems`].
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    Before(NetSystems),
    /// One system for each state, in any order.
    States(NetSystems),
    After(NetSystems),
}

impl Step {
    pub(crate) fn configure(app: &mut App, schedule: impl ScheduleLabel + Clone, set: NetSystems, when: Condition) {
        let steps = (Self::Before(set), Self::States(set).ambiguous_with(Self::States(set)), Self::After(set));
        app.configure_sets(schedule.clone(), steps.chain().in_set(set)).configure_sets(schedule, set.run_if(when));
    }
}

type Condition = fn(Res<Role>) -> bool;

/// The time that the server and the client are given.
#[derive(Resource, Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub enum NetClock {
    /// The system's.
    #[default]
    Real,
    /// What the game says, as in a simulation.
    Manual(Instant),
}

impl NetClock {
    /// The time.
    pub fn now(self) -> Instant {
        match self {
            Self::Real => Instant::now(),
            Self::Manual(now) => now,
        }
    }
}
