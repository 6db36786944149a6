//! What the game asks a client's core to send: owners' writes, calls and replies.

use super::{Core, Stage};
#[cfg(feature = "record")]
use crate::client::recorders::Mark;
use crate::client::session::Session;
use crate::client::time::Timing;
use crate::protocol::rpc::{Failure, Outgoing, RequestId, ReturnPath, Sent};
use crate::replicate::rpc::{MessageType, RpcMessage};
use crate::value::codec::QuantizeBuffer;
use crate::value::codec::kinds::Kinds;
use crate::value::format::RowFormat;
use crate::value::heap::Row;
use crate::{ClientId, Error, NetId, StateId, Tick};

impl Core {
    /// Writes a state. `quantize` and `requantize` are all that depends on the state's type.
    pub(in crate::client) fn set(
        &mut self,
        id: NetId,
        state: StateId,
        quantize: impl FnOnce(&mut QuantizeBuffer, &RowFormat, Row<'_>, &dyn Kinds) -> Result<(), Error>,
        requantize: impl FnOnce(&mut QuantizeBuffer, &RowFormat, Row<'_>) -> bool,
    ) -> Result<(), Error> {
        let table = self.replica.tables.state(state);
        if !table.is_owned {
            return Err(Error::ServerAuthority { state: table.name });
        }
        let Stage::Open(session) = &mut self.stage else { return Err(Error::NotConnected) };
        let (membership, now) =
            (session.membership(), session.timing().map_or(self.tick.0 as f64, Timing::server_time));
        #[cfg(feature = "record")]
        self.recorders.note_write(id);
        session.writes_mut().set((id, state), membership, now, &mut self.replica, quantize, requantize)
    }

    pub(in crate::client) fn teleport(&mut self, id: NetId) -> Result<(), Error> {
        let Stage::Open(session) = &mut self.stage else { return Err(Error::NotConnected) };
        let membership = session.membership().ok_or(Error::NotConnected)?;
        let copy = self.replica.in_view(id).ok_or(Error::NoSuchObject(id))?;
        membership.check_owner(id, &copy.object.newest()).map(|()| session.writes_mut().teleport(id))
    }

    pub(in crate::client) fn call(&mut self, call: Outgoing) -> Result<(Sent, RequestId), Failure> {
        if self.is_replaying() {
            return Err(Failure::NotAllowed);
        }
        #[cfg(feature = "record")]
        let mark = Mark::new(&self.replica, &self.events);
        let call = self.timestamp(call);
        let (session, id) = calling_session(&mut self.stage)?;
        let result = session.calls_mut().call(call, id, &self.replica, &mut self.events);
        #[cfg(feature = "record")]
        self.record_since(mark, 0);
        result
    }

    pub(in crate::client) fn reply(&mut self, reply: Outgoing, back: ReturnPath) -> Result<(), Failure> {
        if self.is_replaying() {
            return Ok(());
        }
        let reply = self.timestamp(reply).in_return(MessageType::Reply, back);
        let (session, _) = calling_session(&mut self.stage)?;
        session.calls_mut().reply(reply)
    }

    /// If a call is a request, tells its caller that no reply will come. If the queue is full, the request times out instead.
    pub(in crate::client) fn decline(&mut self, call: &RpcMessage) {
        if self.tables().rpc(call.rpc).reply.is_some() {
            let failure = RpcMessage::failure(call.rpc, call.info.target, Failure::UnknownCall, call.info.back);
            _ = calling_session(&mut self.stage).and_then(|(session, _)| session.calls_mut().reply(failure));
        }
    }

    fn timestamp(&self, call: Outgoing) -> RpcMessage {
        // A server with nothing to send is silent, so the view time can be past the newest tick heard. The wire format
        // needs the call's tick to be no earlier than its view time.
        let view_time = self.view_time();
        let mut call = RpcMessage::new(call, self.tick.max(Tick(view_time.as_ticks().ceil() as u64)));
        call.info.view_time = view_time;
        call
    }
}

/// The session and this client's id, if the server accepts calls from it.
fn calling_session(stage: &mut Stage) -> Result<(&mut Session, ClientId), Failure> {
    let Stage::Open(session) = stage else { return Err(Failure::NotConnected) };
    let membership = session.membership().ok_or(Failure::NotConnected)?;
    if membership.parameters.inputs_only { Err(Failure::NotAllowed) } else { Ok((session, membership.id)) }
}
