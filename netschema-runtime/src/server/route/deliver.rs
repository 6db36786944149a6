//! Hands each call to its recipients' connections at the end of its tick, when it is known who sees its target.

use std::sync::Arc;
use std::time::Instant;

use super::outcome::Reporter;
use super::{Pending, Routed, Router};
use crate::protocol::rpc::Failure;
use crate::replicate::rpc::{RpcMessage, deadline};
use crate::replicate::state::TargetCopy;
use crate::server::Core;
use crate::server::remote::Remote;
use crate::value::layout::{OutOfView, Recipients, Routing};
use crate::value::view::Roles;
use crate::world::store::Store;
use crate::{ClientId, NetId, Tick};

/// What can be done with a call for one client just now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    /// It can go, with its target or without.
    Send {
        in_view: bool,
    },
    /// It waits for its target to come into view.
    Wait,
    Skip,
    Fail(Failure),
}

impl Core {
    /// Hands this tick's calls to their recipients' streams, after the queued calls that can now go.
    #[inline]
    pub(in crate::server) fn route_calls(&mut self, now: Instant) {
        let Self { router: Router { pending, load, waiting, outcomes, .. }, roster, store, config, .. } = self;
        let reporter = &mut Reporter { outcomes, events: &mut self.events, tables: &store.tables };
        load.clear();
        waiting.retain(|&client, waiting| {
            roster.get_mut(client).map(|remote| waiting.advance(remote, store, reporter, now)).is_ok()
                && waiting.load().calls > 0
        });
        for Pending { routed, members, latecomers, .. } in pending.drain(..) {
            let routing = routed.call.routing(&store.tables);
            let mut copy = None;
            let mut offer = |remote: &mut Remote, reporter: &mut Reporter<'_>| {
                let is_behind = waiting.get(&remote.id).is_some_and(|waiting| waiting.holds_up(&routed.call, &routing));
                let is_late = latecomers.binary_search(&remote.id).is_ok();
                let verdict = remote.judge(&routed.call, &routing, is_late, store);
                let expires = match (verdict, routing.out_of_view) {
                    (Verdict::Wait | Verdict::Send { .. }, _) if is_behind && !routing.reliable => {
                        return reporter.dismiss(&routed, remote.id, Verdict::Skip);
                    }
                    (Verdict::Send { in_view }, _) if !is_behind => {
                        if !remote.send_call(&routed, &routing, in_view, &mut copy, store) {
                            reporter.fail(&routed, remote.id, Failure::QueueFull);
                        }
                        return;
                    }
                    (Verdict::Wait | Verdict::Send { .. }, OutOfView::Queue { expires_ms }) => {
                        Some(deadline(now, expires_ms, config.call_expiry))
                    }
                    (Verdict::Send { .. }, _) => None,
                    (verdict, _) => return reporter.dismiss(&routed, remote.id, verdict),
                };
                if !waiting.entry(remote.id).or_default().push(&routed, routing, expires) {
                    reporter.fail(&routed, remote.id, Failure::QueueFull);
                }
            };
            let call = &routed.call;
            if let Some(client) = call.sole_recipient(&routing) {
                match roster.joined_index(client).ok().and_then(|index| roster.at_mut(index)) {
                    Some(remote) => offer(remote, reporter),
                    None => reporter.fail(&routed, client, Failure::NoRecipient),
                }
            } else if let Some(members) = members {
                for client in members {
                    roster.get_mut(client).into_iter().for_each(|remote| offer(remote, reporter));
                }
            } else {
                // A client has run its own `to = all` call already.
                let left_out = if routing.to == Recipients::All { call.info.back.origin } else { call.to };
                let recipients = roster.joined_mut().filter(|(_, remote)| remote.id != left_out);
                recipients.for_each(|(_, remote)| offer(remote, reporter));
            }
        }
        for asked in reporter.outcomes.requests.sweep(now, config.request_timeout, &store.tables) {
            reporter.conclude(&asked, Err(Failure::TimedOut));
        }
        if let Some(origin) = &mut self.origin {
            outcomes.forward(origin);
        }
        outcomes.finish_tick(roster, &store.tables);
    }
}

impl Reporter<'_> {
    /// Accounts for a call that is not to reach `client`.
    pub(super) fn dismiss(&mut self, routed: &Routed, client: ClientId, verdict: Verdict) {
        match verdict {
            Verdict::Fail(failure) => self.fail(routed, client, failure),
            _ => self.outcomes.counts.skipped += 1,
        }
    }
}

impl Remote {
    /// Whether this client has an object near enough for a call. One that was destroyed in this tick still counts.
    fn has_in_view(&self, target: NetId, routing: &Routing, store: &Store) -> bool {
        store.at(target.slot).is_some_and(|object| object.id == target)
            && (store.get(target).is_ok() || !self.state.is_ending_by_message(target.slot))
            && self.state.view_of(target.slot).is_some_and(|view| {
                view.level <= routing.level && (!self.is_held || view.roles.intersects(Roles::OWNER))
            })
    }

    /// `is_late` if the target was shown to this client only after the call.
    pub(super) fn judge(&self, call: &RpcMessage, routing: &Routing, is_late: bool, store: &Store) -> Verdict {
        let in_view = !routing.global && !is_late && self.has_in_view(call.info.target, routing, store);
        // A request must end, and a call to an owner need not have declared that it may be dropped.
        let must_tell = store.tables.rpc(call.rpc).reply.is_some() || routing.to == Recipients::Owner;
        match routing.out_of_view {
            _ if in_view || routing.global => Verdict::Send { in_view },
            OutOfView::Deliver => Verdict::Send { in_view },
            OutOfView::Queue { .. } if store.get(call.info.target).is_ok() => Verdict::Wait,
            OutOfView::Queue { .. } => Verdict::Fail(Failure::NoSuchObject),
            OutOfView::Drop if must_tell => Verdict::Fail(Failure::OutOfView),
            OutOfView::Drop => Verdict::Skip,
        }
    }

    /// Puts a call on this client's stream, behind the state that it needs. Says whether there was room.
    ///
    /// `copy` is that of the call's target, which is taken for the first recipient that needs it.
    pub(super) fn send_call(
        &mut self,
        routed: &Routed,
        routing: &Routing,
        in_view: bool,
        copy: &mut Option<Arc<TargetCopy>>,
        store: &Store,
    ) -> bool {
        let relayed_from = routed.relayed_from();
        if !self.calls_out.has_room_for(&routed.call, routing, relayed_from) {
            return false;
        }
        let slot = routed.call.info.target.slot;
        let needs = in_view.then(|| if routing.ordered { self.state.require(slot, store) } else { Tick(0) });
        if in_view && routing.reliable {
            *copy = copy.take().or_else(|| TargetCopy::take(slot, store));
            if let Some((copy, view)) = copy.as_ref().zip(self.state.view_of(slot)) {
                self.state.hold(copy, view);
            }
        }
        self.calls_out.push(&routed.call, needs, relayed_from, &store.tables, self.connection.outbox_mut());
        true
    }
}
