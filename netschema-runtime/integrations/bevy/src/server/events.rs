//! Hands the server's events to the game, so that each call is checked against what earlier calls have done.
//!
//! An observer has handled its call before the next is polled, and its changes are exported before the next validator
//! runs. A message is read later, and the runtime holds back the validators that depend on it until then.

use bevy_app::App;
use bevy_ecs::component::ComponentId;
use bevy_ecs::event::EventKey;
use bevy_ecs::prelude::*;
use netschema_runtime::visit::Calls;
use netschema_runtime::{Handling, NextCall, Protocol, RpcId, Server, ServerEvent};

use super::states::{Author, export};
use super::{hierarchy, objects};
use crate::entities::entity_of;
use crate::messages::{MAX_UNREAD, ServerDelivery};
use crate::readers::{self, ReadIn, Readers};
use crate::schedule::ServerSchedule;
use crate::synced::SyncedProtocol;
use crate::{NetServerEvent, ServerCall, TornOff};

/// Whether the game's fixed schedules run in a tick. In a pause they do not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TickKind {
    WithGame,
    WithoutGame,
}

/// For each RPC, by its id, the resource that holds its messages and the event that its observers watch.
#[derive(Resource, Default)]
pub(super) struct RpcHandlers(Vec<(ComponentId, EventKey)>);

/// The messages that the game may have yet to read.
#[derive(Resource, Clone, Copy, Default)]
pub(super) struct Unread {
    /// The last frame with a call that is read once in a frame, and not in each tick.
    frame: Option<u64>,
    /// How many were written since the game's last tick, and may wait for its next.
    since_step: usize,
}

pub(crate) fn add_rpc<R: Send + Sync + 'static>(app: &mut App) {
    let messages = readers::watch::<ServerCall<R>>(app);
    let event = app.world_mut().register_event_key::<ServerCall<R>>();
    app.world_mut().resource_mut::<RpcHandlers>().0.push((messages, event));
}

/// When an RPC's messages are read. An RPC that seems to have no handler may be read by an exclusive system.
fn read_in(world: &World, rpc: RpcId) -> ReadIn {
    let (messages, event) = world.resource::<RpcHandlers>().0[usize::from(rpc.0)];
    let observers = world.observers().try_get_observers(event);
    let is_observed = observers.is_some_and(|observers| !observers.global_observers().is_empty());
    let read_in = world.resource::<Readers>().of(messages);
    ReadIn { frames: read_in.frames || !(is_observed || read_in.fixed_steps), ..read_in }
}

pub(super) fn poll<P: SyncedProtocol>(world: &mut World, kind: TickKind) {
    let mut poller = Poller { kind, unread: *world.resource(), is_exported: false };
    if poller.unread.frame != Some(world.resource::<Readers>().frames())
        && let Some(mut server) = world.get_non_send_mut::<Server<P>>()
    {
        server.mark_calls_handled();
    }
    while let Some(event) = poller.next_event::<P>(world) {
        if let ServerEvent::Left { client, objects, .. } | ServerEvent::JoinFailed { client, objects, .. } = &event {
            hierarchy::disown(world, *client);
            world.resource_mut::<objects::Orphans>().0.extend(objects);
        }
        match event {
            ServerEvent::Rpc(rpc) => rpc.visit_call(&mut ServerDelivery(world)),
            event => {
                poller.unread.since_step += usize::from(kind == TickKind::WithoutGame);
                world.write_message(NetServerEvent(event));
            }
        }
    }
    if kind == TickKind::WithGame {
        poller.unread.since_step = 0;
    }
    *world.resource_mut() = poller.unread;
}

/// One tick's polling.
struct Poller {
    kind: TickKind,
    unread: Unread,
    /// Whether the server has all of the game's changes.
    is_exported: bool,
}

impl Poller {
    fn next_event<P: Protocol>(&mut self, world: &mut World) -> Option<ServerEvent<P>> {
        if self.kind == TickKind::WithoutGame && self.unread.since_step >= MAX_UNREAD {
            return None;
        }
        // The server stops before each call, since the world cannot be used while the server is borrowed from it.
        let mut prepared: Option<(Handling, ReadIn)> = None;
        loop {
            let (mut handling, mut next) = (prepared.map(|(handling, _)| handling), None);
            let event = world.get_non_send_mut::<Server<P>>()?.poll_event_with(|call| {
                next = handling.is_none().then_some(call);
                handling.take()
            });
            if let Some(call) = next {
                prepared = Some(self.prepare::<P>(world, call));
                continue;
            }
            if let (Some(ServerEvent::Rpc(_)), Some((_, read_in))) = (&event, prepared) {
                self.on_handed_over(world, read_in);
            }
            self.is_exported = false;
            return event;
        }
    }

    /// Gives the server what it needs to check a call, and says when the call would be handled.
    fn prepare<P: Protocol>(&mut self, world: &mut World, call: NextCall) -> (Handling, ReadIn) {
        let is_ending = |entity: Option<Entity>| entity.is_none_or(|entity| world.get::<TornOff>(entity).is_some());
        if call.has_validator && !self.is_exported {
            export::<P>(world, Author::Server);
            self.is_exported = true;
        } else if !call.target.is_none() && is_ending(entity_of(world, call.target)) {
            world.run_schedule(ServerSchedule::Reshape);
        }
        let read_in = read_in(world, call.rpc);
        // What was written in a pause is read only in the first tick after it, so that tick still counts as paused.
        let is_paused = self.kind == TickKind::WithoutGame || self.unread.since_step > 0;
        let handling = match read_in {
            ReadIn { fixed_steps: true, .. } if is_paused => Handling::Paused,
            ReadIn { frames: false, fixed_steps: false } => Handling::AtOnce,
            _ => Handling::Later,
        };
        (handling, read_in)
    }

    fn on_handed_over(&mut self, world: &World, read_in: ReadIn) {
        if read_in.frames {
            self.unread.frame = Some(world.resource::<Readers>().frames());
        }
        self.unread.since_step += usize::from(read_in.fixed_steps && self.kind == TickKind::WithoutGame);
    }
}
