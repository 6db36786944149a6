//! The server's half: from entities to objects.

mod hierarchy;
mod objects;
mod states;

use bevy_app::App;
use bevy_ecs::prelude::*;
use netschema_runtime::visit::Calls;
use netschema_runtime::{Protocol, Server, ServerEvent};

pub(crate) use states::add as add_state;

use crate::components::remove;
use crate::entities::matching;
use crate::messages::ServerDelivery;
use crate::schedule::{Step, TickSchedules};
use crate::synced::SyncedProtocol;
use crate::{InView, Mine, NetClock, NetEntity, NetServerEvent, NetSystems, Owner, Replicate, is_server};

pub(crate) fn add<P: SyncedProtocol>(app: &mut App, tick: TickSchedules) {
    use NetSystems::{ServerReceive, ServerSend};
    objects::add::<P>(app);
    hierarchy::add(app);
    Step::configure(app, tick.start, ServerReceive, is_server);
    app.add_systems(tick.start, receive::<P>.in_set(Step::Before(ServerReceive)));
    app.add_systems(tick.start, poll::<P>.in_set(Step::After(ServerReceive)));

    // Children are detached before objects end, which would take them along, and objects end before others are
    // spawned, which may want their keys.
    let reshape = (
        objects::settle_orphans::<P>,
        objects::tear_off,
        hierarchy::detach::<P>,
        objects::end::<P>,
        objects::spawn_waiting::<P>,
        hierarchy::attach::<P>,
    );
    Step::configure(app, tick.end, ServerSend, is_server);
    app.add_systems(tick.end, reshape.chain().in_set(Step::Before(ServerSend)));
    app.add_systems(tick.end, send::<P>.in_set(Step::After(ServerSend)));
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
    world.insert_resource(objects::Ended::default());
    world.insert_resource(objects::Orphans::default());
    world.insert_resource(hierarchy::HierarchyChanges::default());
}

fn receive<P: Protocol>(server: If<NonSendMut<Server<P>>>, clock: Res<NetClock>) {
    server.into_inner().receive(clock.now());
}

fn poll<P: SyncedProtocol>(world: &mut World) {
    while let Some(event) = world.get_non_send_mut::<Server<P>>().and_then(|mut server| server.poll_event_for_later()) {
        if let ServerEvent::Left { client, objects, .. } = &event {
            hierarchy::disown(world, *client);
            world.resource_mut::<objects::Orphans>().0.extend(objects);
        }
        match event {
            ServerEvent::Rpc(rpc) => rpc.visit_call(&mut ServerDelivery(world)),
            event => _ = world.write_message(NetServerEvent(event)),
        }
    }
}

fn send<P: Protocol>(server: If<NonSendMut<Server<P>>>, clock: Res<NetClock>) {
    server.into_inner().send(clock.now());
}
