//! All that is drawn of an object changes at its render time, together.

use std::collections::BTreeMap;

use netschema_runtime::sim::Frames;
use netschema_runtime::{Client, Level, Levels, NetId, ServerConfig};

use crate::game::*;

/// An object's place in the world: its own position, plus that of its parent.
fn world_x(client: &Client<Game>, id: NetId) -> f32 {
    let base = client.sample_parent(id).map_or(0.0, |parent| {
        assert!(client.is_shown(parent), "{id} is shown without its parent");
        world_x(client, parent)
    });
    base + client.sample::<Body>(id).unwrap().x
}

/// The value of each gauge in a tick. It is far from the default, and only rises.
fn reading(time: f64) -> f32 {
    1000.0 + time as f32
}

/// What the server had of one passenger.
#[derive(Default)]
struct Life {
    born: u64,
    died: Option<u64>,
    /// Its parent from each tick on.
    parents: BTreeMap<u64, Option<NetId>>,
}

/// Passengers come and go, change ships, and change their audiences, levels and conditions, at random.
#[test]
fn what_a_client_draws_is_the_servers_history() {
    for seed in netschema_tests::seeds(0..10) {
        let (_, frames) = machines().nth(seed as usize % 5).unwrap();
        let levels = Levels::new(6, 0).rate(Level::Background, 10.0);
        let (mut sim, me) = start_with(ServerConfig::new().levels(levels), seed, rough(), frames);
        let mut rng = fastrand::Rng::with_seed(seed);
        let ships = [-2000.0, 2000.0].map(|x| (Some(sim.server().spawn(&Barge { body: at(x) }).unwrap()), x));
        let mut lives = BTreeMap::<NetId, Life>::new();
        let (mut aboard, mut exact, mut total) = (Vec::<(NetId, f32)>::new(), 0, 0);
        for age in 0..600 {
            let server = sim.server();
            let tick = server.tick().0;
            if aboard.len() < 8 {
                let id = server.spawn(&(at(0.0), Gauges::default())).unwrap();
                server.set_audience(id, "team", Some(1)).unwrap();
                lives.insert(id, Life { born: tick, died: None, parents: [(0, None)].into() });
                aboard.push((id, 0.0));
            }
            let index = rng.usize(..aboard.len());
            let id = aboard[index].0;
            match rng.u32(..16) {
                0 => {
                    server.despawn(id).unwrap();
                    lives.get_mut(&aboard.swap_remove(index).0).unwrap().died = Some(tick);
                }
                1..=3 => {
                    let (parent, base) = [(None, 0.0), ships[0], ships[1]][rng.usize(..3)];
                    server.set_parent(id, parent).unwrap();
                    lives.get_mut(&id).unwrap().parents.insert(tick, parent);
                    aboard[index].1 = base;
                }
                4 => server.set_client_audience(me, "team", &[rng.u32(1..3)]).unwrap(),
                5 | 6 => server.set_condition::<Gauges>(id, "switched", rng.bool()).unwrap(),
                7 => _ = server.set_owner(id, rng.bool().then_some(me)),
                8 => server.set_priority(id, 1.0 + 100.0 * rng.f32()).unwrap(),
                _ => {}
            }
            for &(id, base) in &aboard {
                let value = reading(tick as f64);
                server.set(id, &at(tick as f32 / 2.0 - base)).unwrap();
                server
                    .set(id, &Gauges { open: value, of_team: value, of_owner: value, switched: value, near: value })
                    .unwrap();
            }
            sim.step_frames(|_, client| {
                while client.poll_event().is_some() {}
                for (id, gauges) in client.samples::<Gauges>().filter(|_| age > 10) {
                    let (life, time) = (&lives[&id], client.render_time_of(id).unwrap().as_ticks());
                    let context = || format!("seed {seed}: {id} at {time} has {gauges:?}");
                    // An object waits while its updates are missing, so it can be behind its time, but never ahead.
                    let moment = f64::from(gauges.open - reading(0.0));
                    assert!(life.born as f64 <= moment + 0.01 && moment <= time + 0.01, "{}", context());
                    assert!(
                        life.died.is_none_or(|died| moment <= died as f64 && time < died as f64 + 30.0),
                        "{}",
                        context()
                    );
                    assert!((f64::from(world_x(client, id)) - moment / 2.0).abs() < 0.02, "{}", context());
                    let parents = [moment - 0.01, moment + 0.01]
                        .map(|at| *life.parents.range(..=at as u64).next_back().unwrap().1);
                    // A passenger can leave and return between two updates, and the client never hears of that.
                    let is_known = parents.contains(&client.sample_parent(id)) || moment.fract() > 0.01;
                    assert!(is_known, "{}", context());
                    // A field that is about to stop being sent waits at its last value.
                    for gauge in [gauges.of_team, gauges.of_owner, gauges.switched] {
                        let is_real =
                            gauge <= gauges.open + 0.01 && (gauge > gauges.open - 0.01 || gauge.fract() == 0.0);
                        assert!(gauge == 0.0 || (gauge > reading(0.0) && is_real), "{}", context());
                    }
                    assert!(gauges.near.fract() == 0.0 || (gauges.near - gauges.open).abs() < 0.01, "{}", context());
                    total += 1;
                    exact += u32::from((moment - time).abs() < 0.01);
                }
            });
        }
        println!("seed {seed}: {exact} of {total} samples are exactly of their time");
        assert!(total > 1000 && exact * 4 > total * 3, "seed {seed}: {exact} of {total}");
    }
}

#[test]
fn a_still_field_appears_and_disappears_at_its_value() {
    let (mut sim, me) = start(1, clean(), Frames::per_second(144));
    let id = sim.server().spawn(&(Gauges { of_team: 500.0, ..Gauges::default() },)).unwrap();
    sim.server().set_audience(id, "team", Some(1)).unwrap();
    let mut drawn = Vec::new();
    for tick in 0..180 {
        sim.server().set_client_audience(me, "team", &[tick / 60]).unwrap();
        sim.step_frames(|_, client| drawn.extend(client.sample::<Gauges>(id).map(|gauges| gauges.of_team)));
    }
    drawn.dedup();
    assert_eq!(drawn, [0.0, 500.0, 0.0]);
}

#[test]
fn a_parent_is_shown_for_as_long_as_its_child_is() {
    for is_child_slow in [false, true] {
        let (mut sim, _) = start(2, clean(), Frames::per_second(144));
        (0..30).for_each(|_| sim.step_frames(|_, client| assert_eq!(client.samples::<Body>().count(), 0)));
        let mut ids = [sim.server().spawn(&Barge::default()).unwrap(), sim.server().spawn(&(at(0.0),)).unwrap()];
        ids.rotate_left(usize::from(is_child_slow));
        let [ship, passenger] = ids;
        sim.server().set(ship, &at(500.0)).unwrap();
        sim.server().set(passenger, &at(1.0)).unwrap();
        sim.server().set_parent(passenger, Some(ship)).unwrap();
        let mut drawn = Vec::new();
        for tick in 0..80 {
            if tick == 40 {
                sim.server().set_parent(passenger, None).unwrap();
                sim.server().set(passenger, &at(501.0)).unwrap();
                sim.server().despawn(ship).unwrap();
            }
            sim.step_frames(|_, client| {
                while client.poll_event().is_some() {}
                drawn.extend(client.is_shown(passenger).then(|| (world_x(client, passenger), client.is_shown(ship))));
            });
        }
        drawn.dedup();
        assert_eq!(drawn, [(501.0, true), (501.0, false)]);
    }
}
