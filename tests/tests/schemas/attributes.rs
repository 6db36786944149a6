//! The corners of what `docs/language.md` says that attributes do at run time.

use netschema_runtime::interest::{Axes, Proximity, Region, Viewpoint};
use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{ClientId, Input, Object, Replicated, Rpc, ServerEvent, protocol};
use netschema_tests::world::server_events;

#[derive(Replicated, Default)]
struct Spot {
    after: u64,
    #[net(position)]
    at: [f64; 3],
}

/// Its position lies behind values of every width.
#[derive(Replicated, Default)]
struct Anchor {
    #[net(max = 4)]
    lost: Vec<Spot>,
    maybe: Option<Spot>,
    spot: Spot,
}

#[derive(Replicated)]
struct Buoy(#[net(position)] [i16; 2]);

#[derive(Replicated, Debug, PartialEq)]
#[net(audience = owner)]
struct Purse(#[net(default = 3)] u8);

#[derive(Object)]
struct Trader(Purse);

#[derive(Input, Debug, PartialEq)]
struct Steer(#[net(range = 1..=9, clamp)] u8, #[net(range = 0..=8, step = 1, clamp)] f32, #[net(default = 2)] f32);

#[derive(Rpc)]
#[net(to = server, global, reliable, rate = 5)]
struct Nudge(#[net(range = 0..=8, step = 1, clamp)] f32);

protocol!(Corners { objects: [Trader], states: [Buoy, Anchor, Purse], rpcs: [Nudge], inputs: [Steer] });

fn start() -> (Simulation<Corners>, ClientId) {
    let mut sim = Simulation::new(1);
    let client = sim.connect(Link::new()).unwrap();
    (sim, client)
}

#[test]
fn the_position_is_found_in_a_nested_struct_of_the_first_state_that_has_one() {
    let (mut sim, client) = start();
    sim.server().add_interest(Proximity::new(Axes::Xyz, 10.0));
    sim.server().set_viewpoints(client, &[Viewpoint::at([0.0; 3]).seeing(Region::sphere(10.0))]).unwrap();
    for (own, others, is_seen) in [(0, 500, true), (500, 0, false)] {
        let spot = |z: i16| Spot { after: u64::MAX, at: [0.0, 0.0, z.into()] };
        let anchor = Anchor { lost: vec![spot(others)], maybe: Some(spot(others)), spot: spot(own) };
        let id = sim.server().spawn(&(Buoy([others; 2]), anchor)).unwrap();
        sim.settle().unwrap();
        assert_eq!(sim.client(client).contains(id), is_seen);
    }
}

#[test]
fn a_hidden_state_reads_as_defaults_in_a_kind_and_is_otherwise_absent() {
    let (mut sim, client) = start();
    let of_a_kind = sim.server().spawn(&Trader(Purse(9))).unwrap();
    let of_a_tuple = sim.server().spawn(&(Purse(9),)).unwrap();
    sim.settle().unwrap();
    let client = sim.client(client);
    assert!(client.contains(of_a_tuple) && !client.sees::<Purse>(of_a_kind, "0"));
    assert_eq!([of_a_kind, of_a_tuple].map(|id| client.get(id)), [Some(Purse(3)), None]);
}

#[test]
fn an_input_with_clamp_saturates_and_its_nan_is_an_error() {
    let (mut sim, client) = start();
    for _ in 0..10 {
        sim.client(client).input(&Steer(200, -5.0, 2.0)).unwrap();
        sim.client(client).input(&Steer(1, 1.0, f32::NAN)).unwrap_err();
        sim.step();
    }
    assert_eq!(sim.server().input(client).map(|input| input.value), Some(Steer(9, 0.0, 2.0)));
}

#[test]
fn a_calls_float_with_clamp_saturates_and_its_burst_is_one_seconds_worth() {
    let (mut sim, client) = start();
    (0..8).for_each(|_| _ = Nudge(99.0).send(sim.client(client)).unwrap());
    sim.settle().unwrap();
    let nudges = server_events(&mut sim).into_iter().filter_map(|event| match event {
        ServerEvent::Rpc(CornersServerRpc::Nudge(call)) => Some(call.args.0),
        _ => None,
    });
    assert_eq!(Vec::from_iter(nudges), [8.0; 5]);
}
