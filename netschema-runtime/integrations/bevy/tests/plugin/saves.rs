//! Saving the entities, loading them again, and joining a server of another build.

use bevy_ecs::prelude::*;
use netschema_bevy::{Interpolated, Kind, MapKey, NetEntities, NetWorld, Replicate, Unsaved};
use netschema_runtime::sim::Simulation;
use netschema_runtime::{Client, ClientConfig, Replicated, Server, ServerConfig, protocol};

use crate::game::{AimsAt, Clock, Game, GameKind, Gold, Health, Position, Turret, health};
use crate::session::{Session, host, lossy, rough};

#[derive(Component)]
struct Mesh;

#[test]
fn a_loaded_world_has_its_entities_links_and_resources_and_reaches_the_clients() {
    let (mut first, mut save) = (Session::timed(1, World::serve), Vec::new());
    let (door, _) = first.spawn((Replicate, MapKey(7), Gold(1)));
    let (ship, ship_id) = first.spawn((Replicate, Kind(GameKind::Player), Position { x: 2.0 }));
    let (_, gun_id) = first.spawn((Replicate, Turret::default(), AimsAt(door), ChildOf(ship)));
    first.spawn((Replicate, Unsaved, Gold(9)));
    first.world().insert_resource(Clock { seconds: 30, is_flashing: false });
    first.settle();
    first.world().entity_mut(door).insert(Gold(5));
    first.world().save::<Game>(&mut save).unwrap();

    let mut second = Session::timed(2, host);
    second.connect(rough());
    let (door, _) = second.spawn((Replicate, MapKey(7), Gold(1), Mesh));
    let (stale, stale_id) = second.spawn((Replicate, Gold(3)));
    second.settle();
    assert!(second.world().load::<Game>(&save[..save.len() - 1]).is_err() && second.world().get_entity(stale).is_ok());
    let loaded = second.world().load::<Game>(&save[..]).unwrap();
    second.settle();

    let [ship_id, gun_id] = [ship_id, gun_id].map(|id| loaded.id(id).unwrap());
    let [ship, gun] = [ship_id, gun_id].map(|id| second.world().resource::<NetEntities>().entity(id).unwrap());
    let world = second.world();
    assert!(world.get_entity(stale).is_err() && world.get::<Mesh>(door).is_some());
    assert_eq!((world.get(door), world.get(ship)), (Some(&Gold(5)), Some(&Position { x: 2.0 })));
    assert_eq!((world.get(gun), world.get(gun)), (Some(&ChildOf(ship)), Some(&AimsAt(door))));
    assert_eq!((second.client(0).objects().count(), second.has_replica(stale_id)), (3, false));
    assert_eq!((second.client(0).parent(gun_id), second.remote().resource::<Clock>().seconds), (Some(ship_id), 30));

    second.world().entity_mut(ship).insert(Position { x: 3.0 });
    second.settle();
    assert_eq!(second.replica(ship_id).get(), Some(&Position { x: 3.0 }));
}

#[test]
fn an_app_plays_on_a_patched_server() {
    #[derive(Replicated)]
    #[net(was = Position)]
    struct Place {
        x: f64,
        y: f64,
    }
    #[derive(Replicated)]
    struct Health {
        #[net(was = points)]
        life: u32,
    }
    protocol! { Patched { states: [Place, Health] } }

    let mut sim = Simulation::<Patched>::with_server(1, Server::new(ServerConfig::new().compatible_clients(true)));
    let mut app = bevy_app::App::new();
    app.add_plugins(netschema_bevy::NetPlugin::<Game>::new());
    app.world_mut().join(Client::<Game>::connect(sim.transport(lossy()), ClientConfig::new()));
    let id = sim.server().spawn(&(Place { x: 0.0, y: 1.0 }, Health { life: 900 })).unwrap();
    for tick in 0..200u8 {
        sim.server().set(id, &Place { x: tick.min(100).into(), y: 1.0 }).unwrap();
        sim.step();
        app.insert_resource(netschema_bevy::NetClock::Manual(sim.now())).update();
    }
    let entity = app.world().entity(app.world().resource::<NetEntities>().entity(id).unwrap());
    assert_eq!(entity.get::<Interpolated<Position>>().map(|drawn| drawn.x), Some(100.0));
    assert_eq!(entity.get::<self::Health>(), Some(&health(u8::MAX)));
}
