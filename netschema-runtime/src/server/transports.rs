//! The transports that a server listens on.

use slab::Slab;

use crate::net::transport::{PeerId, Transport};

/// A transport keeps its index until it has ended. The server then ends the transport's connections at once, so no
/// [`TransportPeer`] outlives its transport, and the index can be reused.
pub(crate) type Transports = Slab<Box<dyn Transport>>;

/// Names a connection among all of the server's transports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TransportPeer {
    pub transport: usize,
    pub peer: PeerId,
}
