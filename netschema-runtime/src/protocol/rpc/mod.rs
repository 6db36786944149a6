//! A remote call, as the game sees it.

mod error;
mod load;
mod request;

pub(crate) use error::Failure;
pub use error::{CallError, CallErrorKind};
pub use load::{CallCounts, CallLoad};
pub use request::{Answer, RequestId, request};
pub(crate) use request::{Outcome, ReturnPath};

use crate::protocol::{Protocol, RpcId, RpcOf};
use crate::{ClientId, NetId, Tick, ViewTime};

/// Who made a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Caller {
    /// The server.
    Server,
    /// A client, as the server has checked, or the server [on its behalf](crate::Server::on_behalf_of).
    Client(ClientId),
}

impl Caller {
    /// The client, unless the server made the call in its own name.
    pub const fn client(self) -> Option<ClientId> {
        match self {
            Self::Server => None,
            Self::Client(client) => Some(client),
        }
    }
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
    /// Whether the caller is the client that owned the target when the call reached the server.
    pub by_owner: bool,
    /// The server's tick when it was made, as far as the caller knew.
    pub tick: Tick,
    /// What the caller was looking at, for lag compensation. It is never later than the server's tick on arrival.
    pub view_time: ViewTime,
    back: ReturnPath,
}

impl<R> Call<R> {
    pub(crate) fn new(info: CallInfo, args: R) -> Self {
        let CallInfo { target, caller, by_owner, tick, view_time, back } = info;
        Self { args, target, caller, by_owner, tick, view_time, back }
    }
}

/// A call without its arguments.
#[derive(Clone, Copy, Debug)]
pub struct CallInfo {
    pub(crate) target: NetId,
    pub(crate) caller: Caller,
    pub(crate) by_owner: bool,
    pub(crate) tick: Tick,
    pub(crate) view_time: ViewTime,
    pub(crate) back: ReturnPath,
}

impl CallInfo {
    /// Of a call that the server makes in `tick`.
    pub(crate) fn new(target: NetId, tick: Tick) -> Self {
        Self { target, caller: Caller::Server, by_owner: false, tick, view_time: tick.into(), back: ReturnPath::HERE }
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

/// The untyped half of [`Peer`], which also seals it.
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
