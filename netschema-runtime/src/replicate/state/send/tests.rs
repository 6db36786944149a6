//! The sender's work follows what it sends. A step is a delta encoded, a table entry visited or a link followed.

use std::time::Duration;

use crate::sim::{Direction, Link, Simulation};
use crate::world::work::measure;
use crate::{Bandwidth, ClientId, Error, NetId, Replicated, Server, ServerConfig};

#[derive(Replicated, Clone, Debug)]
#[net(crate = crate)]
struct Part {
    bits: [u32; 2],
}

#[derive(Replicated, Clone, Debug)]
#[net(crate = crate)]
struct Chunk {
    #[net(max = 400)]
    tiles: Vec<u32>,
}

crate::protocol! { #[net(crate = crate)] Factory { states: [Part, Chunk] } }

type Join = fn(&mut Server<Factory>, NetId, Option<NetId>) -> Result<(), Error>;

/// Picks what the object at an index of a group is linked to.
type Pick = fn(&[NetId], usize) -> NetId;

fn noise(seed: u32) -> u32 {
    seed.wrapping_mul(2_654_435_761)
}

fn part(seed: u32) -> Part {
    Part { bits: [noise(seed), !noise(seed)] }
}

fn connect(sim: &mut Simulation<Factory>) -> ClientId {
    sim.connect(Link::new().latency(Duration::from_millis(50))).unwrap()
}

/// The steps of one join, to a world of 2,048 objects that are linked in groups of `size`.
fn cost_of_a_join(size: usize, link: Join, to: Pick) -> usize {
    let mut sim = Simulation::<Factory>::new(1);
    let ids: Vec<_> = (0..2048).map(|seed| sim.server().spawn(&(part(seed),)).unwrap()).collect();
    for group in ids.chunks(size) {
        (1..size).for_each(|index| link(sim.server(), group[index], Some(to(group, index))).unwrap());
    }
    sim.step();
    measure(|| {
        let client = connect(&mut sim);
        sim.settle().unwrap();
        assert_eq!(sim.client(client).objects().count(), ids.len());
    })
}

#[test]
fn a_join_costs_the_same_however_its_objects_are_linked() {
    let (first, previous) = (|group: &[NetId], _| group[0], |group: &[NetId], index| group[index - 1]);
    let shapes: [(Join, Pick, usize); 4] = [
        (Server::set_batch, first, 256),
        (Server::set_parent, first, 2048),
        (Server::set_parent, previous, 64),
        (Server::set_dependency, previous, 64),
    ];
    for (link, to, size) in shapes {
        let (small, large) = (cost_of_a_join(4, link, to), cost_of_a_join(size, link, to));
        assert!(small > 2048 && large < 3 * small, "groups of {size} take {large} steps, and groups of 4 take {small}");
    }
}

#[test]
fn large_objects_wait_without_being_encoded() {
    let worst_tick = |count: u32| {
        let mut sim = Simulation::<Factory>::new(1);
        let chunk = |seed: u32| Chunk { tiles: (0..400).map(|index| noise(400 * seed + index)).collect() };
        (0..count).for_each(|seed| _ = sim.server().spawn(&(chunk(seed),)).unwrap());
        connect(&mut sim);
        (0..12).map(|_| measure(|| sim.step())).max().unwrap()
    };
    // Interest takes a step for each object when the client joins, and encoding all of them would take two more.
    let (few, many) = (worst_tick(200), worst_tick(4000));
    assert!(many < few + 1000, "{few} and {many}");
}

#[test]
fn owned_and_linked_objects_in_motion_need_no_bookkeeping_even_under_loss() {
    let config = ServerConfig::new().bandwidth(Bandwidth::Unlimited);
    let mut sim = Simulation::<Factory>::with_server(1, Server::new(config));
    let client = connect(&mut sim);
    let ids: Vec<_> = (0..600).map(|_| sim.server().spawn(&(part(0),)).unwrap()).collect();
    for trio in ids.chunks(3) {
        sim.server().set_owner(trio[0], Some(client)).unwrap();
        sim.server().set_parent(trio[2], Some(trio[1])).unwrap();
    }
    for tick in 1..100 {
        ids.iter().for_each(|&id| sim.server().set(id, &Part { bits: [tick, 0] }).unwrap());
        if tick >= 30 && tick % 7 == 0 {
            sim.drop_next(client, Direction::Down, 1);
        }
        let steps = measure(|| sim.step());
        assert!(tick < 30 || steps == ids.len(), "tick {tick} takes {steps} steps");
    }
}

#[test]
fn a_group_that_is_too_large_for_a_packet_is_encoded_once_for_all_clients() {
    let steps = |clients: usize, len: u32| {
        let mut sim = Simulation::<Factory>::new(1);
        let clients: Vec<_> = (0..clients).map(|_| connect(&mut sim)).collect();
        sim.settle().unwrap();
        let chunk = Chunk { tiles: (0..len).map(noise).collect() };
        let [parent, child] = [(); 2].map(|()| sim.server().spawn(&(chunk.clone(),)).unwrap());
        sim.server().set_parent(child, Some(parent)).unwrap();
        let steps = measure(|| sim.step());
        sim.settle().unwrap();
        assert!(clients.iter().all(|&client| sim.client(client).get::<Chunk>(child).unwrap().tiles == chunk.tiles));
        steps
    };
    // A small group is encoded for each client, which is all that it takes beyond a large one.
    let for_another_client = |len| steps(3, len) - steps(2, len);
    assert_eq!(for_another_client(400) + 2, for_another_client(1));
}
