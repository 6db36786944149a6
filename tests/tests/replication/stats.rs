//! What the server says of its traffic.

use netschema_runtime::sim::{Direction, Link};
use netschema_runtime::{Expense, ServerConfig};
use netschema_tests::world::*;

#[test]
fn the_bits_of_fields_and_calls_add_up_to_what_the_transport_was_handed() {
    let mut sim = simulation(1, ServerConfig::new());
    sim.server().start_profile();
    let clients = [(); 2].map(|()| sim.connect(rough(0.1)).unwrap());
    let id = sim.server().spawn(&(Stats { title: "captain".into(), ..Stats::default() },)).unwrap();
    sim.server().spawn(&(Cargo { bytes: noise(1, 5000) },)).unwrap();
    for number in 0..100 {
        let x = fastrand::Rng::with_seed(number.into()).u32(..);
        sim.server().set(id, &Stats { x, ..Stats::default() }).unwrap();
        Shout { number }.send(sim.server(), id).unwrap();
        Spark { number }.send(sim.server(), id).unwrap();
        sim.step();
    }
    sim.server().set(id, &Stats { title: "captain".into(), ..Stats::default() }).unwrap();
    sim.settle().unwrap();

    let profile = sim.server().stop_profile();
    let handed: u64 = clients.iter().map(|&client| sim.traffic(client, Direction::Down).bytes).sum();
    assert_eq!(profile.total_bits(), 8 * handed);
    let bits = |wanted: fn(Expense) -> bool| {
        profile.iter().filter(|&(expense, _)| wanted(expense)).map(|(_, bits)| bits).sum::<u64>()
    };
    assert!(
        (2 * 100 * 28..2 * 110 * 48).contains(&bits(|expense| matches!(expense, Expense::Field { field: "x", .. }))),
        "{profile}"
    );
    assert_eq!(bits(|expense| matches!(expense, Expense::Field { field: "y", .. })), 0);
    assert!((2 * 8 * 5000..2 * 8 * 5010).contains(&profile.state_bits("Cargo")), "{profile}");
    assert!(bits(|expense| expense == Expense::Rpc("Shout")) > bits(|expense| expense == Expense::Rpc("Spark")));
    assert!(
        bits(|expense| expense == Expense::Rpc("Spark")) > 2 * 100 * 32
            && bits(|expense| expense == Expense::Tokens) >= 2 * 56
    );
    assert!(profile.to_string().lines().next().unwrap().ends_with("Cargo.bytes"), "{profile}");
    assert_eq!(sim.server().stop_profile().total_bits(), 0);
}

#[test]
fn each_end_knows_its_round_trip_its_loss_and_its_bytes() {
    let mut sim = simulation(1, ServerConfig::new());
    let link = Link::new().latency(ms(100));
    let client = sim.connect(link).unwrap();
    sim.set_link(client, link.loss(0.2), link);
    let id = sim.server().spawn(&Unit::default()).unwrap();
    for x in 0..600 {
        sim.server().set(id, &Body { at: [x, 0] }).unwrap();
        sim.step();
    }
    let (server, own) = (sim.server().stats(client).unwrap(), sim.client(client).stats().unwrap());
    let down = sim.traffic(client, Direction::Down);
    assert!((ms(200)..ms(270)).contains(&server.round_trip) && (0.1..0.3).contains(&server.loss), "{server:?}");
    assert_eq!((server.bytes_sent, server.packets_sent), (down.bytes, down.datagrams));
    assert!((down.bytes * 7 / 10..down.bytes * 9 / 10).contains(&own.bytes_received), "{own:?}");
}
