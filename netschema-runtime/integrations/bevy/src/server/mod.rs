//! The server's half: from entities to objects.

mod events;
mod hierarchy;
mod objects;
mod saves;
mod states;
mod tick;
mod time;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;

pub(crate) use events::add_rpc;
pub(crate) use saves::{load, save};
pub(crate) use states::add as add_state;

use crate::components::remove;
use crate::entities::matching;
use crate::schedule::{ServerSchedule, TickSchedules};
use crate::synced::SyncedProtocol;
use crate::unfiltered::unfiltered;
use crate::{InView, Mine, NetEntity, NetSystems, Owner, Replicate, is_server};

pub(crate) fn add<P: SyncedProtocol>(app: &mut App, tick: TickSchedules) {
    use ServerSchedule::{ReadWrites, Relate, Reshape, WriteStates};
    // Nearly all their systems use the server, and so run on the main thread anyway.
    for schedule in [Reshape, Relate, WriteStates, ReadWrites] {
        app.edit_schedule(schedule, |schedule| _ = schedule.set_executor(SingleThreadedExecutor::new()));
    }
    app.init_resource::<events::RpcHandlers>()
        .init_resource::<states::StateWriters>()
        .init_resource::<states::StateLoaders>();
    reset(app.world_mut());
    objects::add::<P>(app);
    hierarchy::add::<P>(app);

    // Children are detached before objects end, which would take them along, and objects end before others are
    // spawned, which may want their keys.
    let reshape = (
        unfiltered(app, objects::tear_off),
        hierarchy::detach::<P>,
        objects::end::<P>,
        unfiltered(app, objects::spawn_waiting::<P>),
        hierarchy::attach::<P>,
    );
    app.add_systems(Reshape, reshape.chain());
    app.configure_sets(tick.start, NetSystems::ServerReceive.run_if(is_server));
    app.add_systems(tick.start, tick::begin_with_game::<P>.in_set(NetSystems::ServerReceive));
    app.configure_sets(tick.end, NetSystems::ServerSend.run_if(is_server));
    app.add_systems(tick.end, tick::end::<P>.in_set(NetSystems::ServerSend));
    if tick.is_fixed() {
        time::add::<P>(app, tick);
    }
}

pub(crate) fn start<P: SyncedProtocol>(world: &mut World) {
    for entity in matching::<With<Replicate>>(world) {
        objects::try_spawn::<P>(world, entity);
    }
}

pub(crate) fn stop(world: &mut World) {
    for entity in matching::<With<NetEntity>>(world) {
        remove::<(NetEntity, Owner, InView, Mine)>(world, entity);
    }
    reset(world);
}

/// Forgets all that belongs to one run of a server.
fn reset(world: &mut World) {
    world.insert_resource(events::Unread::default());
    world.insert_resource(hierarchy::HierarchyChanges::default());
    world.insert_resource(objects::Ended::default());
    world.insert_resource(objects::Orphans::default());
    world.insert_resource(states::HostWrites::default());
    world.insert_resource(tick::LastReceive::default());
}
