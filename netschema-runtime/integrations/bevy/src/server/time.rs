//! Keeps Bevy's fixed timestep at the server's tick rate, and the server ticking while that timestep stands still.

use std::time::Duration;

use bevy_app::{App, RunFixedMainLoop, RunFixedMainLoopSystems};
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Real, Time, Virtual};
use netschema_runtime::{Protocol, Server};

use super::events::TickKind;
use super::tick;
use crate::schedule::TickSchedules;
use crate::synced::SyncedProtocol;
use crate::{NetSystems, is_server};

/// However slowly virtual time runs, the server ticks this often, which is as often as it sends a keep-alive.
const LONGEST_GAP: Duration = Duration::from_millis(500);

/// A timestep within this fraction of a tick's length differs from it only by rounding.
const TIMESTEP_TOLERANCE: f64 = 0.001;

/// The real time since the last tick.
#[derive(Resource, Default)]
struct SinceTick(Duration);

pub(super) fn add<P: SyncedProtocol>(app: &mut App, tick: TickSchedules) {
    use RunFixedMainLoopSystems::{AfterFixedMainLoop, BeforeFixedMainLoop};
    app.init_resource::<SinceTick>();
    app.add_systems(RunFixedMainLoop, (set_timestep::<P>, count_frame).in_set(BeforeFixedMainLoop).run_if(is_server));
    app.add_systems(tick.end, (|mut since: ResMut<SinceTick>| since.0 = Duration::ZERO).in_set(NetSystems::ServerSend));
    app.add_systems(RunFixedMainLoop, tick_without_game::<P>.in_set(AfterFixedMainLoop).run_if(is_server));
}

fn tick_length<P: Protocol>(server: &Server<P>) -> Duration {
    Duration::from_secs(1) / server.tick_rate()
}

fn set_timestep<P: Protocol>(If(server): If<NonSend<Server<P>>>, If(mut time): If<ResMut<Time<Fixed>>>) {
    let (timestep, wanted) = (time.timestep(), tick_length(&server));
    if timestep.abs_diff(wanted) <= wanted.mul_f64(TIMESTEP_TOLERANCE) {
        return;
    }
    if timestep != Time::<Fixed>::default().timestep() {
        tracing::warn!(
            "`Time<Fixed>` was changed from {timestep:?} to the server's tick of {wanted:?}; \
             set the rate with `ServerConfig::tick_rate`, and the game's speed with `Time<Virtual>`"
        );
    }
    time.set_timestep(wanted);
}

/// Like Bevy's fixed loop, this does not make up for all of a long frame.
fn count_frame(time: If<Res<Time<Real>>>, mut since: ResMut<SinceTick>) {
    since.0 += time.delta().min(LONGEST_GAP);
}

/// In a pause the server keeps its tick rate, so that clients' clocks are right when the game goes on. In slow motion
/// each tick needs its step of the game, so ticks are added only to keep the connections alive.
fn tick_without_game<P: SyncedProtocol>(world: &mut World) {
    let Some((server, time)) = world.get_non_send::<Server<P>>().zip(world.get_resource::<Time<Virtual>>()) else {
        return;
    };
    let interval = if time.was_paused() { tick_length(server) } else { LONGEST_GAP.max(2 * tick_length(server)) };
    while let Some(rest) = world.resource::<SinceTick>().0.checked_sub(interval) {
        world.resource_mut::<SinceTick>().0 = rest;
        tick::begin::<P>(world, TickKind::WithoutGame);
        tick::end::<P>(world);
    }
}
