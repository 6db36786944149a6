//! A call apart from its types and from any connection.

use std::sync::Arc;

use netschema_layout::{Level, OutOfView, Recipients, Routing};

use crate::protocol::RpcId;
use crate::protocol::rpc::{CallInfo, Caller, Failure, Outgoing, ReturnPath};
use crate::protocol::tables::Tables;
use crate::{ClientId, NetId, Tick};

/// What an envelope holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MessageType {
    Call,
    /// The reply to a request, in place of arguments.
    Reply,
    /// Word that a reliable call could not run.
    Failure(Failure),
}

/// A call with its arguments encoded, or what comes back for one.
#[derive(Clone, Debug)]
pub(crate) struct RpcMessage {
    pub rpc: RpcId,
    pub message_type: MessageType,
    pub info: CallInfo,
    /// The client that it singles out: its one recipient, or for `to = others`, the one left out.
    pub to: ClientId,
    pub args: Arc<[u8]>,
}

impl RpcMessage {
    pub(crate) fn new(Outgoing { rpc, target, to, args }: Outgoing, tick: Tick) -> Self {
        Self { rpc, message_type: MessageType::Call, info: CallInfo::new(target, tick), to, args: args.into() }
    }

    pub(crate) fn failure(rpc: RpcId, target: NetId, failure: Failure, back: ReturnPath) -> Self {
        Self::new(Outgoing { rpc, target, to: ClientId::NONE, args: Vec::new() }, Tick(0))
            .in_return(MessageType::Failure(failure), back)
    }

    /// Sends this back to where a call came from.
    pub(crate) fn in_return(self, message_type: MessageType, back: ReturnPath) -> Self {
        Self { message_type, to: back.origin, info: CallInfo { back, ..self.info }, ..self }
    }

    /// Records who makes a call, and whom it singles out while its target belongs to `owner`.
    pub(crate) fn address(&mut self, routing: &Routing, caller: Caller, owner: ClientId) -> Result<(), Failure> {
        (self.info.caller, self.info.by_owner) = (caller, caller == Caller::Client(owner));
        self.to = match (routing.to, caller) {
            (Recipients::Owner, _) => owner.some().ok_or(Failure::NoRecipient)?,
            (Recipients::Client, _) => self.to.some().ok_or(Failure::NoRecipient)?,
            (Recipients::Others, Caller::Client(client)) if routing.global => client,
            (Recipients::Others, _) => owner,
            _ => ClientId::NONE,
        };
        Ok(())
    }

    /// The client in whose name it was made.
    pub(crate) fn calling_client(&self) -> Option<ClientId> {
        if let Caller::Client(client) = self.info.caller { Some(client) } else { None }
    }

    /// The client that it is for, unless it is a multicast or for the server.
    pub(crate) fn sole_recipient(&self, routing: &Routing) -> Option<ClientId> {
        matches!(routing.to, Recipients::Owner | Recipients::Client).then_some(self.to)
    }

    /// How it travels. A reply keeps its request's channel, and neither it nor a failure needs its target.
    pub(crate) fn routing(&self, tables: &Tables) -> Routing {
        let declared = tables.rpc(self.rpc).routing;
        if self.message_type == MessageType::Call {
            return declared;
        }
        Routing {
            to: Recipients::Client,
            reliable: true,
            ordered: declared.ordered && self.message_type == MessageType::Reply,
            out_of_view: OutOfView::Deliver,
            level: Level::Background,
            ..declared
        }
    }
}
