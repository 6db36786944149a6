//! One object of a predicted set: its predictions, how far the server has confirmed them, and how it is drawn.

use super::history::History;
use super::predictable::Predictable;
use crate::protocol::Protocol;
use crate::replicate::input::HISTORY_TICKS;
use crate::{Client, NetId, Tick, ValueError};

/// What a member's newest update from the server says about its predictions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    /// There was no prediction for that tick.
    Unpredicted,
    Wrong,
}

/// A member's newest update from the server.
#[derive(Clone, Copy, Debug)]
struct Update {
    tick: Tick,
    /// The tick whose prediction it stands for. That is later than `tick` if the object had been at rest.
    applied_at: Tick,
    /// The object's parent and its count of teleports. It jumps if either changes.
    place: (NetId, u8),
}

/// The error that a rollback left in what is drawn.
#[derive(Clone, Debug)]
struct Correction<S> {
    /// What would have been drawn for one tick, and the new prediction for that tick.
    drawn: S,
    predicted: S,
    /// How much of the error is left, from 1 down to 0.
    remaining: f64,
}

#[derive(Clone, Debug)]
pub(super) struct Member<S> {
    id: NetId,
    history: History<S>,
    /// Has the `skip` fields of the first prediction.
    like: Option<S>,
    update: Option<Update>,
    /// The last tick whose step changed anything.
    last_change: Tick,
    /// Whether the newest update moved it by a jump, which is not smoothed.
    has_jumped: bool,
    correction: Option<Correction<S>>,
    /// Whether it has ever left the view.
    has_ended: bool,
    /// The tick since which it has been out of view.
    absent_since: Option<Tick>,
}

impl<S> Member<S> {
    pub(super) fn new(id: NetId) -> Self {
        Self {
            id,
            history: History::new(),
            like: None,
            update: None,
            last_change: Tick(0),
            has_jumped: false,
            correction: None,
            has_ended: false,
            absent_since: None,
        }
    }

    pub(super) fn like(self, like: Option<S>) -> Self {
        Self { like, ..self }
    }

    pub(super) fn like_mut(&mut self) -> &mut Option<S> {
        &mut self.like
    }

    /// A predicted spawn, with its state after `tick`.
    pub(super) fn spawned(id: NetId, tick: Tick, state: S) -> Self {
        let mut member = Self::new(id);
        member.history.set(tick, state);
        member
    }

    pub(super) fn id(&self) -> NetId {
        self.id
    }

    /// Goes on as the object that the server spawned for it.
    pub(super) fn confirm(&mut self, id: NetId) {
        self.id = id;
    }

    /// Forgets the predictions of an object that is not in view.
    pub(super) fn on_absent(&mut self, now: Tick) {
        let has_ended = self.has_ended || self.update.is_some() || self.history.newest().is_some();
        *self = Self {
            has_ended,
            like: self.like.take(),
            absent_since: self.absent_since.or(Some(now)),
            ..Self::new(self.id)
        };
    }

    /// Whether an absent object is not expected. One that was never seen may have come and gone between two updates.
    pub(super) fn is_gone(&self, now: Tick) -> bool {
        self.has_ended || self.absent_since.is_some_and(|since| now.since(since) > HISTORY_TICKS)
    }

    pub(super) fn history(&self) -> &History<S> {
        &self.history
    }

    pub(super) fn history_mut(&mut self) -> &mut History<S> {
        &mut self.history
    }

    /// The last tick for which the server's state is known.
    pub(super) fn confirmed(&self) -> Option<Tick> {
        Some(self.update?.applied_at)
    }

    /// Whether it is predicted to change after its newest update.
    pub(super) fn is_ahead_of_server(&self) -> bool {
        self.confirmed().is_some_and(|confirmed| self.last_change > confirmed)
    }

    /// Compares the object's newest update with the prediction, unless that has been done. An update is taken to be from
    /// no earlier than `oldest`, or than `newest` if the object has no predictions yet.
    pub(super) fn check<P: Protocol, M>(&mut self, client: &Client<P>, oldest: Tick, newest: Tick) -> Option<Verdict>
    where
        S: Predictable<P, M>,
    {
        let version = client.core.replica().in_view(self.id)?.object.newest();
        let (tick, place) = (version.tick, (version.header.parent, version.header.jumps));
        if self.update.is_some_and(|known| known.tick == tick) {
            return None;
        }
        let applied_at = tick.max(if self.history.newest().is_some() { oldest } else { newest });
        self.has_jumped = self.update.replace(Update { tick, applied_at, place }).is_some_and(|old| old.place != place);
        let Some(predicted) = self.history.get(applied_at) else { return Some(Verdict::Unpredicted) };
        let is_right = S::read(client, self.id, Some(predicted)).is_some_and(|actual| actual.agrees(predicted));
        (!is_right).then_some(Verdict::Wrong)
    }

    /// Takes the server's newest state as the state of `tick`.
    pub(super) fn reset<P: Protocol, M>(&mut self, client: &Client<P>, tick: Tick)
    where
        S: Predictable<P, M>,
    {
        let like = self.history.get(tick).or(self.history.newest()).or(self.like.as_ref());
        match S::read(client, self.id, like) {
            Some(state) => self.history.set(tick, state),
            None => self.history.clear(),
        }
    }

    /// Takes the newest state of a replay, in which nothing is predicted.
    pub(super) fn follow<P: Protocol, M>(&mut self, client: &Client<P>)
    where
        S: Predictable<P, M>,
    {
        if client.contains(self.id) {
            let like = self.history.newest().cloned().or(self.like.take());
            *self = Self::new(self.id).like(like);
            self.reset(client, client.tick());
        }
    }

    /// Stores the result of the step of `tick`.
    pub(super) fn push<P: Protocol, M>(&mut self, tick: Tick, mut state: S) -> Result<(), ValueError>
    where
        S: Predictable<P, M>,
    {
        let Some(previous) = self.history.newest() else { return Ok(()) };
        let result = state.snap(previous);
        if !state.agrees(previous) {
            self.last_change = tick;
        }
        self.history.set(tick, state);
        result
    }

    /// Starts to fade out the difference between the newest prediction `before` a rollback and the newest now.
    pub(super) fn smooth<P: Protocol, M>(&mut self, before: &S)
    where
        S: Predictable<P, M>,
    {
        if std::mem::take(&mut self.has_jumped) {
            self.correction = None;
        } else if let Some(predicted) = self.history.newest().filter(|after| !after.agrees(before)) {
            self.correction =
                Some(Correction { drawn: self.smoothed(before), predicted: predicted.clone(), remaining: 1.0 });
        }
    }

    /// Fades the correction by a share of the time that it takes.
    pub(super) fn fade(&mut self, share: f64) {
        self.correction.take_if(|correction| {
            correction.remaining -= share;
            correction.remaining <= 0.0
        });
    }

    fn smoothed<P: Protocol, M>(&self, state: &S) -> S
    where
        S: Predictable<P, M>,
    {
        match &self.correction {
            // Squaring makes the motion slow down toward the end, so that it does not stop with a jolt.
            Some(Correction { drawn, predicted, remaining }) => state.shifted(predicted, drawn, remaining.powi(2)),
            None => state.clone(),
        }
    }

    /// The state at `fraction` of the way through the newest tick, with what is left of the correction.
    pub(super) fn sample<P: Protocol, M>(&self, fraction: f64) -> Option<S>
    where
        S: Predictable<P, M>,
    {
        let newest = self.history.newest()?;
        let smoothed = self.smoothed(newest);
        Some(match self.history.previous().filter(|_| fraction < 1.0) {
            Some(previous) => smoothed.shifted(newest, previous, 1.0 - fraction.max(0.0)),
            None => smoothed,
        })
    }
}
