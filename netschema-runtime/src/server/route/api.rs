//! The part of a server's API that is about calls, and the checks that need their types.

use std::fmt;

use rustc_hash::FxHashMap;

use super::arrivals::{Arrival, Handling};
use crate::protocol::rpc::{
    Call, CallCounts, CallErrorKind, CallLoad, Caller, Dispatch, Failure, Outgoing, Peer, RequestId, ReturnPath, Sent,
};
use crate::protocol::{Protocol, RpcId, RpcOf};
use crate::replicate::rpc::{MessageType, RpcMessage};
use crate::server::{Core, Server};
use crate::value::codec::{DecodeError, Replicated};
use crate::value::layout::Recipients;
use crate::{ClientId, DisconnectReason, Error};

type Validator<P> = Box<dyn FnMut(&Server<P>, &RpcMessage) -> Result<bool, DecodeError> + Send>;

pub(in crate::server) type Validators<P> = FxHashMap<RpcId, Validator<P>>;

/// Calls.
impl<P: Protocol> Server<P> {
    /// Has `validator` decide on each `R` that is made in a client's name, in place of any earlier one.
    ///
    /// It runs after the declared checks, just before the call is handed over or relayed, and so sees what the handlers
    /// of earlier calls have done. If it returns `false` the call runs nowhere, and the caller of a reliable one is told.
    ///
    /// The server does not [listen](Self::listen) until each RPC that is marked `validated` has one.
    pub fn validate_calls<R: RpcOf<P> + Replicated>(
        &mut self,
        mut validator: impl FnMut(&Self, &Call<R>) -> bool + Send + 'static,
    ) {
        let untyped = move |server: &Self, call: &RpcMessage| {
            Ok(validator(server, &Call::new(call.info, R::decode(&call.args)?)))
        };
        self.call_validators.insert(R::ID, Box::new(untyped));
        self.core.router.unvalidated.retain(|&rpc| rpc != R::ID);
    }

    /// Fails if an RPC that is marked `validated` has no [validator](Self::validate_calls).
    ///
    /// [`listen`](Self::listen) does this itself. Call it on an [origin](Self::origin), which need not listen: until it
    /// succeeds, the edges' clients are refused with the same message.
    pub fn check_validators(&self) -> Result<(), Error> {
        self.core.check_validators()
    }

    /// A peer whose calls are made in the name of `client`, for a bot or for a player who is away.
    ///
    /// They pass the validators like a client's own, but need no connection, no view of the target and no `rate`. Where
    /// `from = owner`, the target must be that client's or nobody's. Replies and failures come to this server's events.
    pub fn on_behalf_of(&mut self, client: ClientId) -> OnBehalf<'_, P> {
        OnBehalf { server: self, client }
    }

    /// How full the queue of calls to a client is, if it has joined.
    pub fn call_load(&self, client: ClientId) -> Option<CallLoad> {
        self.core.call_load(client)
    }

    /// How many calls were skipped, were refused or have failed.
    pub fn call_counts(&self) -> CallCounts {
        self.core.router.outcomes.counts
    }

    /// Checks and relays a call that the game has polled, and gives it if it is to run here.
    pub(in crate::server) fn take_arrival(&mut self, mut arrival: Arrival, handling: Handling) -> Option<P::ServerRpc> {
        if !arrival.is_cleared() && !self.admit(&mut arrival.call) {
            return None;
        }
        self.core.router.arrivals.on_handed_over(&arrival.call, handling, &self.core.store.tables);
        self.hand_over(&arrival.call)
    }

    /// Checks and relays the calls for other clients that the game has not polled.
    #[inline]
    pub(in crate::server) fn admit_relays(&mut self) {
        let Core { router, events, store, interest, .. } = &mut self.core;
        for index in router.arrivals.begin_relaying(events, |id| interest.has_changed_anything_for(id, store)).. {
            let Core { router, events, store, .. } = &mut self.core;
            let Some(event) = events.get_mut(index) else { break };
            let Some(mut call) = router.arrivals.relay_of(event, &store.tables) else { continue };
            let to_run = self.admit(&mut call).then_some(call);
            if let Some(event) = self.core.events.get_mut(index) {
                self.core.router.arrivals.on_checked(event, to_run);
            }
        }
        self.core.router.arrivals.finish_relaying(&mut self.core.events);
    }

    pub(in crate::server) fn hand_over(&mut self, call: &RpcMessage) -> Option<P::ServerRpc> {
        P::server_rpc(call.rpc, call.info, &call.args).inspect_err(|error| self.expel(call, error)).ok()
    }

    /// Passes on a call in a client's name unless it is refused, and says whether it is to run here.
    fn admit(&mut self, call: &mut RpcMessage) -> bool {
        if call.message_type != MessageType::Call {
            return self.core.pass_on(call);
        }
        let failure = match self.core.recheck(call) {
            Err(failure) => failure,
            Ok(()) => match self.is_valid(call) {
                Ok(true) => return self.core.pass_on(call),
                Ok(false) => Failure::Refused,
                Err(error) => {
                    self.expel(call, &error);
                    Failure::Refused
                }
            },
        };
        self.core.reporter().refuse(call, failure);
        false
    }

    fn is_valid(&mut self, call: &RpcMessage) -> Result<bool, DecodeError> {
        if let Some(mut validator) = self.call_validators.remove(&call.rpc) {
            let verdict = validator(self, call);
            self.call_validators.insert(call.rpc, validator);
            return verdict;
        }
        // Arguments are read before they are relayed, or their recipients would take the server for broken.
        let is_relayed = self.core.store.tables.rpc(call.rpc).routing.to != Recipients::Server;
        if is_relayed { P::client_rpc(call.rpc, call.info, &call.args).map(|_| true) } else { Ok(true) }
    }

    /// Disconnects the client that sent unreadable arguments.
    fn expel(&mut self, call: &RpcMessage, error: &DecodeError) {
        _ = self.core.dismiss(call.info.back.origin, DisconnectReason::Violation(error.to_string()));
    }
}

impl<P: Protocol> Peer for Server<P> {
    type Protocol = P;
}

impl<P> Dispatch for Server<P> {
    fn dispatch(&mut self, call: Outgoing) -> Result<(Sent, RequestId), CallErrorKind> {
        self.core.dispatch(call, Caller::Server)
    }

    fn answer(&mut self, reply: Outgoing, back: ReturnPath) -> Result<(), CallErrorKind> {
        self.core.answer(reply, back)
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
        self.server.core.dispatch(call, Caller::Client(client))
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
