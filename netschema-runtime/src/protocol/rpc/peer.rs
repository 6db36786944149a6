//! Hands a game's calls to a server or a client, whichever it has.

use super::{CallError, CallErrorKind, RequestId, ReturnPath};
use crate::protocol::{Protocol, RpcId, RpcOf};
use crate::{ClientId, NetId, ValueError};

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
    /// The recipients, for a global call to a named audience.
    pub(crate) group: Option<u32>,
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
    let mut args = Vec::new();
    let written = rpc.write_args(&mut args);
    Ok(dispatch(peer, R::ID, written, args, target, to, None)?.0)
}

/// The body of the generated `send` of a global RPC to a named audience.
pub fn send_to_group<C: Peer, R: RpcOf<C::Protocol>>(peer: &mut C, rpc: &R, group: u32) -> Result<Sent, CallError> {
    let mut args = Vec::new();
    let written = rpc.write_args(&mut args);
    Ok(dispatch(peer, R::ID, written, args, NetId::NONE, None, Some(group))?.0)
}

/// The body of the generated `send` of an RPC with a reply.
pub fn request<C: Peer, R: RpcOf<C::Protocol>>(
    peer: &mut C,
    rpc: &R,
    target: NetId,
    to: Option<ClientId>,
) -> Result<RequestId, CallError> {
    let mut args = Vec::new();
    let written = rpc.write_args(&mut args);
    Ok(dispatch(peer, R::ID, written, args, target, to, None)?.1)
}

/// What is the same for every RPC, and so is compiled only once. `written` is the result of writing `args`.
fn dispatch<C: Peer>(
    peer: &mut C,
    rpc: RpcId,
    written: Result<(), ValueError>,
    args: Vec<u8>,
    target: NetId,
    to: Option<ClientId>,
    group: Option<u32>,
) -> Result<(Sent, RequestId), CallError> {
    written.map_err(|error| CallError::of::<C::Protocol>(rpc, error))?;
    let call = Outgoing { rpc, target, to: to.unwrap_or_default(), group, args };
    peer.dispatch(call).map_err(|kind| CallError::of::<C::Protocol>(rpc, kind))
}
