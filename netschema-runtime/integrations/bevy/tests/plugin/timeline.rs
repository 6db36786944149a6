//! What is drawn from the components is the server's history, frame by frame.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use bevy_app::FixedUpdate;
use bevy_ecs::prelude::*;
use netschema_bevy::{Interpolated, NetEntity, NetWorld, Owner, Replicate};
use netschema_runtime::sim::Link;
use netschema_runtime::{Client, ClientId, NetId, Server, ServerConfig};

use crate::game::{Game, Gold, Position, Track};
use crate::session::{Session, host, rough};

#[derive(Resource)]
struct Voyage {
    rng: fastrand::Rng,
    viewer: ClientId,
    ships: Vec<Entity>,
    passengers: Vec<Entity>,
    lives: HashMap<NetId, RangeInclusive<f32>>,
}

/// A ship has no samples, and its place is its gold.
fn base(world: &World, entity: Entity) -> f32 {
    world.get::<ChildOf>(entity).map_or(0.0, |child_of| world.get::<Gold>(child_of.parent()).unwrap().0 as f32)
}

/// Passengers move at half a metre in each tick, while they and their ships come, go and change at random.
fn sail(world: &mut World) {
    let Some(mut voyage) = world.remove_resource::<Voyage>() else { return };
    let Voyage { rng, viewer, ships, passengers, lives } = &mut voyage;
    let tick = world.non_send::<Server<Game>>().tick().0 as f32;
    let id_of = |world: &World, entity| world.get::<NetEntity>(entity).unwrap().id();
    if ships.len() < 2 {
        ships.push(world.spawn((Replicate, Gold(rng.i32(100..2000)))).id());
    }
    if passengers.len() < 6 {
        let passenger = world.spawn((Replicate, Track::default())).id();
        lives.insert(id_of(world, passenger), tick..=f32::MAX);
        passengers.push(passenger);
    }
    let (index, ship) = (rng.usize(..passengers.len()), rng.usize(..ships.len()));
    let passenger = passengers[index];
    match rng.u8(..16) {
        0 => {
            lives.entry(id_of(world, passenger)).and_modify(|life| *life = *life.start()..=tick);
            world.despawn(passengers.swap_remove(index));
        }
        1 => {
            let ship = ships.swap_remove(ship);
            world.entity_mut(ship).detach_all_children();
            world.despawn(ship);
        }
        2..=4 => _ = world.entity_mut(passenger).remove::<Owner>().insert(ChildOf(ships[ship])),
        5 => _ = world.entity_mut(passenger).remove::<ChildOf>(),
        6 if world.get::<ChildOf>(passenger).is_none() => _ = world.entity_mut(passenger).insert(Owner(*viewer)),
        _ => {}
    }
    for &passenger in &*passengers {
        let track = Track { tick, x: tick / 2.0 - base(world, passenger), secret_tick: tick };
        world.entity_mut(passenger).insert(track);
    }
    world.insert_resource(voyage);
}

#[test]
fn what_is_drawn_is_the_servers_history() {
    for seed in 0..8 {
        let mut session = Session::timed(seed, host).with(|app| _ = app.add_systems(FixedUpdate, sail));
        let (viewer, rng) = (session.connect(rough()), fastrand::Rng::with_seed(seed));
        session.world().insert_resource(Voyage { rng, viewer, ships: vec![], passengers: vec![], lives: [].into() });
        let (mut exact, mut total) = (0, 0);
        for _ in 0..600 {
            session.step();
            let lives = session.world().resource::<Voyage>().lives.clone();
            for (is_host, app) in [(true, &mut session.server), (false, &mut session.clients[0])] {
                let mut drawn = app.world_mut().query::<(Entity, &NetEntity, &Interpolated<Track>)>();
                let (world, client) = (app.world(), app.world().non_send::<Client<Game>>());
                // A host's entity is the server's, and so it ends before its samples do.
                assert!(is_host || drawn.iter(world).count() == client.samples::<Track>().count(), "seed {seed}");
                for (entity, object, track) in drawn.iter(world) {
                    let (id, life) = (object.id(), &lives[&object.id()]);
                    let time = client.render_time_of(id).unwrap().as_ticks() as f32;
                    let context = format!("seed {seed}, host {is_host}: {id} at {time} has {track:?}");
                    assert!(life.contains(&track.tick) && (is_host || track.tick <= time + 0.02), "{context}");
                    assert!((base(world, entity) + track.x - track.tick / 2.0).abs() < 0.03, "{context}");
                    assert!(track.secret_tick == 0.0 || life.contains(&track.secret_tick), "{context}");
                    (exact, total) = (exact + u32::from((track.tick - time).abs() < 0.02), total + 1);
                }
            }
        }
        assert!(total > 4000 && exact * 4 > total * 3, "seed {seed}: {exact} of {total}");
    }
}

#[test]
fn a_state_is_drawn_from_its_arrival_until_its_removal_at_the_render_time() {
    let mut session = Session::new(1, ServerConfig::new(), World::serve);
    session.connect(Link::new());
    let (entity, id) = session.spawn((Replicate, Gold(0)));
    session.settle();
    let mut seen = Vec::new();
    for tick in 0..20 {
        match tick {
            0 => _ = session.world().entity_mut(entity).insert(Position { x: 5.0 }),
            1 => _ = session.world().entity_mut(entity).remove::<Position>(),
            _ => {}
        }
        session.step();
        let drawn = session.replica(id).get::<Interpolated<Position>>().map(|drawn| drawn.0.clone());
        assert_eq!(drawn, session.client(0).sample(id));
        seen.push(drawn.is_some());
    }
    seen.dedup();
    assert_eq!(seen, [false, true, false]);
}
