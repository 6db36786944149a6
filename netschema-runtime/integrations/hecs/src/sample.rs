//! Samples states between the server's updates.

use std::ops::Deref;

use hecs::{Component, Entity, World};
use netschema_runtime::{Client, NetId, Protocol, State};

use crate::components::{assign, copied};
use crate::{HecsProtocol, Importer};

/// A state as it is to be drawn, from the last [`Importer::sample`]. `S` itself is the newest.
#[derive(Clone, Debug, PartialEq)]
pub struct Interpolated<S>(pub S);

impl<S> Deref for Interpolated<S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.0
    }
}

/// This entity has been drawn from samples.
struct Sampled;

impl<P: HecsProtocol> Importer<P> {
    /// Gives each entity in view that has the state `S` its [`Interpolated<S>`], and takes that from the others. Call it
    /// in each frame, after [`import`](Self::import).
    pub fn sample<S: State<P> + Component>(&self, world: &mut World, client: &Client<P>) {
        let (mut gained, mut lost) = (Vec::new(), Vec::new());
        for (entity, &id) in world.query_mut::<(Entity, &NetId)>().with::<&S>().without::<&Interpolated<S>>() {
            gained.extend(client.sample::<S>(id).map(|state| (entity, state)));
        }
        for (entity, id, sampled) in world.query_mut::<(Entity, Option<&NetId>, &mut Interpolated<S>)>() {
            lost.extend((!id.is_some_and(|&id| client.sample_into(id, &mut sampled.0))).then_some(entity));
        }
        gained.into_iter().for_each(|(entity, state)| _ = world.insert(entity, (Interpolated(state), Sampled)));
        lost.into_iter().for_each(|entity| assign::<Interpolated<S>>(world, entity, None));
    }
}

/// Whether an entity is drawn from samples, whose time has not yet got to its object's end.
pub(crate) fn is_playing<P: Protocol>(world: &World, client: &Client<P>, entity: Entity) -> bool {
    world.satisfies::<&Sampled>(entity) && copied(world, entity).is_some_and(|id| client.render_time_of(id).is_some())
}
