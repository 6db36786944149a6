//! The calls that wait on the server for their targets to come into one client's view.

use std::collections::{BTreeMap, VecDeque};
use std::time::Instant;

use smallvec::SmallVec;

use super::Routed;
use super::deliver::Verdict;
use super::outcome::Reporter;
use crate::NetId;
use crate::protocol::rpc::{Caller, Failure};
use crate::replicate::rpc::{Load, Occupancy, RpcMessage};
use crate::server::remote::Remote;
use crate::value::layout::Routing;
use crate::world::store::Store;

#[derive(Debug)]
struct Held {
    routed: Routed,
    routing: Routing,
    /// `None` for a call that only waits for one before it.
    expires: Option<Instant>,
}

/// The calls on one object, in the order made.
#[derive(Debug, Default)]
struct Line {
    calls: VecDeque<Held>,
    /// Those who have a call here that is ordered on the object's channel.
    stalled: SmallVec<[Caller; 2]>,
}

#[derive(Debug, Default)]
pub(super) struct Waiting {
    lines: BTreeMap<NetId, Line>,
    occupancy: Occupancy,
}

fn keeps_line(routing: &Routing) -> bool {
    routing.ordered && routing.channel.is_none()
}

impl Waiting {
    pub(super) fn load(&self) -> Load {
        self.occupancy.total()
    }

    /// Whether a new call would overtake one that waits.
    pub(super) fn holds_up(&self, call: &RpcMessage, routing: &Routing) -> bool {
        keeps_line(routing)
            && self.lines.get(&call.info.target).is_some_and(|line| line.stalled.contains(&call.info.caller))
    }

    /// Keeps a call, and says whether there was room.
    pub(super) fn push(&mut self, routed: &Routed, routing: Routing, expires: Option<Instant>) -> bool {
        if !self.occupancy.admits(routed.relayed_from(), routed.call.args.len()) {
            return false;
        }
        let RpcMessage { info, args, .. } = &routed.call;
        let line = self.lines.entry(info.target).or_default();
        if keeps_line(&routing) && !line.stalled.contains(&info.caller) {
            line.stalled.push(info.caller);
        }
        line.calls.push_back(Held { routed: routed.clone(), routing, expires });
        self.occupancy.add(routed.relayed_from(), args.len());
        true
    }

    /// Sends the calls that can now go, and gives up on those whose time or target has ended.
    pub(super) fn advance(&mut self, remote: &mut Remote, store: &Store, reporter: &mut Reporter<'_>, now: Instant) {
        self.lines.retain(|_, Line { calls, stalled }| {
            stalled.clear();
            calls.retain(|Held { routed, routing, expires }| {
                let caller = routed.call.info.caller;
                let is_behind = keeps_line(routing) && stalled.contains(&caller);
                match remote.judge(&routed.call, routing, false, store) {
                    Verdict::Send { in_view }
                        if !is_behind && remote.send_call(routed, routing, in_view, &mut None, store) => {}
                    Verdict::Wait if expires.is_some_and(|expires| now >= expires) => {
                        reporter.fail(routed, remote.id, Failure::Expired);
                    }
                    Verdict::Wait | Verdict::Send { .. } => {
                        stalled.extend((keeps_line(routing) && !is_behind).then_some(caller));
                        return true;
                    }
                    // It was in view when it was made, so its caller did not choose to lose it.
                    Verdict::Skip => reporter.fail(routed, remote.id, Failure::OutOfView),
                    Verdict::Fail(failure) => reporter.fail(routed, remote.id, failure),
                }
                self.occupancy.remove(routed.relayed_from(), routed.call.args.len());
                false
            });
            !calls.is_empty()
        });
    }
}
