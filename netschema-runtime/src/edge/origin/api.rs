//! The methods of [`Server`] that are about its edges.

use std::any::Any;

use super::role::Origin;
use crate::edge::bus::{Bus, EdgeId};
use crate::edge::config::MirrorConfig;
use crate::protocol::Protocol;
use crate::{ClientId, Server, ServerConfig};

/// Edges. These methods need the `edges` feature.
impl<P: Protocol> Server<P> {
    /// An empty world that [edges](crate::mirror::Edge) can join through `bus`, at any time.
    ///
    /// The edges' clients are clients of this server, just like those that it [listens](Self::listen) for itself, and
    /// they count towards its [`max_clients`](ServerConfig::max_clients). But a tick does no work for them, apart from
    /// taking in what they send.
    pub fn origin(config: ServerConfig, bus: impl Bus, mirror: MirrorConfig) -> Self {
        let mut server = Self::with_role(config, Box::new(Origin::new(Box::new(bus), mirror)));
        server.core.store.has_edges = true;
        server
    }

    /// The edges that follow this server.
    pub fn edges(&self) -> impl Iterator<Item = EdgeId> {
        self.as_origin().into_iter().flat_map(Origin::edge_ids)
    }

    /// The edge that serves a client, or `None` if this server serves the client itself.
    pub fn edge_of(&self, client: ClientId) -> Option<EdgeId> {
        self.as_origin()?.edge_of(client)
    }

    fn as_origin(&self) -> Option<&Origin> {
        (&*self.core.role as &dyn Any).downcast_ref()
    }
}
