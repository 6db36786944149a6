//! Long games in virtual time, in which every counter wraps and memory stays flat.

mod heap;
mod host;
mod player;
mod protocol;
mod rig;
mod steady;

use std::time::Duration;

use netschema_runtime::mirror::{MirrorConfig, testing};
use netschema_runtime::{ClientId, Server};
use netschema_tests::cluster::Broker;
use rig::{EDGE_TIMEOUT, Rig, config};

/// No timeout is to be met by chance, however long the soak.
const PATIENCE: Duration = Duration::from_secs(60);

/// Enough to fill the tables of tokens at both ends, and for buffers to reach their usual size.
const WARM_UP_TICKS: u64 = 12_000;

/// The client ids end here.
const LAST_CLIENT_ID: u32 = (1 << 31) - 1;

/// Plays for `ticks` after the warm-up, and checks that the heap is flat. It is measured while nothing is under way.
fn soak(rig: &mut Rig, ticks: u64) {
    heap::expect_flat(WARM_UP_TICKS, &[ticks, 2 * ticks], |ticks| {
        rig.play(ticks);
        rig.rest();
    });
    println!("after {} visits, {}", rig.visits, rig.host.server.tick());
    rig.expect_convergence();
}

/// A new server, with one resident.
fn young_world(ticks: u64) {
    let mut rig = Rig::new(Server::new(config()), 1);
    let (transport, resident) = rig.link();
    rig.host.server.listen(transport).unwrap();
    rig.residents.push(resident);
    rig.until("the resident joins", |rig| rig.host.accounts.len() == 1);
    rig.fill_queues();
    rig.host.slots.clear();
    soak(&mut rig, ticks);

    let resident = &rig.residents[0];
    let stats = [resident.client.stats(), rig.host.server.stats(resident.client.id().unwrap())];
    assert!(stats.iter().all(|stats| stats.as_ref().unwrap().packets_sent > 1 << 16));
    assert!(resident.downs > 1 << 16 && resident.ups > 1 << 16);
    assert!(rig.host.slots.len() < 64, "slots are not used again");
}

/// An origin whose wide counters are all just short of `end`, or of their own ends, with a resident of its own and one on
/// an edge.
fn old_world(end: u64, ticks: u64) {
    let mut broker = Broker::new(2);
    broker.mirror = MirrorConfig::new().timeout(EDGE_TIMEOUT);
    let mut origin = broker.origin(config());
    origin.__start_at(end - 100);
    origin.__wear_slots(12, u32::MAX - 20);
    let mut rig = Rig::new(origin, 2);

    let (transport, mut resident) = rig.link();
    rig.host.server.listen(transport).unwrap();
    rig.host.server.receive(rig.now);
    rig.host.server.__start_connections_at(end - 500);
    resident.client.receive(rig.now);
    resident.client.__start_connection_at(end - 500);
    rig.residents.push(resident);

    rig.edge = Some((broker.edge(), broker.clone()));
    rig.until("the edge serves", |rig| rig.edge.as_ref().unwrap().0.is_serving());
    let (transport, guest) = rig.link();
    let (edge, _) = rig.edge.as_mut().unwrap();
    edge.listen(transport);
    testing::skip_bytes(&mut rig.host.server, edge, end - 20_000);
    rig.residents.push(guest);
    rig.until("the residents join", |rig| rig.host.accounts.len() == 2);
    rig.host.server.__skip_client_ids(LAST_CLIENT_ID - 3);
    broker.wires().faults = 0.05;

    rig.fill_queues();
    soak(&mut rig, ticks);
    assert!(rig.residents[0].client.stats().unwrap().packets_sent > end);
    assert!(rig.host.newcomer < ClientId::from_bits(LAST_CLIENT_ID / 2), "the client ids have not wrapped");
    let retired = rig.host.slots.values().filter(|id| id.to_bits() >> 32 == u32::MAX.into()).count();
    assert!(retired >= 3, "only {retired} slots have run out of generations");
    assert_eq!(rig.edge.unwrap().0.stats().snapshots, 1);
}

#[test]
fn the_narrow_counters_wrap() {
    young_world(56_000);
}

#[test]
fn the_wide_counters_pass_32_bits_or_run_out() {
    old_world(1 << 32, 24_000);
}

#[test]
#[ignore = "takes minutes"]
fn a_young_world_runs_for_eight_hours() {
    young_world(8 * 60 * 60 * 30);
}

#[test]
#[ignore = "takes minutes"]
fn a_world_of_a_thousand_years_runs_for_two_hours() {
    old_world(1 << 40, 2 * 60 * 60 * 30);
}
