//! What clients send: the checks that need no types, and the line in which calls then wait for the game's.

use std::collections::VecDeque;
use std::time::Instant;

use crate::codec::whole::{check, check_finite};
use crate::connection::Round;
use crate::layout::{Callers, Recipients, Target};
use crate::queue;
use crate::rpc::{Caller, Failure, check_target};
use crate::server::Core;
use crate::server::event::Event;
use crate::server::mirror::Note;
use crate::server::roster::Seat;
use crate::store::Object;
use crate::stream::call::{Envelope, Role};
use crate::view::Roles;
use crate::wire::Malformed;
use crate::{ClientId, DisconnectReason, StateId, Tick};

#[derive(Debug)]
pub(super) enum Arrival {
    Unchecked(Envelope),
    /// Checked, passed on, and still to run here.
    Cleared(Envelope),
    Done,
}

/// Clients' calls, each of which has an [`Event::Arrived`] in the event queue and is bounded by it.
///
/// A call is checked when its event is polled, so that its validator sees what the handlers before it have done. One
/// that is for other clients is checked by the end of the tick at the latest.
#[derive(Debug, Default)]
pub(super) struct Arrivals {
    /// Each with its part of `weight`.
    calls: VecDeque<(Arrival, usize)>,
    /// How much of the event queue is taken by what connections have brought.
    pub weight: usize,
    /// How many at the front a tick's end has seen.
    seen: usize,
}

impl Arrivals {
    pub(super) fn is_idle(&self) -> bool {
        self.seen == self.calls.len()
    }

    pub(super) fn pop(&mut self) -> Option<Arrival> {
        self.seen = self.seen.saturating_sub(1);
        let (arrival, weight) = self.calls.pop_front()?;
        self.weight -= weight;
        Some(arrival)
    }
}

impl Core {
    /// Takes in those of a client's calls and replies whose turn has come.
    #[inline]
    pub(in crate::server) fn release_calls(&mut self, seat: Seat, now: Instant) -> Result<(), DisconnectReason> {
        let Some(remote) = self.roster.at_mut(seat) else { return Ok(()) };
        let (client, mut due) = (remote.id, Vec::new());
        let has_reached = |target, stamp: Tick| self.owners.inflow.has_reached(client, target, Round(stamp.0));
        remote.calls_in.release(now, has_reached, |call| due.push(call));
        due.into_iter().try_for_each(|call| self.on_call(client, call, now))
    }

    pub(in crate::server) fn on_call(
        &mut self,
        client: ClientId,
        mut call: Envelope,
        now: Instant,
    ) -> Result<(), DisconnectReason> {
        call.info.back.origin = client;
        call.info.tick = call.info.tick.min(self.store.tick());
        call.info.view_time = call.info.view_time.min(call.info.tick.into());
        match call.role {
            Role::Call if self.store.tables.rpc(call.rpc).routing.from != Callers::Server => {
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
            Role::Reply if let Some(front) = &mut self.front => {
                front.notes.push(Note::Call(client, call));
                Ok(())
            }
            Role::Reply => self.on_reply(client, call),
            _ => Err(Malformed("a call that a client may not make").into()),
        }
    }

    /// Applies the checks that an honest client can fail, by a race or by haste.
    fn screen(&mut self, client: ClientId, call: &mut Envelope, now: Instant) -> Result<(), Failure> {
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
                || object.newest().ties.owner == client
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
        !newest.shape.makeup.extras.contains(&state)
            || audience.intersects(if newest.ties.owner == client { Roles::OWNER } else { Roles::OTHERS })
            || self
                .roster
                .seat_of(client)
                .is_ok_and(|seat| self.interest.is_in_audience(seat, object.id.slot, audience))
    }

    fn on_reply(&mut self, client: ClientId, mut reply: Envelope) -> Result<(), DisconnectReason> {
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
            self.arrive(reply.in_return(Role::Reply, asked.back));
        }
        Ok(())
    }

    /// Lines a call up for the game's checks.
    pub(super) fn arrive(&mut self, call: Envelope) {
        self.events.push_sized(Event::Arrived, call.args.len());
        let weight = call.info.back.origin.some().map_or(0, |_| queue::weight(call.args.len()));
        self.router.arrivals.weight += weight;
        self.router.arrivals.calls.push_back((Arrival::Unchecked(call), weight));
    }

    /// The next call for other clients that the game has not polled in this tick. [`Core::keep_relay`] must follow.
    #[inline]
    pub(super) fn next_relay(&mut self) -> Option<Envelope> {
        let Arrivals { calls, seen, .. } = &mut self.router.arrivals;
        while let Some((arrival, _)) = calls.get(*seen) {
            *seen += 1;
            if let Arrival::Unchecked(call) = arrival
                && self.store.tables.rpc(call.rpc).routing.to != Recipients::Server
            {
                return Some(call.clone());
            }
        }
        None
    }

    /// Records what is left to do for the call from [`Core::next_relay`].
    pub(super) fn keep_relay(&mut self, left: Arrival) {
        let Arrivals { calls, seen, .. } = &mut self.router.arrivals;
        calls[*seen - 1].0 = left;
    }
}
