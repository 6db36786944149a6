//! The end of a request: its reply, or the reason why there is none.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::{CallError, CallErrorKind, Failure, RequestId};
use crate::NetId;
use crate::protocol::{Protocol, Request, RpcId, RpcOf};

/// An [`Answer`] without its protocol type, for the code that is not generic.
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
    /// The id that the request's `send` returned.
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
        Some(result.map_err(|kind| CallError::of::<P>(R::ID, kind)))
    }

    /// Why no reply came, or `None` if one did. Unlike [`Answer::get`], this works for a request of any type.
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
