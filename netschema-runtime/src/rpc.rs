//! A remote call, as the game sees it.

use crate::codec::ValueError;
use crate::layout::{Callers, RpcDescriptor, Target};
use crate::protocol::{KindId, Protocol, RpcId, RpcOf, StateId};
use crate::store::Object;
use crate::{ClientId, NetId, Tick, ViewTime};

/// Who made a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Caller {
    /// The server.
    Server,
    /// A client, as the server has checked.
    Client(ClientId),
}

/// A call that is to run here.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Call<R> {
    /// The arguments.
    pub args: R,
    /// The object that it was made on; [`NetId::NONE`] for a global call.
    pub target: NetId,
    /// Who made it.
    pub caller: Caller,
    /// The server's tick when it was made, as far as the caller knew.
    pub tick: Tick,
    /// What the caller was looking at, for lag compensation. It is never later than the server's tick on arrival.
    pub view_time: ViewTime,
}

/// A call without its arguments.
#[derive(Clone, Copy, Debug)]
pub struct CallInfo {
    pub(crate) target: NetId,
    pub(crate) caller: Caller,
    pub(crate) tick: Tick,
    pub(crate) view_time: ViewTime,
}

impl CallInfo {
    /// Completes the call.
    pub fn with<R>(self, args: R) -> Call<R> {
        Call { args, target: self.target, caller: self.caller, tick: self.tick, view_time: self.view_time }
    }
}

/// What became of a call that was accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sent {
    /// It goes out with the next `send`.
    Queued,
    /// It runs only here, on the next `poll_event`.
    Local,
}

/// Why a call was not accepted, or could not run.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("cannot call `{rpc}`: {kind}")]
#[non_exhaustive]
pub struct CallError {
    /// The RPC's name.
    pub rpc: &'static str,
    /// What stood in its way.
    pub kind: CallErrorKind,
}

/// What stood in a call's way.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum CallErrorKind {
    /// Too many reliable calls are under way on the link. Try again in a later tick.
    #[error("too many calls are under way")]
    QueueFull,
    /// The target does not exist, or is out of the caller's view.
    #[error("{0} does not exist here")]
    NoSuchObject(NetId),
    /// The target lacks the kind or state named by `on`.
    #[error("{0} is not what the call's `on` asks for")]
    WrongTarget(NetId),
    /// The recipient has left, or the target has no owner.
    #[error("it has no recipient")]
    NoRecipient,
    /// The call's `from` rules out this caller.
    #[error("the call's `from` does not allow this caller")]
    NotAllowed,
    /// The client has not joined yet, or has been disconnected.
    #[error("the client is not connected")]
    NotConnected,
    /// An argument is out of range or too large.
    #[error(transparent)]
    Value(#[from] ValueError),
}

/// A [`Server`](crate::Server) or a [`Client`](crate::Client): what an RPC's `send` takes.
pub trait Peer: Dispatch {
    /// The protocol that it speaks.
    type Protocol: Protocol;
}

/// A call on its way from a stub to a peer.
#[derive(Debug)]
pub struct Outgoing {
    pub(crate) rpc: RpcId,
    pub(crate) target: NetId,
    /// The recipient, for `to = client`.
    pub(crate) to: Option<ClientId>,
    pub(crate) args: Vec<u8>,
}

/// The untyped half of [`Peer`], which also seals it.
pub trait Dispatch {
    /// Accepts a call or says why not.
    fn dispatch(&mut self, call: Outgoing) -> Result<Sent, CallErrorKind>;
}

/// The body of every generated `send`.
pub fn send<C: Peer, R: RpcOf<C::Protocol>>(
    peer: &mut C,
    rpc: &R,
    target: NetId,
    to: Option<ClientId>,
) -> Result<Sent, CallError> {
    let named = |kind| CallError { rpc: C::Protocol::TABLES.rpcs[usize::from(R::ID.0)].name, kind };
    let mut args = Vec::new();
    rpc.write_args(&mut args).map_err(|error| named(error.into()))?;
    peer.dispatch(Outgoing { rpc: R::ID, target, to, args }).map_err(named)
}

/// Checks a call's `on` and `from` against its target, if it has one.
pub(crate) fn check_call(rpc: &RpcDescriptor, caller: Caller, target: Option<&Object>) -> Result<(), CallErrorKind> {
    let version = target.map(Object::newest);
    let fits = |on| {
        version.is_some_and(|version| match on {
            Target::Object(kind) => version.shape.makeup.kind == Some(KindId(kind as u16)),
            Target::State(state) => version.shape.member(StateId(state as u16)).is_some(),
        })
    };
    if !rpc.on.is_none_or(fits) {
        return Err(CallErrorKind::WrongTarget(target.map_or(NetId::NONE, |target| target.id)));
    }
    match (caller, rpc.routing.from) {
        (Caller::Server, _) | (_, Callers::Any) => Ok(()),
        (Caller::Client(client), Callers::Owner) if version.is_some_and(|version| version.ties.owner == client) => {
            Ok(())
        }
        _ => Err(CallErrorKind::NotAllowed),
    }
}
