//! What the plugin asks of a protocol, and what it adds to an app for each of its types.

use std::marker::PhantomData;

use bevy_app::App;
use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use netschema_runtime::visit::{Rpcs, States, TypeVisitor};
use netschema_runtime::{Protocol, State};

use crate::synced::SyncedProtocol;
use crate::{ClientCall, client, readers, server, singletons};

/// A protocol whose states are all mutable components. Every such protocol has this trait.
pub trait BevyProtocol: SyncedProtocol + for<'a> States<StateSetup<'a, Self>> + for<'a> Rpcs<RpcSetup<'a>> {}

impl<P: SyncedProtocol + for<'a> States<StateSetup<'a, P>> + for<'a> Rpcs<RpcSetup<'a>>> BevyProtocol for P {}

pub(crate) fn add_types<P: BevyProtocol>(app: &mut App) {
    P::visit_states(&mut StateSetup { app, protocol: PhantomData });
    P::visit_rpcs(&mut RpcSetup(app));
}

/// Adds each state's systems.
pub struct StateSetup<'a, P> {
    app: &'a mut App,
    protocol: PhantomData<P>,
}

impl<P: Protocol, S: State<P> + Component<Mutability = Mutable>> TypeVisitor<S> for StateSetup<'_, P> {
    fn visit(&mut self) {
        server::add_state::<P, S>(self.app);
        client::add_state::<P, S>(self.app);
        if const { S::DESCRIPTOR.singleton } {
            singletons::add::<P, S>(self.app);
        }
    }
}

/// Adds each RPC's messages.
pub struct RpcSetup<'a>(&'a mut App);

impl<R: Send + Sync + 'static> TypeVisitor<R> for RpcSetup<'_> {
    fn visit(&mut self) {
        server::add_rpc::<R>(self.0);
        readers::watch::<ClientCall<R>>(self.0);
    }
}
