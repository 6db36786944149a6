//! The client's estimate of the server's time.

use netschema_runtime::sim::{Direction, Frames};
use netschema_runtime::{Bandwidth, ClientId, ServerConfig};

use crate::game::*;

/// Runs for some ticks in which something moves, and returns how far the client's estimate was out after each.
fn errors(sim: &mut Sim, client: ClientId, ticks: usize) -> Vec<f64> {
    let id = sim.server().spawn(&(at(0.0),)).unwrap();
    let error = |_| {
        move_steadily(sim, id);
        sim.step();
        sim.client(client).server_time().unwrap().as_ticks() - sim.server().tick().0 as f64
    };
    (0..ticks).map(error).collect()
}

#[test]
fn the_estimate_holds_under_jitter_and_drift() {
    for (seed, drift) in (0..).zip([-0.01, 0.0, 0.01]) {
        let (mut sim, client) = start(seed, rough(), Frames::per_second(240).drift(drift));
        let worst = errors(&mut sim, client, 1200)[120..].iter().fold(0.0, |worst, error| error.abs().max(worst));
        assert!(worst < 1.5, "{worst} ticks out at a drift of {drift}");
    }
}

#[test]
fn the_render_clock_runs_evenly() {
    let (mut sim, _) = start(3, rough(), Frames::per_second(60).drift(0.002));
    let (id, mut times) = (sim.server().spawn(&(at(0.0),)).unwrap(), Vec::new());
    for _ in 0..900 {
        move_steadily(&mut sim, id);
        sim.step_frames(|_, client| times.push(client.render_time().unwrap().as_ticks()));
    }
    let worst = times[240..].windows(2).fold(0.0, |worst, pair| (2.0 * (pair[1] - pair[0]) - 1.0).abs().max(worst));
    assert!(worst < 0.08, "its speed was out by {worst}");
}

#[test]
fn the_delay_follows_the_jitter() {
    let (mut sim, client) = start(4, clean(), Frames::per_second(120));
    let mut delay_on = |link| {
        sim.set_link(client, link, link);
        errors(&mut sim, client, 240);
        sim.server().tick().0 as f64 - sim.client(client).render_time().unwrap().as_ticks()
    };
    let (calm, jittery, calm_again) = (delay_on(clean()), delay_on(clean().jitter(ms(150))), delay_on(clean()));
    assert!(calm < 5.0, "{calm}: the way down is 2.25 ticks, and two are added");
    assert!(jittery > calm + 3.0 && (calm_again - calm).abs() < 0.5, "{calm}, {jittery}, {calm_again}");
}

#[test]
fn no_clock_goes_back_whatever_the_link_does() {
    let (mut sim, client) = start(5, clean(), Frames::per_second(60));
    let (id, mut last) = (sim.server().spawn(&(at(0.0),)).unwrap(), [None; 3]);
    for latency in [75, 900, 10, 400, 75] {
        let link = rough().latency(ms(latency)).reordering(0.1, ms(200)).duplication(0.1);
        sim.set_link(client, link, link);
        sim.outage(client, ms(700));
        for _ in 0..200 {
            move_steadily(&mut sim, id);
            sim.step_frames(|_, client| {
                client.input(&Controls::default()).unwrap();
                let times = [client.render_time(), client.server_time(), client.input_time()];
                assert!(times.iter().zip(last).all(|(&time, last)| time >= last), "{last:?}, then {times:?}");
                last = times;
            });
        }
        let now = Some(sim.server().tick().into());
        assert!(last[0] < now && now < last[2], "{last:?} at {now:?}");
    }
}

#[test]
fn a_server_on_a_tight_budget_is_not_taken_to_have_stalled() {
    let config = ServerConfig::new().bandwidth(Bandwidth::UpTo(1000));
    let (mut sim, client) = start_with(config, 7, clean().overhead(63), Frames::per_second(60));
    let ids = Vec::from_iter((0..200).map(|_| sim.server().spawn(&(at(0.0),)).unwrap()));
    for tick in 0..600 {
        ids.iter().for_each(|&id| move_steadily(&mut sim, id));
        sim.step_frames(|_, client| _ = client.input(&Controls::default()).unwrap());
        let repeats = sim.server().input::<Controls>(client).map(|input| input.repeats);
        assert!(tick < 150 || repeats == Some(0), "{repeats:?} in {tick}");
    }
}

#[test]
fn an_idle_connection_keeps_time_on_pings_alone() {
    let (mut sim, client) = start(6, clean(), Frames::per_second(60).drift(0.003));
    sim.settle().unwrap();
    let datagrams = |sim: &mut Sim| [Direction::Down, Direction::Up].map(|way| sim.traffic(client, way).datagrams);
    let before = datagrams(&mut sim);
    (0..60 * TICK_RATE).for_each(|_| sim.step_frames(|_, client| _ = client.samples::<Body>().count()));
    // Two pings a second, and the answers to the other side's.
    assert!(datagrams(&mut sim).iter().zip(before).all(|(after, before)| after - before <= 4 * 60));
    let error = sim.client(client).server_time().unwrap().as_ticks() - sim.server().tick().0 as f64;
    assert!(error.abs() < 1.5, "{error}");
}
