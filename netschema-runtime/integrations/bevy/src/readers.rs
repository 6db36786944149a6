//! Finds out in which schedules the game reads each RPC's messages, and counts the runs of those schedules.
//!
//! A call has been handled only when its readers have run. A reader does not say so, but Bevy lists what each system
//! accesses.

use bevy_app::{App, First, FixedLast, Last, PostUpdate, PreUpdate, RunFixedMainLoop, Update};
use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{InternedScheduleLabel, ScheduleBuilt, ScheduleLabel, SystemWithAccess};
use bevy_ecs::system::SystemAccess;

/// How often the readers of one type of message run. Neither is set if no system has a `MessageReader` for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ReadIn {
    pub frames: bool,
    /// A schedule of the game's own counts here, since a fixed step may be what runs it.
    pub fixed_steps: bool,
}

#[derive(Resource, Default)]
pub(crate) struct Readers {
    /// The resources that hold the messages of calls.
    watched: Vec<ComponentId>,
    found: Vec<(ComponentId, InternedScheduleLabel)>,
    /// The schedules whose systems have changed since they were searched.
    rebuilt: Vec<InternedScheduleLabel>,
    frames: u64,
    fixed_steps: u64,
}

pub(crate) fn add(app: &mut App) {
    app.init_resource::<Readers>();
    app.add_observer(|built: On<ScheduleBuilt>, mut readers: ResMut<Readers>| readers.rebuilt.push(built.label));
    // A schedule cannot be searched while it runs, so two of them search.
    app.add_systems(First, (search, |mut readers: ResMut<Readers>| readers.frames += 1).chain());
    app.add_systems(Last, search);
    app.add_systems(FixedLast, |mut readers: ResMut<Readers>| readers.fixed_steps += 1);
}

/// Adds the message `M`, and looks out for its readers.
pub(crate) fn watch<M: Message>(app: &mut App) -> ComponentId {
    let messages = app.add_message::<M>().world_mut().register_component::<Messages<M>>();
    app.world_mut().resource_mut::<Readers>().watched.push(messages);
    messages
}

impl Readers {
    /// When the messages in the resource `messages` are read.
    pub(crate) fn of(&self, messages: ComponentId) -> ReadIn {
        let mut read_in = ReadIn::default();
        for (_, schedule) in self.found.iter().filter(|(read, _)| *read == messages) {
            *if runs_in_every_frame(&**schedule) { &mut read_in.frames } else { &mut read_in.fixed_steps } = true;
        }
        read_in
    }

    /// How many frames have begun.
    pub(crate) fn frames(&self) -> u64 {
        self.frames
    }

    /// How many fixed steps have ended.
    pub(crate) fn fixed_steps(&self) -> u64 {
        self.fixed_steps
    }
}

fn runs_in_every_frame(schedule: &dyn ScheduleLabel) -> bool {
    [&First as &dyn ScheduleLabel, &PreUpdate, &RunFixedMainLoop, &Update, &PostUpdate, &Last].contains(&schedule)
}

fn search(schedules: Res<Schedules>, mut readers: ResMut<Readers>) {
    let Readers { watched, found, rebuilt, .. } = &mut *readers;
    rebuilt.extract_if(.., |&mut label| schedules.contains(label)).for_each(|label| {
        found.retain(|&(_, schedule)| schedule != label);
        let systems = || schedules.get(label).and_then(|schedule| schedule.systems_with_access().ok());
        let is_read = |messages| systems().into_iter().flatten().any(|(_, system)| reads(system, messages));
        found.extend(watched.iter().filter(|&&messages| is_read(messages)).map(|&messages| (messages, label)));
    });
}

/// A system that can read the whole world says nothing about what it does read, so it does not count.
fn reads(system: &SystemWithAccess, messages: ComponentId) -> bool {
    let SystemAccess::Shared(access) = system.access() else { return false };
    access.combined_access().has_read(messages) && !access.combined_access().has_read_all()
}
