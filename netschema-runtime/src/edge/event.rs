//! What an edge tells whoever runs it.

use crate::base::bits::Malformed;
use crate::value::layout::Fingerprint;

/// Why an edge does not follow its origin.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EdgeError {
    /// The two were built with different protocols.
    #[error("the origin's protocol has the fingerprint {origin} and the edge's has {edge}; build both from one schema")]
    Mismatch {
        /// The origin's.
        origin: Fingerprint,
        /// The edge's.
        edge: Fingerprint,
    },
    /// The two use releases of netschema with different wire formats.
    #[error("the origin has wire format {origin} and the edge has {edge}; build both with one netschema release")]
    WireVersion {
        /// The origin's.
        origin: u16,
        /// The edge's.
        edge: u16,
    },
    /// The origin has more of the game's own handlers, or more filters, than the edge. The edge would show
    /// objects that they hide.
    #[error(
        "the origin has an interest handler or filter that the edge lacks; add it with `Edge::add_interest` or `Edge::add_interest_filter`, as on the origin"
    )]
    MissingHandler,
    /// Nothing was heard for longer than [`MirrorConfig::timeout`](crate::mirror::MirrorConfig::timeout).
    #[error("nothing was heard of the origin for too long")]
    TimedOut,
    /// Too many ticks wait to be run, or too much waits for the origin to acknowledge it.
    #[error("the edge and the origin are too far out of step")]
    FellBehind,
    /// The origin's server was dropped.
    #[error("the origin has stopped")]
    OriginStopped,
    /// The origin ended the connection, with this text.
    #[error("{0}")]
    Dropped(String),
    /// The origin sent something that no correct origin would.
    #[error("the origin sent {0}")]
    Violation(&'static str),
}

impl From<Malformed> for EdgeError {
    fn from(Malformed(what): Malformed) -> Self {
        Self::Violation(what)
    }
}

/// What an edge tells whoever runs it. Its clients' events go to the origin.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EdgeEvent {
    /// The edge has the world, and takes clients.
    Serving,
    /// The edge has disconnected its clients, if it had any, and tries to join the origin again.
    Interrupted(EdgeError),
    /// The bus has a fault that an operator has to fix, such as a refused permission. The text says how. The edge keeps
    /// trying, and is interrupted only if it hears nothing of the origin for too long.
    #[non_exhaustive]
    BusError {
        /// What is wrong, and what to do about it.
        message: String,
    },
}

/// How often an edge has had to recover.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct EdgeStats {
    /// How many times it has started from a snapshot.
    pub snapshots: u64,
    /// How many ticks of the state stream it has missed, and asked for again.
    pub gaps: u64,
}
