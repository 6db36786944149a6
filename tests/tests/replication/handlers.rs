//! Proximity in the ways that the random games do not try.

use netschema_runtime::interest::{Axes, Proximity, Region, Viewpoint};
use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{ClientId, ServerConfig};
use netschema_tests::world::*;

fn looking(proximity: Proximity, region: Region) -> (Simulation<World>, ClientId) {
    let mut sim = simulation(1, ServerConfig::new());
    sim.server().add_interest(proximity);
    let client = sim.connect(Link::new()).unwrap();
    sim.server().set_viewpoints(client, &[Viewpoint::at([0.0; 3]).seeing(region)]).unwrap();
    (sim, client)
}

#[test]
fn an_object_on_the_edge_does_not_flicker_within_the_margin() {
    let (mut sim, client) = looking(Proximity::new(Axes::Xy, 30.0).margin(5.0), Region::sphere(100.0));
    let id = sim.server().spawn(&Unit::default()).unwrap();
    for (x, expected) in [(101, false), (100, true), (101, true), (99, true), (105, true), (106, false), (101, false)] {
        sim.server().set(id, &Body { at: [x, 0] }).unwrap();
        sim.settle().unwrap();
        assert_eq!(sim.client(client).contains(id), expected, "at {x}");
    }
}

#[test]
fn only_the_chosen_axes_count() {
    for (axes, expected) in
        [(Axes::Xy, [true, false, true]), (Axes::Xz, [true, true, false]), (Axes::Xyz, [true, false, false])]
    {
        let (mut sim, client) = looking(Proximity::new(axes, 4.0), Region::cuboid([10.0; 3]));
        let ids = [[9.0; 3], [0.0, 50.0, 0.0], [0.0, 0.0, -50.0]].map(|position| {
            let id = sim.server().spawn(&(Frozen,)).unwrap();
            sim.server().set_position(id, Some(position)).unwrap();
            id
        });
        sim.settle().unwrap();
        assert_eq!(ids.map(|id| sim.client(client).contains(id)), expected, "{axes:?}");
    }
}

#[test]
fn a_position_set_by_hand_overrides_the_field_until_it_is_taken_back() {
    let (mut sim, client) = looking(Proximity::new(Axes::Xy, 10.0), Region::sphere(20.0));
    let id = sim.server().spawn(&unit_at(500, 0)).unwrap();
    for (position, expected) in [(None, false), (Some([1.0; 3]), true), (None, false)] {
        sim.server().set_position(id, position).unwrap();
        sim.settle().unwrap();
        assert_eq!(sim.client(client).contains(id), expected);
    }
}

#[test]
fn extreme_sizes_and_places_are_judged_rightly_and_quickly() {
    let (mut sim, client) = looking(Proximity::new(Axes::Xyz, 0.001), Region::sphere(f32::INFINITY));
    let [near, far, wall] = [(); 3].map(|()| sim.server().spawn(&unit_at(3, 4)).unwrap());
    sim.server().set_position(far, Some([1e15, -1e15, 0.0])).unwrap();
    sim.server().set_position(wall, Some([4000.0, 0.0, 0.0])).unwrap();
    sim.server().set_extent(wall, Region::cuboid([3999.0, 1.0, 1.0])).unwrap();
    sim.settle().unwrap();
    assert_eq!(seen(&mut sim, client), [near, far, wall]);
    for (viewpoint, expected) in [(Viewpoint::at([0.0; 3]), &[wall][..]), (Viewpoint::at([f32::NAN; 3]), &[])] {
        sim.server().set_viewpoints(client, &[viewpoint.seeing(Region::sphere(2.0))]).unwrap();
        sim.settle().unwrap();
        assert_eq!(seen(&mut sim, client), expected);
    }
}

#[test]
fn a_position_that_is_not_finite_does_not_show_an_object_to_everyone() {
    let (mut sim, client) = looking(Proximity::new(Axes::Xy, 10.0), Region::sphere(50.0));
    let id = sim.server().spawn(&unit_at(3, 4)).unwrap();
    for (x, expected) in [(f32::INFINITY, &[][..]), (1.0, &[id]), (f32::NAN, &[]), (f32::NEG_INFINITY, &[])] {
        sim.server().set_position(id, Some([x, 0.0, 0.0])).unwrap();
        sim.settle().unwrap();
        assert_eq!(seen(&mut sim, client), expected, "at {x}");
    }
}
