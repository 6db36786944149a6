//! Hands a game's calls to a server or a client, whichever it has.

use super::{CallError, CallErrorKind, RequestId, ReturnPath};
use crate::protocol::{Protocol, RpcId, RpcOf};
use crate::{ClientId, NetId};

/// What became of a call that was accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sent {
    /// It goes out with the next `send`.
    Queued,
    /// It runs only here, on the next `poll_event`.
    Local,
}

/// A [`Server`](crate::Server), a [`Client`](crate::Client) or an [`OnBehalf`](crate::OnBehalf): what an RPC's `send`
/// takes.
pub trait Peer: Dispatch {
    /// The protocol that it speaks.
    type Protocol: Protocol;
}

/// A call or a reply on its way from the game to a peer.
#[derive(Debug)]
pub struct Outgoing {
    pub(crate) rpc: RpcId,
    pub(crate) target: NetId,
    /// The recipient, for `to = client`.
    pub(crate) to: ClientId,
    pub(crate) args: Vec<u8>,
}

/// The untyped half of [`Peer`]. Games cannot name this trait, so they cannot implement `Peer`.
pub trait Dispatch {
    /// Accepts a call or says why not. The id is [`RequestId::NONE`] unless the RPC has a reply.
    fn dispatch(&mut self, call: Outgoing) -> Result<(Sent, RequestId), CallErrorKind>;

    /// Accepts the reply to a request or says why not.
    fn answer(&mut self, reply: Outgoing, back: ReturnPath) -> Result<(), CallErrorKind>;
}

/// The body of the generated `send` of an RPC without a reply.
pub fn send<C: Peer, R: RpcOf<C::Protocol>>(
    peer: &mut C,
    rpc: &R,
    target: NetId,
    to: Option<ClientId>,
) -> Result<Sent, CallError> {
    dispatch(peer, rpc, target, to).map(|(sent, _)| sent)
}

/// The body of the generated `send` of an RPC with a reply.
pub fn request<C: Peer, R: RpcOf<C::Protocol>>(
    peer: &mut C,
    rpc: &R,
    target: NetId,
    to: Option<ClientId>,
) -> Result<RequestId, CallError> {
    dispatch(peer, rpc, target, to).map(|(_, request)| request)
}

fn dispatch<C: Peer, R: RpcOf<C::Protocol>>(
    peer: &mut C,
    rpc: &R,
    target: NetId,
    to: Option<ClientId>,
) -> Result<(Sent, RequestId), CallError> {
    let mut args = Vec::new();
    rpc.write_args(&mut args).map_err(CallError::of::<C::Protocol, R>)?;
    let call = Outgoing { rpc: R::ID, target, to: to.unwrap_or_default(), args };
    peer.dispatch(call).map_err(CallError::of::<C::Protocol, R>)
}
