//! The policer and the queue in one direction of a simulated link. Several links can share them.

use std::collections::VecDeque;
use std::time::Duration;

use super::Link;
use super::link::Policer;

#[derive(Default)]
pub(super) struct Bottleneck {
    /// The latest time at which a datagram came. Clients are run one after another, so their times are not in order.
    now: Duration,
    /// How far the policer's bucket is from full, in bytes.
    used_tokens: f64,
    queue: VecDeque<QueuedDatagram>,
    queued_bytes: usize,
}

struct QueuedDatagram {
    bytes: usize,
    /// When its first byte leaves, and when its last has left.
    start: Duration,
    end: Duration,
}

impl Bottleneck {
    /// When a datagram of `bytes` has completely left, or `None` if it is dropped.
    pub(super) fn pass(&mut self, link: &Link, now: Duration, bytes: usize) -> Option<Duration> {
        let elapsed = now.saturating_sub(self.now);
        self.now += elapsed;
        if link.policer.is_some_and(|policer| !self.take_tokens(policer, elapsed, bytes)) {
            return None;
        }
        while let Some(left) = self.queue.pop_front_if(|first| first.end <= self.now) {
            self.queued_bytes -= left.bytes;
        }
        let start = self.queue.back().map_or(now, |last| last.end);
        if link.bandwidth_at(now).is_some() && self.backlog() > link.queue_bytes {
            return None;
        }
        let Some(bytes_per_second) = link.bandwidth_at(start) else { return Some(start) };
        let end = start + Duration::from_secs(bytes as u64).checked_div(bytes_per_second)?;
        self.queue.push_back(QueuedDatagram { bytes, start, end });
        self.queued_bytes += bytes;
        Some(end)
    }

    fn take_tokens(&mut self, policer: Policer, elapsed: Duration, bytes: usize) -> bool {
        let (earned, burst) = (elapsed.as_secs_f64() * f64::from(policer.bytes_per_second), policer.burst_bytes.into());
        self.used_tokens = (self.used_tokens.min(burst) - earned).max(0.0);
        let has_tokens = self.used_tokens + bytes as f64 <= burst;
        if has_tokens {
            self.used_tokens += bytes as f64;
        }
        has_tokens
    }

    /// The bytes that have not left yet.
    fn backlog(&self) -> usize {
        let gone = |first: &QueuedDatagram| {
            let (done, whole) = (self.now.saturating_sub(first.start), first.end - first.start);
            (first.bytes as u128 * done.as_nanos() / whole.as_nanos().max(1)) as usize
        };
        self.queued_bytes - self.queue.front().map_or(0, gone)
    }
}
