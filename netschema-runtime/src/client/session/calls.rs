//! The calls, requests and replies that a client sends and receives.

use std::time::Duration;

use web_time::Instant;

use crate::base::bits::{BitReader, Malformed};
use crate::client::event::{Event, Events};
use crate::net::connection::{Outbox, PacketBuilder, SendTick};
use crate::protocol::rpc::{CallLoad, Caller, Failure, Outcome, RequestId, Sent};
use crate::protocol::tables::Tables;
use crate::replicate::owner_write::WriteSender;
use crate::replicate::rpc::{
    CallReceiver, CallSender, Load, MAX_CLIENT_REQUESTS, MessageType, PendingRequests, RpcMessage,
};
use crate::replicate::state::Replica;
use crate::value::layout::{Callers, Recipients};
use crate::world::target::check_target;
use crate::{ClientId, Tick};

/// Both directions of a client's call stream.
#[derive(Debug, Default)]
pub(crate) struct Calls {
    /// The calls and replies since the last `send`, and their load. Which writes each must wait for is decided only in
    /// `send`, because an ECS hands over a frame's writes after that frame's calls.
    queued: Vec<RpcMessage>,
    queued_load: Load,
    pub(super) sender: CallSender,
    receiver: CallReceiver,
    pub(super) requests: PendingRequests,
}

impl Calls {
    pub(crate) fn load(&self) -> CallLoad {
        self.sender.load(self.queued_load)
    }

    pub(super) fn has_queued(&self) -> bool {
        !self.queued.is_empty()
    }

    pub(super) fn is_idle(&self) -> bool {
        self.queued.is_empty() && self.sender.is_idle()
    }

    /// Makes a call as the client `id`. A call that fails has no effect, so every check comes before the local event.
    pub(crate) fn call(
        &mut self,
        mut call: RpcMessage,
        id: ClientId,
        replica: &Replica,
        events: &mut Events,
    ) -> Result<(Sent, RequestId), Failure> {
        let descriptor = replica.tables.rpc(call.rpc);
        let routing = &descriptor.routing;
        let owner = check_target(descriptor, replica.in_view(call.info.target).map(|copy| &copy.object))?;
        let may_send = routing.from == Callers::Any || (routing.from == Callers::Owner && owner == id);
        let runs_here = routing.to == Recipients::All;
        if !may_send && !runs_here {
            return Err(Failure::NotAllowed);
        }
        call.address(routing, Caller::Client(id), owner)?;
        if may_send {
            self.check_room()?;
        }
        if runs_here {
            if events.is_full() {
                return Err(Failure::QueueFull);
            }
            events.push_sized(Event::Call(call.clone()), call.args.len());
        }
        if !may_send {
            return Ok((Sent::Local, RequestId::NONE));
        }
        if descriptor.reply.is_some() {
            debug_assert!(!runs_here, "a request has a single recipient");
            if self.requests.count(ClientId::NONE) >= MAX_CLIENT_REQUESTS {
                return Err(Failure::QueueFull);
            }
            self.requests.open(&mut call);
        }
        let request = call.info.back.request;
        self.enqueue(call);
        Ok((Sent::Queued, request))
    }

    pub(crate) fn reply(&mut self, reply: RpcMessage) -> Result<(), Failure> {
        self.check_room()?;
        self.enqueue(reply);
        Ok(())
    }

    fn check_room(&self) -> Result<(), Failure> {
        if self.sender.has_room(self.queued_load) { Ok(()) } else { Err(Failure::QueueFull) }
    }

    fn enqueue(&mut self, mut message: RpcMessage) {
        // The server knows the caller from the connection, so the value with the shortest code is sent.
        message.info.caller = Caller::Server;
        self.queued_load += Load::of(message.args.len());
        self.queued.push(message);
    }

    /// Passes the queued calls to the sender. An ordered call waits on the server for the writes to its target,
    /// including the writes that `next`, the next send tick, will carry.
    pub(super) fn flush(&mut self, writes: &WriteSender, next: SendTick, tables: &Tables, outbox: &mut Outbox) {
        self.queued_load = Load::default();
        for call in self.queued.drain(..) {
            let needs = writes.require(call.info.target, next).filter(|_| call.routing(tables).ordered);
            self.sender.push(&call, needs.map(|send_tick| Tick(send_tick.0)), None, tables, outbox);
        }
    }

    /// Forgets the calls that must have run on the server.
    pub(super) fn settle(&mut self, writes: &WriteSender, outbox: &Outbox) {
        self.sender.settle(outbox, |target, needs| writes.has_reached(target, SendTick(needs.0)));
    }

    pub(super) fn write(&mut self, packets: &mut PacketBuilder<'_>, tables: &Tables, outbox: &mut Outbox) {
        self.sender.write(packets, tables, outbox);
    }

    pub(super) fn read(&mut self, input: &mut BitReader<'_>, tables: &Tables, now: Instant) -> Result<(), Malformed> {
        self.receiver.read(input, tables, now)
    }

    /// Raises an event for each call, reply or failure that is ready to run.
    pub(super) fn release(&mut self, replica: &Replica, events: &mut Events, now: Instant) {
        let has_reached = |id, tick| replica.in_view(id).is_some_and(|copy| copy.object.newest().tick >= tick);
        self.receiver.release(now, has_reached, |call| {
            let (descriptor, target, bytes) = (replica.tables.rpc(call.rpc), call.info.target, call.args.len());
            let result = match call.message_type {
                MessageType::Call => return events.push_sized(Event::Call(call), bytes),
                MessageType::Failure(failure) if descriptor.reply.is_none() => {
                    return events.push(Event::CallFailed { target, error: failure.error(descriptor, target) });
                }
                MessageType::Failure(failure) => Err(failure),
                MessageType::Reply => Ok(call.args),
            };
            // A request that has timed out is closed already, and its late reply is dropped.
            if let Some(request) = self.requests.close(call.info.back.request) {
                push_outcome(events, request.outcome(result));
            }
        });
    }

    pub(super) fn time_out_requests(&mut self, timeout: Duration, tables: &Tables, events: &mut Events, now: Instant) {
        for request in self.requests.sweep(now, timeout, tables) {
            push_outcome(events, request.outcome(Err(Failure::TimedOut)));
        }
    }

    /// Fails every open request, because the connection has ended.
    pub(crate) fn abandon_requests(&mut self, events: &mut Events) {
        for request in self.requests.close_if(|_| true) {
            push_outcome(events, request.outcome(Err(Failure::NotConnected)));
        }
    }
}

fn push_outcome(events: &mut Events, outcome: Outcome) {
    let bytes = outcome.bytes();
    events.push_sized(Event::Answered(outcome), bytes);
}
