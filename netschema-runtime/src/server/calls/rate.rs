//! Limits how often one client may make each call, with a token bucket for each RPC.

use rustc_hash::FxHashMap;
use web_time::Instant;

use crate::protocol::RpcId;
use crate::protocol::rpc::Failure;

/// Without this, rounding errors would refuse a client that calls at exactly its rate.
const SLACK: f64 = 1e-6;

#[derive(Debug)]
struct Bucket {
    calls: f64,
    as_of: Instant,
}

#[derive(Debug, Default)]
pub(super) struct RateLimiter(FxHashMap<RpcId, Bucket>);

impl RateLimiter {
    /// Takes one call from a bucket that gains `rate` calls a second, and holds at most `burst`.
    pub(super) fn spend(&mut self, rpc: RpcId, rate: f32, burst: Option<u32>, now: Instant) -> Result<(), Failure> {
        let capacity = burst.map_or(rate.into(), f64::from).max(1.0);
        let bucket = self.0.entry(rpc).or_insert(Bucket { calls: capacity, as_of: now });
        let earned = now.saturating_duration_since(bucket.as_of).as_secs_f64() * f64::from(rate);
        *bucket = Bucket { calls: capacity.min(bucket.calls + earned), as_of: now.max(bucket.as_of) };
        if bucket.calls + SLACK < 1.0 {
            return Err(Failure::OverRate);
        }
        bucket.calls -= 1.0;
        Ok(())
    }
}
