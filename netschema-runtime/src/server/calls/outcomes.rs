//! Tells whoever made a call what became of it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use web_time::Instant;

use crate::ClientId;
use crate::base::queue::EventQueue;
use crate::protocol::rpc::{CallCounts, CallInfo, Failure, RequestId};
use crate::protocol::tables::Tables;
use crate::replicate::rpc::{Load, PendingRequest, PendingRequests, RpcMessage};
use crate::server::client_table::ClientTable;
use crate::server::event::Event;
use crate::server::role::{ClientCommand, ClusterRole};
use crate::server::routed_call::RoutedCall;

/// While this many failures wait to be sent to a client, its calls are not read.
const MAX_UNSENT_FAILURES: usize = 1024;

/// How many failed relayed calls are remembered from one tick to the next.
const MAX_REPORTED_CALLS: usize = 4096;

#[derive(Debug, Default)]
pub(in crate::server) struct Outcomes {
    /// The server's own open requests, and those that it has relayed between clients.
    pub requests: PendingRequests,
    counts: CallCounts,
    /// The failures that each client has yet to be sent.
    unsent_failures: BTreeMap<ClientId, VecDeque<RpcMessage>>,
    /// The serials of the latest relayed calls that failed for one of several recipients. Such a call can fail again
    /// for another recipient, in a later tick or on another edge, and its caller is to hear of it only once.
    reported: BTreeSet<u64>,
}

impl Outcomes {
    pub(super) fn is_idle(&self) -> bool {
        self.unsent_failures.is_empty()
    }

    pub(super) fn counts(&self) -> CallCounts {
        self.counts
    }

    pub(super) fn has_too_many_unsent(&self, client: ClientId) -> bool {
        self.unsent_failures.get(&client).is_some_and(|failures| failures.len() >= MAX_UNSENT_FAILURES)
    }

    pub(super) fn reporter<'a>(
        &'a mut self,
        events: &'a mut EventQueue<Event>,
        tables: &'a Tables,
        role: &'a mut dyn ClusterRole,
    ) -> Reporter<'a> {
        Reporter { outcomes: self, events, tables, role }
    }
}

/// [`Outcomes`], together with what it takes to reach the game or an edge.
pub(crate) struct Reporter<'a> {
    outcomes: &'a mut Outcomes,
    events: &'a mut EventQueue<Event>,
    tables: &'a Tables,
    role: &'a mut dyn ClusterRole,
}

impl Reporter<'_> {
    /// Counts the clients that a call was not sent to, as its RPC allows.
    pub(super) fn count_skipped(&mut self, clients: u64) {
        self.outcomes.counts.skipped += clients;
    }

    /// Reports that a call in a client's name has not passed the checks.
    pub(in crate::server) fn refuse(&mut self, call: &RpcMessage, failure: Failure) {
        self.outcomes.counts.refused += 1;
        self.report(call, ClientId::NONE, failure);
    }

    /// Reports that a call which has passed the checks cannot reach `recipient`.
    pub(in crate::server) fn fail(&mut self, routed: &RoutedCall, recipient: ClientId, failure: Failure) {
        self.outcomes.counts.failed += 1;
        if self.role.intercept_failure(routed, recipient, failure) {
            return;
        }
        let (call, routing) = (&routed.call, routed.call.routing(self.tables));
        let is_from_client = call.info.back.origin != ClientId::NONE;
        let may_fail_again = is_from_client && routing.reliable && call.sole_recipient(&routing).is_none();
        if !may_fail_again || self.outcomes.reported.insert(routed.serial) {
            self.report(call, recipient, failure);
        }
    }

    fn report(&mut self, call: &RpcMessage, client: ClientId, failure: Failure) {
        let (descriptor, CallInfo { target, back, .. }) = (self.tables.rpc(call.rpc), call.info);
        if !descriptor.routing.reliable {
            return;
        }
        if back.origin != ClientId::NONE {
            self.queue_failure(RpcMessage::failure(call.rpc, target, failure, back));
        } else if descriptor.reply.is_some() {
            self.end_request(back.request, Err(failure));
        } else {
            self.events.push(Event::CallFailed { target, client, error: failure.error(descriptor, target) });
        }
    }

    /// Keeps a failure until its client's connection has room for it.
    pub(crate) fn queue_failure(&mut self, failure: RpcMessage) {
        self.outcomes.unsent_failures.entry(failure.to).or_default().push_back(failure);
    }

    /// Ends a request, unless it has already ended. A reply is given here only for the server's own requests.
    pub(super) fn end_request(&mut self, id: RequestId, result: Result<Arc<[u8]>, Failure>) {
        if let Some(request) = self.outcomes.requests.close(id) {
            self.conclude(&request, result);
        }
    }

    fn conclude(&mut self, request: &PendingRequest, result: Result<Arc<[u8]>, Failure>) {
        match result {
            Err(failure) if request.back.origin != ClientId::NONE => {
                self.queue_failure(RpcMessage::failure(request.rpc, request.target, failure, request.back));
            }
            _ => {
                let outcome = request.outcome(result);
                let bytes = outcome.bytes();
                self.events.push_sized(Event::Answered(outcome), bytes);
            }
        }
    }

    /// Ends the requests from and to a client that is gone.
    pub(super) fn forget_client(&mut self, client: ClientId) {
        let requests = &mut self.outcomes.requests;
        for request in requests.close_if(|request| [request.answerer, request.back.origin].contains(&client)) {
            self.conclude(&request, Err(Failure::NoRecipient));
        }
        self.outcomes.unsent_failures.remove(&client);
    }

    /// Ends the requests that have timed out, and sends the failures for which there is room.
    pub(super) fn finish_tick(&mut self, clients: &mut ClientTable, request_timeout: Duration, now: Instant) {
        for request in self.outcomes.requests.sweep(now, request_timeout, self.tables) {
            self.conclude(&request, Err(Failure::TimedOut));
        }
        while self.outcomes.reported.len() > MAX_REPORTED_CALLS {
            self.outcomes.reported.pop_first();
        }
        self.outcomes.unsent_failures.retain(|&id, failures| {
            if clients.has_joined_on_edge(id) {
                failures.drain(..).for_each(|failure| self.role.command(id, ClientCommand::ReportFailure(failure)));
            }
            let Some(client) = clients.get_mut(id) else { return false };
            while let Some(failure) = failures.pop_front_if(|_| client.calls_out.has_room(Load::default())) {
                client.calls_out.push(&failure, None, None, self.tables, client.connection.outbox_mut());
            }
            !failures.is_empty()
        });
    }
}
