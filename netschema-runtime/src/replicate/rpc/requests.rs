//! Tracks the requests that are waiting for their replies.

use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;
use web_time::Instant;

use super::RpcMessage;
use crate::protocol::RpcId;
use crate::protocol::rpc::{Failure, Outcome, RequestId, ReturnPath};
use crate::protocol::tables::Tables;
use crate::{ClientId, NetId};

/// How many of one client's requests may be open.
pub(crate) const MAX_CLIENT_REQUESTS: usize = 1024;

/// A request that is waiting for its reply.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PendingRequest {
    pub rpc: RpcId,
    pub target: NetId,
    /// The client that must reply, or [`ClientId::NONE`] if the server must.
    pub answerer: ClientId,
    /// The peer that waits for the outcome, and that peer's id for the request.
    pub back: ReturnPath,
    /// Set by the first [`PendingRequests::sweep`], since the game makes a call without giving the time.
    deadline: Option<Instant>,
}

impl PendingRequest {
    pub(crate) fn outcome(&self, result: Result<Arc<[u8]>, Failure>) -> Outcome {
        Outcome { request: self.back.request, rpc: self.rpc, target: self.target, result }
    }
}

/// The open requests. A request ends only by leaving this table, so it cannot end twice.
#[derive(Debug, Default)]
pub(crate) struct PendingRequests {
    pub(super) last: u64,
    open: FxHashMap<RequestId, PendingRequest>,
    by_origin: FxHashMap<ClientId, usize>,
}

impl PendingRequests {
    /// How many requests the client `origin` has open. With [`ClientId::NONE`], it counts this peer's own.
    pub(crate) fn count(&self, origin: ClientId) -> usize {
        self.by_origin.get(&origin).copied().unwrap_or(0)
    }

    /// Numbers the next requests from after `last`.
    pub(crate) fn skip_to(&mut self, last: u64) {
        self.last = self.last.max(last);
    }

    pub(crate) fn last_id(&self) -> u64 {
        self.last
    }

    /// Opens a request, and changes the call's return path so that its outcome comes back to this table.
    pub(crate) fn open(&mut self, call: &mut RpcMessage) {
        self.last += 1;
        let here = ReturnPath { request: RequestId(self.last), ..ReturnPath::HERE };
        let theirs = std::mem::replace(&mut call.info.back, here);
        // A request that the server relays remembers its caller's return path, so that the reply can be passed on.
        let back = if theirs.origin == ClientId::NONE { here } else { theirs };
        *self.by_origin.entry(back.origin).or_default() += 1;
        let pending =
            PendingRequest { rpc: call.rpc, target: call.info.target, answerer: call.to, back, deadline: None };
        self.open.insert(here.request, pending);
    }

    pub(crate) fn get(&self, request: RequestId) -> Option<&PendingRequest> {
        self.open.get(&request)
    }

    pub(crate) fn close(&mut self, request: RequestId) -> Option<PendingRequest> {
        let pending = self.open.remove(&request)?;
        match self.by_origin.get_mut(&pending.back.origin) {
            Some(count) if *count > 1 => *count -= 1,
            _ => _ = self.by_origin.remove(&pending.back.origin),
        }
        Some(pending)
    }

    /// Closes the requests that `ends` picks, oldest first.
    pub(crate) fn close_if(&mut self, mut ends: impl FnMut(&mut PendingRequest) -> bool) -> Vec<PendingRequest> {
        let mut ended: Vec<_> = self.open.iter_mut().filter_map(|(&id, pending)| ends(pending).then_some(id)).collect();
        ended.sort_unstable();
        ended.into_iter().filter_map(|request| self.close(request)).collect()
    }

    /// Closes the requests that have timed out. `timeout` applies to RPCs that declare none.
    #[inline]
    pub(crate) fn sweep(&mut self, now: Instant, timeout: Duration, tables: &Tables) -> Vec<PendingRequest> {
        if self.open.is_empty() {
            return Vec::new();
        }
        self.close_if(|pending| {
            let declared = tables.rpc(pending.rpc).routing.timeout_ms;
            now >= *pending.deadline.get_or_insert_with(|| deadline(now, declared, timeout))
        })
    }
}

/// When a wait that starts `now` times out: after the RPC's declared time, or else after `setting`. The setting is
/// capped so that `Duration::MAX` does not overflow.
pub(crate) fn deadline(now: Instant, declared_ms: Option<u32>, setting: Duration) -> Instant {
    let longest = Duration::from_millis(u32::MAX.into());
    now + declared_ms.map_or(setting.min(longest), |ms| Duration::from_millis(ms.into()))
}
