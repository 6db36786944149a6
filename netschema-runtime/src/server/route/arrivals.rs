//! Clients' calls while they wait in the event queue, and the order in which they leave it.
//!
//! A call is checked when its event is polled, so that its validator sees what the handlers before it have done. One that
//! is for other clients is checked by the end of the tick even if the game polls nothing, unless it follows a call that
//! the game has yet to handle.
//!
//! A relayed call must reach the recipients that it has at its place in its caller's order. Where those are found only at
//! the end of the tick, the caller's next call for the server is deferred to the next tick, since its handler could
//! change them.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ClientId;
use crate::layout::{OutOfView, Recipients, Routing};
use crate::queue::{self, EventQueue};
use crate::server::event::Event;
use crate::stream::call::{Channel, Envelope};
use crate::tables::Tables;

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
    pub(super) call: Envelope,
    stage: Stage,
}

impl Arrival {
    pub(super) fn is_cleared(&self) -> bool {
        self.stage == Stage::Cleared
    }
}

/// One caller's channel.
type Stream = (ClientId, Channel);

fn stream_of(call: &Envelope, routing: &Routing) -> Option<Stream> {
    call.calling_client().zip(Channel::of(routing, call.info.target))
}

/// The calls on one [`Stream`] that were left for the game to poll.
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
    unpolled: FxHashMap<Stream, Unpolled>,
    /// The callers of reliable calls that the game has polled in this tick, and may not have handled yet.
    unhandled: FxHashSet<ClientId>,
    /// The streams with a relayed call whose recipients are found at the end of this tick.
    unsettled: FxHashSet<Stream>,
    /// The events that wait for the next tick, and the streams of their calls.
    deferred: Vec<Event>,
    deferred_streams: FxHashSet<Stream>,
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

    pub(super) fn push(&mut self, call: Envelope, events: &mut EventQueue<Event>) {
        let bytes = call.args.len();
        if let Some(client) = call.info.back.origin.some() {
            *self.weights.entry(client).or_default() += queue::weight(bytes);
            self.weight += queue::weight(bytes);
        }
        self.new_arrivals += 1;
        events.push_sized(Event::Arrived(Arrival { call, stage: Stage::New }), bytes);
    }

    fn subtract_weight(&mut self, call: &Envelope) {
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
                Event::Arrived(arrival) => !self.on_polled(arrival, tables),
                // It is a client's last event.
                Event::Left { client, .. } => self.deferred_streams.iter().any(|(caller, _)| caller == client),
                _ => false,
            };
            if !must_wait {
                return Some(event);
            }
            self.deferred.push(event);
        }
    }

    /// Says whether an arrival may go ahead in this tick.
    fn on_polled(&mut self, Arrival { call, stage }: &Arrival, tables: &Tables) -> bool {
        let routing = &call.routing(tables);
        let stream = stream_of(call, routing);
        self.new_arrivals -= usize::from(*stage == Stage::New);
        if let (Stage::Unpolled, Some(stream)) = (stage, stream)
            && let Entry::Occupied(mut entry) = self.unpolled.entry(stream)
        {
            *entry.get_mut().count_of(routing) -= 1;
            if *entry.get() == Unpolled::default() {
                entry.remove();
            }
        }
        if let Some(stream) = stream {
            let could_interfere = routing.reliable && routing.to == Recipients::Server;
            if self.deferred_streams.contains(&stream) || (could_interfere && self.unsettled.contains(&stream)) {
                self.deferred_streams.insert(stream);
                return false;
            }
        }
        self.subtract_weight(call);
        true
    }

    /// Notes that the game is given a call.
    pub(super) fn on_handed_over(&mut self, call: &Envelope, handling: Handling, tables: &Tables) {
        if handling == Handling::Later && tables.rpc(call.rpc).routing.reliable {
            self.unhandled.extend(call.calling_client());
        }
    }

    /// Notes that a call is relayed, and says whether the members of its audience can be found now.
    pub(super) fn on_relayed(&mut self, call: &Envelope, routing: &Routing) -> bool {
        let awaits_handlers = call.calling_client().is_some_and(|caller| self.unhandled.contains(&caller));
        let awaits_audience = awaits_handlers && matches!(routing.to, Recipients::Audience(_));
        // An unreliable call defers nothing, or one that is made in every frame would delay all of its caller's calls.
        let awaits_views = routing.reliable
            && !routing.global
            && routing.out_of_view != OutOfView::Deliver
            && call.sole_recipient(routing).is_none();
        if awaits_audience || awaits_views {
            self.unsettled.extend(stream_of(call, routing));
        }
        !awaits_handlers
    }

    /// Ends the game's polling in this tick: puts the deferred events back, and returns the place of the first event that
    /// is new.
    #[inline]
    pub(super) fn begin_relaying(&mut self, events: &mut EventQueue<Event>, tables: &Tables) -> usize {
        self.unhandled.clear();
        self.deferred_streams.clear();
        while let Some(mut event) = self.deferred.pop() {
            let bytes = match &mut event {
                Event::Arrived(arrival) if arrival.is_cleared() => arrival.call.args.len(),
                Event::Arrived(arrival) => {
                    self.leave_unpolled(arrival, tables);
                    arrival.call.args.len()
                }
                _ => 0,
            };
            events.push_front(event, bytes);
            self.old_events += 1;
        }
        self.old_events
    }

    /// The call of a new event, if it is to be relayed without waiting for the game to poll it. If so,
    /// [`Arrivals::on_checked`] must follow.
    pub(super) fn relay_of(&mut self, event: &mut Event, tables: &Tables) -> Option<Envelope> {
        let Event::Arrived(arrival) = event else { return None };
        let routing = &arrival.call.routing(tables);
        self.new_arrivals -= 1;
        // Its recipients may depend on the handler of an earlier call, and no call may overtake one that waits for that.
        let depends_on_target = !routing.global && (routing.reliable || matches!(routing.to, Recipients::Audience(_)));
        let earlier = stream_of(&arrival.call, routing).and_then(|stream| self.unpolled.get(&stream));
        let must_wait = earlier.is_some_and(|earlier| earlier.for_clients > 0 || depends_on_target);
        if routing.to == Recipients::Server || must_wait {
            self.leave_unpolled(arrival, tables);
            return None;
        }
        Some(arrival.call.clone())
    }

    fn leave_unpolled(&mut self, Arrival { call, stage }: &mut Arrival, tables: &Tables) {
        let routing = &call.routing(tables);
        *stage = Stage::Unpolled;
        if let Some(stream) = stream_of(call, routing) {
            *self.unpolled.entry(stream).or_default().count_of(routing) += 1;
        }
    }

    /// Records that the call of an event has been checked and relayed. It is given if it is still to run here.
    pub(super) fn on_checked(&mut self, event: &mut Event, to_run: Option<Envelope>) {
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
        self.unsettled.clear();
    }
}
