//! Clients behind one bottleneck share it.

use netschema_runtime::sim::Link;

use crate::rig::{Rig, Setup, for_each, path};

const CAPACITY: u32 = 60_000;

fn expect_fair_shares(bottleneck: fn(Link) -> Link) {
    // Each client's round trip, and how many seconds late the second is.
    for_each([(60, 60, 0), (20, 200, 0), (200, 40, 10), (40, 120, 10)], |(first, second, delay), seed| {
        let mut rig = Rig::new(Setup::new(bottleneck(path(first)), CAPACITY), seed);
        rig.run(delay);
        rig.join(bottleneck(path(second)));
        rig.run(15);
        let reports = rig.run_all(25);
        let total: f64 = reports.iter().map(|report| report.carried).sum();
        let is_fair = reports.iter().all(|report| report.carried >= total / 3.0 && report.dropped <= 0.05);
        let is_used = (0.7..1.02).contains(&(total / f64::from(CAPACITY)));
        if is_fair && is_used { Ok(()) } else { Err(format!("{reports:.3?}")) }
    });
}

#[test]
fn two_clients_share_a_deep_queue() {
    expect_fair_shares(|link| link.bandwidth(CAPACITY).queue(60_000));
}

#[test]
fn two_clients_share_a_short_queue() {
    expect_fair_shares(|link| link.bandwidth(CAPACITY).queue(4096));
}

#[test]
fn two_clients_share_a_policer() {
    expect_fair_shares(|link| link.policer(CAPACITY, 12_000));
}
