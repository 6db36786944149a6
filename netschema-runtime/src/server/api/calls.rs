//! The methods of [`Server`] that are about calls, and the checks that need a call's types.

use std::fmt;

use super::server::Server;
use crate::protocol::rpc::{
    Call, CallCounts, CallErrorKind, CallLoad, Caller, Dispatch, Failure, Outgoing, Peer, RequestId, ReturnPath, Sent,
};
use crate::protocol::{Protocol, RpcOf};
use crate::replicate::rpc::{MessageType, RpcMessage};
use crate::server::calls::{self, Handling};
use crate::server::core::Core;
use crate::server::event::{CallProgress, IncomingCall};
use crate::value::codec::{DecodeError, Replicated, kinds};
use crate::value::layout::Recipients;
use crate::{ClientId, DisconnectReason, Error};

/// Calls.
impl<P: Protocol> Server<P> {
    /// Has `validator` decide on each `R` that is made in a client's name. It replaces any earlier validator of `R`.
    ///
    /// The validator runs after the declared checks, just before the call is handed to the game or relayed. It
    /// therefore sees what the handlers of earlier calls have done. If it returns `false`, the call runs nowhere, and
    /// the caller of a reliable call is told.
    ///
    /// The server does not [listen](Self::listen) until each RPC that is marked `validated` has a validator.
    pub fn validate_calls<R: RpcOf<P> + Replicated>(
        &mut self,
        mut validator: impl FnMut(&Self, &Call<R>) -> bool + Send + 'static,
    ) {
        let untyped = move |server: &Self, call: &RpcMessage| {
            Ok(validator(server, &Call::new(call.info, R::decode(&call.args)?)))
        };
        self.call_validators.insert(R::ID, Box::new(untyped));
        self.parts.router.on_validator_added(R::ID, calls::find_refs::<R>);
    }

    /// Fails if an RPC that is marked `validated` has no [validator](Self::validate_calls).
    ///
    /// [`listen`](Self::listen) makes this check itself. Call it on an origin, which need not listen. Until the check
    /// succeeds, the clients of the origin's edges are refused with the same message.
    pub fn check_validators(&self) -> Result<(), Error> {
        self.parts.router.check_validators(&self.core.store.tables)
    }

    /// A peer whose calls are made in the name of `client`, for a bot or for a player who is away.
    ///
    /// Such calls pass through the validators like a client's own. They need no connection and no view of the target,
    /// and no `rate` limits them. With `from = owner`, the target must belong to that client or to nobody. Replies and
    /// failures come to this server's events.
    pub fn on_behalf_of(&mut self, client: ClientId) -> OnBehalf<'_, P> {
        OnBehalf { server: self, client }
    }

    /// How full the queue of calls to a client is, if the client has joined.
    pub fn call_load(&self, client: ClientId) -> Option<CallLoad> {
        self.parts.router.load(&self.core, client)
    }

    /// How many calls were skipped, were refused or have failed.
    pub fn call_counts(&self) -> CallCounts {
        self.parts.router.counts()
    }

    /// Validates and relays a call that the game has polled, and returns it if it is to run here.
    pub(super) fn take_client_call(&mut self, incoming: IncomingCall, handling: Handling) -> Option<P::ServerRpc> {
        let IncomingCall { mut call, progress } = incoming;
        if progress != CallProgress::Relayed {
            let routing = call.routing(&self.core.store.tables);
            // A reliable call is deferred for as long as its validator must wait.
            if !routing.reliable && self.parts.router.incoming.unhandled.blocks(&call, &routing, handling) {
                self.parts.router.reporter(&mut self.core).refuse(&call, Failure::QueueFull);
                return None;
            }
            if !self.validate_and_relay(&mut call) {
                return None;
            }
        }
        self.parts.router.incoming.on_handed_over(&call, handling, &self.core.store.tables);
        self.decode_call(&call)
    }

    /// Validates and relays the calls for other clients that the game has not polled in this tick.
    pub(super) fn relay_unpolled_calls(&mut self) {
        let Core { events, store, interest, .. } = &mut self.core;
        let first =
            self.parts.router.incoming.begin_relaying(events, |id| interest.has_changed_anything_for(id, store));
        // The validator borrows the whole server, so the event is looked up again afterwards. Events are only appended
        // meanwhile, so its index holds.
        for index in first.. {
            let Some(event) = self.core.events.get_mut(index) else { break };
            let Some(mut call) = self.parts.router.incoming.take_for_relay(event, &self.core.store.tables) else {
                continue;
            };
            let to_run = self.validate_and_relay(&mut call).then_some(call);
            if let Some(event) = self.core.events.get_mut(index) {
                self.parts.router.incoming.on_relayed(event, to_run);
            }
        }
        self.parts.router.incoming.finish_relaying(&mut self.core.events);
    }

    pub(super) fn decode_call(&mut self, call: &RpcMessage) -> Option<P::ServerRpc> {
        P::server_rpc(call.rpc, call.info, &call.args).inspect_err(|error| self.disconnect_caller(call, error)).ok()
    }

    /// Relays a call in a client's name unless it is refused. Returns whether the call is to run here.
    fn validate_and_relay(&mut self, call: &mut RpcMessage) -> bool {
        if call.message_type == MessageType::Call
            && let Err(failure) = calls::recheck(&self.core, call).and_then(|()| self.validate(call))
        {
            self.parts.router.reporter(&mut self.core).refuse(call, failure);
            return false;
        }
        self.parts.router.relay(&mut self.core, call)
    }

    fn validate(&mut self, call: &RpcMessage) -> Result<(), Failure> {
        let verdict = if let Some(mut validator) = self.call_validators.remove(&call.rpc) {
            let verdict = validator(self, call);
            self.call_validators.insert(call.rpc, validator);
            verdict
        } else if self.core.store.tables.rpc(call.rpc).routing.to != Recipients::Server {
            // Unreadable arguments must not be relayed: the recipients would blame the server, and disconnect.
            P::client_rpc(call.rpc, call.info, &call.args).map(|_| true)
        } else {
            Ok(true)
        };
        let is_allowed = verdict.inspect_err(|error| self.disconnect_caller(call, error)).unwrap_or(false);
        if is_allowed { Ok(()) } else { Err(Failure::Refused) }
    }

    /// Disconnects the client that sent unreadable arguments.
    fn disconnect_caller(&mut self, call: &RpcMessage, error: &DecodeError) {
        self.parts.disconnect(&mut self.core, call.info.back.origin, DisconnectReason::Violation(error.to_string()));
    }
}

impl<P> Server<P> {
    fn call_as(&mut self, caller: Caller, call: Outgoing) -> Result<(Sent, RequestId), CallErrorKind> {
        let (store, target) = (&self.core.store, call.target);
        kinds::check_arguments(store.tables.rpc(call.rpc).arguments, &call.args, store)?;
        self.parts.router.call(&mut self.core, call, caller).map_err(|failure| failure.kind(target))
    }
}

impl<P: Protocol> Peer for Server<P> {
    type Protocol = P;
}

impl<P> Dispatch for Server<P> {
    fn dispatch(&mut self, call: Outgoing) -> Result<(Sent, RequestId), CallErrorKind> {
        self.call_as(Caller::Server, call)
    }

    fn answer(&mut self, reply: Outgoing, back: ReturnPath) -> Result<(), CallErrorKind> {
        kinds::check_reply(self.core.store.tables.rpc(reply.rpc).reply, &reply.args, &self.core.store)?;
        self.parts.router.reply(&mut self.core, reply, back)
    }
}

/// A server that makes calls in a client's name. See [`Server::on_behalf_of`].
pub struct OnBehalf<'a, P> {
    server: &'a mut Server<P>,
    client: ClientId,
}

impl<P: Protocol> Peer for OnBehalf<'_, P> {
    type Protocol = P;
}

impl<P> Dispatch for OnBehalf<'_, P> {
    fn dispatch(&mut self, call: Outgoing) -> Result<(Sent, RequestId), CallErrorKind> {
        let client = self.client.some().ok_or(CallErrorKind::NotAllowed)?;
        self.server.call_as(Caller::Client(client), call)
    }

    fn answer(&mut self, reply: Outgoing, back: ReturnPath) -> Result<(), CallErrorKind> {
        self.server.answer(reply, back)
    }
}

impl<P> fmt::Debug for OnBehalf<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OnBehalf").field("client", &self.client).finish_non_exhaustive()
    }
}
