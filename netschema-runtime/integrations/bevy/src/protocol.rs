//! What the plugin asks of a protocol, and what it adds to an app for each of its types.

use std::marker::PhantomData;

use bevy_app::App;
use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use netschema_runtime::layout::Authority;
use netschema_runtime::visit::{Calls, Rpcs, States, TypeVisitor};
use netschema_runtime::{Protocol, Replicated, State};

use crate::messages::{ClientDelivery, ServerDelivery};
use crate::plugin::TickSchedules;
use crate::{ClientCall, ServerCall, client, server};

/// A protocol whose states are all mutable components. Every such protocol has this trait.
pub trait BevyProtocol:
    Protocol<
        Kind: Sync,
        Notify: Sync,
        ServerRpc: Sync + for<'a> Calls<ServerDelivery<'a>>,
        ClientRpc: Sync + for<'a> Calls<ClientDelivery<'a>>,
    > + for<'a> States<StateSetup<'a, Self>>
    + for<'a> Rpcs<RpcSetup<'a>>
{
}

impl<P> BevyProtocol for P where
    P: Protocol<
            Kind: Sync,
            Notify: Sync,
            ServerRpc: Sync + for<'a> Calls<ServerDelivery<'a>>,
            ClientRpc: Sync + for<'a> Calls<ClientDelivery<'a>>,
        > + for<'a> States<StateSetup<'a, P>>
        + for<'a> Rpcs<RpcSetup<'a>>
{
}

/// A state of `P` that is a component.
pub(crate) trait Synced<P: Protocol>: State<P> + Component<Mutability = Mutable> {}

impl<P: Protocol, S: State<P> + Component<Mutability = Mutable>> Synced<P> for S {}

/// Whether a state has `authority = owner`.
pub(crate) fn is_owned<S: Replicated>() -> bool {
    S::DESCRIPTOR.authority == Authority::Owner
}

pub(crate) fn add_types<P: BevyProtocol>(app: &mut App, tick: TickSchedules) {
    P::visit_states(&mut StateSetup { app, tick, protocol: PhantomData });
    P::visit_rpcs(&mut RpcSetup(app));
}

/// Adds each state's systems.
pub struct StateSetup<'a, P> {
    app: &'a mut App,
    tick: TickSchedules,
    protocol: PhantomData<P>,
}

impl<P: Protocol, S: State<P> + Component<Mutability = Mutable>> TypeVisitor<S> for StateSetup<'_, P> {
    fn visit(&mut self) {
        server::add_state::<P, S>(self.app, self.tick);
        client::add_state::<P, S>(self.app);
    }
}

/// Adds each RPC's messages.
pub struct RpcSetup<'a>(&'a mut App);

impl<R: Send + Sync + 'static> TypeVisitor<R> for RpcSetup<'_> {
    fn visit(&mut self) {
        self.0.add_message::<ServerCall<R>>().add_message::<ClientCall<R>>();
    }
}
