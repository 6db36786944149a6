//! Writes a component's inserts, changes and removals to the server, and reads back what owners write.

use bevy_app::App;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use netschema_runtime::{Protocol, Server};

use crate::entities::id_of;
use crate::schedule::{Step, TickSchedules};
use crate::synced::{Synced, is_owned};
use crate::{NetEntities, NetEntity, NetError, NetSystems, Replicate};

pub(crate) fn add<P: Protocol, S: Synced<P>>(app: &mut App, tick: TickSchedules) {
    app.add_systems(tick.end, write_changes::<P, S>.in_set(Step::States(NetSystems::ServerSend)));
    // `RemovedComponents` forgets after two frames, and a tick may be longer.
    app.add_observer(write_last::<P, S>).add_observer(on_removed::<P, S>);
    if is_owned::<S>() {
        // What the game has changed between ticks must overrule the owner before the owner's next write replaces it.
        let receive = Step::Before(NetSystems::ServerReceive);
        app.add_systems(tick.start, write_changes::<P, S>.in_set(NetSystems::ServerReceive).before(receive));
        app.add_systems(tick.start, read_writes::<P, S>.in_set(Step::States(NetSystems::ServerReceive)));
    }
}

type Unwritten<S> = (Or<(Changed<S>, Changed<NetEntity>)>, Allow<Disabled>);

fn write_changes<P: Protocol, S: Synced<P>>(
    If(mut server): If<NonSendMut<Server<P>>>,
    changed: Query<(Entity, &NetEntity, &S), Unwritten<S>>,
    mut commands: Commands,
) {
    for (entity, object, state) in &changed {
        if let Err(error) = server.set(object.0, state) {
            NetError::new(entity, error).report_later(&mut commands);
        }
    }
}

/// Bevy marks the component as changed, so it is written back to the server, which finds that nothing differs.
fn read_writes<P: Protocol, S: Synced<P>>(
    server: If<NonSend<Server<P>>>,
    entities: Res<NetEntities>,
    mut states: Query<&mut S, Allow<Disabled>>,
) {
    for (id, _) in server.writes().filter(|&(_, state)| state == S::ID) {
        if let Some(mut state) = entities.entity(id).and_then(|entity| states.get_mut(entity).ok()) {
            server.read_into(id, &mut *state);
        }
    }
}

/// Writes a component that is being removed. Clients must get an object's last state, and the entity may be gone by the
/// end of the tick.
fn write_last<P: Protocol, S: Synced<P>>(
    unmarked: On<Remove<Replicate>>,
    If(mut server): If<NonSendMut<Server<P>>>,
    states: Query<(&NetEntity, &S), Allow<Disabled>>,
    mut commands: Commands,
) {
    if let Ok((object, state)) = states.get(unmarked.entity)
        && let Err(error) = server.set(object.0, state)
    {
        NetError::new(unmarked.entity, error).report_later(&mut commands);
    }
}

fn on_removed<P: Protocol, S: Synced<P>>(removed: On<Remove<S>>, _: If<NonSend<Server<P>>>, mut commands: Commands) {
    let entity = removed.entity;
    // A removal and a despawn look alike until the commands have been applied.
    commands.queue(move |world: &mut World| {
        if world.get_entity(entity).is_ok_and(|entity| entity.contains::<Replicate>() && !entity.contains::<S>())
            && let Some((id, mut server)) = id_of(world, entity).zip(world.get_non_send_mut::<Server<P>>())
            && let Err(error) = server.remove::<S>(id)
        {
            NetError::new(entity, error).report(world);
        }
    });
}
