//! Whether an app is a server, a client or both.

use bevy_ecs::prelude::*;

/// What this app is in a game. [`NetWorld`](crate::NetWorld) changes it.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// Nothing is replicated.
    #[default]
    Offline,
    /// A server without a player.
    Server,
    /// A client of a server elsewhere.
    Client,
    /// A server and one of its clients, which share their entities.
    Host,
}

impl Role {
    /// Whether the world has a `Server<P>`.
    pub fn is_server(self) -> bool {
        matches!(self, Self::Server | Self::Host)
    }

    /// Whether the world has a `Client<P>`.
    pub fn is_client(self) -> bool {
        matches!(self, Self::Client | Self::Host)
    }

    pub(crate) fn of(world: &World) -> Self {
        *world.resource()
    }
}

/// A run condition: the app is a server or a host.
pub fn is_server(role: Res<Role>) -> bool {
    role.is_server()
}

/// A run condition: the app is a client or a host.
pub fn is_client(role: Res<Role>) -> bool {
    role.is_client()
}
