//! A ceiling holds for all that a link carries.

use netschema_runtime::sim::{Direction, Simulation};
use netschema_runtime::{Bandwidth, ClientEvent, Server, ServerConfig};
use netschema_tests::world::{self, Body, Spark, World};

use crate::rig::{Rig, Setup, for_each, path};

fn up_to(bytes_per_second: u32) -> ServerConfig {
    ServerConfig::new().bandwidth(Bandwidth::UpTo(bytes_per_second))
}

#[test]
fn headers_count_against_a_ceiling() {
    let setups = Setup::new(path(60).overhead(63), 20_000).on_all_machines();
    for_each(setups.into_iter().filter(|setup| setup.direction == Direction::Down), |setup, seed| {
        let mut rig = Rig::with_config(setup, seed, up_to(4000));
        let client = rig.players[0].client.id().unwrap();
        let before = rig.server.stats(client).unwrap().bytes_sent;
        let report = rig.run(10);
        let content = rig.server.stats(client).unwrap().bytes_sent - before;
        report.expect((3800.0..4100.0).contains(&report.sent) && content > 10 * 2500)
    });
}

#[test]
fn acknowledgements_count_against_a_ceiling() {
    let busy =
        Setup { direction: Direction::Up, tick_rate: 120, frame_rate: 120, ..Setup::new(path(60).overhead(63), 8000) };
    let mut rig = Rig::with_config(busy, 1, up_to(2000));
    let down = |rig: &Rig| rig.network.traffic(rig.players[0].link, Direction::Down).bytes;
    let before = down(&rig);
    let report = rig.run(10);
    assert!(down(&rig) - before < 10 * 2100, "{}", down(&rig) - before);
    assert_eq!((report.throttled, report.reported_loss), (0.0, 0.0));
}

#[test]
fn an_unreliable_call_waits_while_bytes_are_saved_for_a_packet() {
    let mut sim = Simulation::<World>::with_server(1, Server::new(up_to(4000).tick_rate(120)));
    let client = sim.connect(path(20).overhead(63)).unwrap();
    let ids: Vec<_> = (0..50).map(|_| sim.server().spawn(&(Body::default(),)).unwrap()).collect();
    let (mut rng, mut heard) = (fastrand::Rng::with_seed(1), 0);
    for tick in 0..720 {
        ids.iter().for_each(|&id| sim.server().set(id, &Body { at: [rng.i16(-5000..5000), 0] }).unwrap());
        if (120..620).contains(&tick) && tick % 10 == 0 {
            Spark { number: tick }.send(sim.server(), ids[0]).unwrap();
        }
        sim.step();
        heard +=
            world::client_events(&mut sim, client).iter().filter(|event| matches!(event, ClientEvent::Rpc(_))).count();
    }
    assert_eq!(heard, 50);
}
