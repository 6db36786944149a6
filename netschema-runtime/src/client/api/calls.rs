//! The part of a client's API that makes calls.

use crate::Client;
use crate::protocol::Protocol;
use crate::protocol::rpc::{CallErrorKind, CallLoad, Dispatch, Outgoing, Peer, RequestId, ReturnPath, Sent};
use crate::value::codec::{check_finite, check_finite_arguments, kinds};

/// Calls.
impl<P: Protocol> Client<P> {
    /// How full the queue of calls to the server is.
    pub fn call_load(&self) -> CallLoad {
        self.core.session().map_or_else(CallLoad::default, |session| session.calls().load())
    }
}

impl<P> Client<P> {
    fn in_servers_layout(&self, call: Outgoing, is_reply: bool) -> Result<Outgoing, CallErrorKind> {
        match self.core.translator() {
            Some(translator) => translator.outgoing(call, is_reply),
            None => Ok(call),
        }
    }
}

impl<P: Protocol> Peer for Client<P> {
    type Protocol = P;
}

// The server disconnects a client that sends a number that is not finite, so the game is told here instead.
impl<P> Dispatch for Client<P> {
    fn dispatch(&mut self, call: Outgoing) -> Result<(Sent, RequestId), CallErrorKind> {
        let call = self.in_servers_layout(call, false)?;
        let arguments = self.core.tables().rpc(call.rpc).arguments;
        check_finite_arguments(arguments, &call.args)?;
        kinds::check_arguments(arguments, &call.args, self.core.replica())?;
        let target = call.target;
        self.core.call(call).map_err(|failure| failure.kind(target))
    }

    fn answer(&mut self, reply: Outgoing, back: ReturnPath) -> Result<(), CallErrorKind> {
        let reply = self.in_servers_layout(reply, true)?;
        if let Some(layout) = self.core.tables().rpc(reply.rpc).reply {
            check_finite(layout, &reply.args)?;
            kinds::check_reply(Some(layout), &reply.args, self.core.replica())?;
        }
        let target = reply.target;
        self.core.reply(reply, back).map_err(|failure| failure.kind(target))
    }
}
