//! Takes calls and replies from the game and from clients, and decides where each goes next.

use rustc_hash::FxHashMap;
use web_time::Instant;

use super::checks::check_access;
use super::delivery::Delivery;
use super::incoming::IncomingCalls;
use super::outcomes::{Outcomes, Reporter};
use super::rate::RateLimiter;
use super::unhandled::RefFinder;
use crate::base::bits::Malformed;
use crate::base::queue::EventQueue;
use crate::protocol::RpcId;
use crate::protocol::rpc::{
    CallCounts, CallErrorKind, CallLoad, Caller, Failure, Outgoing, RequestId, ReturnPath, Sent,
};
use crate::protocol::tables::Tables;
use crate::replicate::rpc::{MAX_CLIENT_REQUESTS, MessageType, RpcMessage};
use crate::server::core::Core;
use crate::server::event::Event;
use crate::server::routed_call::RoutedCall;
use crate::value::codec::{check, check_finite, check_finite_arguments, kinds};
use crate::value::layout::{Callers, Recipients};
use crate::world::target::check_target;
use crate::{ClientId, DisconnectReason, Error};

/// How many of the server's own requests may be open.
const MAX_SERVER_REQUESTS: usize = 1 << 16;

#[derive(Debug, Default)]
pub(crate) struct Router {
    pub incoming: IncomingCalls,
    pub delivery: Delivery,
    pub(in crate::server) outcomes: Outcomes,
    /// The serial of the last [`RoutedCall`].
    pub(in crate::server) last_serial: u64,
    rates: FxHashMap<ClientId, RateLimiter>,
    /// The RPCs that are marked `validated` and have no validator yet.
    unvalidated: Vec<RpcId>,
}

impl Router {
    pub(in crate::server) fn new(core: &Core) -> Self {
        let rpcs = (0..).zip(core.store.tables.protocol.rpcs);
        let validated = rpcs.filter(|(_, rpc)| rpc.routing.validated && core.role.is_authoritative());
        Self { unvalidated: validated.map(|(id, _)| RpcId(id)).collect(), ..Self::default() }
    }

    pub(in crate::server) fn on_validator_added(&mut self, rpc: RpcId, find_refs: RefFinder) {
        self.incoming.unhandled.on_validator_added(rpc, find_refs);
        self.unvalidated.retain(|&other| other != rpc);
    }

    /// Fails while an RPC lacks the validator that it asks for.
    pub(in crate::server) fn check_validators(&self, tables: &Tables) -> Result<(), Error> {
        self.unvalidated.first().map_or(Ok(()), |&rpc| Err(Error::NoValidator(tables.rpc(rpc).name)))
    }

    /// Whether everything has been sent that can be. Open requests and queued calls wait for the game, so they do not
    /// count.
    pub(in crate::server) fn is_idle(&self) -> bool {
        self.delivery.is_idle() && self.incoming.is_idle() && self.outcomes.is_idle()
    }

    pub(in crate::server) fn counts(&self) -> CallCounts {
        self.outcomes.counts()
    }

    pub(in crate::server) fn load(&self, core: &Core, client: ClientId) -> Option<CallLoad> {
        core.clients.get(client).filter(|client| client.has_joined()).map(|client| self.delivery.load(client))
    }

    /// Whether so many failures wait to be sent to a client that no more of its calls should be read.
    pub(in crate::server) fn has_too_many_unsent_failures(&self, client: ClientId) -> bool {
        self.outcomes.has_too_many_unsent(client)
    }

    /// Whether the event queue has no room for more of a client's calls. A client may take only as much room as it
    /// leaves free, so that its flood holds back nobody else.
    pub(in crate::server) fn lacks_room_for(&self, client: ClientId, events: &EventQueue<Event>) -> bool {
        self.incoming.weight_of(client) >= events.room()
    }

    pub(crate) fn reporter<'a>(&'a mut self, core: &'a mut Core) -> Reporter<'a> {
        self.outcomes.reporter(&mut core.events, &core.store.tables, &mut *core.role)
    }

    /// Forgets a client that is gone, and ends the requests from and to it.
    pub(in crate::server) fn forget_client(&mut self, core: &mut Core, client: ClientId) {
        self.rates.remove(&client);
        self.on_connection_lost(core, client);
    }

    /// Ends the requests from and to a client, and drops the calls that wait for it.
    pub(in crate::server) fn on_connection_lost(&mut self, core: &mut Core, client: ClientId) {
        self.delivery.forget_client(client);
        self.reporter(core).forget_client(client);
    }

    /// See [`Delivery::exclude_later_viewers`].
    pub(in crate::server) fn exclude_later_viewers(&mut self, core: &mut Core) {
        self.delivery.exclude_later_viewers(core);
    }

    /// Hands this tick's calls and failures to their recipients' connections. The views, and the viewers of the calls'
    /// positions, must be up to date.
    pub(in crate::server) fn deliver(&mut self, core: &mut Core, now: Instant) {
        let Core { events, store, role, clients, config, .. } = core;
        let reporter = &mut self.outcomes.reporter(events, &store.tables, &mut **role);
        self.delivery.deliver(clients, store, reporter, config.call_expiry, now);
        reporter.finish_tick(clients, config.request_timeout, now);
    }
}

/// The game's calls.
impl Router {
    /// Takes a call that the game makes in its own name or in a client's.
    pub(in crate::server) fn call(
        &mut self,
        core: &mut Core,
        call: Outgoing,
        caller: Caller,
    ) -> Result<(Sent, RequestId), Failure> {
        let mut call = RpcMessage::new(call, core.store.tick());
        let descriptor = core.store.tables.rpc(call.rpc);
        let routing = &descriptor.routing;
        let owner = check_target(descriptor, core.store.get(call.info.target).ok())?;
        call.address(routing, caller, owner)?;
        let is_for_client = caller != Caller::Server;
        if is_for_client && routing.from == Callers::Owner && owner != ClientId::NONE && !call.info.by_owner {
            return Err(Failure::NotAllowed);
        }
        // Even a call that does not run here can raise an event, by failing. Clients' calls do not count against the
        // room for such events, or in a busy tick the game's handlers could make no calls.
        let runs_here = matches!(routing.to, Recipients::Server | Recipients::All);
        let may_raise_event = runs_here || routing.reliable || is_for_client;
        let is_request = descriptor.reply.is_some();
        if (may_raise_event && core.events.is_full_without(self.incoming.weight()))
            || (is_request && self.outcomes.requests.count(ClientId::NONE) >= MAX_SERVER_REQUESTS)
        {
            return Err(Failure::QueueFull);
        }
        if routing.to != Recipients::Server {
            self.delivery.reserve(&core.clients, call.sole_recipient(routing).unwrap_or_default(), call.args.len())?;
        }
        if is_request {
            self.outcomes.requests.open(&mut call);
        }
        let request = call.info.back.request;
        if is_for_client {
            self.incoming.push(call, &mut core.events);
        } else {
            if runs_here {
                core.events.push_sized(Event::OwnCall(call.clone()), call.args.len());
            }
            if routing.to == Recipients::Server {
                self.delivery.log(&call);
            } else {
                self.route(core, call, false);
            }
        }
        Ok((if routing.to == Recipients::Server { Sent::Local } else { Sent::Queued }, request))
    }

    /// Takes the game's reply to a request. A reply to a client that has left is dropped.
    pub(in crate::server) fn reply(
        &mut self,
        core: &mut Core,
        reply: Outgoing,
        back: ReturnPath,
    ) -> Result<(), CallErrorKind> {
        let reply = RpcMessage::new(reply, core.store.tick()).in_return(MessageType::Reply, back);
        if back.origin == ClientId::NONE {
            self.delivery.log(&reply);
            self.reporter(core).end_request(back.request, Ok(reply.args));
        } else if core.clients.has_joined(back.origin) {
            let reserved = self.delivery.reserve(&core.clients, back.origin, reply.args.len());
            reserved.map_err(|failure| failure.kind(reply.info.target))?;
            self.route(core, reply, false);
        }
        Ok(())
    }

    fn route(&mut self, core: &mut Core, call: RpcMessage, is_relayed: bool) {
        self.last_serial += 1;
        self.delivery.route(core, RoutedCall { call, serial: self.last_serial, is_relayed });
    }
}

/// Clients' calls.
impl Router {
    /// Takes a call or a reply from a client that has joined. An error is a reason to disconnect the client.
    pub(in crate::server) fn on_client_call(
        &mut self,
        core: &mut Core,
        client: ClientId,
        mut call: RpcMessage,
        now: Instant,
    ) -> Result<(), DisconnectReason> {
        // A client may claim neither another's name nor a time in the future.
        call.info.back.origin = client;
        call.info.tick = call.info.tick.min(core.store.tick());
        call.info.view_time = call.info.view_time.min(call.info.tick.into());
        let descriptor = core.store.tables.rpc(call.rpc);
        match call.message_type {
            MessageType::Call if descriptor.routing.from != Callers::Server => {
                if let Some(record) = core.clients.record_mut(client) {
                    record.last_request = record.last_request.max(call.info.back.request.0);
                }
                let checked = self.check_rate(core, client, call.rpc, now);
                if let Err(failure) = checked.and_then(|()| check_access(core, client, &mut call)) {
                    self.reporter(core).refuse(&call, failure);
                    return Ok(());
                }
                check_finite_arguments(descriptor.arguments, &call.args).map_err(violation)?;
                if core.role.intercept_call(client, &call) {
                    return Ok(());
                }
                // An honest client can fail this check, because it does not know the kinds of objects out of its view.
                match kinds::check_arguments(descriptor.arguments, &call.args, &core.store) {
                    Ok(()) => self.incoming.push(call, &mut core.events),
                    Err(_) => self.reporter(core).refuse(&call, Failure::WrongKind),
                }
                Ok(())
            }
            MessageType::Reply | MessageType::Failure(Failure::UnknownCall) => {
                if core.role.intercept_call(client, &call) { Ok(()) } else { self.on_client_reply(core, client, call) }
            }
            _ => Err(Malformed("a call that a client may not make").into()),
        }
    }

    fn check_rate(&mut self, core: &Core, client: ClientId, rpc: RpcId, now: Instant) -> Result<(), Failure> {
        let routing = &core.store.tables.rpc(rpc).routing;
        // An edge limits its own clients. Their calls may reach the origin in bursts that are not their fault.
        let Some(rate) = routing.rate.filter(|_| !core.clients.has_joined_on_edge(client)) else { return Ok(()) };
        self.rates.entry(client).or_default().spend(rpc, rate, routing.burst, now)
    }

    fn on_client_reply(
        &mut self,
        core: &mut Core,
        client: ClientId,
        mut reply: RpcMessage,
    ) -> Result<(), DisconnectReason> {
        let (id, requests) = (reply.info.back.request, &mut self.outcomes.requests);
        let layout = core.store.tables.rpc(reply.rpc).reply.ok_or(Malformed("a reply to a call that has none"))?;
        if reply.message_type == MessageType::Reply {
            check(layout, &reply.args).map_err(violation)?;
            check_finite(layout, &reply.args).map_err(violation)?;
        }
        // A reply that comes after the timeout, or a second one, is no violation.
        let Some(&request) = requests.get(id).filter(|request| (request.answerer, request.rpc) == (client, reply.rpc))
        else {
            return Ok(());
        };
        if let MessageType::Failure(failure) = reply.message_type {
            self.reporter(core).end_request(id, Err(failure));
        } else if kinds::check_reply(Some(layout), &reply.args, &core.store).is_err() {
            self.reporter(core).end_request(id, Err(Failure::WrongKind));
        } else if request.back.origin == ClientId::NONE {
            (reply.info.target, reply.info.caller, reply.to) = (request.target, Caller::Client(client), ClientId::NONE);
            self.delivery.log(&reply);
            self.reporter(core).end_request(id, Ok(reply.args));
        } else {
            requests.close(id);
            (reply.info.target, reply.info.caller) = (request.target, Caller::Client(client));
            self.incoming.push(reply.in_return(MessageType::Reply, request.back), &mut core.events);
        }
        Ok(())
    }

    /// Relays a call in a client's name that has passed every check. Returns whether the call runs on the server.
    pub(in crate::server) fn relay(&mut self, core: &mut Core, call: &RpcMessage) -> bool {
        let descriptor = core.store.tables.rpc(call.rpc);
        let to = (call.message_type == MessageType::Call).then_some(descriptor.routing.to);
        if to == Some(Recipients::Server) {
            self.delivery.log(call);
            return true;
        }
        let (mut call, origin) = (call.clone(), call.info.back.origin);
        if to.is_some() && descriptor.reply.is_some() && origin != ClientId::NONE {
            // The server opens the request in the caller's place, so that it knows whose reply to accept.
            if self.outcomes.requests.count(origin) >= MAX_CLIENT_REQUESTS {
                self.reporter(core).refuse(&call, Failure::QueueFull);
                return false;
            }
            self.outcomes.requests.open(&mut call);
        }
        self.route(core, call, true);
        to == Some(Recipients::All)
    }
}

fn violation(error: impl std::error::Error) -> DisconnectReason {
    DisconnectReason::Violation(error.to_string())
}
