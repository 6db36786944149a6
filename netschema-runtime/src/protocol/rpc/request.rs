//! Calls with replies.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::{Call, CallError, CallErrorKind, Failure, Outgoing, Peer};
use crate::__private::Request;
use crate::protocol::{Protocol, RpcId, RpcOf};
use crate::{ClientId, NetId};

/// Tells one request from the others that the same server or client has made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequestId(pub(crate) u64);

impl RequestId {
    /// Stands in for a call that has no reply.
    pub(crate) const NONE: Self = Self(0);
}

/// Where the reply to a call, or word of its failure, goes.
#[derive(Clone, Copy, Debug)]
pub struct ReturnPath {
    /// On a server, the client whose connection brought the call; [`ClientId::NONE`] if the server made it.
    pub(crate) origin: ClientId,
    /// As the origin knows it.
    pub(crate) request: RequestId,
}

impl ReturnPath {
    pub(crate) const HERE: Self = Self { origin: ClientId::NONE, request: RequestId::NONE };
}

/// The body of the generated `send` of an RPC with a reply.
pub fn request<C: Peer, R: RpcOf<C::Protocol>>(
    peer: &mut C,
    rpc: &R,
    target: NetId,
    to: Option<ClientId>,
) -> Result<RequestId, CallError> {
    super::dispatch(peer, rpc, target, to).map(|(_, request)| request)
}

impl<R: Request> Call<R> {
    /// Answers this request, now or in a later tick. The reply is ordered like a call on the request's channel, and so
    /// comes after what was written to the target before it.
    ///
    /// A reply to a request that has ended, by an earlier reply or otherwise, has no effect.
    ///
    /// # Errors
    ///
    /// The value is out of range, or the queue is full. The request is still open.
    pub fn reply<C: Peer>(&self, peer: &mut C, reply: &R::Reply) -> Result<(), CallError>
    where
        R: RpcOf<C::Protocol>,
    {
        let mut args = Vec::new();
        R::write_reply(reply, &mut args).map_err(CallError::of::<C::Protocol, R>)?;
        let reply = Outgoing { rpc: R::ID, target: self.target, to: ClientId::NONE, args };
        peer.answer(reply, self.back).map_err(CallError::of::<C::Protocol, R>)
    }
}

/// An [`Answer`] before its protocol is known.
#[derive(Clone, Debug)]
pub(crate) struct Outcome {
    pub request: RequestId,
    pub rpc: RpcId,
    pub target: NetId,
    pub result: Result<Arc<[u8]>, Failure>,
}

impl Outcome {
    pub(crate) fn bytes(&self) -> usize {
        self.result.as_ref().map_or(0, |reply| reply.len())
    }

    pub(crate) fn typed<P>(self) -> Answer<P> {
        Answer { outcome: self, protocol: PhantomData }
    }
}

/// How a request ended. Each request that was accepted gets exactly one.
pub struct Answer<P> {
    outcome: Outcome,
    protocol: PhantomData<fn() -> P>,
}

impl<P: Protocol> Answer<P> {
    /// What the request's `send` returned.
    pub fn request(&self) -> RequestId {
        self.outcome.request
    }

    /// The request's target; [`NetId::NONE`] for a global one.
    pub fn target(&self) -> NetId {
        self.outcome.target
    }

    /// The reply, or why there is none. `None` if the request was not an `R`.
    pub fn get<R: Request + RpcOf<P>>(&self) -> Option<Result<R::Reply, CallError>> {
        let result = match &self.outcome.result {
            _ if self.outcome.rpc != R::ID => return None,
            Ok(reply) => R::read_reply(reply).map_err(CallErrorKind::BadReply),
            Err(failure) => Err(failure.kind(self.target())),
        };
        Some(result.map_err(CallError::of::<P, R>))
    }

    /// Why no reply came, whatever the request was.
    pub fn error(&self) -> Option<CallError> {
        let Outcome { rpc, target, result, .. } = &self.outcome;
        Some(result.as_ref().err()?.error(&P::TABLES.rpcs[usize::from(rpc.0)], *target))
    }
}

impl<P> Clone for Answer<P> {
    fn clone(&self) -> Self {
        self.outcome.clone().typed()
    }
}

impl<P: Protocol> fmt::Debug for Answer<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Answer")
            .field("rpc", &P::TABLES.rpcs[usize::from(self.outcome.rpc.0)].name)
            .field("request", &self.request())
            .field("target", &self.target())
            .field("error", &self.error().map(|error| error.kind))
            .finish_non_exhaustive()
    }
}
