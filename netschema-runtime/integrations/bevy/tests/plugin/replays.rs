//! An app that plays a recording has the entities that the live app had, wherever it seeks to.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::time::Duration;

use bevy_app::App;
use bevy_ecs::prelude::*;
use netschema_bevy::{Interpolated, Mine, NetEntity, NetWorld, Owner, Predict, PredictionPlugin, Replicate};
use netschema_runtime::sim::Link;
use netschema_runtime::{Client, ClientConfig, NetId, ServerConfig};

use crate::game::{Clock, Game, Gold, Pad, Position, Track};
use crate::session::Session;

type Entities = (BTreeMap<NetId, (Option<i32>, Option<NetId>)>, Option<Clock>);

fn entities(world: &mut World) -> Entities {
    let mut query = world.query::<(&NetEntity, Option<&Gold>, Option<&ChildOf>)>();
    let id_of = |child: &ChildOf| world.get::<NetEntity>(child.parent()).unwrap().id();
    let objects = query.iter(world).map(|(object, gold, child)| (object.id(), (gold.map(|it| it.0), child.map(id_of))));
    (objects.collect(), world.get_resource::<Clock>().cloned())
}

fn setup(app: &mut App) {
    app.add_plugins(PredictionPlugin::<Game, Position, Pad>::new());
    app.add_observer(|added: On<Add<Mine>>, mut commands: Commands| _ = commands.entity(added.entity).insert(Predict));
}

#[test]
fn an_app_draws_a_replay_and_follows_its_seeks() {
    let mut session = Session::new(1, ServerConfig::new(), World::serve).with(setup);
    let me = session.connect(Link::new().latency(Duration::from_millis(60)));
    let recording = session.client(0).record(Vec::new()).unwrap();
    let (hero, hero_id) = session.spawn((Replicate, Owner(me), Position::default(), Track::default()));
    let (mut pet, mut live) = (None, Vec::new());
    for round in 0..8 {
        let world = session.world();
        match pet.take() {
            Some(pet) if round % 4 == 3 => _ = world.despawn(pet),
            Some(kept) => pet = Some(world.entity_mut(kept).remove::<(Gold, ChildOf)>().id()),
            None => pet = Some(world.spawn((Replicate, Track::default(), Gold(round), ChildOf(hero))).id()),
        }
        match round % 3 {
            1 => world.insert_resource(Clock { seconds: round as _, is_flashing: false }),
            _ => _ = world.remove_resource::<Clock>(),
        }
        for _ in 0..30 {
            let tick = session.runtime().tick().0 as f32;
            session.world().entity_mut(hero).insert((Track { tick, ..Track::default() }, Position { x: tick }));
            session.step();
        }
        live.push((session.client(0).tick(), entities(session.remote())));
    }

    let replay = Client::<Game>::play(Cursor::new(recording.finish().unwrap()), ClientConfig::new()).unwrap();
    session.remote().join(replay);
    session.client(0).replay_mut().unwrap().set_paused(true);
    let mut hero_entities = Vec::new();
    for (tick, expected) in [5, 0, 7, 1, 2, 4, 3, 6, 0].map(|round| &live[round]) {
        session.client(0).replay_mut().unwrap().seek(*tick);
        (0..2).for_each(|_| session.frame());
        assert_eq!(entities(session.remote()), *expected, "{tick}");
        let (hero, drawn) = (session.replica(hero_id), (tick.0 - 2) as f32);
        assert_eq!(hero.get::<Interpolated<Track>>().map(|track| track.tick.round()), Some(drawn));
        assert_eq!(hero.get::<Interpolated<Position>>().map(|position| position.x), Some(drawn));
        hero_entities.push(hero.id());
    }
    assert!(hero_entities.iter().all(|&entity| entity == hero_entities[0]));

    session.client(0).replay_mut().unwrap().set_paused(false);
    while session.client(0).tick() < live[3].0 {
        session.frame();
    }
    assert_eq!(entities(session.remote()), live[3].1);
}
