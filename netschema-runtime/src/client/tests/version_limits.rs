//! How many versions a client keeps if it never learns that it may forget one, as with a server that keeps naming old
//! baselines.

use crate::sim::{Link, Simulation};
use crate::world::store::Object;
use crate::{Bandwidth, Replicated, Server, ServerConfig, Tick};

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
#[net(crate = crate)]
struct Pile {
    #[net(max = 500_000)]
    words: Vec<u64>,
}

crate::protocol! { #[net(crate = crate)] Attic { states: [Pile] } }

/// The client's copy of a list of `len` words, after `edits` changes.
fn object_after_edits(len: usize, edits: u64) -> Object {
    let mut sim = Simulation::<Attic>::with_server(1, Server::new(ServerConfig::new().bandwidth(Bandwidth::Unlimited)));
    let client = sim.connect(Link::new()).unwrap();
    sim.client(client).core.replica_mut().keep_from(Tick(0));
    let mut pile = Pile { words: vec![0; len] };
    let id = sim.server().spawn(&(pile.clone(),)).unwrap();
    sim.settle().unwrap();
    for edit in 1..=edits {
        pile.words[0] = edit;
        sim.server().set(id, &pile).unwrap();
        sim.step();
    }
    assert!(sim.client(client).get(id) == Some(pile));
    sim.client(client).core.replica().get(id).unwrap().object.clone()
}

#[test]
fn a_client_keeps_only_so_many_versions() {
    assert_eq!(object_after_edits(1, 4100).versions(), 4096);
}

#[test]
fn a_client_keeps_fewer_versions_of_large_values() {
    assert_eq!(object_after_edits(500_000, 70).versions(), (256 << 20) / 4_000_004);
}
