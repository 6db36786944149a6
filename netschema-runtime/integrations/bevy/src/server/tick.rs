//! The order of a server's tick.

use std::time::{Duration, Instant};

use bevy_ecs::prelude::*;
use netschema_runtime::layout::Authority;
use netschema_runtime::{Client, Protocol, Server};

use super::events::{self, TickKind};
use super::objects;
use super::states::{Author, HostWrites, export};
use crate::schedule::{ServerSchedule, TickSchedules};
use crate::synced::SyncedProtocol;
use crate::{NetClock, Role};

/// If the server has not received for this long, the app has stalled.
const STALL: Duration = Duration::from_millis(500);

#[derive(Resource, Default)]
pub(super) struct LastReceive(Option<Instant>);

pub(super) fn begin_with_game<P: SyncedProtocol>(world: &mut World) {
    begin::<P>(world, TickKind::WithGame);
}

pub(super) fn begin<P: SyncedProtocol>(world: &mut World, kind: TickKind) {
    // The validators of owners' writes run in `receive`, and must see what the game has changed between ticks. Such a
    // change must also overrule an owner before the owner's next write replaces it.
    if has_owned_states::<P>() {
        export::<P>(world, Author::Player);
    }
    receive::<P>(world);
    events::poll::<P>(world, kind);
    // What observers have changed must not be taken for the player's changes at the end of the tick.
    if has_owned_states::<P>() && Role::of(world) == Role::Host && author_in_tick(world) == Author::Player {
        export::<P>(world, Author::Server);
    }
}

pub(super) fn end<P: SyncedProtocol>(world: &mut World) {
    objects::settle_orphans::<P>(world);
    export::<P>(world, author_in_tick(world));
    // After a long step, `send` would time out the clients whose packets are waiting to be read.
    if has_stalled(world) {
        receive::<P>(world);
    }
    let now = now(world);
    if let Some(mut server) = world.get_non_send_mut::<Server<P>>() {
        server.send(now);
    }
    world.resource_mut::<HostWrites>().finish_tick();
}

fn receive<P: Protocol>(world: &mut World) {
    let now = now(world);
    // A host's client has stalled with its server, and must be heard before the server counts it as gone.
    if has_stalled(world)
        && let Some(mut client) = world.get_non_send_mut::<Client<P>>()
    {
        client.send(now);
    }
    world.resource_mut::<LastReceive>().0 = Some(now);
    if let Some(mut server) = world.get_non_send_mut::<Server<P>>() {
        server.receive(now);
    }
    world.run_schedule(ServerSchedule::ReadWrites);
}

/// If ticks are frames, a host's player has no other time than the tick in which to make its changes.
fn author_in_tick(world: &World) -> Author {
    if world.resource::<TickSchedules>().is_fixed() { Author::Server } else { Author::Player }
}

fn has_owned_states<P: Protocol>() -> bool {
    P::TABLES.states.iter().any(|state| state.descriptor.authority == Authority::Owner)
}

fn has_stalled(world: &World) -> bool {
    world.resource::<LastReceive>().0.is_some_and(|last| now(world).saturating_duration_since(last) > STALL)
}

fn now(world: &World) -> Instant {
    world.resource::<NetClock>().now()
}
