//! A schema that uses most of the language's less basic parts at once does what its comments say.

use std::time::Duration;

use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{ClientEvent, Replicated};
use netschema_tests::world::client_events;

use self::schema::{Blast, Clock, Example, Keys, Side, Unit};

mod schema {
    netschema_runtime::include_schema!("example");
}

#[test]
fn its_types_are_as_described() {
    assert_eq!(((Keys::UP | Keys::FIRE).iter().count(), Keys::DESCRIPTOR.size.bits), (2, 3));
    assert_eq!((Side::Blue as i32, Side::DESCRIPTOR.size.bits), (7, 2));
    assert_eq!(Unit::default().stats, [1, 2, 3]);
}

#[test]
fn a_unit_arrives_without_its_scratch() {
    let mut sim = Simulation::<Example>::new(1);
    let client = sim.connect(Link::new()).unwrap();
    let (tags, cooldown) = ([5, 900].into(), Duration::from_millis(1550));
    let unit = Unit { x: -3, y: 4, tags, pair: (7, true), cooldown, stats: [9, 8, 7], ping: 40, scratch: 1 };
    let id = sim.server().spawn(&(unit.clone(),)).unwrap();
    sim.settle().unwrap();
    assert_eq!(sim.client(client).get(id), Some(Unit { scratch: 0, ..unit }));
}

#[test]
fn the_clock_and_a_blast_need_no_object() {
    let mut sim = Simulation::<Example>::new(1);
    let client = sim.connect(Link::new()).unwrap();
    sim.server().set_singleton(&Clock { seconds: 90 }).unwrap();
    Blast { at: [1.0, 2.0, 3.0] }.send(sim.server()).unwrap();
    sim.settle().unwrap();
    assert!(client_events(&mut sim, client).iter().any(|event| matches!(event, ClientEvent::Rpc(_))));
    assert_eq!(sim.client(client).singleton(), Some(Clock { seconds: 90 }));
}
