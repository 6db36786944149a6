//! Where calls go.

use std::time::Instant;

use rustc_hash::FxHashMap;

use super::Core;
use super::event::Event;
use super::remote::Remote;
use super::roster::Seat;
use crate::layout::{OutOfView, Recipients};
use crate::rpc::{CallError, CallErrorKind, CallInfo, Caller, Outgoing, Sent, check_call};
use crate::store::Store;
use crate::stream::call::{Envelope, MAX_OPEN_BYTES, MAX_OPEN_CALLS};
use crate::view::Roles;
use crate::wire::Malformed;
use crate::{ClientId, DisconnectReason, Tick};

#[derive(Debug)]
struct Queued {
    call: Envelope,
    /// The one recipient, unless it is a multicast.
    to: Option<ClientId>,
}

/// The calls of this tick. Their recipients are settled at its end, when views are up to date.
#[derive(Debug, Default)]
pub(super) struct Router {
    queued: Vec<Queued>,
    /// The calls and bytes in `queued` for each client, and under `None`, for many.
    load: FxHashMap<Option<ClientId>, (usize, usize)>,
}

impl Router {
    pub(super) fn is_idle(&self) -> bool {
        self.queued.is_empty()
    }
}

impl Core {
    /// Takes a call from the game.
    pub(super) fn dispatch(&mut self, Outgoing { rpc, target, to, args }: Outgoing) -> Result<Sent, CallErrorKind> {
        let descriptor = self.store.tables.rpc(rpc);
        let object = (!descriptor.routing.global).then(|| self.store.get(target));
        let object = object.transpose().map_err(|_| CallErrorKind::NoSuchObject(target))?;
        check_call(descriptor, Caller::Server, object)?;
        let tick = self.store.tick();
        let info = CallInfo { target, caller: Caller::Server, tick, view_time: tick.into() };
        let call = Envelope { rpc, info, args: args.into() };
        let to = match descriptor.routing.to {
            Recipients::Server => {
                self.run_here(call);
                return Ok(Sent::Local);
            }
            Recipients::Owner => Some(object.map_or(ClientId::NONE, |object| object.newest().ties.owner)),
            _ => to,
        };
        let load = |to| self.router.load.get(&to).copied().unwrap_or_default();
        let (mut calls, mut bytes) = load(None);
        let mut has_room = calls < MAX_OPEN_CALLS && bytes < MAX_OPEN_BYTES;
        if let Some(client) = to {
            let remote = self.roster.joined_seat(client).ok().and_then(|seat| self.roster.at(seat));
            (calls, bytes) = (calls + load(to).0, bytes + load(to).1);
            has_room = remote.ok_or(CallErrorKind::NoRecipient)?.calls_out.has_room(calls, bytes);
        }
        if !has_room {
            return Err(CallErrorKind::QueueFull);
        }
        let load = self.router.load.entry(to).or_default();
        *load = (load.0 + 1, load.1 + call.args.len());
        if descriptor.routing.to == Recipients::All {
            self.run_here(call.clone());
        }
        self.router.queued.push(Queued { call, to });
        Ok(Sent::Queued)
    }

    fn run_here(&mut self, call: Envelope) {
        let bytes = call.args.len();
        self.events.push_sized(Event::Call(call), bytes);
    }

    /// Hands this tick's calls to their recipients' streams.
    pub(super) fn route_calls(&mut self) {
        self.router.load.clear();
        for Queued { call, to } in self.router.queued.drain(..) {
            let descriptor = self.store.tables.rpc(call.rpc);
            let owner = self.store.at(call.info.target.slot).filter(|_| !descriptor.routing.global);
            let owner = owner.map(|object| object.newest().ties.owner);
            let mut offer = |remote: &mut Remote| {
                if let Err(kind) = remote.offer(&call, &self.store) {
                    let error = CallError { rpc: descriptor.name, kind };
                    self.events.push(Event::CallFailed { target: call.info.target, client: remote.id, error });
                }
            };
            match to {
                Some(client) => {
                    self.roster.joined_seat(client).ok().and_then(|seat| self.roster.at_mut(seat)).map_or((), offer)
                }
                None => {
                    let left_out = owner.filter(|_| descriptor.routing.to == Recipients::Others);
                    self.roster
                        .joined_mut()
                        .filter(|(_, remote)| Some(remote.id) != left_out)
                        .for_each(|(_, remote)| offer(remote));
                }
            }
        }
    }

    /// Hands the game those of a client's calls whose turn has come, if the client may make them.
    #[inline]
    pub(super) fn release_calls(&mut self, seat: Seat, now: Instant) -> Result<(), DisconnectReason> {
        let Some(remote) = self.roster.at_mut(seat) else { return Ok(()) };
        let mut result = Ok(());
        remote.calls_in.release(
            now,
            |_, _| true,
            |mut call| {
                let descriptor = self.store.tables.rpc(call.rpc);
                call.info.caller = Caller::Client(remote.id);
                call.info.view_time = call.info.view_time.min(self.store.tick().into());
                if descriptor.routing.to != Recipients::Server {
                    result = Err(Malformed("a call that a client may not make").into());
                    return;
                }
                let object = (!descriptor.routing.global).then(|| self.store.get(call.info.target)).transpose();
                if object.is_ok_and(|object| check_call(descriptor, call.info.caller, object).is_ok()) {
                    let bytes = call.args.len();
                    self.events.push_sized(Event::Call(call), bytes);
                }
            },
        );
        result
    }
}

impl Remote {
    /// Sends a call to this client if its view allows.
    fn offer(&mut self, call: &Envelope, store: &Store) -> Result<(), CallErrorKind> {
        let (routing, slot) = (&store.tables.rpc(call.rpc).routing, call.info.target.slot);
        let in_view = !routing.global
            && self.state.view_of(slot).is_some_and(|view| {
                view.level <= routing.level && (!self.is_held || view.roles.intersects(Roles::OWNER))
            });
        if !in_view && !routing.global && routing.out_of_view != OutOfView::Deliver {
            return Ok(());
        }
        if !self.calls_out.has_room(0, 0) {
            return if routing.reliable { Err(CallErrorKind::QueueFull) } else { Ok(()) };
        }
        let needs = in_view.then(|| if routing.ordered { self.state.require(slot, store) } else { Tick(0) });
        if in_view && routing.reliable {
            self.state.hold(slot);
        }
        self.calls_out.push(call, needs, &store.tables, &mut self.connection.outbox);
        Ok(())
    }
}
