//! Clients' calls while they wait in the event queue, and the order in which they leave it.
//!
//! A call is validated when the game polls its event, so that the validator sees what the handlers of earlier calls
//! have done. A call for other clients is validated and relayed at the end of the tick even if the game polls nothing,
//! unless it follows a call that the game has yet to handle.
//!
//! A relayed call must reach the recipients that it has at its place in its caller's order. But who sees its target is
//! known only at the end of the tick. So two kinds of call are deferred, along with all that follow on their channel:
//!
//! - A relayed call waits for the end of the tick if the handler of an earlier call has yet to run.
//! - A call for the server waits for the next tick if it follows a relayed call, because its handler could change who
//!   receives the relayed call.
//!
//! A channel on which the two kinds alternate would then pass only one pair in each tick. Deferring therefore stops on
//! a channel where it keeps making no difference, and for a caller with a long backlog.
//!
//! A call is also deferred while its validator must wait for a call that is [unhandled](UnhandledCalls). A backlog does
//! not end that wait, or a client could spend the same gold twice by flooding.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::unhandled::{Handling, UnhandledCalls};
use crate::base::queue::{self, EventQueue};
use crate::protocol::tables::Tables;
use crate::replicate::rpc::{Channel, MessageType, RpcMessage};
use crate::server::event::{CallProgress, Event, IncomingCall};
use crate::value::layout::{OutOfView, Recipients, Routing};
use crate::{ClientId, NetId, RpcId};

/// After this many ticks in a row in which deferring a channel's calls made no difference, they are not deferred.
const MAX_NEEDLESS_TICKS: u32 = 4;

/// A client's calls are not deferred while more than this many of them are waiting.
const MAX_BACKLOG: usize = 128;

/// An unreliable call is refused, rather than wait for its validator, if its client has more than this many calls
/// waiting. A steady stream of such calls would otherwise grow ever more stale.
const MAX_UNRELIABLE_BACKLOG: usize = 8;

/// A call in a client's name that the server is [about to check](crate::Server::poll_event_with).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct NextCall {
    /// The RPC.
    pub rpc: RpcId,
    /// The object that it was made on; [`NetId::NONE`] for a global call.
    pub target: NetId,
    /// Whether a [validator](crate::Server::validate_calls) is to run, which may read any object.
    pub has_validator: bool,
}

/// Counts the calls on one channel that were left for the game to poll in a later tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Unpolled {
    for_server: u32,
    for_clients: u32,
}

impl Unpolled {
    fn count_of(&mut self, routing: &Routing) -> &mut u32 {
        if routing.to == Recipients::Server { &mut self.for_server } else { &mut self.for_clients }
    }
}

#[derive(Debug, Default)]
pub(crate) struct IncomingCalls {
    /// How much of the event queue each client's calls take, and the sum of that.
    weights: FxHashMap<ClientId, usize>,
    weight: usize,
    /// How many events at the front of the queue were already there at the end of the last tick. They are not looked at
    /// again, so a long queue costs a tick nothing.
    old_events: usize,
    /// How many calls in the queue are [`CallProgress::New`].
    new_calls: usize,
    unpolled: FxHashMap<Channel, Unpolled>,
    /// The callers of the reliable calls for the server that the game has polled in this tick and may not have handled.
    awaited_callers: FxHashSet<ClientId>,
    pub(in crate::server) unhandled: UnhandledCalls,
    /// Whether a call was deferred in this tick because of its validator. The end of the tick must not run that one.
    has_waiting_validator: bool,
    /// The channels with a relayed call whose recipients are found at the end of this tick, each with that call's
    /// target.
    awaiting_recipients: FxHashMap<Channel, NetId>,
    /// Those channels on which a call for the server has followed the relayed call.
    contended: FxHashMap<Channel, NetId>,
    /// For how many ticks in a row each channel was contended, while who sees the target did not change.
    needless_ticks: FxHashMap<Channel, u32>,
    /// The events that wait for the end of this tick, and the channels of their calls.
    deferred: Vec<Event>,
    deferred_channels: FxHashSet<Channel>,
}

impl IncomingCalls {
    pub(super) fn is_idle(&self) -> bool {
        self.new_calls == 0 && self.deferred.is_empty()
    }

    /// How much of the event queue all clients' calls take.
    pub(super) fn weight(&self) -> usize {
        self.weight
    }

    pub(super) fn weight_of(&self, client: ClientId) -> usize {
        self.weights.get(&client).copied().unwrap_or(0)
    }

    pub(super) fn push(&mut self, call: RpcMessage, events: &mut EventQueue<Event>) {
        let bytes = call.args.len();
        if let Some(client) = call.info.back.origin.some() {
            *self.weights.entry(client).or_default() += queue::weight(bytes);
            self.weight += queue::weight(bytes);
        }
        self.new_calls += 1;
        self.unhandled.on_queued(&call);
        events.push_sized(Event::ClientCall(IncomingCall { call, progress: CallProgress::New }), bytes);
    }

    fn on_dequeued(&mut self, call: &RpcMessage) {
        self.unhandled.on_dequeued(call);
        let Entry::Occupied(mut entry) = self.weights.entry(call.info.back.origin) else { return };
        *entry.get_mut() -= queue::weight(call.args.len());
        self.weight -= queue::weight(call.args.len());
        if *entry.get() == 0 {
            entry.remove();
        }
    }

    /// Takes the next event that need not be deferred. It stops before a call for which the game gives no handling.
    pub(in crate::server) fn next_event(
        &mut self,
        events: &mut EventQueue<Event>,
        tables: &Tables,
        handling_of: &mut dyn FnMut(NextCall) -> Option<Handling>,
    ) -> Option<Event> {
        loop {
            let mut handling = Handling::AtOnce;
            if let Event::ClientCall(IncomingCall { call, progress }) = events.front()? {
                let has_validator = *progress != CallProgress::Relayed && self.unhandled.has_validator(call);
                handling = handling_of(NextCall { rpc: call.rpc, target: call.info.target, has_validator })?;
            }
            let event = events.pop()?;
            self.old_events = self.old_events.saturating_sub(1);
            let must_defer = match &event {
                Event::ClientCall(incoming) => self.on_polled(incoming, handling, events.room(), tables),
                // `Left` must stay a client's last event.
                Event::Left { client, .. } => self.deferred.iter().any(
                    |event| matches!(event, Event::ClientCall(earlier) if earlier.call.calling_client() == Some(*client)),
                ),
                _ => false,
            };
            if !must_defer {
                return Some(event);
            }
            self.deferred.push(event);
        }
    }

    /// Notes that a call has left the queue, which has so much `room` without it. Returns whether to defer the call.
    fn on_polled(&mut self, incoming: &IncomingCall, handling: Handling, room: usize, tables: &Tables) -> bool {
        let IncomingCall { call, progress } = incoming;
        debug_assert_ne!(*progress, CallProgress::Done, "such events are dropped before the game can poll again");
        let routing = &call.routing(tables);
        self.new_calls -= usize::from(*progress == CallProgress::New);
        let backlog = self.weight_of(call.info.back.origin);
        let validator_waits = *progress != CallProgress::Relayed
            && (routing.reliable || backlog <= MAX_UNRELIABLE_BACKLOG)
            && self.unhandled.blocks(call, routing, handling);
        self.has_waiting_validator |= validator_waits;
        if let Some(channel) = Channel::of(call, routing) {
            if *progress == CallProgress::Unpolled
                && let Entry::Occupied(mut entry) = self.unpolled.entry(channel)
            {
                *entry.get_mut().count_of(routing) -= 1;
                if *entry.get() == Unpolled::default() {
                    entry.remove();
                }
            }
            let is_worth_it = self.needless_ticks.get(&channel).is_none_or(|&ticks| ticks < MAX_NEEDLESS_TICKS)
                && backlog <= MAX_BACKLOG.min(room);
            let should_wait = self.should_wait(incoming, routing, channel);
            if validator_waits || (should_wait && is_worth_it) || self.deferred_channels.contains(&channel) {
                self.deferred_channels.insert(channel);
                return true;
            }
        }
        if !validator_waits {
            self.on_dequeued(call);
        }
        validator_waits
    }

    /// Whether going ahead at once could give this call, or an earlier one on its channel, the wrong recipients.
    fn should_wait(&mut self, incoming: &IncomingCall, routing: &Routing, channel: Channel) -> bool {
        let IncomingCall { call, progress } = incoming;
        if routing.to == Recipients::Server {
            let Some(&target) = self.awaiting_recipients.get(&channel).filter(|_| routing.reliable) else {
                return false;
            };
            self.contended.insert(channel, target);
            return true;
        }
        if routing.global || call.message_type != MessageType::Call || *progress == CallProgress::Relayed {
            return false;
        }
        let awaits_handler = channel.caller.is_some_and(|caller| self.awaited_callers.contains(&caller));
        // An unreliable call may be lost anyway, so finding its exact recipients is not worth delaying a later call.
        let awaits_views =
            routing.reliable && routing.to != Recipients::Owner && routing.out_of_view != OutOfView::Deliver;
        if awaits_handler || awaits_views {
            self.awaiting_recipients.insert(channel, call.info.target);
        }
        awaits_handler
    }

    /// Notes that the game is being given a call.
    pub(in crate::server) fn on_handed_over(&mut self, call: &RpcMessage, handling: Handling, tables: &Tables) {
        let routing = &tables.rpc(call.rpc).routing;
        if handling != Handling::AtOnce {
            self.unhandled.add(call);
            if routing.reliable && routing.to == Recipients::Server {
                self.awaited_callers.extend(call.calling_client());
            }
        }
    }

    /// Ends the game's polling for this tick, and puts the deferred events back. Returns the index of the first event
    /// that may be new.
    ///
    /// `has_changed` says whether the game has changed who sees an object, who owns it, or who is in its audience.
    pub(in crate::server) fn begin_relaying(
        &mut self,
        events: &mut EventQueue<Event>,
        mut has_changed: impl FnMut(NetId) -> bool,
    ) -> usize {
        self.needless_ticks.retain(|channel, _| self.contended.contains_key(channel));
        for (channel, target) in self.contended.drain() {
            let ticks = self.needless_ticks.entry(channel).or_default();
            *ticks = if has_changed(target) { 0 } else { ticks.saturating_add(1) };
        }
        self.awaited_callers.clear();
        self.awaiting_recipients.clear();
        self.deferred_channels.clear();
        while let Some(mut event) = self.deferred.pop() {
            let mut bytes = 0;
            if let Event::ClientCall(IncomingCall { call, progress }) = &mut event {
                bytes = call.args.len();
                if *progress != CallProgress::Relayed {
                    *progress = CallProgress::New;
                    self.new_calls += 1;
                }
            }
            events.push_front(event, bytes);
            self.old_events = 0;
        }
        self.old_events
    }

    /// The call in a new event, if it is to be relayed without waiting for the game to poll it. The caller must then
    /// validate it, and report the result to [`on_relayed`](Self::on_relayed).
    pub(in crate::server) fn take_for_relay(&mut self, event: &mut Event, tables: &Tables) -> Option<RpcMessage> {
        let Event::ClientCall(IncomingCall { call, progress: progress @ CallProgress::New }) = event else {
            return None;
        };
        self.new_calls -= 1;
        let routing = &call.routing(tables);
        let channel = Channel::of(call, routing);
        // The recipients of a call on an object may depend on the handler of any earlier call. A global call has no
        // such recipients, but it must not overtake a relayed call that waits for that reason.
        let earlier = channel.and_then(|channel| self.unpolled.get(&channel));
        let must_wait = earlier.is_some_and(|earlier| earlier.for_clients > 0 || !routing.global)
            || ((self.has_waiting_validator || !self.unhandled.is_empty()) && self.unhandled.has_validator(call));
        if routing.to != Recipients::Server && !must_wait {
            return Some(call.clone());
        }
        *progress = CallProgress::Unpolled;
        if let Some(channel) = channel {
            *self.unpolled.entry(channel).or_default().count_of(routing) += 1;
        }
        None
    }

    /// Records that the call in an event has been relayed or refused. `to_run` is the call, if it is still to run here.
    pub(in crate::server) fn on_relayed(&mut self, event: &mut Event, to_run: Option<RpcMessage>) {
        let Event::ClientCall(incoming) = event else { return };
        match to_run {
            Some(call) => *incoming = IncomingCall { call, progress: CallProgress::Relayed },
            None => {
                incoming.progress = CallProgress::Done;
                self.on_dequeued(&incoming.call);
            }
        }
    }

    /// Drops the events of the calls that are done, so that a game which polls nothing can relay for ever.
    pub(in crate::server) fn finish_relaying(&mut self, events: &mut EventQueue<Event>) {
        debug_assert_eq!(self.new_calls, 0, "every new call has been relayed or left for the game");
        self.has_waiting_validator = false;
        if self.old_events < events.len() {
            events.retain_from(self.old_events, |event| {
                !matches!(event, Event::ClientCall(IncomingCall { progress: CallProgress::Done, .. }))
            });
            self.old_events = events.len();
        }
    }
}
