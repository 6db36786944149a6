//! Calls between an origin and its edges.
//!
//! An edge applies the checks that need a connection or a view, and settles who has a target in view. The origin does all
//! the rest, and alone keeps requests and decides who hears of a failure.

use super::outcome::Outcomes;
use super::{Placement, Routed, Router};
use crate::ClientId;
use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::protocol::RpcId;
use crate::protocol::rpc::{CallInfo, Caller, Failure, RequestId, ReturnPath};
use crate::protocol::tables::Tables;
use crate::replicate::rpc::{MessageType, RpcMessage};
use crate::server::Core;
use crate::server::mirror::{Note, Order, Origin};
use crate::value::layout::Routing;
use crate::value::wire::{BAD_FIELD, Bytes, Field, fields};

fields!(struct RpcId { 0 });
fields!(struct RequestId { 0 });
fields!(struct ReturnPath { origin, request });
fields!(enum Caller { 0 Server, 1 Client(client) });
fields!(struct CallInfo { target, caller, by_owner, tick, view_time, back });
fields!(enum MessageType { 0 Call, 1 Reply, 2 Failure(failure) });
fields!(struct RpcMessage { rpc, message_type, info, to, args });
fields!(struct Routed { call, serial, is_relayed });
fields!(struct Placement { group, follows_old_rules, changed_clients });

impl Field for Failure {
    fn put(&self, out: &mut BitWriter) {
        (*self as u8).put(out);
    }

    fn get(input: &mut BitReader<'_>) -> Result<Self, Malformed> {
        Self::ALL.get(usize::get(input)?).copied().ok_or(BAD_FIELD)
    }
}

impl RpcMessage {
    /// Fails unless the protocol has its RPC.
    pub(in crate::server) fn check(&self, tables: &Tables) -> Result<(), Malformed> {
        tables.protocol.rpcs.get(usize::from(self.rpc.0)).map(|_| ()).ok_or(Malformed("an unknown RPC"))
    }
}

impl Origin {
    /// Passes a call to the edges that may have a recipient, and says whether it can have none here.
    pub(super) fn forward(&mut self, routed: &Routed, placement: &Placement, routing: &Routing) -> bool {
        let order = || Order::Call(routed.clone(), placement.clone());
        match routed.call.sole_recipient(routing) {
            Some(client) => self.has_joined(client) && self.order(client, order()),
            None => {
                self.order_all(&order());
                false
            }
        }
    }
}

impl Outcomes {
    /// Passes the notices that are owed to edges' clients to their edges.
    pub(super) fn forward(&mut self, origin: &mut Origin) {
        for (client, owed) in self.owed.iter_mut() {
            if origin.has_joined(*client) {
                owed.drain(..).for_each(|notice| _ = origin.order(*client, Order::Notice(notice)));
            }
        }
    }
}

impl Router {
    /// The router of an edge, which validates nothing and leaves failures to its origin.
    pub(in crate::server) fn of_edge() -> Self {
        let mut router = Self::default();
        router.outcomes.for_origin = Some(Vec::new());
        router
    }

    /// The failures that the origin is yet to hear of.
    pub(in crate::server) fn take_failures(&mut self) -> impl Iterator<Item = Note> {
        let failures = self.outcomes.for_origin.iter_mut().flat_map(|failures| failures.drain(..));
        failures.map(|(mut routed, client, failure)| {
            routed.call.args = Bytes::default();
            Note::Failed { routed, client, failure }
        })
    }
}

impl Core {
    /// On an edge, takes a call that the origin has cleared.
    pub(in crate::server) fn on_forwarded(&mut self, routed: Routed, placement: Placement) -> Result<(), Malformed> {
        routed.call.check(&self.store.tables).map(|()| self.add_pending(routed, placement))
    }

    /// On an edge, takes word that a client's call has failed.
    pub(in crate::server) fn on_notice_owed(&mut self, notice: RpcMessage) -> Result<(), Malformed> {
        notice.check(&self.store.tables).map(|()| self.reporter().owe(notice))
    }

    /// On an origin, takes word that an edge could not deliver a call.
    pub(in crate::server) fn on_failed(
        &mut self,
        routed: &Routed,
        client: ClientId,
        failure: Failure,
    ) -> Result<(), Malformed> {
        routed.call.check(&self.store.tables).map(|()| self.reporter().fail(routed, client, failure))
    }
}
