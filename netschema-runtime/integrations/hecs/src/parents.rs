//! Keeps [`Parent`] on a client as the server has it, at the time at which the entity is drawn.

use std::iter;

use hecs::{Entity, World};
use netschema_runtime::{Client, NetId, Protocol, Tick};

use crate::components::{assign, copied};
use crate::sample::Sampled;
use crate::{NetEntities, Parent};

/// The parent that this entity is drawn under.
#[derive(Clone, Copy, PartialEq)]
struct NetParent(NetId);

/// This entity's parent changed in this tick, which its samples may not have reached.
struct Reparenting(Tick);

/// This entity has been a parent or a child, so it must end at the render time, as its relatives may.
pub(crate) struct Related;

/// Notes that an object has had this parent since `tick`. A sampled entity is left to [`follow_samples`].
pub(crate) fn on_parent(world: &mut World, entities: &NetEntities, entity: Entity, parent: Option<NetId>, tick: Tick) {
    if let Some(parent) = parent {
        let relatives = iter::once(entity).chain(entities.living(world, parent));
        relatives.for_each(|relative| assign(world, relative, Some(Related)));
    }
    if world.satisfies::<&Related>(entity) {
        assign(world, entity, Some(Reparenting(tick)));
    }
    if !world.satisfies::<&Sampled>(entity) {
        set_parent(world, entity, parent);
    }
}

/// Gives each sampled entity whose parent has lately changed the parent that goes with its samples. Returns whether
/// there was any.
pub(crate) fn follow_samples<P: Protocol>(world: &mut World, client: &Client<P>) -> bool {
    let reparenting = world.query_mut::<(Entity, &NetId, &Reparenting)>().with::<&Sampled>();
    let reparenting = Vec::from_iter(reparenting.into_iter().map(|(entity, &id, since)| (entity, id, since.0)));
    for &(entity, id, tick) in &reparenting {
        let Some(time) = client.render_time_of(id) else {
            assign::<Reparenting>(world, entity, None);
            continue;
        };
        let parent = client.sample_parent(id);
        set_parent(world, entity, parent);
        if time.tick() >= tick && (parent == client.parent(id) || !client.contains(id)) {
            assign::<Reparenting>(world, entity, None);
        }
    }
    !reparenting.is_empty()
}

pub(crate) fn set_parent(world: &mut World, entity: Entity, parent: Option<NetId>) {
    let (former, parent) = (copied(world, entity), parent.map(NetParent));
    if former != parent {
        if former.is_some() {
            assign::<Parent>(world, entity, None);
        }
        assign(world, entity, parent);
    }
}

/// Leaves an entity's [`Parent`] to the game.
pub(crate) fn release(world: &mut World, entity: Entity) {
    assign::<NetParent>(world, entity, None);
    assign::<Reparenting>(world, entity, None);
    assign::<Related>(world, entity, None);
}

/// Objects are updated one by one, so a parent may be gone, not here yet, or still below its child. The child waits.
pub(crate) fn attach_children(world: &mut World, entities: &NetEntities) {
    let mut stale = Vec::new();
    for (entity, wanted, parent) in world.query_mut::<(Entity, &NetParent, Option<&Parent>)>() {
        let wanted = entities.entity(wanted.0);
        stale.extend((wanted != parent.map(|parent| parent.0)).then_some((entity, wanted)));
    }
    stale.iter().for_each(|&(entity, _)| assign::<Parent>(world, entity, None));
    for (entity, wanted) in stale {
        let mut ancestors = iter::successors(wanted, |&above| copied(world, above).map(|Parent(parent)| parent));
        if !ancestors.any(|above| above == entity) {
            assign(world, entity, wanted.map(Parent));
        }
    }
}
