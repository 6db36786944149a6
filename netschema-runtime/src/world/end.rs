//! The ways in which an object can end for someone who watches it.

/// Why an object ended on a client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EndReason {
    /// The server destroyed it.
    Destroyed,
    /// It left this client's view, and may come back under the same id.
    OutOfView,
    /// It left this client's view and is in its [cache](crate::ServerConfig::client_cache). It will either return or be
    /// [evicted](crate::ClientEvent::Evicted), so the game can keep its entity, switched off, until then.
    Cached,
    /// The server has stopped replicating it, and the game may keep it as a local object.
    TornOff,
}
