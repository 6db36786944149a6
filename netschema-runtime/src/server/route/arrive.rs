//! The checks of a client's call that need no types.

use std::time::Instant;

use crate::base::bits::Malformed;
use crate::base::ids::ClientIndex;
use crate::net::connection::SendTick;
use crate::protocol::rpc::{Caller, Failure};
use crate::replicate::rpc::{MessageType, RpcMessage};
use crate::server::Core;
use crate::server::mirror::Note;
use crate::value::codec::{check, check_finite};
use crate::value::layout::{Callers, Target};
use crate::value::view::Roles;
use crate::world::store::Object;
use crate::world::target::check_target;
use crate::{ClientId, DisconnectReason, StateId, Tick};

impl Core {
    /// Takes in those of a client's calls and replies whose turn has come.
    #[inline]
    pub(in crate::server) fn release_calls(
        &mut self,
        index: ClientIndex,
        now: Instant,
    ) -> Result<(), DisconnectReason> {
        let Some(remote) = self.roster.at_mut(index) else { return Ok(()) };
        let (client, mut due) = (remote.id, Vec::new());
        let has_reached = |target, stamp: Tick| self.owners.inflow.has_reached(client, target, SendTick(stamp.0));
        remote.calls_in.release(now, has_reached, |call| due.push(call));
        due.into_iter().try_for_each(|call| self.on_call(client, call, now))
    }

    pub(in crate::server) fn on_call(
        &mut self,
        client: ClientId,
        mut call: RpcMessage,
        now: Instant,
    ) -> Result<(), DisconnectReason> {
        call.info.back.origin = client;
        call.info.tick = call.info.tick.min(self.store.tick());
        call.info.view_time = call.info.view_time.min(call.info.tick.into());
        match call.message_type {
            MessageType::Call if self.store.tables.rpc(call.rpc).routing.from != Callers::Server => {
                let screened = self.screen(client, &mut call, now);
                if screened.is_ok() {
                    check_finite(&self.store.tables.rpc(call.rpc).arguments.layout(), &call.args)
                        .map_err(|error| DisconnectReason::Violation(error.to_string()))?;
                }
                match screened {
                    Ok(()) => match &mut self.front {
                        Some(front) => front.notes.push(Note::Call(client, call)),
                        None => self.arrive(call),
                    },
                    Err(failure) => self.reporter().refuse(&call, failure),
                }
                Ok(())
            }
            MessageType::Reply if let Some(front) = &mut self.front => {
                front.notes.push(Note::Call(client, call));
                Ok(())
            }
            MessageType::Reply => self.on_reply(client, call),
            _ => Err(Malformed("a call that a client may not make").into()),
        }
    }

    /// Applies the checks that an honest client can fail, by a race or by haste.
    fn screen(&mut self, client: ClientId, call: &mut RpcMessage, now: Instant) -> Result<(), Failure> {
        let (descriptor, target) = (self.store.tables.rpc(call.rpc), call.info.target);
        let routing = &descriptor.routing;
        // An edge has checked its client's rate and view.
        let is_guest = self.is_guest(client);
        if let Some(rate) = routing.rate.filter(|_| !is_guest) {
            self.router.rates.entry(client).or_default().spend(call.rpc, rate, routing.burst, now)?;
        }
        // An object out of view is as good as absent, so that a refusal says nothing about it.
        let object = self.store.get(target).ok().filter(|object| {
            is_guest
                || object.newest().header.owner == client
                || self.roster.get(client).is_some_and(|remote| remote.state.had_lately(target, self.store.tick()))
        });
        let owner = check_target(descriptor, object)?;
        // And so is a state that the client is not told of.
        if let (Some(Target::State(state)), Some(object), false) = (descriptor.on, object, is_guest)
            && !self.may_know(client, object, StateId(state as u16))
        {
            return Err(Failure::WrongTarget);
        }
        if routing.from == Callers::Owner && owner != client {
            return Err(Failure::NotAllowed);
        }
        call.address(routing, Caller::Client(client), owner)
    }

    /// Whether a client that is served here may know that an object has `state`. Its kind tells everyone of its own.
    fn may_know(&self, client: ClientId, object: &Object, state: StateId) -> bool {
        let (newest, audience) = (object.newest(), self.store.tables.state(state).audience);
        !newest.shape.archetype.extras.contains(&state)
            || audience.intersects(if newest.header.owner == client { Roles::OWNER } else { Roles::OTHERS })
            || self
                .roster
                .index_of(client)
                .is_ok_and(|index| self.interest.is_in_audience(index, object.id.slot, audience))
    }

    fn on_reply(&mut self, client: ClientId, mut reply: RpcMessage) -> Result<(), DisconnectReason> {
        let (request, requests) = (reply.info.back.request, &mut self.router.outcomes.requests);
        let layout = self.store.tables.rpc(reply.rpc).reply.ok_or(Malformed("a reply to a call that has none"))?;
        check(layout, &reply.args).map_err(|error| DisconnectReason::Violation(error.to_string()))?;
        check_finite(layout, &reply.args).map_err(|error| DisconnectReason::Violation(error.to_string()))?;
        // A late reply, or a second one, is no fault.
        let Some(&asked) = requests.get(request).filter(|asked| (asked.answerer, asked.rpc) == (client, reply.rpc))
        else {
            return Ok(());
        };
        if asked.back.origin == ClientId::NONE {
            self.reporter().end_request(request, Ok(reply.args));
        } else {
            requests.close(request);
            (reply.info.target, reply.info.caller) = (asked.target, Caller::Client(client));
            self.arrive(reply.in_return(MessageType::Reply, asked.back));
        }
        Ok(())
    }

    /// Lines a call up for the game's checks.
    pub(super) fn arrive(&mut self, call: RpcMessage) {
        self.router.arrivals.push(call, &mut self.events);
    }

    /// Checks a call again when its turn has come. The handlers before it may have destroyed its target or given it away.
    pub(super) fn recheck(&self, call: &mut RpcMessage) -> Result<(), Failure> {
        let descriptor = self.store.tables.rpc(call.rpc);
        let owner = check_target(descriptor, self.store.get(call.info.target).ok())?;
        let is_from_game = call.info.back.origin == ClientId::NONE;
        // The game's own request has its answerer already.
        if is_from_game && descriptor.reply.is_some() {
            return Ok(());
        }
        // A client that has left lost its objects only after its last calls.
        let was_owner =
            call.info.by_owner && owner == ClientId::NONE && self.unannounced.contains(&call.info.back.origin);
        call.address(&descriptor.routing, call.info.caller, owner)?;
        call.info.by_owner |= was_owner;
        let may_call = call.info.by_owner || (is_from_game && owner == ClientId::NONE);
        if descriptor.routing.from == Callers::Owner && !may_call { Err(Failure::NotAllowed) } else { Ok(()) }
    }
}
