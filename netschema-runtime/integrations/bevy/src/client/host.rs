//! Draws a host's entities correctly while they change their parents.
//!
//! A host's `ChildOf` is the server's, so it cannot wait for the render time. The samples would then be drawn under the
//! wrong parent. Instead, they jump to the entity's first state under its new parent, and wait there for the render time.

use bevy_app::{App, PostUpdate, PreUpdate, RunFixedMainLoop, RunFixedMainLoopSystems};
use bevy_ecs::prelude::*;
use netschema_runtime::{Client, Protocol, Server, ViewTime, reflect};

use super::sample::{AheadOfSamples, HasSamples, Interpolated};
use crate::schedule::{Sample, Step};
use crate::synced::Synced;
use crate::{NetEntity, NetSystems, Role};

/// This entity's samples are yet to jump.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
struct Reparented;

/// The systems that make the samples jump. They run wherever the game may just have changed a parent.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Jump;

pub(super) fn add<P: Protocol>(app: &mut App) {
    app.add_observer(|changed: On<Insert<ChildOf>>, mut commands: Commands, role: Res<Role>| {
        note::<P>(changed.entity, *role, &mut commands);
    });
    app.add_observer(|changed: On<Remove<ChildOf>>, mut commands: Commands, role: Res<Role>| {
        note::<P>(changed.entity, *role, &mut commands);
    });
    let is_host = || resource_equals(Role::Host);
    app.configure_sets(PreUpdate, Jump.after(Sample).in_set(NetSystems::ClientReceive).run_if(is_host()));
    app.configure_sets(RunFixedMainLoop, Jump.in_set(RunFixedMainLoopSystems::AfterFixedMainLoop).run_if(is_host()));
    app.configure_sets(PostUpdate, Jump.in_set(NetSystems::Predict).run_if(is_host()));
    let resume = resume::<P>.after(Step::After(NetSystems::ClientReceive)).before(Sample);
    app.add_systems(PreUpdate, resume.in_set(NetSystems::ClientReceive).run_if(is_host()));
    app.add_systems(PostUpdate, finish.after(Jump).run_if(is_host()));
}

pub(super) fn add_state<P: Protocol, S: Synced<P>>(app: &mut App) {
    if reflect::interpolates::<S>() {
        app.add_systems(PreUpdate, jump::<P, S>.in_set(Jump));
        app.add_systems(RunFixedMainLoop, jump::<P, S>.in_set(Jump));
        app.add_systems(PostUpdate, jump::<P, S>.in_set(Jump));
    }
}

fn note<P: Protocol>(entity: Entity, role: Role, commands: &mut Commands) {
    if role == Role::Host {
        commands.queue(move |world: &mut World| {
            if world.contains_resource::<HasSamples>()
                && let Some(tick) = world.get_non_send::<Server<P>>().map(Server::tick)
                && let Ok(mut entity) = world.get_entity_mut(entity)
                && entity.contains::<NetEntity>()
            {
                entity.insert((AheadOfSamples(tick), Reparented));
            }
        });
    }
}

fn jump<P: Protocol, S: Synced<P>>(mut reparented: Query<(&S, &mut Interpolated<S>), With<Reparented>>) {
    for (state, mut sampled) in &mut reparented {
        // A state need not be `Clone`. One that does not fit its fields is reported when it is exported.
        if let Some(copy) = state.encode().ok().and_then(|bytes| S::decode(&bytes).ok()) {
            sampled.0 = copy;
        }
    }
}

fn finish(reparented: Query<Entity, With<Reparented>>, mut commands: Commands) {
    for entity in &reparented {
        commands.entity(entity).try_remove::<Reparented>();
    }
}

fn resume<P: Protocol>(
    client: If<NonSend<Client<P>>>,
    waiting: Query<(Entity, &NetEntity, &AheadOfSamples), Without<Reparented>>,
    mut commands: Commands,
) {
    for (entity, &NetEntity(id), &AheadOfSamples(tick)) in &waiting {
        let has_caught_up = |time: ViewTime| time.tick() >= tick && client.sample_parent(id) == client.parent(id);
        if client.render_time_of(id).or(client.render_time()).is_none_or(has_caught_up) {
            commands.entity(entity).try_remove::<AheadOfSamples>();
        }
    }
}
