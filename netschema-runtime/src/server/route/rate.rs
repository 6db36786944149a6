//! How often one client may make each call.

use std::time::Instant;

use rustc_hash::FxHashMap;

use crate::protocol::RpcId;
use crate::protocol::rpc::Failure;

/// Forgives the rounding of a client that calls at exactly its rate.
const SLACK: f64 = 1e-6;

#[derive(Debug)]
struct Allowance {
    calls: f64,
    as_of: Instant,
}

#[derive(Debug, Default)]
pub(super) struct Rates(FxHashMap<RpcId, Allowance>);

impl Rates {
    /// Takes one call from an allowance that grows by `rate` a second, up to `burst`.
    pub(super) fn spend(&mut self, rpc: RpcId, rate: f32, burst: Option<u32>, now: Instant) -> Result<(), Failure> {
        let most = burst.map_or(rate.into(), f64::from).max(1.0);
        let allowance = self.0.entry(rpc).or_insert(Allowance { calls: most, as_of: now });
        let earned = now.saturating_duration_since(allowance.as_of).as_secs_f64() * f64::from(rate);
        *allowance = Allowance { calls: most.min(allowance.calls + earned), as_of: now.max(allowance.as_of) };
        if allowance.calls + SLACK < 1.0 {
            return Err(Failure::OverRate);
        }
        allowance.calls -= 1.0;
        Ok(())
    }
}
