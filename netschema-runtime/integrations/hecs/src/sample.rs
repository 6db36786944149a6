//! Samples states between the server's updates.

use std::ops::Deref;

use hecs::{Component, Entity, World};
use netschema_runtime::{Client, NetId, Protocol, State};

use crate::components::{assign, copied};

/// A state as it is to be drawn, from the last [`Importer::sample`](crate::Importer::sample). `S` itself is the newest.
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

/// Whether an entity is drawn from samples, and the render time has not yet reached its object's end.
pub(crate) fn is_playing<P: Protocol>(world: &World, client: &Client<P>, entity: Entity) -> bool {
    world.satisfies::<&Sampled>(entity) && copied(world, entity).is_some_and(|id| client.render_time_of(id).is_some())
}

/// The body of `Importer::sample`.
pub(crate) fn sample<P: Protocol, S: State<P> + Component>(world: &mut World, client: &Client<P>) {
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
