//! Threads change nothing but the time that a tick takes.

use netschema_runtime::interest::{Axes, Proximity, Region, Viewpoint};
use netschema_runtime::sim::Direction;
use netschema_runtime::{Bandwidth, Level, Levels, ServerConfig};
use netschema_tests::world::*;

fn play(parallel: bool) -> Vec<Vec<Vec<u8>>> {
    let levels = Levels::new(5, 20).rate(Level::Midground, 10.0).rate(Level::Background, 3.0);
    let mut sim = simulation(1, ServerConfig::new().levels(levels).client_cache(10).parallel(parallel));
    sim.server().add_interest(Proximity::new(Axes::Xy, 30.0));
    let mut rng = fastrand::Rng::with_seed(1);
    let mut units: Vec<_> = (0..200)
        .map(|_| unit_at(rng.i16(0..200), rng.i16(0..200)))
        .map(|unit| (sim.server().spawn(&unit).unwrap(), unit))
        .collect();
    let clients: Vec<_> = (0..40).map(|_| sim.connect(rough(0.1)).unwrap()).collect();
    for (&client, &(id, _)) in clients.iter().zip(&units) {
        sim.server().set_owner(id, Some(client)).unwrap();
        sim.server().set_viewpoints(client, &[Viewpoint::following(id).seeing(Region::sphere(150.0))]).unwrap();
        sim.server().set_bandwidth(client, [Bandwidth::Unlimited, Bandwidth::UpTo(2000)][rng.usize(..2)]).unwrap();
        sim.record(client);
    }
    for number in 0..60 {
        for (id, unit) in &mut units {
            unit.body.at = unit.body.at.map(|axis| axis + rng.i16(-3..4));
            sim.server().set(*id, &unit.body).unwrap();
        }
        let id = units[rng.usize(..200)].0;
        sim.server().set(id, &Stats { title: format!("no. {number}").into(), ammo: 9, ..Stats::default() }).unwrap();
        sim.server().set(id, &Cargo { bytes: noise(1, rng.usize(..1500)) }).unwrap();
        Shout { number }.send(sim.server(), id).unwrap();
        sim.step();
    }
    clients.into_iter().map(|client| sim.recorded(client, Direction::Down)).collect()
}

#[test]
fn every_client_gets_the_same_bytes_from_several_threads_as_from_one() {
    let alone = play(false);
    assert!(alone.iter().all(|datagrams| datagrams.len() > 10));
    assert!(rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap().install(|| play(true)) == alone);
}
