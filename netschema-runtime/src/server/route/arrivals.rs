//! Clients' calls while they wait in the event queue, and the order in which they leave it.
//!
//! A call is checked when its event is polled, so that its validator sees what the handlers before it have done. One that
//! is for other clients is checked by the end of the tick even if the game polls nothing, unless it follows a call that
//! the game has yet to handle.
//!
//! A relayed call must reach the recipients that it has at its place in its caller's order, and who sees its target is
//! known only at the end of the tick. So two kinds of call are deferred, along with all that follow them on their channel:
//!
//! - A relayed call that follows one whose handler is still to run waits for the end of the tick.
//! - A call for the server that follows a relayed one waits for the next tick, since its handler could change who gets
//!   the relayed one.
//!
//! A channel then passes only one pair of such calls in a tick. Deferring therefore stops where it keeps proving
//! needless, and for a caller with a long backlog.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::queue::{self, EventQueue};
use crate::protocol::tables::Tables;
use crate::replicate::rpc::{Channel, MessageType, RpcMessage};
use crate::server::event::Event;
use crate::value::layout::{OutOfView, Recipients, Routing};
use crate::{ClientId, NetId};

/// When the game handles an event that it polls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::server) enum Handling {
    /// Before it polls the next.
    AtOnce,
    /// By the end of the tick.
    Later,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    New,
    /// A tick has ended, and it was left for the game to poll. It is counted in [`Arrivals::unpolled`].
    Unpolled,
    /// It was checked and relayed at the end of a tick, and is still to run here.
    Cleared,
    /// It was dealt with at the end of a tick.
    Done,
}

/// A call or a reply in a client's name, which has passed the checks that need no types.
#[derive(Debug)]
pub(in crate::server) struct Arrival {
    pub(super) call: RpcMessage,
    stage: Stage,
}

impl Arrival {
    pub(super) fn is_cleared(&self) -> bool {
        self.stage == Stage::Cleared
    }
}

/// After this many ticks in a row in which deferring a channel's calls made no difference, they are not deferred.
const MAX_NEEDLESS_TICKS: u32 = 4;

/// Nor are the calls of a client that has more than this many waiting.
const MAX_BACKLOG: usize = 128;

/// The calls on one channel that were left for the game to poll.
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
pub(in crate::server) struct Arrivals {
    /// How much of the event queue each connection's calls take, and their sum.
    weights: FxHashMap<ClientId, usize>,
    weight: usize,
    /// How many events at the front of the queue have seen the end of a tick.
    old_events: usize,
    /// How many arrivals have not.
    new_arrivals: usize,
    unpolled: FxHashMap<Channel, Unpolled>,
    /// The callers of reliable calls for the server that the game has polled in this tick, and may not have handled yet.
    unhandled: FxHashSet<ClientId>,
    /// The channels with a relayed call whose recipients are found at the end of this tick, each with that call's target.
    unsettled: FxHashMap<Channel, NetId>,
    /// Those of them on which a call for the server has followed.
    contended: FxHashMap<Channel, NetId>,
    /// For how many ticks in a row each channel was contended, while who sees that target did not change.
    needless_ticks: FxHashMap<Channel, u32>,
    /// The events that wait for the end of this tick, and the channels of their calls.
    deferred: Vec<Event>,
    deferred_channels: FxHashSet<Channel>,
}

impl Arrivals {
    pub(super) fn is_idle(&self) -> bool {
        self.new_arrivals == 0 && self.deferred.is_empty()
    }

    /// How much of the event queue is taken by what connections have brought.
    pub(super) fn weight(&self) -> usize {
        self.weight
    }

    #[inline]
    pub(super) fn weight_of(&self, client: ClientId) -> usize {
        self.weights.get(&client).copied().unwrap_or(0)
    }

    pub(super) fn push(&mut self, call: RpcMessage, events: &mut EventQueue<Event>) {
        let bytes = call.args.len();
        if let Some(client) = call.info.back.origin.some() {
            *self.weights.entry(client).or_default() += queue::weight(bytes);
            self.weight += queue::weight(bytes);
        }
        self.new_arrivals += 1;
        events.push_sized(Event::Arrived(Arrival { call, stage: Stage::New }), bytes);
    }

    fn subtract_weight(&mut self, call: &RpcMessage) {
        let Entry::Occupied(mut entry) = self.weights.entry(call.info.back.origin) else { return };
        *entry.get_mut() -= queue::weight(call.args.len());
        self.weight -= queue::weight(call.args.len());
        if *entry.get() == 0 {
            entry.remove();
        }
    }

    /// Takes the next event that need not wait for the next tick.
    pub(in crate::server) fn next_event(&mut self, events: &mut EventQueue<Event>, tables: &Tables) -> Option<Event> {
        loop {
            let event = events.pop()?;
            self.old_events = self.old_events.saturating_sub(1);
            let must_wait = match &event {
                Event::Arrived(arrival) => self.on_polled(arrival, events.room(), tables),
                // It is a client's last event.
                Event::Left { client, .. } => {
                    self.deferred_channels.iter().any(|channel| channel.caller == Some(*client))
                }
                _ => false,
            };
            if !must_wait {
                return Some(event);
            }
            self.deferred.push(event);
        }
    }

    /// Takes note that an arrival has left a queue with so much `room`, and says whether it is to be deferred.
    fn on_polled(&mut self, arrival @ Arrival { call, stage }: &Arrival, room: usize, tables: &Tables) -> bool {
        let routing = &call.routing(tables);
        let channel = Channel::of(call, routing);
        self.new_arrivals -= usize::from(*stage == Stage::New);
        if let (Stage::Unpolled, Some(channel)) = (stage, channel)
            && let Entry::Occupied(mut entry) = self.unpolled.entry(channel)
        {
            *entry.get_mut().count_of(routing) -= 1;
            if *entry.get() == Unpolled::default() {
                entry.remove();
            }
        }
        if let Some(channel) = channel {
            let is_worth_it = self.needless_ticks.get(&channel).is_none_or(|&ticks| ticks < MAX_NEEDLESS_TICKS)
                && self.weight_of(call.info.back.origin) <= MAX_BACKLOG.min(room);
            let should_wait = self.should_wait(arrival, routing, channel);
            if (should_wait && is_worth_it) || self.deferred_channels.contains(&channel) {
                self.deferred_channels.insert(channel);
                return true;
            }
        }
        self.subtract_weight(call);
        false
    }

    /// Whether going ahead now could give this call, or an earlier one on its channel, the wrong recipients.
    fn should_wait(&mut self, arrival @ Arrival { call, .. }: &Arrival, routing: &Routing, channel: Channel) -> bool {
        if routing.to == Recipients::Server {
            let target = self.unsettled.get(&channel).filter(|_| routing.reliable);
            return target.inspect(|&&target| _ = self.contended.insert(channel, target)).is_some();
        }
        if routing.global || call.message_type != MessageType::Call || arrival.is_cleared() {
            return false;
        }
        let awaits_handler = channel.caller.is_some_and(|caller| self.unhandled.contains(&caller));
        // An unreliable call may be lost, so it is not worth delaying a later one to reach those who see its target now.
        let awaits_views =
            routing.reliable && routing.to != Recipients::Owner && routing.out_of_view != OutOfView::Deliver;
        if awaits_handler || awaits_views {
            self.unsettled.insert(channel, call.info.target);
        }
        awaits_handler
    }

    /// Notes that the game is given a call.
    pub(super) fn on_handed_over(&mut self, call: &RpcMessage, handling: Handling, tables: &Tables) {
        let routing = &tables.rpc(call.rpc).routing;
        if handling == Handling::Later && routing.reliable && routing.to == Recipients::Server {
            self.unhandled.extend(call.calling_client());
        }
    }

    /// Ends the game's polling in this tick: puts the deferred events back, and returns the place of the first event that
    /// may be new. `has_changed` says whether the game has changed who sees an object, owns it or is in its audience.
    #[inline]
    pub(super) fn begin_relaying(
        &mut self,
        events: &mut EventQueue<Event>,
        mut has_changed: impl FnMut(NetId) -> bool,
    ) -> usize {
        self.needless_ticks.retain(|channel, _| self.contended.contains_key(channel));
        for (channel, target) in self.contended.drain() {
            let ticks = self.needless_ticks.entry(channel).or_default();
            *ticks = if has_changed(target) { 0 } else { ticks.saturating_add(1) };
        }
        self.unhandled.clear();
        self.unsettled.clear();
        self.deferred_channels.clear();
        while let Some(mut event) = self.deferred.pop() {
            let mut bytes = 0;
            if let Event::Arrived(arrival) = &mut event {
                bytes = arrival.call.args.len();
                if !arrival.is_cleared() {
                    arrival.stage = Stage::New;
                    self.new_arrivals += 1;
                }
            }
            events.push_front(event, bytes);
            self.old_events = 0;
        }
        self.old_events
    }

    /// The call of a new event, if it is to be relayed without waiting for the game to poll it. If so,
    /// [`Arrivals::on_checked`] must follow.
    pub(super) fn relay_of(&mut self, event: &mut Event, tables: &Tables) -> Option<RpcMessage> {
        let Event::Arrived(arrival @ Arrival { stage: Stage::New, .. }) = event else { return None };
        let routing = &arrival.call.routing(tables);
        self.new_arrivals -= 1;
        // Its recipients may depend on the handler of an earlier call, and no call may overtake one that waits for that.
        let earlier = Channel::of(&arrival.call, routing).and_then(|channel| self.unpolled.get(&channel));
        let must_wait = earlier.is_some_and(|earlier| earlier.for_clients > 0 || !routing.global);
        if routing.to == Recipients::Server || must_wait {
            self.leave_unpolled(arrival, tables);
            return None;
        }
        Some(arrival.call.clone())
    }

    fn leave_unpolled(&mut self, Arrival { call, stage }: &mut Arrival, tables: &Tables) {
        let routing = &call.routing(tables);
        *stage = Stage::Unpolled;
        if let Some(channel) = Channel::of(call, routing) {
            *self.unpolled.entry(channel).or_default().count_of(routing) += 1;
        }
    }

    /// Records that the call of an event has been checked and relayed. It is given if it is still to run here.
    pub(super) fn on_checked(&mut self, event: &mut Event, to_run: Option<RpcMessage>) {
        let Event::Arrived(arrival) = event else { return };
        match to_run {
            Some(call) => *arrival = Arrival { call, stage: Stage::Cleared },
            None => {
                arrival.stage = Stage::Done;
                self.subtract_weight(&arrival.call);
            }
        }
    }

    /// Drops the events of the calls that are done, so that a game which polls nothing can relay for ever.
    #[inline]
    pub(super) fn finish_relaying(&mut self, events: &mut EventQueue<Event>) {
        if self.old_events < events.len() {
            let is_done = |event: &Event| matches!(event, Event::Arrived(Arrival { stage: Stage::Done, .. }));
            events.retain_from(self.old_events, |event| !is_done(event));
            self.old_events = events.len();
        }
    }
}
