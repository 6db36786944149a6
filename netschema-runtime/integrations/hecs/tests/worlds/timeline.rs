//! What is drawn from the components is the server's history, frame by frame.

use std::collections::HashMap;
use std::time::Duration;

use hecs::{Entity, World};
use netschema_hecs::{Interpolated, Owner, Parent, Replicate};
use netschema_runtime::sim::Link;
use netschema_runtime::{NetId, ServerConfig};

use crate::session::{Score, Session, Track, score};

/// A ship has no samples, and its place is its score.
fn base(world: &World, entity: Entity) -> f32 {
    let Ok(parent) = world.get::<&Parent>(entity) else { return 0.0 };
    world.get::<&Score>(parent.0).map_or(0.0, |score| 100.0 * f32::from(score.value))
}

/// Passengers move at half a metre in each tick, while they and their ships come, go and change at random.
#[test]
fn what_is_drawn_is_the_servers_history() {
    for seed in 0..8 {
        let link = Link::new().latency(Duration::from_millis(75)).jitter(Duration::from_millis(30)).loss(0.05);
        let (mut session, mut rng) = (Session::new(seed, ServerConfig::new(), &[link]), fastrand::Rng::with_seed(seed));
        let (me, mut lives) = (session.remotes[0].id, HashMap::new());
        let (mut ships, mut passengers, mut exact, mut total) = (Vec::new(), Vec::new(), 0, 0);
        for _ in 0..500 {
            let tick = session.sim.server().tick().0 as f32;
            if ships.len() < 2 {
                ships.push(session.world.spawn((Replicate, score(rng.u8(1..)))));
            }
            if passengers.len() < 6 {
                let passenger = session.world.spawn((Replicate, Track::default()));
                lives.insert(session.id_of(passenger), tick..=f32::MAX);
                passengers.push(passenger);
            }
            let (index, ship) = (rng.usize(..passengers.len()), rng.usize(..ships.len()));
            let passenger = passengers[index];
            match rng.u8(..16) {
                0 => {
                    lives.entry(session.id_of(passenger)).and_modify(|life| *life = *life.start()..=tick);
                    session.world.despawn(passengers.swap_remove(index)).unwrap();
                }
                1 => session.world.despawn(ships.swap_remove(ship)).unwrap(),
                2..=4 => {
                    _ = session.world.remove_one::<Owner>(passenger);
                    session.world.insert_one(passenger, Parent(ships[ship])).unwrap();
                }
                5 => _ = session.world.remove_one::<Parent>(passenger),
                6 if !session.world.satisfies::<&Parent>(passenger) => {
                    session.world.insert_one(passenger, Owner(me)).unwrap();
                }
                _ => {}
            }
            for &passenger in &passengers {
                let track = Track { tick, x: tick / 2.0 - base(&session.world, passenger), secret_tick: tick };
                session.world.insert_one(passenger, track).unwrap();
            }
            session.step();

            let (client, remote) = (session.sim.client(me), &mut session.remotes[0]);
            remote.importer.sample::<Track>(&mut remote.world, client);
            let mut drawn = remote.world.query::<(Entity, &NetId, &Interpolated<Track>)>();
            assert_eq!(drawn.iter().count(), client.samples::<Track>().count(), "seed {seed}");
            for (entity, &id, track) in drawn.iter() {
                let time = client.render_time_of(id).unwrap().as_ticks() as f32;
                let context = format!("seed {seed}: {id} at {time} has {track:?}");
                assert!(lives[&id].contains(&track.tick) && track.tick <= time + 0.02, "{context}");
                assert!((base(&remote.world, entity) + track.x - track.tick / 2.0).abs() < 0.03, "{context}");
                assert!(track.secret_tick == 0.0 || lives[&id].contains(&track.secret_tick), "{context}");
                (exact, total) = (exact + u32::from((track.tick - time).abs() < 0.02), total + 1);
            }
        }
        assert!(total > 2000 && exact * 4 > total * 3, "seed {seed}: {exact} of {total}");
    }
}
