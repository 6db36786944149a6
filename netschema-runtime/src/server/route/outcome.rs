//! Tells whoever made a call what became of it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use super::Routed;
use crate::ClientId;
use crate::base::queue::EventQueue;
use crate::protocol::rpc::{CallCounts, CallInfo, Failure, RequestId};
use crate::protocol::tables::Tables;
use crate::replicate::rpc::{Load, PendingRequest, PendingRequests, RpcMessage};
use crate::server::Core;
use crate::server::event::Event;
use crate::server::roster::Roster;

/// A client that is owed this many notices is not listened to until it has taken some.
const MAX_OWED: usize = 1024;

/// How many failed relayed calls are remembered from one tick to the next.
const MAX_TOLD: usize = 4096;

#[derive(Debug, Default)]
pub(super) struct Outcomes {
    /// The server's own, and those that it has relayed.
    pub requests: PendingRequests,
    pub counts: CallCounts,
    /// The notices of failure that each client is still to be sent.
    pub owed: BTreeMap<ClientId, VecDeque<RpcMessage>>,
    /// On an edge, the reliable calls that could not reach a client. The origin decides who hears of them.
    pub for_origin: Option<Vec<(Routed, ClientId, Failure)>>,
    /// The serials of the relayed calls to several clients that have failed most recently. The caller hears of each once,
    /// and not for whom, though its recipients can fail in different ticks and on different edges.
    told: BTreeSet<u64>,
}

impl Outcomes {
    pub(super) fn is_idle(&self) -> bool {
        self.owed.is_empty()
    }

    #[inline]
    pub(super) fn owes_too_much(&self, client: ClientId) -> bool {
        self.owed.get(&client).is_some_and(|owed| owed.len() >= MAX_OWED)
    }

    /// Sends the notices for which there is room.
    #[inline]
    pub(super) fn finish_tick(&mut self, roster: &mut Roster, tables: &Tables) {
        while self.told.len() > MAX_TOLD {
            self.told.pop_first();
        }
        self.owed.retain(|&client, owed| {
            let Ok(remote) = roster.get_mut(client) else { return false };
            while let Some(notice) = owed.pop_front_if(|_| remote.calls_out.has_room(Load::default())) {
                remote.calls_out.push(&notice, None, None, tables, remote.connection.outbox_mut());
            }
            !owed.is_empty()
        });
    }
}

/// [`Outcomes`], with what it takes to reach the game.
pub(super) struct Reporter<'a> {
    pub outcomes: &'a mut Outcomes,
    pub events: &'a mut EventQueue<Event>,
    pub tables: &'a Tables,
}

impl Core {
    pub(super) fn reporter(&mut self) -> Reporter<'_> {
        Reporter { outcomes: &mut self.router.outcomes, events: &mut self.events, tables: &self.store.tables }
    }
}

impl Reporter<'_> {
    /// A call in a client's name has not passed the checks.
    pub(super) fn refuse(&mut self, call: &RpcMessage, failure: Failure) {
        self.outcomes.counts.refused += 1;
        self.report(call, ClientId::NONE, failure);
    }

    /// A call that was cleared cannot reach `recipient`.
    pub(super) fn fail(&mut self, routed: &Routed, recipient: ClientId, failure: Failure) {
        self.outcomes.counts.failed += 1;
        if let Some(failures) = &mut self.outcomes.for_origin {
            return failures.push((routed.clone(), recipient, failure));
        }
        let (call, routing) = (&routed.call, routed.call.routing(self.tables));
        let is_relayed = call.info.back.origin != ClientId::NONE;
        let may_repeat = is_relayed && routing.reliable && call.sole_recipient(&routing).is_none();
        if !may_repeat || self.outcomes.told.insert(routed.serial) {
            self.report(call, recipient, failure);
        }
    }

    fn report(&mut self, call: &RpcMessage, client: ClientId, failure: Failure) {
        let (descriptor, CallInfo { target, back, .. }) = (self.tables.rpc(call.rpc), call.info);
        if !descriptor.routing.reliable {
            return;
        }
        if back.origin != ClientId::NONE {
            self.owe(RpcMessage::failure(call.rpc, target, failure, back));
        } else if descriptor.reply.is_some() {
            self.end_request(back.request, Err(failure));
        } else {
            self.events.push(Event::CallFailed { target, client, error: failure.error(descriptor, target) });
        }
    }

    pub(super) fn owe(&mut self, notice: RpcMessage) {
        self.outcomes.owed.entry(notice.to).or_default().push_back(notice);
    }

    /// Ends a request, unless it has ended. Only one of the server's own can end with a reply here.
    pub(super) fn end_request(&mut self, request: RequestId, result: Result<Arc<[u8]>, Failure>) {
        if let Some(asked) = self.outcomes.requests.close(request) {
            self.conclude(&asked, result);
        }
    }

    pub(super) fn conclude(&mut self, asked: &PendingRequest, result: Result<Arc<[u8]>, Failure>) {
        match result {
            Err(failure) if asked.back.origin != ClientId::NONE => {
                self.owe(RpcMessage::failure(asked.rpc, asked.target, failure, asked.back));
            }
            _ => {
                let outcome = asked.outcome(result);
                let bytes = outcome.bytes();
                self.events.push_sized(Event::Answered(outcome), bytes);
            }
        }
    }

    /// Ends the requests from and to a client that is gone.
    pub(super) fn forget(&mut self, client: ClientId) {
        for asked in self.outcomes.requests.close_if(|asked| [asked.answerer, asked.back.origin].contains(&client)) {
            self.conclude(&asked, Err(Failure::NoRecipient));
        }
        self.outcomes.owed.remove(&client);
    }
}
