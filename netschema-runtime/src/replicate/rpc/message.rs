//! A call, a reply or a failure report, independent of the game's types and of any connection.

use std::sync::Arc;

use crate::protocol::RpcId;
use crate::protocol::rpc::{CallInfo, Caller, Failure, Outgoing, ReturnPath};
use crate::protocol::tables::Tables;
use crate::value::layout::{OutOfView, Recipients, Routing};
use crate::{ClientId, Level, NetId, Tick};

/// What an [`RpcMessage`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MessageType {
    Call,
    /// The reply to a request. Its value takes the place of the arguments.
    Reply,
    /// A report that a reliable call could not run.
    Failure(Failure),
}

impl MessageType {
    /// Whether a message of this type names a [group](CallInfo::group).
    pub(crate) fn names_group(self, routing: &Routing) -> bool {
        self == Self::Call && routing.global && matches!(routing.to, Recipients::Audience(_))
    }
}

/// A call with its arguments encoded, or the reply or failure that comes back for one.
#[derive(Clone, Debug)]
pub(crate) struct RpcMessage {
    pub rpc: RpcId,
    pub message_type: MessageType,
    pub info: CallInfo,
    /// The call's only recipient or, for `to = others`, the client that is left out.
    pub to: ClientId,
    /// Shared, so that a multicast does not copy them for each recipient.
    pub args: Arc<[u8]>,
}

impl RpcMessage {
    pub(crate) fn new(Outgoing { rpc, target, to, group, args }: Outgoing, tick: Tick) -> Self {
        let info = CallInfo { group, ..CallInfo::new(target, tick) };
        Self { rpc, message_type: MessageType::Call, info, to, args: args.into() }
    }

    pub(crate) fn failure(rpc: RpcId, target: NetId, failure: Failure, back: ReturnPath) -> Self {
        Self::new(Outgoing { rpc, target, to: ClientId::NONE, group: None, args: Vec::new() }, Tick(0))
            .in_return(MessageType::Failure(failure), back)
    }

    /// Addresses this message to where a call came from.
    pub(crate) fn in_return(self, message_type: MessageType, back: ReturnPath) -> Self {
        Self { message_type, to: back.origin, info: CallInfo { back, ..self.info }, ..self }
    }

    /// Records the caller, and works out [`to`](Self::to) for a target that belongs to `owner`.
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

    /// The client that made the call, unless the server did.
    pub(crate) fn calling_client(&self) -> Option<ClientId> {
        if let Caller::Client(client) = self.info.caller { Some(client) } else { None }
    }

    /// The only client that receives it, unless it is a multicast or is for the server.
    pub(crate) fn sole_recipient(&self, routing: &Routing) -> Option<ClientId> {
        matches!(routing.to, Recipients::Owner | Recipients::Client).then_some(self.to)
    }

    /// How the message travels. A reply stays on its request's channel. Replies and failures are delivered even if the
    /// target is out of view, since the caller is waiting for them.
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
