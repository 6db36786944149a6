//! The calls that wait on the server for their targets to come into one client's view.

use std::collections::{BTreeMap, VecDeque};

use smallvec::SmallVec;
use web_time::Instant;

use super::outcomes::Reporter;
use super::recipient::{self, Decision};
use crate::NetId;
use crate::protocol::rpc::{Caller, Failure};
use crate::replicate::rpc::{MessageType, Occupancy, RpcMessage};
use crate::server::connected::ConnectedClient;
use crate::server::routed_call::RoutedCall;
use crate::value::layout::Routing;
use crate::world::store::Store;

#[derive(Debug)]
struct QueuedCall {
    routed: RoutedCall,
    routing: Routing,
    /// `None` for a call that waits only because an earlier one does.
    expires: Option<Instant>,
}

/// The queued calls on one object, in the order that they were made.
#[derive(Debug, Default)]
struct TargetQueue {
    calls: VecDeque<QueuedCall>,
    /// The callers that have a call here which their later calls on this object must not overtake.
    blocked_callers: SmallVec<[Caller; 2]>,
}

#[derive(Debug, Default)]
pub(super) struct CallQueue {
    targets: BTreeMap<NetId, TargetQueue>,
    occupancy: Occupancy,
}

/// Whether a call is ordered among its caller's other calls on the same object. A named channel is shared with other
/// objects, so a queued call does not block one.
fn is_ordered_by_target(routing: &Routing) -> bool {
    routing.ordered && routing.channel.is_none()
}

/// Whether a message waits behind the queued calls on its target. Those may wait for as long as a hold, which a reply must not.
fn keeps_its_place(call: &RpcMessage, routing: &Routing, client: &ConnectedClient) -> bool {
    is_ordered_by_target(routing) && (call.message_type == MessageType::Call || !client.sync.is_held())
}

impl CallQueue {
    pub(super) fn len(&self) -> usize {
        self.occupancy.total().calls
    }

    /// Whether a new call would overtake a queued one.
    pub(super) fn blocks(&self, call: &RpcMessage, routing: &Routing, client: &ConnectedClient) -> bool {
        keeps_its_place(call, routing, client)
            && self
                .targets
                .get(&call.info.target)
                .is_some_and(|queue| queue.blocked_callers.contains(&call.info.caller))
    }

    /// Queues a call, and returns whether there was room.
    pub(super) fn push(&mut self, routed: &RoutedCall, routing: Routing, expires: Option<Instant>) -> bool {
        let RpcMessage { info, args, .. } = &routed.call;
        if !self.occupancy.admits(routed.relayed_from(), args.len()) {
            return false;
        }
        let queue = self.targets.entry(info.target).or_default();
        if is_ordered_by_target(&routing) && !queue.blocked_callers.contains(&info.caller) {
            queue.blocked_callers.push(info.caller);
        }
        queue.calls.push_back(QueuedCall { routed: routed.clone(), routing, expires });
        self.occupancy.add(routed.relayed_from(), args.len());
        true
    }

    /// Sends the calls that can go, and fails those that have expired or whose target is gone.
    pub(super) fn advance(
        &mut self,
        client: &mut ConnectedClient,
        store: &Store,
        reporter: &mut Reporter<'_>,
        now: Instant,
    ) {
        self.targets.retain(|&target, TargetQueue { calls, blocked_callers }| {
            blocked_callers.clear();
            calls.retain(|QueuedCall { routed, routing, expires }| {
                let caller = routed.call.info.caller;
                let is_behind = keeps_its_place(&routed.call, routing, client) && blocked_callers.contains(&caller);
                let sees_target = recipient::has_in_view(client, target, routing, store);
                match recipient::decide(&routed.call, routing, sees_target, store) {
                    Decision::Send { in_view }
                        if !is_behind && recipient::send(client, routed, routing, in_view, &mut None, store) => {}
                    Decision::Wait if expires.is_some_and(|expires| now >= expires) => {
                        reporter.fail(routed, client.id, Failure::Expired);
                    }
                    Decision::Wait | Decision::Send { .. } => {
                        blocked_callers.extend((is_ordered_by_target(routing) && !is_behind).then_some(caller));
                        return true;
                    }
                    // The target was in view when the call was made, so the caller expects it to run and must be told.
                    Decision::Skip => reporter.fail(routed, client.id, Failure::OutOfView),
                    Decision::Fail(failure) => reporter.fail(routed, client.id, failure),
                }
                self.occupancy.remove(routed.relayed_from(), routed.call.args.len());
                false
            });
            !calls.is_empty()
        });
    }
}
