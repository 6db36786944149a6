//! Samples states between the server's updates.

use std::marker::PhantomData;
use std::ops::Deref;

use hecs::{Component, Entity, World};
use netschema_runtime::{Client, NetId, Protocol, State};

use crate::components::assign;

/// A state as it is to be drawn, from the last [`Importer::sample`](crate::Importer::sample). `S` itself is the newest.
///
/// An entity has this for as long as its object [is shown](Client::is_shown) with that state.
#[derive(Clone, Debug, PartialEq)]
pub struct Interpolated<S>(pub S);

impl<S> Deref for Interpolated<S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.0
    }
}

/// This entity is drawn from samples.
pub(crate) struct Sampled;

/// This entity has had the state `S`, so the render time may find it there even after its removal.
struct Sampling<S>(PhantomData<S>);

/// The body of `Importer::sample`.
pub(crate) fn sample<P: Protocol, S: State<P> + Component>(world: &mut World, client: &Client<P>) {
    // The client keeps a history only once it has been asked for one, and the first entity needs that too.
    client.is_shown(NetId::NONE);
    let new = world.query_mut::<Entity>().with::<(&NetId, &S)>().without::<&Sampling<S>>();
    Vec::from_iter(new).into_iter().for_each(|entity| _ = world.insert(entity, (Sampling::<S>(PhantomData), Sampled)));
    let mut changed = Vec::new();
    let candidates = world.query_mut::<(Entity, Option<&NetId>, Option<&mut Interpolated<S>>)>().with::<&Sampling<S>>();
    for (entity, id, sampled) in candidates {
        let shown = id.copied().filter(|&id| client.is_shown(id));
        if let Some(sampled) = sampled {
            changed.extend((!shown.is_some_and(|id| client.sample_into(id, &mut sampled.0))).then_some((entity, None)));
        } else {
            changed
                .extend(shown.and_then(|id| client.sample::<S>(id)).map(|state| (entity, Some(Interpolated(state)))));
        }
    }
    changed.into_iter().for_each(|(entity, sample)| assign(world, entity, sample));
}
