//! Ids, sets and queues that know nothing of a protocol.

pub(crate) mod bits;
pub(crate) mod ids;
#[cfg(any(feature = "edges", feature = "serde"))]
mod ids_serde;
pub(crate) mod mask;
pub(crate) mod prefetch;
pub(crate) mod queue;
pub(crate) mod sparse;
pub(crate) mod view_time;
