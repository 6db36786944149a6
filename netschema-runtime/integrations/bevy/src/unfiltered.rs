//! Queries that also find disabled entities.
//!
//! `Allow<Disabled>` is not enough, because a game can register disabling components of its own. Bevy adds its default
//! filters to a query when it creates the query, so the plugin creates its queries while those are out of the world.

use bevy_app::App;
use bevy_ecs::entity_disabling::DefaultQueryFilters;
use bevy_ecs::prelude::*;

/// Runs `create`, whose new queries and observers get no default filters.
pub(crate) fn without_filters<T>(world: &mut World, create: impl FnOnce(&mut World) -> T) -> T {
    world.resource_scope(|world, _: Mut<DefaultQueryFilters>| {
        let created = create(world);
        // An observer creates its queries in a command.
        world.flush();
        created
    })
}

/// A system whose queries have no default filters.
pub(crate) fn unfiltered<M, S: IntoSystem<(), (), M>>(app: &mut App, system: S) -> S::System {
    let mut system = S::into_system(system);
    without_filters(app.world_mut(), |world| system.initialize(world));
    system
}
