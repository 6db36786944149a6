//! The plugin, which adds the systems of both the server and the client.

use std::fmt;
use std::marker::PhantomData;

use bevy_app::{App, FixedPostUpdate, FixedPreUpdate, Plugin};
use bevy_ecs::schedule::ScheduleLabel;

use crate::schedule::TickSchedules;
use crate::{
    BevyProtocol, NetClientEvent, NetClock, NetEntities, NetError, NetServerEvent, Role, client, protocol, readers,
    server,
};

/// Replicates the protocol `P`, once the world is given a [`Role`] through [`NetWorld`](crate::NetWorld). An app has
/// one.
///
/// The server ticks with Bevy's fixed timestep, which the plugin sets to the server's tick rate. While virtual time is
/// paused, the server ticks without the game's fixed schedules. The client runs in every frame.
pub struct NetPlugin<P> {
    tick: TickSchedules,
    protocol: PhantomData<fn() -> P>,
}

impl<P: BevyProtocol> NetPlugin<P> {
    /// Ticks from `FixedPreUpdate` to `FixedPostUpdate`.
    pub fn new() -> Self {
        let tick = TickSchedules { start: FixedPreUpdate.intern(), end: FixedPostUpdate.intern() };
        Self { tick, protocol: PhantomData }
    }

    /// Ticks in other schedules, such as `PreUpdate` and `PostUpdate` for an app whose frames are its ticks.
    pub fn tick_in(self, start: impl ScheduleLabel, end: impl ScheduleLabel) -> Self {
        Self { tick: TickSchedules { start: start.intern(), end: end.intern() }, ..self }
    }
}

impl<P: BevyProtocol> Default for NetPlugin<P> {
    fn default() -> Self {
        Self::new()
    }
}

impl<P> fmt::Debug for NetPlugin<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NetPlugin").field("tick", &self.tick).finish()
    }
}

impl<P: BevyProtocol> Plugin for NetPlugin<P> {
    fn build(&self, app: &mut App) {
        app.init_resource::<Role>()
            .init_resource::<NetClock>()
            .init_resource::<NetEntities>()
            .insert_resource(self.tick);
        app.add_message::<NetError>().add_message::<NetServerEvent<P>>().add_message::<NetClientEvent<P>>();
        readers::add(app);
        server::add::<P>(app, self.tick);
        client::add::<P>(app);
        protocol::add_types::<P>(app);
    }

    /// The same for every protocol, so that Bevy refuses a second: the markers do not say which they are for.
    fn name(&self) -> &str {
        "netschema_bevy::NetPlugin"
    }
}
