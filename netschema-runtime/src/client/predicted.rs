//! Client-side prediction: an object's state as it will be once the server has run the client's inputs.

use std::collections::VecDeque;

use super::Predictable;
use crate::protocol::{InputOf, Protocol};
use crate::replicate::input::HISTORY_TICKS;
use crate::{Client, NetId, Tick, ValueError};

/// Predicts an object that the client owns, by running the game's own step on the client's inputs.
///
/// `S` is one of the object's states, or a tuple of up to four. After each step it is
/// [snapped](crate::Replicated::snap), as it is on a server that steps it in
/// [`modify_snapped`](crate::Server::modify_snapped). A step that gives the same result on both sides then needs no
/// correction until an input is lost, or the server does something that the step does not.
#[derive(Clone, Debug)]
pub struct Predicted<S> {
    id: NetId,
    /// The state after each tick, from `first` on.
    states: VecDeque<S>,
    first: Tick,
    /// The tick of the last update from the server.
    confirmed: Option<Tick>,
    /// The last tick whose step changed anything.
    last_change: Tick,
    error: Option<ValueError>,
    has_warned: bool,
}

/// One run of the game's step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// The tick in which the server runs it.
    pub tick: Tick,
    /// Whether this tick has been predicted before, so that its sounds and effects have been played.
    pub is_replay: bool,
}

/// The server's state differed from the prediction, so the inputs were replayed from the server's state.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rollback<S> {
    /// The tick in which the server had a different state.
    pub tick: Tick,
    /// The newest prediction before the rollback.
    pub before: S,
    /// The new prediction for the same tick. A game can fade out the difference.
    pub after: S,
}

impl<S> Predicted<S> {
    /// Predicts nothing until the first [`update`](Self::update).
    pub fn new(id: NetId) -> Self {
        Self {
            id,
            states: VecDeque::new(),
            first: Tick(0),
            confirmed: None,
            last_change: Tick(0),
            error: None,
            has_warned: false,
        }
    }

    /// The object.
    pub fn id(&self) -> NetId {
        self.id
    }

    /// The newest prediction, or `None` if the object is out of view or lacks the state.
    pub fn get(&self) -> Option<&S> {
        self.states.back()
    }

    /// The error, if a step of the last [`update`](Self::update) left a state that does not fit its fields.
    ///
    /// That state keeps its value from before the step, as it does on a server whose [`set`](crate::Server::set) is
    /// refused. The other states of a tuple take the step.
    pub fn error(&self) -> Option<&ValueError> {
        self.error.as_ref()
    }

    /// The tick of the newest prediction.
    pub fn tick(&self) -> Tick {
        Tick(self.first.0.saturating_add(self.states.len().saturating_sub(1) as u64))
    }

    /// Checks the prediction against the server's newest state, rolls back and replays if they differ, and then steps
    /// on to the newest input. Call it once a frame, after [`Client::input`].
    pub fn update<P: Protocol, I: InputOf<P>, M>(
        &mut self,
        client: &mut Client<P>,
        mut step: impl FnMut(&mut S, &I, Step),
    ) -> Option<Rollback<S>>
    where
        S: Predictable<P, M>,
    {
        let Some(tick) = client.updated_at(self.id).filter(|_| client.contains(self.id)) else {
            *self = Self::new(self.id);
            return None;
        };
        self.error = None;
        let predicted = self.tick();
        let before = if self.confirmed.replace(tick) == Some(tick) { None } else { self.reconcile(client, tick) };
        // The replay stops at the tick that was predicted before, so that a rollback compares two values for one tick.
        self.run(client, predicted, predicted, &mut step);
        let rollback = before.zip(self.get()).map(|(before, after)| Rollback { tick, before, after: after.clone() });
        self.run(client, client.newest_input::<I>().unwrap_or(tick), predicted, &mut step);
        // The server sends only changes, so without a request it would never say that a predicted move did not happen.
        if self.last_change > tick
            && let Some(timing) = client.core.session_mut().and_then(|(session, _)| session.timing_mut())
        {
            timing.request_update(self.id);
        }
        rollback
    }

    /// Restarts from the server's state of `tick`, unless that state was predicted correctly. If it was predicted
    /// wrongly, returns the newest prediction.
    fn reconcile<P: Protocol, M>(&mut self, client: &Client<P>, tick: Tick) -> Option<S>
    where
        S: Predictable<P, M>,
    {
        let is_predicted = (self.first..=self.tick()).contains(&tick);
        self.states.drain(..(tick.since(self.first) as usize).min(self.states.len().saturating_sub(1)));
        self.first = tick;
        let authoritative = S::read(client, self.id, self.states.front());
        if is_predicted
            && authoritative
                .as_ref()
                .zip(self.states.front())
                .is_some_and(|(authoritative, predicted)| authoritative.agrees(predicted))
        {
            return None;
        }
        let before = self.states.pop_back().filter(|_| is_predicted);
        self.states.clear();
        self.states.extend(authoritative);
        before
    }

    /// Steps on to the tick `last`. Steps up to the tick `predicted` are replays.
    fn run<P: Protocol, I: InputOf<P>, M>(
        &mut self,
        client: &Client<P>,
        last: Tick,
        predicted: Tick,
        step: &mut impl FnMut(&mut S, &I, Step),
    ) where
        S: Predictable<P, M>,
    {
        // Older inputs are not kept, so a long rest is skipped. That also bounds the work of one frame.
        if last.since(self.tick()) > HISTORY_TICKS {
            self.states.drain(..self.states.len().saturating_sub(1));
            self.first = Tick(last.0 - HISTORY_TICKS);
        }
        while let Some(previous) = self.states.back().filter(|_| self.tick() < last) {
            let (tick, mut state) = (Tick(self.tick().0 + 1), previous.clone());
            if let Some(input) = client.input_at::<I>(tick) {
                step(&mut state, &input.value, Step { tick, is_replay: tick <= predicted });
                if let Err(error) = state.snap(previous) {
                    if !std::mem::replace(&mut self.has_warned, true) {
                        tracing::warn!("a predicted step of {} was undone: {error}; this is logged once", self.id);
                    }
                    self.error = Some(error);
                }
                if !state.agrees(previous) {
                    self.last_change = tick;
                }
            }
            self.states.push_back(state);
            if self.states.len() as u64 > HISTORY_TICKS {
                self.states.pop_front();
                self.first.0 += 1;
            }
        }
    }

    /// The prediction to draw in this frame. Its `interpolate` fields are blended between the last two ticks, so that
    /// they move smoothly at any frame rate.
    pub fn sample<P: Protocol, M>(&self, client: &Client<P>) -> Option<S>
    where
        S: Predictable<P, M>,
    {
        let mut newest_first = self.states.iter().rev();
        let (newest, previous) = (newest_first.next()?, newest_first.next());
        let fraction = client.input_time().map_or(1.0, |time| time.as_ticks() - self.tick().0 as f64);
        let previous = previous.filter(|_| fraction < 1.0);
        Some(previous.map_or_else(|| newest.clone(), |previous| newest.blend(previous, 1.0 - fraction.max(0.0))))
    }
}
