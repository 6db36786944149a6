//! Entities that a client spawns ahead of the server.

use std::mem;

use bevy_app::App;
use bevy_ecs::prelude::*;
use netschema_runtime::{ClientId, Protocol, Server};

use crate::entities::id_of;
use crate::schedule::ServerSchedule;
use crate::{NetError, Owner, Predict, Replicate, Role};

/// Spawn an entity with this on both sides, and the named client sees it at once and owns it.
///
/// The client's entity has [`InView`](crate::InView) from the start, and gets its [`NetEntity`](crate::NetEntity) when
/// the server's object arrives. If the server spawns nothing, the entity is despawned. So is one that a client spawns
/// for another client, or again in a replay.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable, clone_behavior = Ignore)]
#[require(Replicate, Predict)]
pub struct PredictedSpawn(pub ClientId);

/// The predicted spawns that have yet to be handled, in order. The two sides pair those of one tick by their order.
#[derive(Resource, Default)]
struct NewSpawns(Vec<(Entity, ClientId)>);

pub(super) fn add<P: Protocol>(app: &mut App) {
    app.init_resource::<NewSpawns>().add_observer(on_added).add_systems(ServerSchedule::Relate, confirm::<P>);
}

fn on_added(
    added: On<Add<PredictedSpawn>>,
    spawns: Query<&PredictedSpawn>,
    role: Res<Role>,
    mut new: ResMut<NewSpawns>,
    mut commands: Commands,
) {
    if let Ok(&PredictedSpawn(client)) = spawns.get(added.entity)
        && *role != Role::Offline
    {
        new.0.push((added.entity, client));
        commands.entity(added.entity).try_insert(Owner(client));
    }
}

pub(super) fn take_new(world: &mut World) -> Vec<(Entity, ClientId)> {
    mem::take(&mut world.resource_mut::<NewSpawns>().0)
}

fn confirm<P: Protocol>(world: &mut World) {
    for (entity, client) in take_new(world) {
        if let Some((id, mut server)) = id_of(world, entity).zip(world.get_non_send_mut::<Server<P>>())
            && let Err(error) = server.confirm_spawn(client, id)
        {
            NetError::new(entity, error).report(world);
        }
    }
}
