//! Where the link is not the limit, nothing is throttled, and only the link's losses are reported.

use netschema_runtime::sim::{Direction, Link};
use netschema_tests::world::ms;

use crate::rig::{Report, Rig, Setup, Stall, for_each, path, secs};

const DEMAND: u32 = 12_000;

fn measure(setup: Setup, seed: u64) -> Report {
    let mut rig = Rig::new(setup, seed);
    rig.run(3);
    rig.run(20)
}

fn expect_no_throttling(links: impl IntoIterator<Item = Link>) {
    let setups = links.into_iter().flat_map(|link| Setup::new(link, DEMAND).on_all_machines());
    for_each(setups, |setup, seed| {
        let report = measure(setup, seed);
        report.expect(report.throttled == 0.0 && report.sent > 0.95 * f64::from(DEMAND))
    });
}

#[test]
fn jitter_does_not_throttle() {
    expect_no_throttling([path(86).jitter(ms(10)), path(100).jitter(ms(100)), path(100).jitter(ms(200))]);
}

#[test]
fn random_and_bursty_loss_do_not_throttle() {
    expect_no_throttling([path(100).loss(0.03), path(100).loss(0.25), path(100).bursts(0.01, 8)]);
}

#[test]
fn delay_spikes_do_not_throttle() {
    expect_no_throttling([100, 400].map(|rtt| path(rtt).spikes(secs(6), secs(1), ms(100))));
}

#[test]
fn a_hitch_is_neither_loss_nor_congestion() {
    let stalls = [Stall::Server, Stall::Client].map(|stall| Setup { stall, ..Setup::new(path(80), DEMAND) });
    for_each(stalls.into_iter().flat_map(Setup::on_all_machines), |setup, seed| {
        let report = measure(setup, seed);
        report.expect(report.throttled == 0.0 && report.reported_loss == 0.0)
    });
}

#[test]
fn packets_that_are_refused_for_being_late_are_neither_loss_nor_congestion() {
    for_each([Direction::Down, Direction::Up], |direction, seed| {
        let mut rig = Rig::new(Setup { direction, ..Setup::new(path(80).reordering(0.2, ms(150)), DEMAND) }, seed);
        let start = rig.run(20);
        // A fifth of the packets is late. One that is still on its way when more are than ever before does count.
        let report = rig.run(10);
        report.expect(start.throttled == 0.0 && report.throttled == 0.0 && report.reported_loss < 0.04)
    });
}

#[test]
fn a_quiet_sender_is_ready_for_a_large_demand_after_trouble_that_has_passed() {
    let troubles = [path(300), path(100).loss(1.0), path(100).bandwidth(1200)];
    for_each(troubles, |trouble, seed| {
        let mut rig = Rig::new(Setup::new(path(100), 2500), seed);
        for (link, seconds) in [(path(100), 5), (trouble, 3), (path(100), 30)] {
            rig.set_link(link);
            rig.run(seconds);
        }
        rig.set_demand(100_000);
        let report = rig.run(1);
        report.expect(report.throttled == 0.0 && report.sent > 90_000.0)
    });
}

#[test]
fn a_large_demand_is_met_within_three_seconds_and_at_once_after_an_outage() {
    let mut rig = Rig::new(Setup::new(path(100).loss(0.05), 400_000), 1);
    rig.run(3);
    assert_eq!(rig.run(1).throttled, 0.0);
    rig.set_link(path(100).loss(1.0));
    rig.run(2);
    let outage = rig.run(1);
    assert!(outage.sent < 100_000.0, "{outage:?}");
    rig.set_link(path(100));
    let after = rig.run(1);
    assert!(after.carried > 300_000.0, "{after:?}");
}
