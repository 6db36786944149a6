//! What the systems of the server and the client ask of a protocol and its states.

use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use netschema_runtime::layout::Authority;
use netschema_runtime::visit::Calls;
use netschema_runtime::{Protocol, Replicated, State};

use crate::messages::{ClientDelivery, ServerDelivery};

/// A protocol whose kinds, events and calls can be components and messages. It is the part of
/// [`BevyProtocol`](crate::BevyProtocol) that does not refer to the systems, so that they can be bounded by it.
pub trait SyncedProtocol:
    Protocol<
        Kind: Sync,
        Notify: Sync,
        ServerRpc: Sync + for<'a> Calls<ServerDelivery<'a>>,
        ClientRpc: Sync + for<'a> Calls<ClientDelivery<'a>>,
    >
{
}

impl<P> SyncedProtocol for P where
    P: Protocol<
            Kind: Sync,
            Notify: Sync,
            ServerRpc: Sync + for<'a> Calls<ServerDelivery<'a>>,
            ClientRpc: Sync + for<'a> Calls<ClientDelivery<'a>>,
        >
{
}

/// A state of `P` that is a component.
pub(crate) trait Synced<P: Protocol>: State<P> + Component<Mutability = Mutable> {}

impl<P: Protocol, S: State<P> + Component<Mutability = Mutable>> Synced<P> for S {}

/// Whether a state has `authority = owner`.
pub(crate) fn is_owned<S: Replicated>() -> bool {
    S::DESCRIPTOR.authority == Authority::Owner
}
