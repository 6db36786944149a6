//! Where the link is the limit, at least 70% of it is used and at most 5% is lost.

use netschema_runtime::sim::Link;
use netschema_tests::world::ms;

use crate::rig::{Report, Rig, Setup, Stall, for_each, path, secs};

/// Reports on the time after the first 15 seconds, in which a slow link is still working off the start.
fn settled(setup: Setup, seed: u64) -> Report {
    let mut rig = Rig::new(setup, seed);
    rig.run(15);
    rig.run(20)
}

fn on_all_machines(link: Link, capacity: u32) -> [(Setup, u32); 5] {
    Setup::new(link, 2 * capacity).on_all_machines().map(|setup| (setup, capacity))
}

#[test]
fn a_short_queue_is_not_overflowed() {
    let fast = [(250_000, 8192), (125_000, 4096)]
        .map(|(capacity, queue)| (Setup::new(path(40).bandwidth(capacity).queue(queue), capacity * 3 / 2), capacity));
    let slow = on_all_machines(path(100).bandwidth(20_000).queue(2500), 20_000);
    for_each(fast.into_iter().chain(slow), |(setup, capacity), seed| settled(setup, seed).uses(capacity));
}

#[test]
fn a_burst_is_kept_to_what_a_short_queue_takes_though_the_link_is_faster() {
    let setup = Setup { tick_rate: 10, ..Setup::new(path(60).bandwidth(1_000_000).queue(6000), 120_000) };
    for_each([setup], |setup, seed| settled(setup, seed).uses(6000 * 10));
}

#[test]
fn a_very_slow_link_with_a_short_queue_is_found_by_a_sender_that_starts_with_a_flood() {
    let flood = |rtt| Setup::new(path(rtt).bandwidth(3000).queue(2048), 100_000);
    for_each([flood(40), Setup { tick_rate: 20, ..flood(100) }], |setup, seed| settled(setup, seed).uses(3000));
}

#[test]
fn a_deep_queue_is_kept_nearly_empty() {
    let links = [(3_000, 40), (30_000, 200)];
    let setups = links
        .map(|(capacity, rtt)| on_all_machines(path(rtt).bandwidth(capacity).queue(6 * capacity as usize), capacity));
    for_each(setups.into_iter().flatten(), |(setup, capacity), seed| {
        let report = settled(setup, seed);
        report.uses(capacity)?;
        // The queue holds 6 seconds.
        report.expect(report.dropped == 0.0 && report.round_trip < 0.6)
    });
}

#[test]
fn a_policer_is_not_overrun() {
    let links = [(4_000, 3_000, 60), (40_000, 16_000, 120)];
    let setups = links.map(|(capacity, burst, rtt)| on_all_machines(path(rtt).policer(capacity, burst), capacity));
    for_each(setups.into_iter().flatten(), |(setup, capacity), seed| settled(setup, seed).uses(capacity));
}

#[test]
fn a_sender_that_wants_only_a_little_too_much_backs_off() {
    let links = [path(80).policer(10_000, 4000), path(80).bandwidth(10_000), path(80).bandwidth(10_000).queue(1500)];
    for_each(links, |link, seed| settled(Setup::new(link, 12_000), seed).uses(10_000));
}

#[test]
fn jitter_spikes_headers_and_stalls_do_not_hide_the_limit() {
    let mut setups = Vec::new();
    for link in [path(80).bandwidth(20_000), path(80).policer(20_000, 6000)] {
        let links = [link.jitter(ms(60)), link.spikes(secs(5), ms(600), ms(150)), link.overhead(63)];
        setups.extend(links.map(|link| (Setup::new(link, 40_000), 20_000)));
        // A server that stalls cannot use the link in the meantime.
        setups.push((Setup { stall: Stall::Server, ..Setup::new(link, 40_000) }, 20_000 * 43 / 50));
        setups.push((Setup { stall: Stall::Client, ..Setup::new(link, 40_000) }, 20_000));
    }
    for_each(setups, |(setup, capacity), seed| settled(setup, seed).uses(capacity));
}

#[test]
fn a_lossy_link_is_filled_and_loses_little_more_than_it_does_by_itself() {
    for_each([path(80).bandwidth(30_000), path(80).policer(30_000, 8000)], |link, seed| {
        let report = settled(Setup::new(link.loss(0.1), 60_000), seed);
        report.expect(report.carried >= 0.7 * 0.9 * 30_000.0 && report.dropped <= 0.15)
    });
}

#[test]
fn a_link_that_slows_down_and_recovers_is_followed() {
    let kinds: [fn(u32) -> Link; 3] = [
        |capacity| path(80).bandwidth(capacity),
        |capacity| path(80).bandwidth(capacity).queue(3000),
        |capacity| path(80).policer(capacity, 6000),
    ];
    for_each([0, 1, 2], |kind, seed| {
        let mut rig = Rig::new(Setup::new(kinds[kind](50_000), 80_000), seed);
        rig.run(8);
        for (capacity, patience) in [(10_000, 5), (50_000, 10)] {
            rig.set_link(kinds[kind](capacity));
            rig.run(patience);
            rig.run(12).uses(capacity)?;
        }
        Ok(())
    });
}

#[test]
fn a_lasting_change_of_delay_is_not_taken_for_a_queue() {
    for_each([(40, 300), (300, 40)], |(before, after), seed| {
        let mut rig = Rig::new(Setup::new(path(before).bandwidth(30_000), 60_000), seed);
        rig.run(10);
        rig.set_link(path(after).bandwidth(30_000));
        rig.run(20).uses(30_000)
    });
}
