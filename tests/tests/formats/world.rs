//! The world of the stored save, which has every setting that a save can hold.

use netschema_runtime::interest::{Axes, Bitmasks, Proximity, Region, Rooms};
use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{OnLeave, Relevance, Server, ServerConfig};

use crate::frozen::*;
use crate::samples::{self, body, dot};

/// A server that has the handlers which the save needs.
pub fn empty_server() -> Server<Frozen> {
    let mut server = Server::new(ServerConfig::new());
    server.validate_calls::<Fire>(|_, _| true);
    server.add_interest(Proximity::new(Axes::Xy, 20.0));
    server.add_interest(Rooms::new());
    server.add_interest_filter(Bitmasks::new());
    server
}

pub fn save_of(server: &Server<Frozen>) -> Vec<u8> {
    let mut bytes = Vec::new();
    server.save(&mut bytes).unwrap();
    bytes
}

/// Builds the world anew, and saves it.
pub fn save() -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let mut sim = Simulation::with_server(1, empty_server());
    sim.connect(Link::new())?;
    let server = sim.server();
    server.set_singleton(&Clock { seconds: 300 })?;

    let hero = server.spawn(&samples::hero())?;
    server.set_condition::<Sheet>(hero, "aura", false)?;
    server.set_audience(hero, "team", Some(300))?;
    server.set_audience(hero, "party", Some(0))?;
    server.set(hero, &Stunned {})?;
    server.spawn(&Rules { leaves: samples::leaves(hero), defaults: samples::no_defaults() })?;
    server.spawn(&Rules::default())?;

    let barge = server.spawn_placed(1 << 40, &Barge { body: body(9) })?;
    server.set_position(barge, Some([1.0, -2.5, 3.0]))?;
    server.set_extent(barge, Region::cuboid([4.0, 5.0, 6.0]))?;
    server.set_extent(hero, Region::sphere(7.0))?;
    server.set_priority(barge, 0.25)?;
    server.set_rate(barge, None)?;
    server.set_rate(hero, Some(12.5))?;
    server.interest::<Rooms>().unwrap().set_object(barge, &[1, 1 << 50]);
    server.interest::<Bitmasks>().unwrap().set_object(barge, Some(0b101));

    let [child, dependent, member] = [1.0, 2.0, 3.0].map(|x| server.spawn(&dot(x, 0.0)).unwrap());
    server.set_parent(child, Some(hero))?;
    server.set_dependency(dependent, Some(barge))?;
    server.set_batch(member, Some(barge))?;
    for (id, relevance, on_leave) in [
        (child, Relevance::Interest, OnLeave::Keep),
        (dependent, Relevance::Always, OnLeave::Despawn),
        (member, Relevance::Owner, OnLeave::TearOff),
    ] {
        server.set_relevance(id, relevance)?;
        server.set_on_leave(id, Some(on_leave))?;
    }

    // One object loses its position, and another leaves an empty slot.
    let [nowhere, gone] = [4.0, 5.0].map(|x| server.spawn(&dot(x, 0.0)).unwrap());
    sim.step();
    sim.server().remove::<Dot>(nowhere)?;
    sim.server().despawn(gone)?;
    while sim.server().tick().0 < 200 {
        sim.step();
    }
    Ok(save_of(sim.server()))
}
