//! What a client spends on the objects that it has written, and whether it forgets them.

use std::cell::Cell;
use std::time::Duration;

use crate::sim::Simulation;
use crate::{ClientId, NetId, Replicated, State};

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
#[net(crate = crate, authority = owner)]
struct Paint {
    color: u8,
}

crate::protocol! { #[net(crate = crate)] Studio { states: [Paint] } }

/// A client that has written each of `count` objects once, and whose writes have all been acknowledged.
fn after_writes(count: usize) -> (Simulation<Studio>, ClientId, Vec<NetId>) {
    let mut sim = Simulation::<Studio>::new(1);
    let client = sim.connect_host().unwrap();
    let ids: Vec<_> = (0..count).map(|_| sim.server().spawn(&(Paint::default(),)).unwrap()).collect();
    ids.iter().for_each(|&id| sim.server().set_owner(id, Some(client)).unwrap());
    sim.settle().unwrap();
    ids.iter().for_each(|&id| sim.client(client).set(id, &Paint { color: 1 }).unwrap());
    sim.settle().unwrap();
    (sim, client, ids)
}

#[test]
fn a_frame_looks_only_at_the_written_objects_that_the_server_has_changed() {
    let (mut sim, client, ids) = after_writes(1000);
    let mut now = sim.now();
    for corrected in [0, 3] {
        ids[..corrected].iter().for_each(|&id| sim.server().set(id, &Paint { color: 2 }).unwrap());
        now += Duration::from_millis(33);
        sim.server().send(now);
        sim.client(client).receive(now);

        let looked_at = Cell::new(0);
        let (session, _) = sim.client(client).core.session_mut().unwrap();
        session.writes_mut().sender_mut().remove_void(|_, _| {
            looked_at.set(looked_at.get() + 1);
            None
        });
        assert_eq!(looked_at.get(), corrected);
    }
}

#[test]
fn a_write_is_forgotten_however_its_epoch_ends() {
    let (mut sim, client, ids) = after_writes(6);
    let state = <Paint as State<Studio>>::ID;
    let replica = sim.client(client).core.replica();
    let epoch_of = |&id| replica.get(id).unwrap().object.newest().write_epoch_for(state, client).unwrap();
    let epochs: Vec<_> = ids.iter().map(epoch_of).collect();

    let server = sim.server();
    server.set(ids[1], &Paint { color: 2 }).unwrap();
    server.set_owner(ids[2], None).unwrap();
    server.remove::<Paint>(ids[3]).unwrap();
    server.despawn(ids[4]).unwrap();
    server.tear_off(ids[5]).unwrap();
    sim.settle().unwrap();

    let sender = sim.client(client).core.session_mut().unwrap().0.writes_mut().sender_mut();
    let is_kept: Vec<_> = ids.iter().zip(epochs).map(|(&id, epoch)| sender.get(id, state, epoch).is_some()).collect();
    assert_eq!(is_kept, [true, false, false, false, false, false]);
}
