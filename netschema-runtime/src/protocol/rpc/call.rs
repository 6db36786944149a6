//! A call that has arrived.

use super::{CallError, CallInfo, Caller, Outgoing, Peer, ReturnPath};
use crate::protocol::{Request, RpcOf};
use crate::{ClientId, NetId, Tick, ViewTime};

/// A call that is to run here.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Call<R> {
    /// The arguments.
    pub args: R,
    /// The object that it was made on; [`NetId::NONE`] for a global call.
    pub target: NetId,
    /// The group that a global call to a named audience was sent to.
    pub group: Option<u32>,
    /// Who made it.
    pub caller: Caller,
    /// Whether the caller is the client that owned the target when the call reached the server.
    pub by_owner: bool,
    /// The server's tick when it was made, as far as the caller knew.
    pub tick: Tick,
    /// What the caller was looking at, for lag compensation. It is never later than the server's tick on arrival.
    pub view_time: ViewTime,
    pub(crate) back: ReturnPath,
}

impl<R> Call<R> {
    pub(crate) fn new(info: CallInfo, args: R) -> Self {
        let CallInfo { target, caller, by_owner, tick, view_time, back, group } = info;
        Self { args, target, group, caller, by_owner, tick, view_time, back }
    }
}

impl<R: Request> Call<R> {
    /// Answers this request, now or in a later tick. The reply is ordered like a call on the request's channel, and so
    /// comes after what was written to the target before it.
    ///
    /// A reply has no effect if the request has already ended, for example by an earlier reply or a timeout.
    ///
    /// # Errors
    ///
    /// The reply does not fit its fields, or the queue is full. The request then stays open.
    pub fn reply<C: Peer>(&self, peer: &mut C, reply: &R::Reply) -> Result<(), CallError>
    where
        R: RpcOf<C::Protocol>,
    {
        let mut args = Vec::new();
        R::write_reply(reply, &mut args).map_err(|error| CallError::of::<C::Protocol>(R::ID, error))?;
        let reply = Outgoing { rpc: R::ID, target: self.target, to: ClientId::NONE, group: None, args };
        peer.answer(reply, self.back).map_err(|error| CallError::of::<C::Protocol>(R::ID, error))
    }
}
