//! The requests that wait for their replies.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::RpcMessage;
use crate::protocol::RpcId;
use crate::protocol::rpc::{Failure, Outcome, RequestId, ReturnPath};
use crate::protocol::tables::Tables;
use crate::{ClientId, NetId};

/// How many of one client's requests may be open.
pub(crate) const MAX_CLIENT_REQUESTS: usize = 1024;

#[derive(Clone, Copy, Debug)]
pub(crate) struct PendingRequest {
    pub rpc: RpcId,
    pub target: NetId,
    /// The client that is to reply, if a client is.
    pub answerer: ClientId,
    /// Who waits for the outcome, and by which id.
    pub back: ReturnPath,
    /// Set by the first [`Requests::sweep`], since a call is made without a clock.
    deadline: Option<Instant>,
}

impl PendingRequest {
    pub(crate) fn outcome(&self, result: Result<Arc<[u8]>, Failure>) -> Outcome {
        Outcome { request: self.back.request, rpc: self.rpc, target: self.target, result }
    }
}

/// A request ends by leaving this table, and so ends once.
#[derive(Debug, Default)]
pub(crate) struct PendingRequests {
    pub(super) last: u64,
    open: BTreeMap<RequestId, PendingRequest>,
    by_origin: FxHashMap<ClientId, usize>,
}

impl PendingRequests {
    /// How many are open for the client `origin`, or with [`ClientId::NONE`], for this peer itself.
    pub(crate) fn count(&self, origin: ClientId) -> usize {
        self.by_origin.get(&origin).copied().unwrap_or(0)
    }

    /// Opens a request, and has its outcome come back to this table.
    pub(crate) fn open(&mut self, call: &mut RpcMessage) {
        self.last += 1;
        let here = ReturnPath { request: RequestId(self.last), ..ReturnPath::HERE };
        let theirs = std::mem::replace(&mut call.info.back, here);
        let back = if theirs.origin == ClientId::NONE { here } else { theirs };
        *self.by_origin.entry(back.origin).or_default() += 1;
        let asked = PendingRequest { rpc: call.rpc, target: call.info.target, answerer: call.to, back, deadline: None };
        self.open.insert(here.request, asked);
    }

    pub(crate) fn get(&self, request: RequestId) -> Option<&PendingRequest> {
        self.open.get(&request)
    }

    pub(crate) fn close(&mut self, request: RequestId) -> Option<PendingRequest> {
        let asked = self.open.remove(&request)?;
        match self.by_origin.get_mut(&asked.back.origin) {
            Some(count) if *count > 1 => *count -= 1,
            _ => _ = self.by_origin.remove(&asked.back.origin),
        }
        Some(asked)
    }

    /// Closes the requests that `ends` picks, oldest first.
    pub(crate) fn close_if(&mut self, mut ends: impl FnMut(&mut PendingRequest) -> bool) -> Vec<PendingRequest> {
        let ended: Vec<_> = self.open.iter_mut().filter_map(|(&id, asked)| ends(asked).then_some(id)).collect();
        ended.into_iter().filter_map(|request| self.close(request)).collect()
    }

    /// Closes the requests whose time is up. `timeout` is for those that declare none.
    #[inline]
    pub(crate) fn sweep(&mut self, now: Instant, timeout: Duration, tables: &Tables) -> Vec<PendingRequest> {
        if self.open.is_empty() {
            return Vec::new();
        }
        self.close_if(|asked| {
            let declared = tables.rpc(asked.rpc).routing.timeout_ms;
            now >= *asked.deadline.get_or_insert_with(|| deadline(now, declared, timeout))
        })
    }
}

/// When something that starts `now` has taken too long, by its RPC's attribute or else by a setting.
pub(crate) fn deadline(now: Instant, declared_ms: Option<u32>, setting: Duration) -> Instant {
    let longest = Duration::from_millis(u32::MAX.into());
    now + declared_ms.map_or(setting.min(longest), |ms| Duration::from_millis(ms.into()))
}
