//! Test hooks that set the counters of calls to where years of running would have them.

use super::{CallSender, PendingRequests};

pub(crate) fn start_calls_at(calls: &mut CallSender, count: u64) {
    calls.next = count;
}

pub(crate) fn start_requests_at(requests: &mut PendingRequests, count: u64) {
    requests.last = count;
}
