//! The calls, requests and replies that a client makes and is sent.

use std::time::{Duration, Instant};

use super::event::Event;
use super::session::Session;
use super::{Client, Core, Stage};
use crate::base::queue::EventQueue;
use crate::protocol::Protocol;
use crate::protocol::rpc::{
    CallErrorKind, CallLoad, Caller, Dispatch, Failure, Outcome, Outgoing, Peer, RequestId, ReturnPath, Sent,
};
use crate::protocol::tables::Tables;
use crate::replicate::rpc::{Load, MAX_CLIENT_REQUESTS, MessageType, PendingRequests, RpcMessage};
use crate::value::codec::check_finite;
use crate::value::layout::{Callers, Recipients};
use crate::world::target::check_target;
use crate::{ClientId, Tick};

/// Calls.
impl<P: Protocol> Client<P> {
    /// How full the queue of calls to the server is.
    pub fn call_load(&self) -> CallLoad {
        self.core.session().map_or_else(CallLoad::default, |session| session.calls_out.load(session.made.load))
    }
}

impl<P: Protocol> Peer for Client<P> {
    type Protocol = P;
}

impl<P> Dispatch for Client<P> {
    fn dispatch(&mut self, call: Outgoing) -> Result<(Sent, RequestId), CallErrorKind> {
        check_finite(&self.core.replica.tables.rpc(call.rpc).arguments.layout(), &call.args)?;
        let target = call.target;
        self.core.dispatch(self.core.envelope(call)).map_err(|failure| failure.kind(target))
    }

    fn answer(&mut self, reply: Outgoing, back: ReturnPath) -> Result<(), CallErrorKind> {
        if let Some(layout) = self.core.replica.tables.rpc(reply.rpc).reply {
            check_finite(layout, &reply.args)?;
        }
        let reply = self.core.envelope(reply).in_return(MessageType::Reply, back);
        self.core.check_room().map_err(|failure| failure.kind(reply.info.target))?;
        self.core.post(reply);
        Ok(())
    }
}

impl Core {
    fn envelope(&self, call: Outgoing) -> RpcMessage {
        // A server with no news sends none, so the view can be past the last tick that was heard of.
        let view_time = self.view_time();
        let mut call = RpcMessage::new(call, self.tick.max(Tick(view_time.as_ticks().ceil() as u64)));
        call.info.view_time = view_time;
        call
    }

    fn dispatch(&mut self, mut call: RpcMessage) -> Result<(Sent, RequestId), Failure> {
        let id = self.caller()?;
        let descriptor = self.replica.tables.rpc(call.rpc);
        let routing = &descriptor.routing;
        let owner = check_target(descriptor, self.replica.in_view(call.info.target).map(|resident| &resident.object))?;
        let may_call = routing.from == Callers::Any || (routing.from == Callers::Owner && owner == id);
        let runs_here = routing.to == Recipients::All;
        if !may_call && !runs_here {
            return Err(Failure::NotAllowed);
        }
        call.address(routing, Caller::Client(id), owner)?;
        if may_call {
            self.check_room()?;
        }
        if runs_here {
            if self.events.is_full() {
                return Err(Failure::QueueFull);
            }
            self.events.push_sized(Event::Call(call.clone()), call.args.len());
        }
        if !may_call {
            return Ok((Sent::Local, RequestId::NONE));
        }
        if let (Some(_), Stage::Open(session)) = (descriptor.reply, &mut self.stage) {
            if session.requests.count(ClientId::NONE) >= MAX_CLIENT_REQUESTS {
                return Err(Failure::QueueFull);
            }
            session.requests.open(&mut call);
        }
        let request = call.info.back.request;
        self.post(call);
        Ok((Sent::Queued, request))
    }

    fn check_room(&self) -> Result<(), Failure> {
        self.caller()?;
        let has_room = self.session().is_some_and(|session| session.calls_out.has_room(session.made.load));
        if has_room { Ok(()) } else { Err(Failure::QueueFull) }
    }

    /// This client's id, if the server takes calls from it.
    fn caller(&self) -> Result<ClientId, Failure> {
        let membership = self.session().and_then(|session| session.membership).ok_or(Failure::NotConnected)?;
        if membership.rules.inputs_only { Err(Failure::NotAllowed) } else { Ok(membership.id) }
    }

    /// Takes a call or a reply for which there is room.
    fn post(&mut self, mut call: RpcMessage) {
        let Stage::Open(session) = &mut self.stage else { return };
        // The server knows who calls, so the shortest name will do.
        call.info.caller = Caller::Server;
        session.made.load += Load::of(call.args.len());
        session.made.calls.push(call);
    }
}

/// The calls and replies since the last `send`.
///
/// What each waits for is settled only then, since an ECS hands over a frame's writes after that frame's calls.
#[derive(Debug, Default)]
pub(super) struct Made {
    calls: Vec<RpcMessage>,
    load: Load,
}

impl Made {
    pub(super) fn is_empty(&self) -> bool {
        self.calls.is_empty()
    }
}

impl Session {
    /// Puts this frame's calls on the stream, behind the writes that they need.
    pub(super) fn route_calls(&mut self, tables: &Tables) {
        self.made.load = Load::default();
        for call in self.made.calls.drain(..) {
            let needs = self.writes.require(call.info.target, self.send_tick).filter(|_| call.routing(tables).ordered);
            self.calls_out.push(&call, needs.map(|stamp| Tick(stamp.0)), None, tables, self.connection.outbox_mut());
        }
    }

    /// Ends the requests whose time is up.
    pub(super) fn time_out_requests(
        &mut self,
        timeout: Duration,
        tables: &Tables,
        events: &mut EventQueue<Event>,
        now: Instant,
    ) {
        for asked in self.requests.sweep(now, timeout, tables) {
            events.answer(asked.outcome(Err(Failure::TimedOut)));
        }
    }

    /// Ends every request, as the connection has ended.
    pub(super) fn abandon_requests(&mut self, events: &mut EventQueue<Event>) {
        for asked in self.requests.close_if(|_| true) {
            events.answer(asked.outcome(Err(Failure::NotConnected)));
        }
    }
}

impl EventQueue<Event> {
    /// Tells the game of a call, a reply or a failure whose turn has come.
    pub(super) fn take_call(&mut self, call: RpcMessage, requests: &mut PendingRequests, tables: &Tables) {
        let (descriptor, target, bytes) = (tables.rpc(call.rpc), call.info.target, call.args.len());
        let result = match call.message_type {
            MessageType::Call => return self.push_sized(Event::Call(call), bytes),
            MessageType::Failure(failure) if descriptor.reply.is_none() => {
                return self.push(Event::CallFailed { target, error: failure.error(descriptor, target) });
            }
            MessageType::Failure(failure) => Err(failure),
            MessageType::Reply => Ok(call.args),
        };
        if let Some(asked) = requests.close(call.info.back.request) {
            self.answer(asked.outcome(result));
        }
    }

    fn answer(&mut self, outcome: Outcome) {
        let bytes = outcome.bytes();
        self.push_sized(Event::Answered(outcome), bytes);
    }
}
