//! The end of a game: the faults stop, and everything must come right.

use std::collections::BTreeMap;
use std::mem;

use netschema_runtime::sim::Link;
use netschema_runtime::{Bandwidth, ClientId, Expense, Level, NetId, Tick};
use netschema_tests::world::ms;

use crate::calls::is_large;
use crate::game::{Game, ROOMY};
use crate::guarantees::*;
use crate::guests::Guest;
use crate::schema::{Body, Kind};

/// The most ticks that anything may take to come right.
const PATIENCE: u64 = 10_000;

/// The ticks that an object takes to settle into its turns on a perfect link, after it has arrived or changed level.
const SETTLING: u64 = 4;

impl Game {
    pub fn end(&mut self) {
        (self.is_calm, self.stalled_for) = (true, 0);
        self.guests.iter_mut().for_each(Guest::wake);
        self.clients().into_iter().for_each(|client| self.hold(client, false));
        for guest in self.guests.iter_mut().filter(|guest| !guest.is_clean()) {
            guest.set_links(Link::new().latency(ms(20)), Link::new().latency(ms(20)));
        }
        self.clients()
            .into_iter()
            .for_each(|client| self.server.set_bandwidth(client, Bandwidth::UpTo(1_000_000)).unwrap());
        self.settle();
        self.finish_inputs();
        self.probe();
        if self.settings.is_crowd && !self.settings.has_links {
            self.glide();
        } else if self.rng.u8(..8) == 0 {
            self.squeeze();
        }
        self.settle();
        self.guests.iter().for_each(|guest| self.check_converged(guest));
        self.check_writes_converged();
        self.check_accounts();
        self.check_silence();
        self.strain_link();
    }

    fn clients(&self) -> Vec<ClientId> {
        self.model.players.keys().copied().collect()
    }

    fn provide(&mut self, link: Link, bandwidth: Bandwidth) {
        self.guests.iter_mut().for_each(|guest| guest.set_links(link, link));
        self.clients().into_iter().for_each(|client| self.server.set_bandwidth(client, bandwidth).unwrap());
    }

    /// What is still under way, if anything.
    fn unsettled(&self) -> Option<&'static str> {
        let has_joined = |guest: &Guest| guest.client.id().is_some_and(|id| self.model.players.contains_key(&id));
        let has_queued = |client| self.server.call_load(client).is_some_and(|load| load.queued > 0);
        let conditions = [
            (self.guests.len() != self.model.players.len() || !self.guests.iter().all(has_joined), "a join or a leave"),
            (!self.lobby.is_empty() || !self.orphans.is_empty(), "the report of a leave or a mismatch"),
            (!self.ledger.requests.is_empty(), "a request"),
            (self.server.clients().any(has_queued), "a queued call"),
            (!self.server.is_settled(), "something from the server"),
            (!self.guests.iter().all(|guest| guest.client.is_settled()), "something from a client"),
        ];
        conditions.into_iter().find_map(|(holds, what)| holds.then_some(what))
    }

    fn settle(&mut self) {
        let start = self.tick();
        loop {
            self.expel_vandals();
            self.step();
            let Some(what) = self.unsettled() else { return };
            ensure!(self, Converges::Settles, self.tick().since(start) < PATIENCE, "{what} is still under way");
        }
    }

    /// Has each client make a request and be asked one.
    fn probe(&mut self) {
        let mut guests = mem::take(&mut self.guests);
        for guest in &mut guests {
            if let Some(&target) = guest.witness.present.keys().next() {
                let first = self.ledger.calls.len();
                self.send_from_client(guest, Some(Kind::Ask), target);
                self.send_from_server(Some(Kind::Poll), target, guest.id);
                // On a client's tightest budget, a large request takes as long as the timeout, and the reply waits behind it.
                if is_large(first) {
                    self.ledger.calls[first..].iter_mut().for_each(|call| call.is_probe = false);
                }
            }
        }
        self.guests = guests;
        self.settle();
    }

    /// Changes every object once, and then keeps a tight budget busy with a few, until all have arrived.
    fn squeeze(&mut self) {
        let Some(guest) = self.guests.first() else { return };
        let busy: Vec<_> = guest.witness.present.keys().copied().take(16).collect();
        let (start, me) = (self.tick(), guest.id.unwrap());
        self.provide(Link::new().latency(ms(20)), Bandwidth::UpTo(2_000));
        let mut changed: Vec<_> = self.model.things.keys().copied().collect();
        let mut was_short = false;
        loop {
            for &id in &changed {
                let stats = &mut self.model.thing(id).stats;
                stats.y = stats.y.wrapping_add(self.rng.u32(1..));
                self.server.set(id, stats).unwrap();
            }
            changed.clone_from(&busy);
            self.step();
            was_short |= self.server.stats(me).is_some_and(|stats| stats.queued_objects > busy.len());
            let waits = |guest: &Guest| guest.client.objects().find(|&id| guest.client.updated_at(id) < Some(start));
            let Some(waiting) = self.guests.iter().find_map(waits) else { break };
            if was_short || self.tick().since(start) >= PATIENCE {
                ensure!(self, NothingStarves::Budget, self.tick().since(start) < PATIENCE, "{waiting} still waits");
            }
        }
        self.provide(Link::new().latency(ms(20)), Bandwidth::UpTo(1_000_000));
    }

    /// Moves a crowd over perfect links, where each update's tick is known.
    fn glide(&mut self) {
        self.provide(Link::new(), Bandwidth::Unlimited);
        self.guests.iter_mut().for_each(|guest| guest.machine.fall_into_step());
        let mut courses = BTreeMap::new();
        for _ in 0..40 {
            self.drift();
            self.step();
            for guest in self.guests.iter().filter(|guest| guest.max_events == ROOMY) {
                let before = courses.remove(&guest.id).unwrap_or_default();
                courses.insert(guest.id, self.check_pace(guest, &before));
            }
        }
    }

    fn check_pace(&self, guest: &Guest, before: &BTreeMap<NetId, Course>) -> BTreeMap<NetId, Course> {
        let (me, now, moment) = (guest.id.unwrap(), self.history.tick(), self.history.last());
        let moving = moment.view(me).iter().map(|id| (*id, &moment.things[id]));
        let follow = |(id, period): (NetId, u64)| {
            let (level, updated) = (self.server.level(me, id)?, guest.client.updated_at(id).unwrap_or_default());
            let Some(&course) = before.get(&id).filter(|course| course.level == level) else {
                return Some((id, Course { level, steady: Tick(now.0 + SETTLING), updated }));
            };
            let period = period.max(self.settings.periods[level as usize]);
            let is_late = now.since(updated.max(course.steady)) >= period;
            let is_early = course.updated >= course.steady && (1..period).contains(&updated.since(course.updated));
            ensure!(self, Converges::Pace, !is_late && !is_early, "{me} has {id} from {updated}, after {course:?}");
            Some((id, Course { updated, ..course }))
        };
        let moving = moving.filter(|(_, thing)| thing.velocity != [0; 2] && thing.is_small);
        moving.map(|(id, thing)| (id, thing.period)).filter_map(follow).collect()
    }

    fn check_converged(&self, guest: &Guest) {
        let (me, moment, client, witness) = (guest.id.unwrap(), self.history.last(), &guest.client, &guest.witness);
        let (view, present) = (moment.view(me), witness.present.keys());
        let has_view = present.clone().eq(view);
        ensure!(self, Converges::View, has_view, "{me} has {present:?} instead of {view:?}");
        for &id in moment.things.keys() {
            let explained = self.server.explain(me, id).unwrap();
            ensure!(self, Converges::View, explained.is_visible() == view.contains(&id), "{id} is {explained}");
        }
        for &id in view {
            let (difference, levels) =
                (self.difference(guest, id, moment), [self.server.level(me, id), client.level(id)]);
            ensure!(
                self,
                Converges::Values,
                difference.is_none() && levels[0] == levels[1],
                "{levels:?} {difference:?}"
            );
        }
        for &id in &witness.dead {
            ensure!(self, IdsAreNeverConfused::Stale, client.get::<Body>(id).is_none(), "{me} can read {id}");
        }
        if !witness.cached.is_empty() {
            let is_alive = witness.cached.iter().all(|id| moment.things.contains_key(id));
            let is_kept = is_alive && witness.cached.len() <= self.settings.cache_size;
            ensure!(self, AnEndHasAReason::Cache, is_kept, "{me} keeps {:?}", witness.cached);
        }
        ensure!(self, OnePath::Synced, witness.is_synced, "{me} is not in sync");
        if let Some(ranks) = self.settings.ranks.filter(|_| !self.settings.has_links) {
            self.check_ranks(guest, ranks);
        }
        if guest.is_host() {
            self.referee.note(TheHostIsAnOrdinaryClient::Converges);
        }
        if self.lobby.had_vandal() {
            self.referee.note(BadBytesAreHarmless::Others);
        }
    }

    fn check_ranks(&self, guest: &Guest, [foreground, midground]: [usize; 2]) {
        let (me, moment) = (guest.id.unwrap(), self.history.last());
        let ranked = moment.view(me).iter().map(|id| (guest.client.level(*id).unwrap(), &moment.things[id]));
        let ranked: Vec<_> = ranked.filter(|(_, thing)| thing.owner != Some(me)).collect();
        for (level, room) in [(Level::Foreground, foreground), (Level::Midground, foreground + midground)] {
            let count = ranked.iter().filter(|(own, _)| *own <= level).count();
            ensure!(self, Converges::Ranks, count == room.min(ranked.len()), "{me} has {count} within the {level:?}");
            let distances = |is_within| {
                let plain =
                    ranked.iter().filter(move |(own, thing)| (*own <= level) == is_within && thing.priority == 1.0);
                plain.filter_map(|(_, thing)| moment.players[&me].distance_to(thing))
            };
            let (farthest, nearest) = (distances(true).fold(0.0, f32::max), distances(false).fold(f32::MAX, f32::min));
            // An object keeps its place against one that is a little nearer.
            let is_sorted = (farthest - 10.0) / 1.2 <= nearest;
            ensure!(self, Converges::Ranks, is_sorted, "{me}'s {level:?} reaches {farthest}, but not {nearest}");
        }
    }

    fn check_silence(&mut self) {
        // Nothing waits for inputs, so a last one can arrive after all has settled. The answers to those must stop too.
        for may_answer_inputs in [true, false] {
            self.server.start_profile();
            (0..10 * self.clock.stretch()).for_each(|_| self.step());
            let profile = self.server.stop_profile();
            let is_silent = profile.iter().all(|(expense, _)| match expense {
                // A request that was relayed can time out on the server later than on its caller, which is then told.
                Expense::Connection | Expense::Rpc("Poll") => true,
                Expense::Inputs => may_answer_inputs,
                _ => false,
            });
            ensure!(self, Converges::Silence, is_silent, "the server still sends:\n{profile}");
            if !profile.iter().any(|(expense, _)| matches!(expense, Expense::Inputs)) {
                return;
            }
        }
    }
}

/// How an object has been updated since it came to its level.
#[derive(Clone, Copy, Debug)]
struct Course {
    level: Level,
    /// From when it keeps to its turns.
    steady: Tick,
    updated: Tick,
}
