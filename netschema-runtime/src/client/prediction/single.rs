//! Predicts the one object that a player controls.

use std::time::Duration;

use super::predictable::Predictable;
use super::set::{PredictedSet, Rollback};
use super::step::Step;
use crate::protocol::{InputOf, Protocol};
use crate::{Client, NetId, Tick, ValueError};

/// Predicts an object that the client owns, by running the game's own step on the client's inputs. While the client does
/// not own the object, it follows the server's updates and runs no step.
///
/// `S` is one of the object's states, or [several](Predictable). After each step it is
/// [snapped](crate::Replicated::snap), as it is on a server that steps it in
/// [`modify_snapped`](crate::Server::modify_snapped). A step that gives the same result on both sides then needs no
/// correction until an input is lost, or the server does something that the step does not.
#[derive(Clone, Debug)]
pub struct Predicted<S> {
    id: NetId,
    /// It has the object only while the client owns it.
    set: PredictedSet<S>,
    /// The newest update and its tick, while the client does not own the object.
    followed: Option<(Tick, S)>,
}

impl<S> Predicted<S> {
    /// Predicts nothing until the first [`update`](Self::update).
    pub fn new(id: NetId) -> Self {
        Self { id, set: PredictedSet::new().smoothing(Duration::ZERO), followed: None }
    }

    /// Sets how long [`sample`](Self::sample) takes to fade out the error of a rollback. By default it does not fade.
    pub fn smoothing(self, smoothing: Duration) -> Self {
        Self { set: self.set.smoothing(smoothing), ..self }
    }

    /// The object.
    pub fn id(&self) -> NetId {
        self.id
    }

    /// The newest prediction, or `None` if the object is out of view or lacks the state.
    pub fn get(&self) -> Option<&S> {
        self.followed.as_ref().map(|(_, state)| state).or(self.set.get(self.id))
    }

    /// The error, if a step of the last [`update`](Self::update) left a state that does not fit its fields.
    ///
    /// That state keeps its value from before the step, as it does on a server whose [`set`](crate::Server::set) is
    /// refused. The other states of a tuple take the step.
    pub fn error(&self) -> Option<&ValueError> {
        self.set.error()
    }

    /// The tick of the newest prediction.
    pub fn tick(&self) -> Tick {
        self.followed.as_ref().map_or(self.set.tick(), |&(tick, _)| tick)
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
        let id = self.id;
        if !client.contains(id) || client.owner(id).is_none_or(|owner| Some(owner) != client.id()) {
            let tick = client.updated_at(id).filter(|_| client.contains(id));
            *self = Self { followed: tick.zip(S::read(client, id, self.get())), ..Self::new(id) };
            return None;
        }
        self.followed = None;
        self.set.insert(id);
        let Rollback { tick, mut before, mut after } = self.set.update(client, |objects, input, this| {
            objects.iter_mut().for_each(|(_, state)| step(state, input, this));
        })?;
        Some(Rollback { tick, before: before.pop()?.1, after: after.pop()?.1 })
    }

    /// The prediction to draw in this frame. Its `interpolate` fields are blended between the last two ticks, so that
    /// they move smoothly at any frame rate. If the client does not own the object, it is a [sample](Client::sample).
    pub fn sample<P: Protocol, M>(&self, client: &Client<P>) -> Option<S>
    where
        S: Predictable<P, M>,
    {
        match &self.followed {
            Some((_, state)) => Some(state.interpolated(client, self.id)),
            None => self.set.sample(client, self.id),
        }
    }
}
