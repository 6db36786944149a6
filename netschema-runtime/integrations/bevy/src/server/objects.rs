//! Spawns an object for each marked entity, and ends it.

use std::cmp::Reverse;
use std::{iter, mem};

use bevy_app::App;
use bevy_ecs::prelude::*;
use netschema_runtime::{Error, NetId, OnLeave, Protocol, Server};

use super::{hierarchy, states};
use crate::components::{insert, remove, with_descendants};
use crate::entities::{Matching, entity_of};
use crate::synced::SyncedProtocol;
use crate::unfiltered::without_filters;
use crate::{InView, Kind, MapKey, Mine, NetEntity, NetError, NetErrorKind, Owner, Replicate, Role, TornOff};

/// The objects that are to end with the next export. Until then, calls can still be made on them.
#[derive(Resource, Default)]
pub(super) struct Ended(Vec<End>);

struct End {
    entity: Entity,
    id: NetId,
    is_torn_off: bool,
}

/// The objects whose owners have left in this tick.
#[derive(Resource, Default)]
pub(super) struct Orphans(pub Vec<NetId>);

pub(super) fn add<P: SyncedProtocol>(app: &mut App) {
    without_filters(app.world_mut(), |world| {
        world.add_observer(on_marked::<P>);
        world.add_observer(on_unmarked);
        world.add_observer(on_identity::<P>);
    });
}

fn on_marked<P: SyncedProtocol>(marked: On<Add<Replicate>>, mut commands: Commands) {
    let entity = marked.entity;
    commands.queue(move |world: &mut World| try_spawn::<P>(world, entity));
}

/// An entity that loses only its [`NetEntity`], as to `retain`, gets a new object in the next export.
fn on_unmarked(
    unmarked: On<Remove<(Replicate, NetEntity)>>,
    objects: Query<(&NetEntity, Has<TornOff>), With<Replicate>>,
    role: Res<Role>,
    mut ended: ResMut<Ended>,
    mut commands: Commands,
) {
    let entity = unmarked.entity;
    if let Ok((&NetEntity(id), is_torn_off)) = objects.get(entity)
        && role.is_server()
    {
        ended.0.push(End { entity, id, is_torn_off });
        commands.entity(entity).try_remove::<(NetEntity, InView, Mine)>();
    }
}

fn on_identity<P: SyncedProtocol>(
    inserted: On<Insert<(Kind<P::Kind>, MapKey)>>,
    objects: Query<&NetEntity>,
    role: Res<Role>,
    mut commands: Commands,
) {
    if role.is_server() && objects.contains(inserted.entity) {
        NetError::new(inserted.entity, NetErrorKind::LateIdentity).report_later(&mut commands);
    }
}

/// Spawns an entity's object early, so that the game has its id. A spawn that fails here may succeed once this tick's
/// objects have ended, so [`spawn_waiting`] tries again, and only then reports the error.
pub(super) fn try_spawn<P: SyncedProtocol>(world: &mut World, entity: Entity) {
    if let Err(Error::KeyInUse { holder, .. }) = spawn::<P>(world, entity)
        && world.resource::<Ended>().0.iter().any(|end| end.id == holder)
    {
        hierarchy::detach::<P>(world);
        end::<P>(world);
        _ = spawn::<P>(world, entity);
    }
}

pub(super) fn spawn_waiting<P: SyncedProtocol>(
    world: &mut World,
    waiting: &mut Matching<(With<Replicate>, Without<NetEntity>)>,
) {
    for entity in waiting.iter(world).collect::<Vec<_>>() {
        if let Err(error) = spawn::<P>(world, entity) {
            remove::<Replicate>(world, entity);
            NetError::new(entity, error).report(world);
        }
    }
}

fn spawn<P: SyncedProtocol>(world: &mut World, entity: Entity) -> Result<(), Error> {
    let is_waiting = |entity: &EntityRef| entity.contains::<Replicate>() && !entity.contains::<NetEntity>();
    let Some(waiting) = world.get_entity(entity).ok().filter(is_waiting) else { return Ok(()) };
    let (kind, key) = (waiting.get::<Kind<P::Kind>>().map(|kind| kind.0), waiting.get::<MapKey>().map(|key| key.0));
    let Some(mut server) = world.get_non_send_mut::<Server<P>>() else { return Ok(()) };
    let id = server.spawn_blank(kind, key)?;
    // The game's observers of `NetEntity` must find the object whole.
    states::write_all(world, entity, id);
    hierarchy::link::<P>(world, entity, id, true);
    insert(world, entity, NetEntity(id));
    Ok(())
}

/// Does to the entities of clients that have left what the server is about to do to their objects.
pub(super) fn settle_orphans<P: Protocol>(world: &mut World) {
    for id in mem::take(&mut world.resource_mut::<Orphans>().0) {
        let Some(entity) = entity_of(world, id).filter(|&entity| world.get::<Owner>(entity).is_none()) else {
            continue;
        };
        match world.get_non_send::<Server<P>>().map(|server| server.on_leave(id)) {
            Some(OnLeave::Despawn) => _ = world.despawn(entity),
            Some(OnLeave::TearOff) => insert(world, entity, TornOff),
            _ => {}
        }
    }
}

pub(super) fn tear_off(world: &mut World, torn: &mut Matching<(With<TornOff>, With<Replicate>)>) {
    for root in torn.iter(world).collect::<Vec<_>>() {
        for entity in with_descendants(world, root, |child| child.contains::<Replicate>()) {
            insert(world, entity, TornOff);
            remove::<Replicate>(world, entity);
        }
    }
}

pub(super) fn end<P: Protocol>(world: &mut World) {
    let mut ended = mem::take(&mut world.resource_mut::<Ended>().0);
    let Some(mut server) = world.get_non_send_mut::<Server<P>>() else { return };
    // Children first, so that each ends for its own reason and not its parent's.
    ended.sort_by_cached_key(|end| Reverse(iter::successors(Some(end.id), |&id| server.parent(id)).count()));
    let mut errors = Vec::new();
    for End { entity, id, is_torn_off } in ended {
        let outcome = if is_torn_off { server.tear_off(id) } else { server.despawn(id) };
        errors.extend(outcome.err().map(|error| NetError::new(entity, error)));
    }
    errors.into_iter().for_each(|error| error.report(world));
}
