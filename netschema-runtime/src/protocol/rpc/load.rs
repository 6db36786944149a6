//! How busy the queues of calls are, and how many calls did not run.

/// The reliable calls and replies that one end of a connection has accepted, and that are not yet known to have run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CallLoad {
    /// How many calls and replies are under way.
    pub calls: usize,
    /// The bytes of their arguments.
    pub bytes: usize,
    /// How close the connection is to the nearest of its limits, from 0 to 1. At 1, an RPC's `send` reports a full
    /// queue.
    pub fullness: f32,
    /// How many more wait on the server for their targets to come into view. They have a limit of their own.
    pub queued: usize,
}

/// How many calls a server has not run or passed on. A multicast counts once for each client that missed it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallCounts {
    /// Calls that were not sent to a client because it lacked the target, as `out_of_view = drop` allows.
    pub skipped: u64,
    /// Calls by clients that were stopped by one of the server's checks.
    pub refused: u64,
    /// Calls that were accepted but not delivered. The recipient's queue was full or the recipient had left, or the
    /// call was queued until it expired or its target ended.
    pub failed: u64,
}
