//! Ends that stall, and servers that do not keep their rate.

use std::ops::Range;

use crate::rig::*;

const RATES: [(u32, u32); 6] = [(30, 60), (10, 10), (240, 10), (10, 240), (60, 20), (128, 144)];
const RECOVERIES: [Recovery; 3] = [Recovery::Skip, Recovery::CatchUp(1000.0), Recovery::CatchUp(3.0)];

/// Outside `disturbed` and the second after each, controls and the render time are fresh. No press is lost, and no packet
/// is said to be.
fn recovers(rig: &Rig, record: &Record, disturbed: &[Range<f64>]) -> Result<(), String> {
    let is_calm = |time: f64| !disturbed.iter().any(|period| (period.start..period.end + 1.0).contains(&time));
    let tick = 1.0 / f64::from(rig.tick_rate) / rig.speed.0.min(1.0);
    // This is 300 ms for 30 ticks and 60 frames a second on a link of 50 ms.
    let fresh = rig.latency + 2.0 * tick + 2.5 * rig.longest_frame() + 0.14;
    let ticks = Vec::from_iter(record.ticks.iter().filter(|tick| is_calm(tick.time)));
    if let Some(stale) = ticks.iter().rfind(|tick| tick.age > fresh) {
        return Err(format!("stale controls in {stale:?}"));
    }
    // A quiet server sends no tick for the render time to stay behind, and a small change of rate takes long to show.
    let overrun = if rig.is_quiet {
        f64::INFINITY
    } else if rig.speed.0 == 1.0 {
        0.0
    } else {
        0.02 / tick
    };
    let is_off =
        |frame: &&FrameRecord| !(0.0..fresh + 2.0 * tick).contains(&frame.render_age) || frame.overrun > overrun;
    if let Some(frame) = record.frames.iter().filter(|frame| is_calm(frame.time) && frame.time > 1.5).rfind(is_off) {
        return Err(format!("the render time is off in {frame:?}"));
    }
    if ticks.is_empty() || record.loss > 0.0 {
        return Err(format!("a loss of {} and {} ticks", record.loss, ticks.len()));
    }
    record.has_every_press().and(record.has_no_repeats_from(rig.seconds - 1.0))
}

fn recovers_from_stalls(rig: &Rig, record: &Record) -> Result<(), String> {
    let mut disturbed = rig.stalls.clone();
    // While a server catches up, its ticks are not those of the present.
    if let (Recovery::CatchUp(speed), Stalled::Server | Stalled::Both) = (rig.recovery, rig.stalled) {
        disturbed.iter_mut().for_each(|stall| stall.end += (stall.end - stall.start) / (speed - 1.0));
    }
    recovers(rig, record, &disturbed)
}

/// Each way to stall, at each of the rates.
fn stalling(stalls: Vec<Range<f64>>) -> impl Iterator<Item = Rig> {
    let seconds = stalls.last().map_or(0.0, |last| last.end + (last.end - last.start) / 2.0 + 4.0);
    let servers = RECOVERIES.map(|recovery| (Stalled::Server, recovery));
    let ways = servers.into_iter().chain([Stalled::Client, Stalled::Both].map(|stalled| (stalled, Recovery::Skip)));
    let cases = ways.flat_map(|way| RATES.map(|rates| (way, rates)));
    (0..).zip(cases).map(move |(seed, ((stalled, recovery), (ticks, frames)))| {
        let (stalls, is_quiet) = (stalls.clone(), (seed + seconds as u64).is_multiple_of(4));
        Rig { seed, stalled, stalls, recovery, seconds, is_quiet, ..Rig::new(ticks, frames) }
    })
}

fn once(start: f64, length: f64) -> Vec<Range<f64>> {
    repeatedly(start, length, 0.0, 1)
}

fn repeatedly(start: f64, length: f64, pause: f64, count: u32) -> Vec<Range<f64>> {
    (0..count).map(|index| start + f64::from(index) * (length + pause)).map(|start| start..start + length).collect()
}

#[test]
fn all_is_fresh_a_second_after_a_stall() {
    let stalls = [(3.0, 0.15), (3.11, 0.3), (3.23, 0.6), (3.37, 3.0)].map(|(start, length)| once(start, length));
    expect_of_all(stalls.into_iter().flat_map(stalling), recovers_from_stalls);
}

#[test]
fn and_after_a_stall_at_any_moment_of_joining() {
    let rigs = (1..14).flat_map(|step| stalling(once(0.04 * f64::from(step), 2.0)).step_by(3));
    expect_of_all(rigs, recovers_from_stalls);
}

#[test]
fn and_after_each_of_many_stalls() {
    let stalls = [(0.2, 1.3), (0.5, 1.6), (1.0, 2.0)].map(|(length, pause)| repeatedly(2.0, length, pause, 4));
    expect_of_all(stalls.into_iter().flat_map(stalling), recovers_from_stalls);
}

#[test]
fn and_after_stalls_with_hardly_a_tick_between_them() {
    let rigs = [(30, 10), (30, 60), (64, 10)].map(|(ticks, frames)| Rig {
        stalled: Stalled::Server,
        stalls: repeatedly(3.0, 2.0, 0.04, 3),
        recovery: Recovery::Skip,
        latency: 0.09,
        seconds: 14.0,
        ..Rig::new(ticks, frames)
    });
    expect_of_all(rigs, recovers_from_stalls);
}

#[test]
fn and_behind_an_edge() {
    let rigs =
        [once(3.0, 2.0), repeatedly(2.0, 0.4, 1.5, 3)].into_iter().flat_map(|stalls| stalling(stalls).step_by(3));
    let rigs = rigs.map(|rig| {
        let stalled = if rig.stalled == Stalled::Both { Stalled::Edge } else { rig.stalled };
        Rig { has_edge: true, stalled, ..rig }
    });
    expect_of_all(rigs, recovers_from_stalls);
}

#[test]
fn and_after_any_stalls() {
    let rigs = netschema_tests::seeds(0..30).map(|seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut rate = || 10.0 * 24.0f64.powf(rng.f64());
        let (rig, length) = (Rig::new(rate() as u32, rate()), 0.05 * 60.0f64.powf(rng.f64()));
        let stalls = repeatedly(4.0 * rng.f64(), length, length / 2.0 + 0.5 + 2.0 * rng.f64(), rng.u32(1..5));
        let stalled = [Stalled::Server, Stalled::Server, Stalled::Client, Stalled::Both][rng.usize(..4)];
        let (recovery, pattern) = (RECOVERIES[rng.usize(..3)], Pattern::Uneven(0.5 * rng.f64()));
        let (seconds, latency) = (stalls[stalls.len() - 1].end + length / 2.0 + 5.0, 0.1 * rng.f64());
        Rig { seed, stalls, stalled, recovery, pattern, seconds, latency, is_quiet: rng.bool(), ..rig }
    });
    expect_of_all(rigs, recovers_from_stalls);
}

#[test]
fn all_is_fresh_on_a_server_that_runs_slow_or_fast() {
    let cases = [0.5, 0.8, 0.95, 1.05, 1.25, 2.13].into_iter().flat_map(|speed| RATES.map(|rates| (speed, rates)));
    let rigs = (0u64..).zip(cases).map(|(seed, (speed, (ticks, frames)))| {
        let (has_edge, is_quiet) = (seed % 5 == 0, seed % 7 < 2);
        Rig { seed, speed: (speed, 3.0..15.0), seconds: 22.0, has_edge, is_quiet, ..Rig::new(ticks, frames) }
    });
    expect_of_all(rigs, |rig, record| {
        let is_missed = |tick: &&TickRecord| tick.is_repeat && (10.0..15.0).contains(&tick.time);
        record.ticks.iter().rfind(is_missed).map_or(Ok(()), |tick| Err(format!("a repeat in {tick:?}")))?;
        // A new rate takes some periods to measure, and the ticks that have their inputs by then pass at that rate.
        recovers(rig, record, &[3.0..4.5, 15.0..16.5])
    });
}

#[test]
fn both_ends_can_read_how_late_inputs_are() {
    for has_edge in [false, true] {
        let rig = Rig { stalled: Stalled::Client, stalls: once(3.0, 1.0), has_edge, ..Rig::new(30, 60) };
        let record = rig.run();
        let repeats = record.ticks.iter().filter(|tick| tick.is_repeat).count() as u64;
        assert!((25..35).contains(&repeats), "{repeats}");
        for stats in record.stats.map(Option::unwrap) {
            assert!(stats.missed == repeats && (0..=1).contains(&stats.margin), "{stats:?} for {repeats} repeats");
        }
        // The first input after the stall is for the tick after the last one before it.
        let [stats, _] = Rig { seconds: 4.07, ..rig }.run().stats;
        assert!(stats.unwrap().margin < -25, "{stats:?}");
    }
}
