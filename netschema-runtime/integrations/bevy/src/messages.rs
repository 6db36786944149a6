//! Calls and events, as Bevy messages.

use std::ops::Deref;

use bevy_ecs::prelude::*;
use netschema_runtime::visit::CallVisitor;
use netschema_runtime::{Call, ClientEvent, Protocol, ServerEvent};

use crate::Role;
use crate::components::insert;
use crate::entities::entity_of;
use crate::readers::Readers;

/// How many messages a server keeps for the game's next fixed step. Bevy itself drops no message during a pause.
pub(crate) const MAX_UNREAD: usize = 1 << 16;

macro_rules! call_message {
    ($(#[$doc:meta])* $name:ident, $delivery:ident, $prepare:ident) => {
        $(#[$doc])*
        ///
        /// Messages keep the order of the calls of one RPC. For the order across RPCs, use observers: each call is
        /// also triggered as an event.
        #[derive(Message, Event, Clone, Debug)]
        #[non_exhaustive]
        pub struct $name<R: Send + Sync + 'static> {
            /// The call.
            pub call: Call<R>,
            /// Its target's entity, unless the call is global or the target is not in this world.
            pub entity: Option<Entity>,
        }

        impl<R: Send + Sync> Deref for $name<R> {
            type Target = Call<R>;

            fn deref(&self) -> &Call<R> {
                &self.call
            }
        }

        /// Hands calls to a world.
        pub struct $delivery<'a>(pub(crate) &'a mut World);

        impl<R: Send + Sync + 'static> CallVisitor<R> for $delivery<'_> {
            fn visit(&mut self, call: Call<R>) {
                let mut message = $name { entity: entity_of(self.0, call.target), call };
                $prepare(self.0, &message);
                self.0.trigger_ref(&mut message);
                self.0.flush();
                self.0.write_message(message);
            }
        }
    };
}

call_message! {
    /// A call that is to run on the server.
    ServerCall, ServerDelivery, make_room
}

call_message! {
    /// A call that is to run on the local client.
    ClientCall, ClientDelivery, keep_target
}

/// Drops old messages in a long pause. They have been read, because the server stops polling before this many wait.
fn make_room<R: Send + Sync>(world: &mut World, _: &ServerCall<R>) {
    let mut messages = world.resource_mut::<Messages<ServerCall<R>>>();
    if messages.iter_current_update_messages().len() >= MAX_UNREAD {
        messages.update();
    }
}

/// When a replica was last the target of a call.
#[derive(Component, Clone, Copy)]
#[component(clone_behavior = Ignore)]
pub(crate) struct LastCall {
    frame: u64,
    /// The number of fixed steps before the last call that is read in those steps.
    fixed_step: Option<u64>,
}

fn keep_target<R: Send + Sync>(world: &mut World, message: &ClientCall<R>) {
    let Some(entity) = message.entity.filter(|_| Role::of(world) == Role::Client) else { return };
    let (readers, messages) = (world.resource::<Readers>(), world.component_id::<Messages<ClientCall<R>>>());
    let is_read_in_steps = messages.is_some_and(|messages| readers.of(messages).fixed_steps);
    let earlier = world.get::<LastCall>(entity).and_then(|call| call.fixed_step);
    let fixed_step = is_read_in_steps.then_some(readers.fixed_steps()).or(earlier);
    let call = LastCall { frame: readers.frames(), fixed_step };
    insert(world, entity, call);
}

/// Whether a reader may still be given a call on this replica. One that runs early in a frame gets it in the next.
pub(crate) fn has_unread_call(world: &World, entity: Entity) -> bool {
    let readers = world.resource::<Readers>();
    let is_unread = |call: &LastCall| call.frame == readers.frames() || call.fixed_step == Some(readers.fixed_steps());
    world.get(entity).is_some_and(is_unread)
}

/// An event of the server, other than a call.
#[derive(Message, Debug)]
pub struct NetServerEvent<P: Protocol>(pub ServerEvent<P>);

/// An event of the local client, other than a call. The world already shows its effect.
#[derive(Message, Debug)]
pub struct NetClientEvent<P: Protocol>(pub ClientEvent<P>);
