//! Predicts several objects together, with one rollback for all of them.

use std::time::Duration;

use super::member::{Member, Verdict};
use super::predictable::Predictable;
use super::step::{PredictedObjects, Step};
use crate::client::session::SpawnOutcome;
use crate::protocol::{InputOf, Protocol};
use crate::replicate::input::{HISTORY_TICKS, Timeline};
use crate::value::codec::LaneReader;
use crate::{Client, InputId, NetId, Tick, ValueError};

const DEFAULT_SMOOTHING: Duration = Duration::from_millis(250);

/// How many ticks older than the newest update of the set another can be, and still be checked against its own tick.
const MAX_UPDATE_LAG: u64 = 64;

/// The server's state differed from the prediction, so the inputs were replayed from the server's state.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rollback<S> {
    /// The tick in which the server had a different state.
    pub tick: Tick,
    /// The newest prediction before the rollback.
    pub before: S,
    /// The new prediction for the same tick.
    pub after: S,
}

/// The game's step, with the input that it runs on and the way to read that input.
pub(in crate::client) struct Stepper<'a, I, F> {
    pub input: InputId,
    pub read: &'a dyn Fn(&mut LaneReader<'_>) -> I,
    pub step: F,
}

/// Predicts objects that act on each other, such as players and a ball, whoever owns them.
///
/// One step advances all of them by a tick. When the server's state of any of them differs from the prediction, all go
/// back to that tick and are stepped again. `S` is the [states](Predictable) that each object has. After each step they are
/// [snapped](crate::Replicated::snap), as the server's are in [`modify_snapped`](crate::Server::modify_snapped).
///
/// A client knows only its own inputs. To predict other players, replicate their last controls as a state, and have the
/// step use those.
#[derive(Clone, Debug)]
pub struct PredictedSet<S> {
    /// Sorted by id.
    members: Vec<Member<S>>,
    /// The oldest tick that a rollback can go back to, and the tick of the newest predictions.
    oldest: Tick,
    tick: Tick,
    smoothing: Duration,
    /// The input time of the last update, in ticks.
    updated_at: f64,
    error: Option<ValueError>,
    has_warned: bool,
}

impl<S> Default for PredictedSet<S> {
    fn default() -> Self {
        Self::new()
    }
}

impl<S> PredictedSet<S> {
    /// A set with no objects.
    pub fn new() -> Self {
        Self {
            members: Vec::new(),
            oldest: Tick(0),
            tick: Tick(0),
            smoothing: DEFAULT_SMOOTHING,
            updated_at: 0.0,
            error: None,
            has_warned: false,
        }
    }

    /// Sets how long [`sample`](Self::sample) takes to fade out the error of a rollback. Default: 250 ms.
    pub fn smoothing(self, smoothing: Duration) -> Self {
        Self { smoothing, ..self }
    }

    fn find(&self, id: NetId) -> Result<usize, usize> {
        self.members.binary_search_by_key(&id, Member::id)
    }

    /// Adds an object, unless the set has it. It is predicted from the first [`update`](Self::update) in which it is in
    /// view. Once it has ended and is no longer [shown](Client::is_shown), it leaves the set. So does an object
    /// that does not arrive within 512 ticks.
    pub fn insert(&mut self, id: NetId) {
        self.insert_like(id, || None);
    }

    /// Like [`insert`](Self::insert). If the object is new to the set, its predictions start with the `skip` fields of
    /// the value that `like` returns.
    #[doc(hidden)]
    pub fn insert_like(&mut self, id: NetId, like: impl FnOnce() -> Option<S>) {
        if let Err(index) = self.find(id) {
            self.members.insert(index, Member::new(id).like(like()));
        }
    }

    /// Stops predicting an object.
    pub fn remove(&mut self, id: NetId) {
        self.members.retain(|member| member.id() != id);
    }

    /// Whether the set has an object. Leave such an object out of the [samples](Client::samples) that you draw, even if it
    /// has ended, or it is drawn a second time at the render time.
    pub fn contains(&self, id: NetId) -> bool {
        self.find(id).is_ok()
    }

    /// An object's newest prediction, or `None` if it is out of view or lacks a state.
    pub fn get(&self, id: NetId) -> Option<&S> {
        self.members[self.find(id).ok()?].history().newest()
    }

    /// Every newest prediction, by ascending id.
    pub fn iter(&self) -> impl Iterator<Item = (NetId, &S)> {
        self.members.iter().filter_map(|member| Some((member.id(), member.history().newest()?)))
    }

    /// The tick of the newest predictions.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// The error, if a step of the last [`update`](Self::update) left a state that does not fit its fields.
    ///
    /// That state keeps its value from before the step, as it does on a server whose [`set`](crate::Server::set) is
    /// refused. The other states take the step.
    pub fn error(&self) -> Option<&ValueError> {
        self.error.as_ref()
    }

    /// Like [`PredictedObjects::spawn`], for an object that the client asks for with a call and not with an input. Call it
    /// after [`update`](Self::update), in the frame of that call.
    pub fn spawn<P: Protocol>(&mut self, client: &mut Client<P>, state: S) -> Option<NetId> {
        let (heard, round_trip) = (client.tick(), client.stats()?.round_trip);
        // The call reaches the server a round trip after the server sent the newest tick.
        let expected = Tick(heard.0 + (round_trip.as_secs_f64() * f64::from(client.tick_rate()?)).round() as u64);
        let id = client.core.session_mut()?.0.spawns_mut().predict(expected, heard)?;
        self.add_spawned(id, state);
        Some(id)
    }

    fn add_spawned(&mut self, id: NetId, state: S) {
        let index = self.members.partition_point(|member| member.id() < id);
        self.members.insert(index, Member::spawned(id, self.tick, state));
    }

    /// Checks the predictions against the server's newest states, rolls back and replays if any differs, and then steps on
    /// to the newest input. Call it once a frame, after [`Client::input`].
    pub fn update<P: Protocol, I: InputOf<P>, M>(
        &mut self,
        client: &mut Client<P>,
        step: impl FnMut(&mut PredictedObjects<'_, S>, &I, Step),
    ) -> Option<Rollback<Vec<(NetId, S)>>>
    where
        S: Predictable<P, M>,
    {
        self.advance(client, Stepper { input: I::ID, read: &I::dequantize, step })
    }

    /// Gives every object that has no such value yet the one from which its first prediction is read.
    #[cfg(feature = "__bindings")]
    pub(in crate::client) fn fill_like(&mut self, like: &S)
    where
        S: Clone,
    {
        self.members.iter_mut().for_each(|member| _ = member.like_mut().get_or_insert_with(|| like.clone()));
    }

    pub(in crate::client) fn advance<P: Protocol, I, M>(
        &mut self,
        client: &mut Client<P>,
        mut step: Stepper<'_, I, impl FnMut(&mut PredictedObjects<'_, S>, &I, Step)>,
    ) -> Option<Rollback<Vec<(NetId, S)>>>
    where
        S: Predictable<P, M>,
    {
        // The set has outlived its connection, and this server's ticks are lower.
        if client.tick() < self.oldest && !client.core.is_replaying() {
            (self.oldest, self.tick) = (Tick(0), Tick(0));
            self.members
                .iter_mut()
                .for_each(|member| *member = Member::new(member.id()).like(member.like_mut().take()));
        }
        self.error = None;
        self.fade_corrections(client);
        self.follow_spawns_and_ends(client);
        if client.core.is_replaying() {
            (self.oldest, self.tick) = (client.tick(), client.tick());
            self.members.iter_mut().for_each(|member| member.follow(client));
            return None;
        }
        let rollback = self.reconcile(client, &mut step);
        let last = client.timeline(step.input).and_then(Timeline::newest).unwrap_or_default();
        if self.tick == Tick(0) && self.iter().next().is_none() {
            self.tick = Tick(last.0.saturating_sub(1));
        }
        // Older inputs are not kept, so a long rest is skipped. That also bounds the work of one frame.
        self.forget_before(Tick(last.0.saturating_sub(HISTORY_TICKS)));
        while self.tick < last {
            self.step(client, false, &mut step);
        }
        // The server sends only changes, so without a request it would never say that a predicted move did not happen.
        if let Some(timing) = client.core.session_mut().and_then(|(session, _)| session.timing_mut()) {
            let unconfirmed = self.members.iter().filter(|member| member.is_ahead_of_server());
            unconfirmed.for_each(|member| timing.request_update(member.id()));
        }
        rollback
    }

    fn fade_corrections<P: Protocol>(&mut self, client: &Client<P>) {
        let Some((now, tick_rate)) = client.input_time().zip(client.tick_rate()) else { return };
        let ticks = now.as_ticks() - std::mem::replace(&mut self.updated_at, now.as_ticks());
        if !self.smoothing.is_zero() {
            let share = ticks / f64::from(tick_rate) / self.smoothing.as_secs_f64();
            self.members.iter_mut().for_each(|member| member.fade(share));
        }
    }

    /// Gives the confirmed spawns their ids, and stops predicting what has been withdrawn or has ended.
    fn follow_spawns_and_ends<P: Protocol>(&mut self, client: &Client<P>) {
        let spawns = client.core.session().map(|session| session.spawns());
        self.members.retain_mut(|member| {
            let id = member.id();
            if id.is_provisional() {
                match spawns.map_or(SpawnOutcome::Withdrawn, |spawns| spawns.outcome(id)) {
                    SpawnOutcome::Pending => return true,
                    SpawnOutcome::Confirmed(id) => member.confirm(id),
                    SpawnOutcome::Withdrawn => return false,
                }
            }
            if client.contains(member.id()) {
                return true;
            }
            member.on_absent(client.tick());
            !member.is_gone(client.tick()) || client.is_shown(member.id())
        });
        // The game may have inserted the server's object on its arrival. The member that has predictions is kept.
        self.members.sort_by_key(|member| (member.id(), member.history().newest().is_none()));
        self.members.dedup_by_key(|member| member.id());
    }

    /// Checks the server's new updates, and replays from the first that was not predicted correctly.
    fn reconcile<P: Protocol, I, M>(
        &mut self,
        client: &mut Client<P>,
        step: &mut Stepper<'_, I, impl FnMut(&mut PredictedObjects<'_, S>, &I, Step)>,
    ) -> Option<Rollback<Vec<(NetId, S)>>>
    where
        S: Predictable<P, M>,
    {
        let in_view = self.members.iter().filter_map(|member| client.core.replica().in_view(member.id()));
        let newest = in_view.map(|copy| copy.object.newest().tick).max()?.max(self.oldest);
        let (mut restart, mut wrong) = (None::<Tick>, None::<Tick>);
        for member in &mut self.members {
            let Some((verdict, tick)) = member.check(client, self.oldest, newest).zip(member.confirmed()) else {
                continue;
            };
            restart = restart.into_iter().chain([tick]).min();
            wrong = wrong.into_iter().chain((verdict == Verdict::Wrong).then_some(tick)).min();
        }
        let snapshot = |set: &Self| set.iter().map(|(id, state)| (id, state.clone())).collect::<Vec<_>>();
        let mut rollback = None;
        if newest > self.tick {
            // The server has overtaken the predictions, so they start again from its states.
            self.forget_before(newest);
            self.members
                .iter_mut()
                .filter(|member| member.confirmed().is_some())
                .for_each(|member| member.reset(client, newest));
        } else if let Some(restart) = restart {
            let (before, predicted) = (snapshot(self), self.tick);
            self.restart_at(restart, client);
            // The replay stops at the tick that was predicted before, so that a rollback compares two values for one tick.
            while self.tick < predicted {
                self.step(client, true, step);
            }
            for (id, before) in before.iter().filter(|_| !self.smoothing.is_zero()) {
                if let Ok(index) = self.members.binary_search_by_key(id, Member::id) {
                    self.members[index].smooth(before);
                }
            }
            rollback = wrong.map(|tick| Rollback { tick, before, after: snapshot(self) });
        }
        let confirmed = self.members.iter().filter_map(Member::confirmed).min().unwrap_or(newest);
        self.forget_before(confirmed.max(Tick(newest.0.saturating_sub(MAX_UPDATE_LAG))));
        rollback
    }

    fn restart_at<P: Protocol, M>(&mut self, tick: Tick, client: &Client<P>)
    where
        S: Predictable<P, M>,
    {
        self.tick = tick;
        self.members.iter_mut().for_each(|member| member.history_mut().rewind_to(tick));
        self.apply_updates(client);
    }

    /// Puts the server's state in place of the prediction, for the objects whose newest update is of the current tick.
    fn apply_updates<P: Protocol, M>(&mut self, client: &Client<P>)
    where
        S: Predictable<P, M>,
    {
        let updated = self.members.iter_mut().filter(|member| member.confirmed() == Some(self.tick));
        updated.for_each(|member| member.reset(client, self.tick));
    }

    /// Forgets the ticks before `tick`. If the predictions have not reached it, the objects wait until then.
    fn forget_before(&mut self, tick: Tick) {
        (self.oldest, self.tick) = (self.oldest.max(tick), self.tick.max(tick));
        self.members.iter_mut().for_each(|member| member.history_mut().forget_before(tick));
    }

    /// Advances by one tick.
    fn step<P: Protocol, I, M>(
        &mut self,
        client: &mut Client<P>,
        is_replay: bool,
        step: &mut Stepper<'_, I, impl FnMut(&mut PredictedObjects<'_, S>, &I, Step)>,
    ) where
        S: Predictable<P, M>,
    {
        let (previous, this) = (self.tick, Step { tick: Tick(self.tick.0 + 1), is_replay });
        self.tick = this.tick;
        let existing =
            self.members.iter().filter_map(|member| Some((member.id(), member.history().get(previous)?.clone())));
        let (mut objects, mut spawned) = (existing.collect::<Vec<_>>(), Vec::new());
        if let Some(input) = client.read_input(step.input, this.tick, step.read) {
            let spawns = client.core.session_mut().map(|(session, _)| session.spawns_mut());
            (step.step)(&mut PredictedObjects::new(&mut objects, &mut spawned, spawns, this), &input.value, this);
        }
        let stepped = self.members.iter_mut().filter(|member| member.history().get(previous).is_some());
        for (member, (id, state)) in stepped.zip(objects) {
            if let Err(error) = member.push(this.tick, state) {
                if !std::mem::replace(&mut self.has_warned, true) {
                    tracing::warn!("a predicted step of {id} was undone: {error}; this is logged once");
                }
                self.error = Some(error);
            }
        }
        for (id, mut state) in spawned {
            self.error = state.snap(&state.clone()).err().or(self.error.take());
            self.add_spawned(id, state);
        }
        self.apply_updates(client);
    }

    /// An object's prediction to draw in this frame. Its `interpolate` fields are blended between the last two ticks, so that
    /// they move smoothly at any frame rate. They also fade from where they were before a rollback, unless the object has
    /// [teleported](crate::Server::teleport) or changed its parent.
    pub fn sample<P: Protocol, M>(&self, client: &Client<P>, id: NetId) -> Option<S>
    where
        S: Predictable<P, M>,
    {
        if client.core.is_replaying() {
            return self.get(id).map(|newest| newest.interpolated(client, id));
        }
        let fraction = client.input_time().map_or(1.0, |time| time.as_ticks() - self.tick.0 as f64);
        self.members[self.find(id).ok()?].sample(fraction)
    }
}
