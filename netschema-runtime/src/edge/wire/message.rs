//! The messages on a [`Bus`].

use serde::{Deserialize, Serialize};

use super::encoding::{Bytes, bytes};
use super::stream::Segment;
use crate::Tick;
use crate::edge::bus::{Bus, EdgeId};

/// This is more than any message takes besides its payload.
const HEADER_BYTES: usize = 128;
/// Longer messages would only hold up the messages behind them.
const MAX_PAYLOAD_BYTES: usize = 256 << 10;
/// How many messages are read at a time, so that a flood cannot keep a tick from ending.
pub(in crate::edge) const MAX_MESSAGES: usize = 1 << 16;

/// How much of a stream fits one message.
pub(in crate::edge) fn payload_bytes(bus: &dyn Bus) -> usize {
    bus.max_message_bytes().saturating_sub(HEADER_BYTES).clamp(HEADER_BYTES, MAX_PAYLOAD_BYTES)
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "EdgeId")]
struct EdgeIdDefinition(u64);

/// One of an edge's attempts to connect to its origin. They are numbered upwards, so that a stale one can be ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::edge) struct Attempt {
    #[serde(with = "EdgeIdDefinition")]
    pub edge: EdgeId,
    pub number: u64,
}

/// Names one run of an origin. An origin that restarts reuses ticks and ids, so its frames must be told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(in crate::edge) struct RunId(pub u64);

/// Names an origin's answer to an [`Attempt`]. A join that arrives twice can get two answers, which must not be mixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::edge) struct ConnectionId(pub u64);

/// A piece of one frame of the state stream.
#[derive(Debug, Serialize, Deserialize)]
pub(in crate::edge) struct Fragment {
    pub run: RunId,
    pub tick: Tick,
    pub offset: usize,
    pub is_last: bool,
    #[serde(with = "bytes")]
    pub bytes: Bytes,
}

/// `Join` and `Mismatch` must keep their places and fields in every wire version, so that a mismatch can be reported.
#[derive(Debug, Serialize, Deserialize)]
pub(in crate::edge) enum BusMessage {
    Join {
        attempt: Attempt,
        version: u16,
        fingerprint: u64,
    },
    /// Refuses a join, and names the origin's version and fingerprint.
    Mismatch {
        attempt: Attempt,
        version: u16,
        fingerprint: u64,
    },
    Segment {
        attempt: Attempt,
        connection: ConnectionId,
        segment: Segment,
    },
    /// The sender has given up on the connection, or does not know it.
    Close {
        attempt: Attempt,
        connection: ConnectionId,
        why: String,
    },
    Fragment(Fragment),
    /// The origin has been dropped.
    Stopped(RunId),
}
