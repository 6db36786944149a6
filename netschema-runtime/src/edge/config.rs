//! How far an edge and its origin may fall out of step.

use std::time::Duration;

/// How far an edge and its origin may fall out of step. Give both the same settings.
///
/// Within these bounds nothing is lost. Past any of them, the edge's clients are disconnected with
/// [`DisconnectReason::Edge`](crate::DisconnectReason::Edge), and the edge starts again from a snapshot.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct MirrorConfig {
    pub(super) timeout: Duration,
    pub(super) max_backlog_bytes: usize,
    pub(super) snapshot_rate: usize,
}

impl Default for MirrorConfig {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(8), max_backlog_bytes: 64 << 20, snapshot_rate: 16 << 20 }
    }
}

impl MirrorConfig {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// How long an edge or the origin may hear nothing from the other. The edge's clients hear nothing meanwhile. To be
    /// told why they are disconnected, they need a longer timeout of their own. Default: 8 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// How much may wait to be acknowledged each way, besides a snapshot, and how much of the state stream the origin
    /// keeps to repair gaps. Default: 64 MiB.
    pub fn max_backlog_bytes(self, bytes: usize) -> Self {
        Self { max_backlog_bytes: bytes, ..self }
    }

    /// How fast the origin goes through its world for the edges that are joining, all together, in bytes a second. A
    /// lower rate takes less of each tick, and makes a join longer.
    ///
    /// This counts the memory that is read and written: about 4 bytes for each number or element of a list, some for
    /// each object, and what is sent to each edge. Default: 16 MiB.
    pub fn snapshot_rate(self, bytes_per_second: usize) -> Self {
        Self { snapshot_rate: bytes_per_second, ..self }
    }

    /// How many ticks an edge may be behind: enough for an outage, and as long again to catch up.
    pub(super) fn max_lag(&self, tick_rate: u32) -> usize {
        ((2.0 * self.timeout.as_secs_f64() * f64::from(tick_rate)) as usize).max(2)
    }
}
