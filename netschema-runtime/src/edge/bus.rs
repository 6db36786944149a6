//! What carries messages between an origin and its edges.

use std::fmt;

/// Names one run of one edge. All edges that ever join one origin need different ids, so pick it at random.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EdgeId(pub u64);

impl fmt::Display for EdgeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "edge {:016x}", self.0)
    }
}

/// Whom a message is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Address {
    /// The world's origin.
    Origin,
    /// Every edge of the world.
    Edges,
    /// One edge.
    Edge(EdgeId),
}

/// One member's connection to the others of its world. Messages may be lost, repeated or reordered, but not altered.
///
/// No method blocks.
pub trait Bus: Send + 'static {
    /// The size of the largest message. It must be at least 256.
    fn max_message_bytes(&self) -> usize;

    /// Sends a message, or drops it if that cannot be done now.
    fn publish(&mut self, to: Address, message: Vec<u8>);

    /// The next message that has arrived for this member.
    fn receive(&mut self) -> Option<Vec<u8>>;

    /// The next fault that an operator has to fix, such as a refused permission, in words that say how. It is raised as
    /// [`ServerEvent::BusError`](crate::ServerEvent::BusError) or
    /// [`EdgeEvent::BusError`](crate::mirror::EdgeEvent::BusError).
    fn poll_error(&mut self) -> Option<String> {
        None
    }
}
