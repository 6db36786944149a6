//! Inputs on a perfect link, at any tick rate and any frame rate.

use netschema_runtime::sim::{Frames, Link};
use netschema_runtime::{ClientConfig, Server, ServerConfig};

use crate::game::*;
use crate::rig::*;

const TICK_RATES: [u32; 5] = [10, 30, 60, 128, 240];
const FRAME_RATES: [f64; 6] = [10.0, 10.1, 20.0, 59.94, 144.0, 240.0];

fn grid(pattern: Pattern) -> impl Iterator<Item = Rig> {
    let rates = TICK_RATES.into_iter().flat_map(|ticks| FRAME_RATES.map(|frames| (ticks, frames)));
    (0..).zip(rates).map(move |(seed, (ticks, frames))| {
        let latency = [0.0, 0.02, 0.05, 0.12][seed as usize % 4];
        Rig { seed, pattern, latency, is_quiet: seed % 5 < 2, ..Rig::new(ticks, frames) }
    })
}

/// A client has to have seen its long frames before it can allow for them.
fn is_flawless_from(time: f64) -> impl Fn(&Rig, &Record) -> Result<(), String> {
    move |_, record| record.has_every_press().and(record.has_no_repeats_from(time))
}

#[test]
fn even_frames_leave_no_tick_without_its_input() {
    expect_of_all(grid(Pattern::Even), is_flawless_from(0.0));
}

#[test]
fn neither_do_uneven_frames() {
    expect_of_all([0.3, 0.9].map(Pattern::Uneven).into_iter().flat_map(grid), is_flawless_from(3.0));
    expect_of_all(grid(Pattern::Spikes(50)), is_flawless_from(3.0));
}

#[test]
fn nor_frames_that_slowly_drift_across_the_ticks() {
    let rates = [(10, 10.02), (10, 9.98), (30, 30.03), (30, 29.97), (60, 19.98), (60, 60.05)];
    let rigs = rates.map(|(ticks, frames)| Rig { seconds: 70.0, ..Rig::new(ticks, frames) });
    expect_of_all(rigs, is_flawless_from(0.0));
}

#[test]
fn nor_an_edge() {
    let rigs = grid(Pattern::Uneven(0.3)).step_by(4).map(|rig| Rig { has_edge: true, ..rig });
    expect_of_all(rigs, is_flawless_from(3.0));
}

#[test]
fn any_rates_keep_every_press_and_every_tick() {
    let rigs = netschema_tests::seeds(0..20).map(|seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut rate = || 10.0 * 24.0f64.powf(rng.f64());
        let rig = Rig::new(rate() as u32, rate());
        let pattern =
            [Pattern::Even, Pattern::Uneven(0.9 * rng.f64()), Pattern::Spikes(rng.u32(2..60))][rng.usize(..3)];
        Rig { seed, pattern, latency: 0.15 * rng.f64(), is_quiet: rng.bool(), seconds: 25.0, ..rig }
    });
    expect_of_all(rigs, is_flawless_from(5.0));
}

/// Gives `keys` in successive frames, 24 to a tick, and returns those that the server reads in each tick.
fn typed(keys: impl IntoIterator<Item = Option<u8>>) -> Vec<u8> {
    let mut sim = Sim::with_server(1, Server::new(ServerConfig::new().tick_rate(10)));
    let id = sim.connect_at(clean(), ClientConfig::new(), Frames::per_second(240)).unwrap();
    let (mut keys, mut read) = (keys.into_iter(), Vec::new());
    for tick in 0..100 {
        sim.step_frames(|_, client| {
            let key = if tick >= 30 { keys.next().flatten() } else { None };
            client.input(&Typing { line: String::new(), keys: Vec::from_iter(key) }).unwrap();
        });
        read.extend(sim.server().input::<Typing>(id).into_iter().flat_map(|input| input.value.keys));
    }
    read
}

#[test]
fn presses_between_the_same_two_ticks_take_turns() {
    assert_eq!(typed([1, 1, 2, 0, 2, 0, 0, 3].map(|key| (key > 0).then_some(key))), [1, 1, 2, 2, 3]);
}

#[test]
fn a_pulse_that_is_held_down_does_not_pile_up() {
    let ticks = typed([Some(7); 20 * 24]).len();
    assert!((20..=21).contains(&ticks), "{ticks}");
}

#[test]
fn only_so_many_presses_wait() {
    let read = typed((1..=100).flat_map(|key| [Some(key), None]));
    // One leaves the queue in each of the eight ticks that this takes.
    assert!((40..=41).contains(&read.len()) && read.starts_with(&Vec::from_iter(1..=32)), "{read:?}");
    assert_eq!(read.last(), Some(&100));
}

#[test]
fn inputs_that_do_not_fit_one_packet_all_arrive() {
    for (ticks, frames, datagram_bytes) in [(240, 10, 256), (240, 60, 1150), (60, 20, 256), (30, 144, 256)] {
        let mut sim = Sim::with_server(1, Server::new(ServerConfig::new().tick_rate(ticks)));
        let link = Link::new().latency(ms(30)).datagram_bytes(datagram_bytes);
        let id = sim.connect_at(link, ClientConfig::new(), Frames::per_second(frames).uneven(0.2)).unwrap();
        let (mut rng, mut frame, mut given, mut read) = (fastrand::Rng::with_seed(1), 0u32, Vec::new(), Vec::new());
        for tick in 0..6 * ticks {
            sim.step_frames(|_, client| {
                frame += 1;
                let presses = (2 * ticks..5 * ticks).contains(&tick) && frame.is_multiple_of(frames.div_ceil(20));
                let keys = Vec::from_iter((0..8 * usize::from(presses)).map(|_| rng.u8(..)));
                given.extend(keys.clone());
                client.input(&Typing { line: (0..180).map(|_| rng.alphanumeric()).collect(), keys }).unwrap();
                client.input(&Controls { aim: rng.f32(), ..Controls::default() }).unwrap();
            });
            if tick >= 2 * ticks {
                let (typing, controls) = (sim.server().input::<Typing>(id), sim.server().input::<Controls>(id));
                assert_eq!([typing.as_ref().unwrap().repeats, controls.unwrap().repeats], [0; 2], "{ticks}, {frames}");
                read.extend(typing.unwrap().value.keys);
            }
        }
        assert!(given.len() > 100 && given == read, "{ticks}, {frames}");
    }
}
