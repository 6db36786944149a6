//! The calls and replies that the server's game makes.

use crate::ClientId;
use crate::protocol::rpc::{CallErrorKind, CallLoad, Caller, Failure, Outgoing, RequestId, ReturnPath, Sent};
use crate::replicate::rpc::{Load, MessageType, RpcMessage};
use crate::server::Core;
use crate::value::layout::{Callers, Recipients};
use crate::world::target::check_target;

/// How many of the server's own requests may be open.
const MAX_SERVER_REQUESTS: usize = 1 << 16;

impl Core {
    /// Takes a call from the game, in its own name or in a client's.
    pub(in crate::server) fn dispatch(
        &mut self,
        call: Outgoing,
        caller: Caller,
    ) -> Result<(Sent, RequestId), CallErrorKind> {
        let (target, call) = (call.target, RpcMessage::new(call, self.store.tick()));
        self.make(call, caller).map_err(|failure| failure.kind(target))
    }

    fn make(&mut self, mut call: RpcMessage, caller: Caller) -> Result<(Sent, RequestId), Failure> {
        let descriptor = self.store.tables.rpc(call.rpc);
        let routing = &descriptor.routing;
        let owner = check_target(descriptor, self.store.get(call.info.target).ok())?;
        call.address(routing, caller, owner)?;
        if caller != Caller::Server && routing.from == Callers::Owner && owner != ClientId::NONE && !call.info.by_owner
        {
            return Err(Failure::NotAllowed);
        }
        // A reliable call may come back as an event, even if it does not run here. Clients' calls do not count
        // against the room for those, or a busy tick would fail its own handlers.
        let runs_here = matches!(routing.to, Recipients::Server | Recipients::All);
        let raises_events = runs_here || routing.reliable || caller != Caller::Server;
        let is_request = descriptor.reply.is_some();
        if (raises_events && self.events.is_full_without(self.router.arrivals.weight()))
            || (is_request && self.router.outcomes.requests.count(ClientId::NONE) >= MAX_SERVER_REQUESTS)
        {
            return Err(Failure::QueueFull);
        }
        if routing.to != Recipients::Server {
            self.reserve(call.sole_recipient(routing).unwrap_or_default(), call.args.len())?;
        }
        if is_request {
            self.router.outcomes.requests.open(&mut call);
        }
        let request = call.info.back.request;
        match (caller, routing.to) {
            (Caller::Client(_), _) => self.arrive(call),
            (_, Recipients::Server) => self.run_here(call),
            (_, Recipients::All) => {
                self.run_here(call.clone());
                self.route(call, false);
            }
            _ => self.route(call, false),
        }
        Ok((if routing.to == Recipients::Server { Sent::Local } else { Sent::Queued }, request))
    }

    /// Takes a reply from the game.
    pub(in crate::server) fn answer(&mut self, reply: Outgoing, back: ReturnPath) -> Result<(), CallErrorKind> {
        let reply = RpcMessage::new(reply, self.store.tick()).in_return(MessageType::Reply, back);
        if back.origin == ClientId::NONE {
            self.reporter().end_request(back.request, Ok(reply.args));
        } else if self.roster.joined_index(back.origin).is_ok() || self.is_guest(back.origin) {
            self.reserve(back.origin, reply.args.len()).map_err(|failure| failure.kind(reply.info.target))?;
            self.route(reply, false);
        }
        Ok(())
    }

    /// Makes room in this tick for a call to one client, or with [`ClientId::NONE`], to many.
    fn reserve(&mut self, to: ClientId, bytes: usize) -> Result<(), Failure> {
        let pending = self.pending_for(to);
        let has_room = match self.roster.joined_index(to).ok().and_then(|index| self.roster.at(index)) {
            Some(remote) => remote.calls_out.has_room(pending),
            None if to == ClientId::NONE || self.unannounced.contains(&to) || self.is_guest(to) => {
                pending.is_below(Load::LIMIT)
            }
            None => return Err(Failure::NoRecipient),
        };
        if !has_room {
            return Err(Failure::QueueFull);
        }
        *self.router.load.entry(to).or_default() += Load::of(bytes);
        Ok(())
    }

    /// What the game has made in this tick that may go to a client.
    fn pending_for(&self, client: ClientId) -> Load {
        let load = |to| self.router.load.get(&to).copied().unwrap_or_default();
        load(ClientId::NONE) + client.some().map_or(Load::default(), load)
    }

    pub(super) fn call_load(&self, client: ClientId) -> Option<CallLoad> {
        let remote = self.roster.at(self.roster.joined_index(client).ok()?)?;
        let queued = self.router.waiting.get(&client).map_or(0, |waiting| waiting.load().calls);
        Some(CallLoad { queued, ..remote.calls_out.load(self.pending_for(client)) })
    }
}
