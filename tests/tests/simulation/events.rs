//! Checks a client's events against the model, and against the objects that the client has.

use netschema_runtime::{ClientEvent, EndReason, NetId, Tick, ViewTime};

use crate::game::{Game, ROOMY};
use crate::guarantees::{AnEndHasAReason, IdsAreNeverConfused, OnePath, SlownessCostsBoundedMemory, Whole};
use crate::guests::Guest;
use crate::history::Moment;
use crate::schema::{Arena, ArenaNotify, Stats, StatsChange};

impl Game {
    pub fn poll_guest(&mut self, guest: &mut Guest) {
        if guest.stalled_for > 0 {
            guest.stalled_for -= 1;
            return self.check_held_back(guest);
        }
        guest.witness.when_full = None;
        let (mut ended, mut had_events) = (None, false);
        loop {
            let event = guest.client.poll_event();
            if let Some(id) = ended.take() {
                let is_gone = guest.client.get::<Stats>(id).is_none();
                ensure!(self, AnEndHasAReason::Readable, is_gone, "{:?} can still read {id}", guest.id);
            }
            let Some(event) = event else { break };
            if let ClientEvent::Despawned { id, reason: EndReason::Destroyed | EndReason::TornOff, .. } = event {
                ended = Some(id);
            }
            had_events = true;
            self.check_event(guest, event);
        }
        let (client, present) = (&guest.client, &guest.witness.present);
        let adds_up =
            client.objects().count() == present.len() && (!had_events || present.keys().all(|&id| client.contains(id)));
        ensure!(self, SlownessCostsBoundedMemory::NoneDropped, adds_up, "{:?} was told of {present:?}", guest.id);
        if guest.id.is_some() {
            self.check_echoes(guest.id);
        }
    }

    /// Once more objects have come and gone than a stalled client's queue takes events, nothing more changes on it.
    fn check_held_back(&self, guest: &mut Guest) {
        if guest.max_events == ROOMY {
            return;
        }
        let (client, witness) = (&guest.client, &mut guest.witness);
        let ticks = client.objects().map(|id| (id, client.updated_at(id).unwrap())).collect();
        if let Some(before) = &witness.when_full {
            ensure!(self, SlownessCostsBoundedMemory::HeldBack, ticks == *before, "{:?} took more", guest.id);
        }
        let arrived = client.objects().filter(|id| !witness.present.contains_key(id)).count();
        let ended = witness.present.keys().filter(|&&id| !client.contains(id)).count();
        if arrived + ended >= guest.max_events {
            witness.when_full = Some(ticks);
        }
    }

    fn check_event(&mut self, guest: &mut Guest, event: ClientEvent<Arena>) {
        let me = guest.id;
        if guest.witness.has_ended {
            self.referee.fail(SlownessCostsBoundedMemory::Reason, format_args!("{me:?} then got {event:?}"));
        }
        let thing = |id, tick| &self.history.source(id, tick).things[&id];
        match event {
            ClientEvent::Connected { client, .. } => guest.id = Some(client),
            ClientEvent::Synced { .. } => {
                ensure!(self, OnePath::Synced, !guest.witness.is_synced, "{me:?} was synced twice without a hold");
                guest.witness.is_synced = true;
            }
            ClientEvent::Held { .. } => guest.witness.is_synced = false,
            ClientEvent::Spawned { id, returned, tick, owner, parent, .. } => {
                self.check_arrival(guest, id, tick, returned);
                let is_true = (owner, parent) == (thing(id, tick).owner, thing(id, tick).parent);
                ensure!(self, Whole::Event, is_true, "{me:?} got {event:?}");
            }
            ClientEvent::OwnerChanged { id, owner, tick, .. } => {
                ensure!(self, Whole::Event, owner == thing(id, tick).owner, "{me:?} got {event:?}");
            }
            ClientEvent::ParentChanged { id, parent, tick, .. } => {
                ensure!(self, Whole::Event, parent == thing(id, tick).parent, "{me:?} got {event:?}");
                parent.into_iter().for_each(|parent| self.check_came_first(guest, parent, id, tick));
            }
            ClientEvent::Notify { id, change: ArenaNotify::Stats(StatsChange::X { old, new }), tick, .. } => {
                ensure!(self, Whole::Event, old != new && new == thing(id, tick).stats.x, "{me:?} got {event:?}");
            }
            ClientEvent::Despawned { id, reason, tick, .. } => self.check_end(guest, id, reason, tick),
            ClientEvent::Evicted { id, .. } => {
                ensure!(self, AnEndHasAReason::Cache, guest.witness.cached.remove(&id), "{me:?} got {event:?}");
            }
            ClientEvent::Rpc(rpc) => self.run_on_client(guest, rpc),
            ClientEvent::Answered(answer) => self.check_answer(Some(guest), &answer),
            ClientEvent::CallFailed { target, error, .. } => self.check_failure(me, None, target, &error),
            ClientEvent::Disconnected { reason, .. } => {
                guest.witness.has_ended = true;
                self.check_reason(me, &reason);
                me.into_iter().for_each(|me| self.check_requests_ended(me));
            }
            _ => {}
        }
    }

    fn check_arrival(&self, guest: &mut Guest, id: NetId, tick: Tick, returned: bool) {
        let (me, witness) = (guest.id.unwrap(), &mut guest.witness);
        let is_new = witness.present.insert(id, tick).is_none() && !witness.dead.contains(&id);
        ensure!(self, IdsAreNeverConfused::Object, is_new, "{id} arrived twice on {me}");
        let was_cached = witness.cached.remove(&id);
        if was_cached || returned {
            ensure!(self, AnEndHasAReason::Cache, was_cached == returned, "{id} on {me} has `returned` {returned}");
        }
        self.check_sent(guest, id, tick);
        let thing = &self.history.source(id, tick).things[&id];
        thing.parent.into_iter().chain(thing.dependency).for_each(|up| self.check_came_first(guest, up, id, tick));
    }

    /// What `id` leant on in `tick` is there before it. That need not hold if either was destroyed or out of view.
    fn check_came_first(&self, guest: &Guest, up: NetId, id: NetId, tick: Tick) {
        let me = guest.id.unwrap();
        let is_shown = |id| self.history.at(tick).shows(me, id) && self.history.death(id) != Some(tick);
        if is_shown(id) && is_shown(up) && !self.may_be_for_call(me, id, tick) {
            let is_there = guest.witness.present.contains_key(&up);
            ensure!(self, Whole::ParentsFirst, is_there, "{id} reached {me} from {tick} without {up}");
        }
    }

    fn check_end(&mut self, guest: &mut Guest, id: NetId, reason: EndReason, tick: Tick) {
        let (me, death) = (guest.id.unwrap(), self.history.deaths.get(&id).copied());
        let arrived = guest.witness.present.remove(&id);
        let has_cause = match (reason, arrived) {
            (_, None) => false,
            (EndReason::OutOfView | EndReason::Cached, Some(arrived)) => {
                let hides = |moment: &Moment| moment.hides(me, id);
                self.history.between(death.map_or(arrived, |(death, _)| death.min(arrived)), tick).any(hides)
            }
            _ => death.is_some_and(|(death, end)| death <= tick && end == reason),
        };
        ensure!(self, AnEndHasAReason::Reason, has_cause, "{id} ended on {me} in {tick} as {reason:?}");
        let is_readable = guest.client.get::<Stats>(id).is_some();
        ensure!(self, AnEndHasAReason::Readable, is_readable, "{me} cannot read {id} at its end");
        if guest.takes_samples && guest.client.render_time().is_some_and(|time| time < ViewTime::from(tick)) {
            let is_sampled = guest.client.sample::<Stats>(id).is_some();
            ensure!(self, AnEndHasAReason::Sampled, is_sampled, "{me} cannot sample {id} at its end");
        }
        match reason {
            EndReason::OutOfView => {}
            EndReason::Cached => _ = guest.witness.cached.insert(id),
            _ => {
                let difference = self.difference(guest, id, self.history.source(id, tick));
                ensure!(self, AnEndHasAReason::LastState, difference.is_none(), "{}", difference.unwrap());
                guest.witness.dead.insert(id);
            }
        }
        self.ledger.note_end(me, id, tick);
    }
}
